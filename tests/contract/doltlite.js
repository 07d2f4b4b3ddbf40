// A second opinion on reverts. Usage: node doltlite.js CASES.json
// Each case has the scripts `start`, `step` and `later`, and a `query`. For each it prints a line:
// the query's rows once DoltLite has reverted the step, as "1|a 2|", or "conflict".

'use strict';

const fs = require('node:fs');
const { pathToFileURL } = require('node:url');

function revert(sqlite, { start, step, later, query }) {
  const database = new sqlite.oo1.DB(':memory:');
  try {
    for (const script of [start, step, later]) {
      database.exec(`${script} SELECT dolt_commit('-A', '--allow-empty', '-m', 'step')`);
    }
    try {
      database.exec("SELECT dolt_revert('HEAD~1')");
    } catch (error) {
      if (/conflict|violation/i.test(error.message)) return 'conflict';
      if (!/nothing to commit/.test(error.message)) throw error;
    }
    return database.selectArrays(query).map((row) => row.join('|')).join(' ');
  } finally {
    database.close();
  }
}

async function main() {
  const file = require.resolve('@dolthub/doltlite-wasm/sqlite3-node.mjs');
  const sqlite = await (await import(pathToFileURL(file))).default();
  for (const each of JSON.parse(fs.readFileSync(process.argv[2], 'utf8'))) {
    console.log(revert(sqlite, each));
  }
}

main();
