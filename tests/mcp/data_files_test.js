'use strict';

// DuckDB reads the CSV and Parquet files of the selected folders, and no others.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');

const { Session } = require('./session');
const { World } = require('./world');

const db = { resource: 'shop/db' };
const sum = (from) => `SELECT sum(n)::INT FROM ${from}`;

// The server starts in the folder above `files`.
function worldWithData(t) {
  const world = new World(t);
  world.write('files/sales/a.csv', 'n\n1\n2\n');
  world.write('files/sales/b.csv', 'n\n10\n');
  world.agents('resource', 'add', 'directory', 'shop/files', '--path', 'files');
  world.agents('resource', 'add', 'duckdb', 'shop/db', '--path', 'shop.duckdb', '--allow-missing');
  world.agents('resource', 'write', 'shop/db', '--data', `CREATE TABLE t (n INT);
    COPY (SELECT 100 AS n) TO 'files/big.parquet'; CREATE VIEW mine AS FROM 'files/sales/*.csv'`);
  return world;
}

test('a path is found as a model would write it', async (t) => {
  const world = worldWithData(t);
  const session = await Session.open(world, ['shop']);
  for (const [from, total] of [
    ["'sales/a.csv'", 3],
    ["'shop/files/big.parquet'", 100],
    ["read_csv('./files/sales/b.csv', header = true)", 10],
    [`read_parquet('${world.path('files/big.parquet')}')`, 100],
    ["read_csv(['sales/a.csv', 'sales/b.csv'])", 13],
    ["'**/*.csv'", 13],
    ["(SELECT a.n + b.n AS n FROM 'sales/a.csv', 'sales/b.csv')", 23],
    ['mine', 13],
  ]) {
    assert.deepEqual(await session.rows('shop/db', sum(from)), [[total]], from);
  }
  const values = `SELECT 'big.parquet', 'big.parquet' IS DISTINCT FROM 'big.parquet',
    trim('b' FROM 'big.parquet') FROM 'big.parquet' ORDER BY n, 'big.parquet' || n`;
  assert.deepEqual(await session.rows('shop/db', values), [['big.parquet', false, 'ig.parquet']]);
  assert.match(await session.text('read', { resource: 'shop/files', path: 'big.parquet' }),
    /^This is a Parquet file \(\d+ bytes\).*DuckDB/);
});

test('a write and its dry run load files', async (t) => {
  const world = worldWithData(t);
  const session = await Session.open(world, ['shop']);
  const load = { ...db, data: "COPY t FROM 'sales/a.csv'; INSERT INTO t FROM 'big.parquet'" };
  assert.match((await session.json('write', { ...load, dry_run: true })).changes,
    /3 rows inserted/);
  assert.match(world.agents('resource', 'write', 'shop/db', '--dry-run', '--data',
    "INSERT INTO t FROM 'files/sales/a.csv'"), /2 rows inserted/);
  await session.call('write', load);
  await session.call('write', { ...db, data: "CREATE VIEW big AS FROM 'big.parquet'" });
  assert.deepEqual(await session.rows('shop/db', sum('(FROM t UNION ALL FROM big)')), [[203]]);
});

test("with --sandbox, SQL reads the folder's sandbox, and no view leads there", async (t) => {
  const world = worldWithData(t);
  const session = await Session.open(world, ['shop', '--sandbox']);
  await session.call('edit', { resource: 'shop/files', path: 'sales/b.csv', old: '10', new: '20' });
  assert.deepEqual(await session.rows('shop/db', sum("'files/sales/b.csv'")), [[20]]);
  const { sandbox } = await session.json('write',
    { ...db, data: "INSERT INTO t FROM 'sales/*.csv'; CREATE VIEW b AS FROM 'sales/b.csv'" });
  world.agents('sandbox', 'commit', sandbox);
  assert.deepEqual(await session.rows('shop/db', `SELECT (${sum('t')}), (${sum('b')})`),
    [[23, 10]]);
});

test('a path that two folders have is refused', async (t) => {
  const world = worldWithData(t);
  world.write('more/sales/a.csv', 'n\n5\n');
  world.agents('resource', 'add', 'directory', 'shop/more', '--path', 'more');
  const session = await Session.open(world, ['shop']);
  assert.match(await session.refusal('query', { ...db, sql: "FROM 'sales/a.csv'" }),
    /more than one folder/);
  assert.deepEqual(await session.rows('shop/db', sum("'more/sales/a.csv'")), [[5]]);
});

test('nothing else can be read, and nothing can be written', async (t) => {
  const world = worldWithData(t);
  const barred = ['other/o.csv', 'files/key.csv', 'files/private/p.csv', 'files/notes.txt',
    'files/state/s.csv'];
  fs.renameSync(world.path('state'), world.path('files/state'));
  world.env.AGENTS_HOME = world.path('files/state');
  for (const path of barred) world.write(path, 'hunter2\nhunter2\n');
  fs.symlinkSync('../other/o.csv', world.path('files/out.csv'));
  fs.symlinkSync('../other', world.path('files/away'));
  fs.symlinkSync('private/p.csv', world.path('files/in.csv'));
  world.write('files/here.csv', 'n\n1\n');
  world.agents('resource', 'add', 'directory', 'other/files', '--path', 'other');
  world.agents('resource', 'add', 'directory', 'shop/files', '--update', '--hide', 'private/');
  world.agents('resource', 'add', 'postgres', 'other/db', '--host', world.root,
    '--dbname', 'unused', '--password-file', 'files/key.csv');
  const session = await Session.open(world, ['shop']);

  const paths = [...barred, 'out.csv', 'away/o.csv', 'in.csv', '../other/o.csv', 'files/*/*.csv',
    'files/k*', 'files/sales/*/../../key.csv', world.path('files/key.csv')];
  for (const [i, path] of paths.entries()) {
    const sql = `FROM ${['read_text', 'read_blob', 'read_csv', 'glob'][i % 4]}('${path}')`;
    assert.match(await session.refusal('query', { ...db, sql }), /Cannot access[^]*here SQL/, sql);
  }
  const here = world.path('files/here.csv');
  for (const data of [
    "COPY t FROM 'key.csv'",
    `FROM '${here}'; COPY t TO '${here}'`,
    `FROM '${here}'; ATTACH '${here}' AS other`,
    `FROM '${here}'; CALL enable_logging(storage_path = '${here}'); SELECT 1`,
    `FROM '${here}'; FROM query('FROM enable_' || 'logging(storage_path = ''${here}'')')`,
  ]) {
    assert.doesNotMatch(await session.refusal('write', { ...db, data }), /hunter2/);
  }
  assert.equal(world.read('files/here.csv'), 'n\n1\n');
  assert.deepEqual(await session.rows('shop/db', sum("'here.csv'")), [[1]]);
});
