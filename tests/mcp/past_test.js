'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { Session } = require('./session');
const { World } = require('./world');

const db = { resource: 'shop/db' };
const src = { resource: 'shop/src' };
const count = { ...db, sql: 'SELECT count(*) FROM orders' };

test('the reading tools take `at`, and name the checkpoint', async (t) => {
  const world = World.withShop(t);
  const at = world.agents('checkpoint', 'shop');
  const session = await Session.open(world, ['shop']);
  const step = (await session.json('write', { ...db, data: 'DROP TABLE orders' })).step_id;
  await session.call('delete', { ...src, path: 'notes.txt' });

  for (const [tool, args, expected] of [
    ['query', count, /\[\[3\]\]/],
    ['describe', { ...db, table: 'orders' }, /quantity/],
    ['list', db, /"orders"/],
    ['list', src, /"notes.txt"/],
    ['read', { ...src, path: 'notes.txt', first_line: 2 }, /^two\n$/],
  ]) {
    const { text, notes } = await session.call(tool, { ...args, at });
    assert.match(text, expected);
    assert.ok(notes.includes(`At checkpoint ${at}`), notes);
  }
  assert.deepEqual((await session.json('query', { ...count, at: step })).rows, [[3]]);
  assert.match(await session.refusal('query', { ...count, at: '' }), /no such table/);
  assert.match(await session.refusal('query', { ...count, at: '30d' }), /first/);
  assert.match(await session.refusal('write', { ...db, data: 'SELECT 1', at }), /'at'/);
});

test("a sandbox's past goes back into its original's", async (t) => {
  const world = World.withShop(t);
  const at = world.agents('checkpoint', 'shop');
  world.sqlite('shop.db', 'DELETE FROM orders WHERE id = 1');
  const session = await Session.open(world, ['shop', '--sandbox']);
  await session.call('write', { ...db, data: 'DELETE FROM orders WHERE id = 2' });
  const step = (await session.json('write', { ...db, data: 'DELETE FROM orders' })).step_id;
  assert.deepEqual((await session.json('query', { ...count, at: step })).rows, [[1]]);
  assert.deepEqual((await session.json('query', { ...count, at })).rows, [[3]]);
});
