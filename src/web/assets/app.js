// The server renders every view. This only follows new steps, says when a page is on its way, and
// adds a few keys.

const POLL_MS = 1000;
const PATIENCE_MS = 300;

/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((done) => { setTimeout(done, milliseconds); });

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
const linksIn = (parent, selector) =>
  [...parent.querySelectorAll(selector)].filter((each) => each instanceof HTMLAnchorElement);

/**
 * Replaces the list, and keeps the keyboard's place in it.
 * @param {HTMLElement} list
 * @param {string} html The server's, in which all data is escaped.
 */
function redraw(list, html) {
  const focused = linksIn(list, 'a:focus').at(0)?.href;
  list.innerHTML = html;
  linksIn(list, 'a').find((link) => link.href === focused)?.focus({ preventScroll: true });
}

/**
 * @param {URL} url
 * @returns {Promise<{ html?: string, problem?: string }>}
 */
async function fetchSteps(url) {
  try {
    const response = await fetch(url);
    if (response.ok) return { html: await response.text() };
    if (response.status !== 403) return { problem: 'Not live. Reload to see why.' };
    return { problem: 'Not live. Open the new address that agents ui has printed.' };
  } catch {
    return { problem: 'Not live. Start agents ui again.' };
  }
}

/**
 * @param {HTMLElement} list
 * @param {HTMLElement} lamp
 */
async function follow(list, lamp) {
  const url = new URL(location.href);
  url.searchParams.set('follow', 'yes');
  for (let shown = ''; ;) {
    const started = performance.now();
    if (!document.hidden) {
      const { html = shown, problem } = await fetchSteps(url);
      if (html !== shown) redraw(list, html);
      shown = html;
      lamp.className = `badge ${problem ? 'removed' : 'added'}`;
      if (lamp.textContent !== (problem ?? 'Live')) lamp.textContent = problem ?? 'Live';
    }
    // A search through a long history must not keep the server busy.
    await pause(POLL_MS + Math.min(4 * (performance.now() - started), 10 * POLL_MS));
  }
}

/** @param {HTMLElement} sign */
function showLoading(sign) {
  let timer = 0;
  /** @param {string} words */
  const soon = (words) => {
    clearTimeout(timer);
    timer = setTimeout(() => { sign.textContent = words; }, PATIENCE_MS);
  };
  /** @param {boolean} disabled */
  const disableConfirmation = (disabled) => {
    document.querySelector('.confirm button')?.toggleAttribute('disabled', disabled);
  };
  const loading = 'Loading. A large database takes a while.';
  addEventListener('click', (event) => {
    const link = event.target instanceof Element && event.target.closest('a:not(.skip)');
    if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey && !event.altKey) soon(loading);
  });
  addEventListener('submit', ({ target }) => {
    const confirms = target instanceof HTMLFormElement && target.method === 'post';
    disableConfirmation(confirms);
    soon(confirms ? 'Working. Keep agents ui running until this ends.' : loading);
  });
  addEventListener('pageshow', () => { // Also after Back.
    clearTimeout(timer);
    sign.textContent = '';
    disableConfirmation(false);
  });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const isTyping = event.target instanceof Element && event.target.matches('input, select');
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const search = document.querySelector('input[name=q]');
  if (event.key === '/' && search instanceof HTMLInputElement) {
    event.preventDefault();
    search.select();
    search.focus();
  } else if (event.key === 'j' || event.key === 'k') {
    const steps = linksIn(document, '.what a');
    const here = steps.findIndex((link) => link === document.activeElement);
    steps[Math.max(0, here + (event.key === 'j' ? 1 : -1))]?.focus();
  }
}

const [timeline, live, busy] = ['timeline', 'live', 'busy'].map((id) =>
  document.getElementById(id));
if (timeline && live) follow(timeline, live);
if (busy) showLoading(busy);
addEventListener('keydown', onKey);
