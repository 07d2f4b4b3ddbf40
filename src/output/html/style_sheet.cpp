#include "output/html/style_sheet.hpp"

#include <string_view>

#include "agents/chunks.hpp"
#include "base/hash.hpp"

namespace agents::output::html {
namespace {

constexpr std::string_view kStyleSheet = R"css(
:root {
  color-scheme: light dark;
  --mono: "JetBrains Mono", ui-monospace, Menlo, Consolas, monospace;
  --page: #f6f6f4; --card: #fff; --band: #f9f9f8; --rule: #dededa;
  --ink: #1c1e21; --dim: #5b6068; --link: #1a56b8;
  --added: #11672f; --added-wash: #e7f7eb; --added-mark: #b0e8be;
  --removed: #ad1f25; --removed-wash: #fdeeed; --removed-mark: #fac6c3;
  --modified: #825400; --modified-wash: #fdf4dc;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #121417; --card: #191c20; --band: #1f2328; --rule: #33383f;
    --ink: #e6e8eb; --dim: #a3aab4; --link: #88b6ff;
    --added: #73d68f; --added-wash: #172b1f; --added-mark: #1f5531;
    --removed: #ff9892; --removed-wash: #341d1f; --removed-mark: #6e2a2c;
    --modified: #e9bf62; --modified-wash: #312916;
  }
}
.added, ins { --tone: var(--added); --wash: var(--added-wash); --mark: var(--added-mark) }
.removed, del { --tone: var(--removed); --wash: var(--removed-wash); --mark: var(--removed-mark) }
.modified, .note { --tone: var(--modified); --wash: var(--modified-wash) }
.condition { --tone: var(--removed); --wash: var(--removed-wash) }

* { box-sizing: border-box }
html { background: var(--page); color: var(--ink); -webkit-text-size-adjust: 100% }
body {
  max-width: 76rem; margin: 0 auto; padding: 2rem 2rem 3rem; overflow-wrap: anywhere;
  font: .875rem/1.5 Inter, system-ui, sans-serif;
}
h1, h2, h3, p, dl, dd { margin: 0 }
h1 { font-size: 1.6rem; line-height: 1.25; letter-spacing: -.02em }
h2 { margin-top: 2rem; padding-top: .25rem; font-size: 1.15rem; letter-spacing: -.01em }
h3, .totals span, .rows thead th:first-child {
  color: var(--dim); font: 600 .7rem/1.5 Inter, system-ui, sans-serif;
  letter-spacing: .06em; text-transform: uppercase;
}
h3 { margin: .9rem 0 .4rem }
a { color: var(--link); text-underline-offset: .2em }
code, samp, .name, .lines, .rows, .refs {
  font: .8rem/1.6 var(--mono); font-variant-ligatures: none;
}
footer { margin-top: 2rem; color: var(--dim) }
footer .left-out { padding: 0; border: 0; background: none }

/* The overview */
.subtitle { margin: .3rem 0 1.25rem; color: var(--dim) }
nav, .totals > div, .entry {
  overflow: clip; border: 1px solid var(--rule); border-radius: .5rem; background: var(--card);
}
.totals { display: flex; flex-wrap: wrap; gap: .75rem; margin-bottom: .75rem }
.totals > div {
  display: flex; flex: 1 1 15rem; flex-wrap: wrap; align-content: start; gap: 0 1.1rem;
  padding: .7rem 1rem;
}
.totals span { width: 100% }
.totals p { color: var(--dim) }
.totals b { color: var(--tone); font-size: 1.45rem; font-weight: 600 }
.summary, .refs { display: grid; grid-template-columns: fit-content(45%) 1fr; gap: .35rem 1.5rem }
.summary { padding: .7rem 1rem }
.summary dt { font-weight: 600 }
.note, .condition {
  margin-top: .6rem; padding: .5rem .9rem; border-left: 3px solid var(--tone);
  border-radius: .25rem; background: var(--wash);
}

/* Entries */
.entries { display: grid; grid-template-columns: minmax(0, 1fr); gap: .4rem }
.entry:nth-child(n + 50) { content-visibility: auto; contain-intrinsic-size: auto 2.5rem }
.entry > :not(.headline) { border-top: 1px solid var(--rule) }
.headline {
  display: flex; align-items: baseline; gap: .6rem; padding: .5rem .75rem; background: var(--card);
}
summary.headline { cursor: pointer; list-style: none }
summary.headline:hover { background: var(--band) }
.headline::after { content: ""; flex: none; align-self: center; width: .4rem; height: .4rem }
summary.headline::after {
  border: solid var(--dim); border-width: 0 1.5px 1.5px 0; transform: rotate(-45deg);
}
[open] > summary.headline::after { transform: translateY(-2px) rotate(45deg) }
.sign {
  flex: none; width: 1.25rem; border-radius: .3rem; background: var(--wash); color: var(--tone);
  font: 700 .85rem/1.25rem var(--mono); text-align: center;
}
.name { font-weight: 700 }
.name, .remarks, .details li, .note { white-space: pre-wrap }
.type, .remarks { color: var(--dim) }
.remarks { flex: 1 1 30%; text-align: right }
.details { margin: 0; padding: .45rem .75rem .45rem 2.6rem }
.refs { padding: .5rem .75rem .5rem 2.6rem }
.nested { padding: 0 .75rem .75rem; background: var(--page) }
.nested > h3:first-child { margin-top: 0; padding-top: .7rem }
.left-out { padding: .5rem .75rem; background: var(--band); color: var(--dim) }
.entries > .left-out { border: 1px dashed var(--dim); border-radius: .5rem }
.left-out b { color: var(--ink); font-weight: 600 }
.left-out code { white-space: nowrap }

/* Lines and rows */
table { border-collapse: collapse }
th, td { padding: 0; font-weight: inherit; text-align: left; vertical-align: top }
td { overflow: clip }
tr.added, tr.removed { background: var(--wash) }
.lines { width: 100% }
.lines th {
  width: 2.75rem; padding-left: .6rem; color: var(--dim); text-align: right; white-space: nowrap;
  user-select: none;
}
.lines th:nth-child(3) { width: 2rem; padding: 0 .6rem; color: var(--tone); font-weight: 700 }
.lines td { padding: .05rem .75rem .05rem 0; white-space: pre-wrap; tab-size: 4 }
.gap, .remark { background: var(--band); color: var(--dim) }
.remark { font-style: italic }
.scroll { overflow-x: auto }
.scroll::-webkit-scrollbar { height: .4rem } /* Styled, it stays in sight to tell of more. */
.scroll::-webkit-scrollbar-thumb { border-radius: .2rem; background: var(--dim) }
.rows { min-width: 100%; overflow-wrap: normal }
.rows th, .rows td { padding: .25rem 1.25rem .25rem 0; white-space: nowrap }
.rows:not(:has(.long)) tr > :not(:last-child) { width: 0 }
.rows tr > :first-child { width: 0; min-width: 6rem; padding: .25rem .75rem }
.rows td.changed:has(.long) { min-width: 15rem; white-space: normal }
.changed > :has(.long) { max-width: calc(100% - 1.5rem) } /* The arrow fits beside it. */
.rows thead { background: var(--band); color: var(--dim) }
.rows thead th { vertical-align: baseline }
.rows tbody tr { border-top: 1px solid var(--rule) }
.rows tbody th { color: var(--tone); font-weight: 700; user-select: none }

/* Values. Each is isolated, so that right-to-left text cannot reorder its neighbours. */
q, del, ins, samp, .cut { unicode-bidi: isolate }
q, .blob { white-space: pre }
.long {
  display: inline-block; min-width: 11rem; max-width: 32rem; vertical-align: top;
  overflow-wrap: anywhere; white-space: break-spaces;
}
q::before, q::after { content: "'"; color: var(--dim) }
.null, .same { color: var(--dim); font-style: italic }
.null, .blob > small:first-child {
  padding: 0 .3em; border: 1px solid; border-radius: .25rem; color: var(--dim); font-size: .85em;
}
del, ins { padding: .1em .3em; border-radius: .25rem; background: var(--wash); color: var(--tone) }
.rows del, .rows ins {
  display: inline-block; margin-bottom: 1px; padding-block: 0; vertical-align: top;
}
del .long, del:has(mark) mark { text-decoration: line-through }
ins, ins:has(mark) mark { font-weight: 700; text-decoration: none }
:is(del, ins):has(mark), del .long:has(mark) { font-weight: inherit; text-decoration: none }
mark {
  border-radius: .15rem; background: var(--mark); color: var(--ink);
  text-decoration: underline var(--tone); text-underline-offset: .25em;
}
samp, .cut {
  margin: 0 1px; padding: 0 .2em; border: 1px dashed; border-radius: .2rem; font-size: .85em;
  color: var(--modified); background: var(--card); white-space: nowrap;
}
.cut { color: var(--dim) }

@media (max-width: 40rem) {
  body { padding: 1.25rem .75rem 2rem }
  h1 { font-size: 1.3rem }
  .summary, .refs { grid-template-columns: 1fr; gap: 0 }
  .summary dd + dt, .refs dd + dt { margin-top: .5rem }
  .lines th { width: 1.6rem; padding-left: .35rem }
  .lines th:nth-child(3) { width: 1.25rem; padding: 0 .35rem }
  .rows th, .rows td { padding-right: .9rem }
  .rows tr > :first-child { min-width: 0 }
  .rows:has(.long) td.changed { white-space: normal }
}
@media print {
  html { background: none; print-color-adjust: exact }
  body { max-width: none; padding: 0 }
}
)css";

}  // namespace

Html style_sheet() {
  return Html::unescaped(std::string(kStyleSheet));
}

std::string style_sheet_hash() {
  return "sha256-" + to_base64(Digest::of(kStyleSheet).view());
}

}  // namespace agents::output::html
