'use strict';

// Every result is bounded, says when it was cut, and leads to the rest.

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { Session } = require('./session');
const { World, numbers } = require('./world');

const PAGE_BYTES = 16000;
const db = { resource: 'shop/db' };
const src = { resource: 'shop/src' };

const range = (count) => Array.from({ length: count }, (_, i) => i + 1);

function assertBounded(text, bytes = PAGE_BYTES + 1500) {
  assert.ok(Buffer.byteLength(text) <= bytes, `${Buffer.byteLength(text)} bytes`);
}

// Follows `next_offset`, and gives the pages' lists.
async function allItems(session, name, args, key) {
  const pages = [];
  for (let offset = 0; offset !== undefined;) {
    const text = await session.text(name, { ...args, offset });
    assertBounded(text);
    const page = JSON.parse(text);
    pages.push(page[key]);
    offset = page.next_offset;
    assert.equal(page.truncated, offset !== undefined);
  }
  return pages;
}

// Follows the offsets in the notes, and gives the pages' texts.
async function allText(session, name, args, pick = (text) => text) {
  const pages = [];
  for (let offset = 0; !Number.isNaN(offset);) {
    const { text, notes } = await session.call(name, { ...args, offset });
    pages.push(pick(text));
    assertBounded(pages.at(-1), PAGE_BYTES);
    offset = Number(notes.match(/with offset (\d+)/)?.[1]);
  }
  return pages;
}

async function openShop(t) {
  const world = World.withShop(t);
  return { world, session: await Session.open(world, ['shop']) };
}

test('200,000 rows give a page that says that it was cut', async (t) => {
  const { session } = await openShop(t);
  const query = { ...db, sql: `${numbers(200000)} SELECT i FROM n` };
  const first = await session.json('query', query);
  assert.deepEqual(first.rows.flat(), range(100));
  assert.match(first.note, /cut after 100 rows.*offset 100/);
  const most = await session.text('query', { ...query, max_rows: 1e9 });
  assertBounded(most);
  assert.match(most, /^\{"note":"The result was cut after [\d,]+ rows because of its size/);
  const last = await session.json('query', { ...query, offset: 199998, max_rows: 2 });
  assert.deepEqual([last.rows, last.truncated], [[[199999], [200000]], false]);
});

test('wide rows are paged by their bytes, and none is lost or cut', async (t) => {
  const { session } = await openShop(t);
  const sql = `${numbers(40)} SELECT i, printf('%.*c', 300 * i, 'x') FROM n`;
  const pages = await allItems(session, 'query', { ...db, sql }, 'rows');
  assert.deepEqual(pages.flat(), range(40).map((i) => [i, 'x'.repeat(300 * i)]));
});

test('--max-page lets a program have more, and as much as its client accepts', async (t) => {
  const session = await Session.open(World.withShop(t), ['shop', '--max-page', '1000000000']);
  const most = await session.json('query',
    { ...db, sql: `${numbers(200000)} SELECT i FROM n`, max_rows: 1e9 });
  assert.deepEqual([most.rows.length, most.next_offset], [10000, 10000]);
  const sql = `${numbers(10000)} SELECT printf('%.*c', 2000, '"') FROM n`;
  const page = await session.json('query', { ...db, sql, max_rows: 10000 });
  assert.match(page.note, /because of its size/);
});

test('a huge cell is cut between characters, and named', async (t) => {
  const { session } = await openShop(t);
  const sql = `SELECT 7 AS id, replace(hex(zeroblob(3000000)), '0', '€') AS story,
                      zeroblob(20000000) AS photo`;
  const text = await session.text('query', { ...db, sql });
  assertBounded(text);
  const { rows: [[id, story, photo]], truncated, note } = JSON.parse(text);
  assert.deepEqual([id, truncated], [7, true]);
  assert.match(story, /^€{1000,}…$/);
  assert.match(photo, /^0x0+…$/);
  assert.match(note, /'story' \(18000000 bytes\), 'photo' \(20000000 bytes\).*substr/);
});

test('a huge name or error is cut too', async (t) => {
  const { session } = await openShop(t);
  const long = 'é'.repeat(500000);
  assertBounded(await session.text('query', { ...db, sql: `SELECT 1 AS "${long}"` }));
  assertBounded(await session.refusal('query', { ...db, sql: `SELECT ${long}` }));
  assertBounded(await session.refusal('list', { ...db, [long]: 1 }));
  await session.call('checkpoint', { message: long });
  assertBounded(await session.text('log'));
});

test('a huge file is read in pages that add up to it', async (t) => {
  const { world, session } = await openShop(t);
  const lines = range(60000).map((i) => `line ${i} ü\n`).join('');
  for (const content of [lines, `a${'😀'.repeat(100000)}`, 'x'.repeat(PAGE_BYTES), '']) {
    world.write('src/big', content);
    const pages = await allText(session, 'read', { ...src, path: 'big' });
    assert.equal(pages.join(''), content);
    if (content === lines) assert.ok(pages.every((page) => page.endsWith('\n')));
  }
  const { notes } = await session.call('read', { ...src, path: 'notes.txt', offset: 9 });
  assert.match(notes, /beyond the end, which is at 8/);
});

test('bytes that are not UTF-8 are spelled out, with a note', async (t) => {
  const { world, session } = await openShop(t);
  world.write('src/latin', Buffer.from('caf\xe9', 'latin1'));
  const { text, notes } = await session.call('read', { ...src, path: 'latin' });
  assert.equal(text, 'caf\\xe9');
  assert.match(notes, /not the exact content/);
});

test('a note comes first, and stands apart when blocks are joined', async (t) => {
  const { world, session } = await openShop(t);
  world.write('src/latin', Buffer.alloc(100000, 0xe9));
  const { content } =
    await session.callTool({ name: 'read', arguments: { ...src, path: 'latin' } });
  const joined = content.map((block) => block.text).join('');
  assert.match(joined, /^\[The text was cut .* offset 4000\..*\]\n\n(\\xe9)+$/);
  assertBounded(joined);
  const data = '"\n'.repeat(100000);
  assertBounded(await session.text('write', { ...src, path: 'quotes', data, dry_run: true }));
});

test('a huge listing and a long log are paged', async (t) => {
  const { world, session } = await openShop(t);
  const names = range(1200).map((i) => String(i).padStart(200, '0'));
  for (const name of names) world.write(`src/many/${name}`, '');
  const listing = await allItems(session, 'list', { ...src, path: 'many' }, 'children');
  assert.deepEqual(listing.flat(), names);

  const ids = range(5).map(() => world.agents('checkpoint', 'shop/db')).reverse();
  const log = await allItems(session, 'log', { max_rows: 2 }, 'checkpoints');
  assert.deepEqual(log.map((page) => page.length), [2, 2, 1]);
  assert.deepEqual(log.flat().map((each) => each.id), ids);
});

test('a huge schema is paged, as a tool and as a resource', async (t) => {
  const { world, session } = await openShop(t);
  const columns = range(100).map((i) => `a_long_name_of_column_${i} TEXT`).join(', ');
  world.sqlite('shop.db', range(30).map((i) => `CREATE TABLE t${i} (${columns});`).join('\n'));
  const described = await allText(session, 'describe', db);
  assert.equal(described.join('').match(/^table /gm).length, 32);
  const { contents } = await session.client.readResource({ uri: 'agents:///shop/db/schema' });
  assertBounded(contents[0].text);
  assert.match(contents[0].text, /^-- .*call the read tool with offset \d+/);
});

test('a huge change is cut, and diff has all of it', async (t) => {
  const { world, session } = await openShop(t);
  const lines = range(20000).map((i) => `line ${i}\n`);
  const write = { ...src, path: 'big', data: lines.join('') };
  const patch = lines.map((line) => `+${line}`).join('');
  const tried = await allText(session, 'write', { ...write, dry_run: true },
    (text) => JSON.parse(text).changes);
  assert.ok(tried.join('').endsWith(patch));
  assert.ok(!world.exists('src/big'));

  const { text, notes } = await session.call('write', write);
  assertBounded(text, 10000);
  const checkpoint = JSON.parse(text).checkpoint_id;
  assert.ok(notes.includes(`call diff with checkpoint ${checkpoint}`));
  assert.ok((await allText(session, 'diff', { checkpoint })).join('').endsWith(patch));
});

test('rows beyond the bound are counted, and can be asked for', async (t) => {
  const { session } = await openShop(t);
  const data = `${numbers(5000)} INSERT INTO products SELECT i + 2, 'p' || i FROM n`;
  const { changes, checkpoint_id: checkpoint } = await session.json('write', { ...db, data });
  assert.match(changes, /5,000 rows inserted[^]*4,980 more rows; see them with the diff tool/);
  assert.match(await session.text('diff', { checkpoint }), /see them with a higher max_rows/);
  const pages = await allText(session, 'diff', { checkpoint, max_rows: 5000 });
  assert.equal(pages.join('').match(/'p\d+'/g).length, 5000);
});
