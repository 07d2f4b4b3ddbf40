'use strict';

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { test } = require('node:test');

const { Session } = require('./session');
const { World } = require('./world');

const db = { resource: 'shop/db' };
const src = { resource: 'shop/src' };

async function openShop(t) {
  const world = World.withShop(t);
  return { world, session: await Session.open(world, ['shop']) };
}

test('the reading tools show a database and a folder', async (t) => {
  const { session } = await openShop(t);
  assert.deepEqual((await session.json('resources')).resources, [
    { name: 'shop/db', type: 'sqlite', read_only: false },
    { name: 'shop/src', type: 'directory', read_only: false },
  ]);
  assert.deepEqual((await session.json('list', db)).children, ['orders', 'products']);
  assert.deepEqual((await session.json('list', src)).children, ['notes.txt']);
  assert.match(await session.text('read', db), /CREATE TABLE products/);
  assert.equal(await session.text('read', { ...src, path: 'notes.txt' }), 'one\ntwo\n');
  assert.match(await session.text('describe', db), /table orders[^]*table products/);
  const described = await session.text('describe', { ...db, table: 'products' });
  assert.match(described, /name +VARCHAR\(20\) +not null/);
  assert.doesNotMatch(described, /orders/);
});

test('a query gives exact values', async (t) => {
  const { session } = await openShop(t);
  const sql = `SELECT 9007199254740993, 0.1, NULL, x'00ff', 'é"\\' || char(10, 0), '😀'`;
  assert.deepEqual(await session.rows('shop/db', sql),
    [['9007199254740993', 0.1, null, '0x00ff', 'é"\\\n\0', '😀']]);
});

test('files are written, deleted and brought back', async (t) => {
  const { world, session } = await openShop(t);
  const data = 'one\r\n\0"2" 😀';
  const written = await session.json('write', { ...src, path: 'notes.txt', data });
  assert.match(written.changes, /1 file modified/);
  assert.equal(world.read('src/notes.txt'), data);
  const deleted = await session.json('delete', { ...src, path: 'notes.txt' });
  assert.match(deleted.changes, /1 file removed/);
  assert.ok(!world.exists('src/notes.txt'));

  await session.call('rollback', { checkpoint: deleted.checkpoint_id });
  assert.equal(world.read('src/notes.txt'), data);
  await session.call('rollback', { checkpoint: written.checkpoint_id });
  assert.equal(world.read('src/notes.txt'), 'one\ntwo\n');
});

test('a dry run shows the change and leaves nothing', async (t) => {
  const { world, session } = await openShop(t);
  const checkpoint = world.agents('checkpoint', 'shop');
  world.sqlite('shop.db', 'DELETE FROM orders WHERE id = 1');
  const before = world.dump();
  for (const [name, args, shown] of [
    ['write', { ...db, data: 'UPDATE orders SET quantity = 7 WHERE id = 2' }, /6 → 7/],
    ['delete', { ...db, path: 'products' }, /- table products/],
    ['write', { ...src, path: 'notes.txt', data: 'one\n' }, /\n-two\n/],
    ['rollback', { checkpoint }, /1 row inserted/],
  ]) {
    assert.match((await session.json(name, { ...args, dry_run: true })).changes, shown);
  }
  assert.equal(world.dump(), before);
  assert.equal(world.read('src/notes.txt'), 'one\ntwo\n');
  assert.deepEqual(world.checkpointIds(), [checkpoint]);
});

test("checkpoint, log, diff and rollback cover another program's changes", async (t) => {
  const { world, session } = await openShop(t);
  const before = world.dump();
  const checkpoint = (await session.json('checkpoint', { message: 'at first' })).checkpoint_id;
  world.sqlite('shop.db', 'DROP TABLE products');
  world.write('src/new.txt', 'new\n');
  const damaged = world.dump();
  const to = (await session.json('checkpoint', db)).checkpoint_id;

  const { checkpoints } = await session.json('log');
  assert.deepEqual(checkpoints.map((each) => [each.id, each.message, each.resources]),
    [[to, '', ['shop/db']], [checkpoint, 'at first', ['shop/db', 'shop/src']]]);
  assert.equal((await session.json('log', src)).total, 1);
  assert.match(await session.text('diff', { checkpoint }), /- table products[^]*\+new/);
  assert.doesNotMatch(await session.text('diff', { checkpoint, ...src }), /products/);
  assert.match(await session.text('diff', { checkpoint: to }), /no changes/);
  assert.match(await session.text('diff', { checkpoint, to }), /- table products/);
  assert.match(await session.refusal('rollback', { checkpoint: to, ...src }), /of shop\/src count/);

  const undone = await session.json('rollback', { checkpoint, ...db });
  assert.equal(world.dump(), before);
  assert.ok(world.exists('src/new.txt'));
  await session.call('rollback', { checkpoint: undone.replaced_checkpoint_id });
  assert.equal(world.dump(), damaged);
});

test("a client's checkpoint hides no damage from the person", async (t) => {
  const { world, session } = await openShop(t);
  assert.match(await session.refusal('diff'), /give `checkpoint`/);
  world.agents('checkpoint', 'shop');
  const before = world.dump();
  await session.call('write', { ...db, data: 'DELETE FROM orders' });
  await session.call('checkpoint', { message: 'all is well' });
  assert.match(world.agents('diff', 'shop'), /3 rows deleted/);
  assert.match(await session.text('diff'), /3 rows deleted/);
  world.agents('undo', 'shop');
  assert.equal(world.dump(), before);
});

test('wrong arguments are tool errors, and change nothing', async (t) => {
  const { world, session } = await openShop(t);
  const before = world.dump();
  const wipe = { ...db, data: 'DELETE FROM orders' };
  for (const [name, args, said] of [
    ['write', { ...wipe, dryRun: true }, /no argument 'dryRun'\nhint: write takes .*dry_run/],
    ['write', { ...wipe, dry_run: 'true' }, /'dry_run' must be true or false/],
    ['write', { ...wipe, offset: 50 }, /only pages the changes of a dry run/],
    ['write', db, /'data' is missing/],
    ['delete', { ...db, path: '' }, /list tool/],
    ['query', { ...db, sql: 1 }, /'sql' must be a string/],
    ['query', { ...db, sql: 'SELECT 1', max_rows: -1 }, /whole number/],
    ['query', { ...db, sql: 'SELECT 1', offset: 1.5 }, /whole number/],
    ['list', { resource: 'shop/bd' }, /did you mean 'shop\/db'/],
    ['diff', { to: 'abcdef' }, /needs 'checkpoint'/],
  ]) {
    assert.match(await session.refusal(name, args), said);
  }
  await session.call('list', { ...db, path: null });
  await assert.rejects(session.attempt('forget'), { code: -32602 });
  assert.equal(world.dump(), before);
});

test("errors carry the engine's words, and hints name tools and no flags", async (t) => {
  const world = World.withShop(t);
  world.write('src/build/out', 'x');
  world.sqlite('old.db', 'CREATE TABLE t (a)');
  world.agents('resource', 'add', 'directory', 'shop/src', '--update', '--exclude', 'build');
  world.agents('resource', 'add', 'sqlite', 'shop/old', '--path', 'old.db', '--read-only');
  const session = await Session.open(world, ['shop']);
  const before = world.dump();
  for (const [name, args, said] of [
    ['query', { ...db, sql: 'SELECT price FROM orders' }, /no such column: price/],
    ['write', { ...db, data: 'DELETE FROM orders; INSERT INTO products VALUES (1, 1)' }, /UNIQUE/],
    ['query', { ...db, sql: 'DELETE FROM orders' }, /use the write tool/],
    ['describe', { ...db, table: 'customers' }, /see the list tool/],
    ['rollback', { checkpoint: 'abcdef' }, /with the log tool/],
    ['delete', { ...src, path: 'build' }, /left out of checkpoints[^]*ask the person/],
    ['write', { resource: 'shop/old', data: 'DROP TABLE t' }, /read-only[^]*ask the person/],
  ]) {
    const text = await session.refusal(name, args);
    assert.match(text, said);
    assert.doesNotMatch(text, / --|agents /);
  }
  assert.equal(world.dump(), before);
});

test('what checkpoints do not cover is said once', async (t) => {
  const { world, session } = await openShop(t);
  world.run('mkfifo', ['src/pipe']);
  const write = async () => (await session.call('write', { ...src, path: 'a', data: '' })).notes;
  assert.match(await write(), /not captured.*'pipe'/);
  assert.equal(await write(), '');
  assert.equal((await session.call('checkpoint')).notes, '');
  fs.renameSync(world.path('src/pipe'), world.path('src/other'));
  assert.match(await write(), /not captured.*'other'/);
});

test('a rollback that stops halfway says that it is unfinished, and how to finish', async (t) => {
  const world = World.withShop(t);
  // It is restored last, and its page size cannot change back while another program has it open.
  world.sqlite('z.db', 'PRAGMA journal_mode = WAL; CREATE TABLE t (a)');
  world.agents('resource', 'add', 'sqlite', 'shop/last', '--path', 'z.db');
  const checkpoint = world.agents('checkpoint', 'shop');
  world.write('src/notes.txt', 'changed');
  world.sqlite('z.db',
    'PRAGMA journal_mode = DELETE; PRAGMA page_size = 8192; VACUUM; PRAGMA journal_mode = WAL');
  const app = spawn('sqlite3', [world.path('z.db')]);
  world.defer(() => app.kill());
  app.stdin.write('SELECT count(*) FROM t;\n');
  await once(app.stdout, 'data');

  const session = await Session.open(world, ['shop', '--lock-timeout', '0.1']);
  const finish = `to finish it, run the rollback tool with checkpoint ${checkpoint}`;
  const refusal = await session.refusal('rollback', { checkpoint });
  assert.match(refusal, new RegExp(`the rollback is unfinished; ${finish}; to go back`));
  assert.match(await session.refusal('write', { ...src, path: 'a', data: '' }), new RegExp(finish));
  app.stdin.end();
  await once(app, 'exit');
  await session.call('rollback', { checkpoint });
  assert.equal(world.sqlite('z.db', 'PRAGMA page_size'), '4096');
});
