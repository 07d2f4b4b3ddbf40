'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { Session } = require('./session');
const { World, numbers } = require('./world');

const db = { resource: 'shop/db' };
const src = { resource: 'shop/src' };

const quantities = (world) => world.sqlite('shop.db', 'SELECT group_concat(quantity) FROM orders');

test('a step is found and reverted, and later work stays', async (t) => {
  const world = World.withShop(t);
  const session = await Session.open(world, ['shop']);
  const bad = await session.json('write', { ...db, data: 'DELETE FROM orders WHERE id < 3' });
  world.sqlite('shop.db', 'INSERT INTO orders VALUES (4, 1, 9)');
  await session.call('write', { ...db, data: "UPDATE products SET name = 'Cup' WHERE id = 2" });

  const { steps, your_session: own } = await session.json('steps');
  assert.deepEqual(steps.map((each) => [each.kind, each.session]),
    [['write', own], ['outside', null], ['write', own]]);
  const page = await session.json('steps', { table: 'orders', max_rows: 1 });
  assert.equal(page.next_offset, 1);
  const rest = await session.json('steps', { table: 'orders', max_rows: 1, offset: 1 });
  assert.deepEqual([rest.steps[0].id, rest.truncated], [bad.step_id, false]);

  const step = bad.step_id;
  assert.match((await session.json('revert', { step, dry_run: true })).changes, /2 rows inserted/);
  assert.equal(quantities(world), '2,9');
  const reverted = await session.json('revert', { step });
  assert.match(reverted.changes, /orders: 2 rows inserted/);
  assert.equal(quantities(world), '1,6,2,9');
  await session.call('revert', { step: reverted.step_id });
  assert.equal(quantities(world), '2,9');
});

test('each run of the server is a session', async (t) => {
  const world = World.withShop(t);
  const [one, other] = await Promise.all([0, 1].map(() => Session.open(world, ['shop'])));
  await one.call('write', { ...db, data: 'DELETE FROM orders WHERE id = 1' });
  await other.call('write', { ...db, data: 'DELETE FROM orders WHERE id = 2' });
  await one.call('delete', { ...src, path: 'notes.txt' });
  await one.call('revert', { session: (await one.json('steps')).your_session });
  assert.equal(quantities(world), '1,2');
  assert.ok(world.exists('src/notes.txt'));
  world.agents('revert', '--session', (await other.json('steps')).your_session);
  assert.equal(quantities(world), '1,6,2');
});

test('conflicts are listed within bounds, and settled only on request', async (t) => {
  const world = World.withShop(t);
  world.sqlite('shop.db', `${numbers(500)} INSERT INTO orders SELECT i + 3, 1, 1 FROM n`);
  const session = await Session.open(world, ['shop']);
  const data = 'UPDATE orders SET quantity = 0';
  const step = (await session.json('write', { ...db, data })).step_id;
  world.sqlite('shop.db',
    'UPDATE orders SET quantity = hex(zeroblob(5000)) || 1 || char(120) WHERE id > 1');
  const before = world.dump();

  const refusal = await session.refusal('revert', { step });
  assert.match(refusal,
    /on_conflict[^]*502 conflicts[^]*column quantity[^]*now: +'000[^]*more conflicts/);
  assert.doesNotMatch(refusal, / --|agents /);
  assert.ok(Buffer.byteLength(refusal) < 10000);
  const wrong = [{}, { step, session: 's' }, { step, on_conflict: 'force' }, { step, offset: 1 }];
  for (const args of wrong) {
    assert.doesNotMatch(await session.refusal('revert', args), /502/);
  }
  assert.equal(world.dump(), before);

  const skipped = await session.json('revert', { step, on_conflict: 'skip' });
  assert.match(skipped.conflicts, /^502 conflicts, skipped/);
  assert.match(skipped.changes, /orders: 1 row updated/);
});

test('under --sandbox only the steps of the sandboxes count', async (t) => {
  const world = World.withShop(t);
  const wipe = ['resource', 'write', 'shop/db', '--data', 'DELETE FROM orders WHERE id = 1'];
  const persons = JSON.parse(world.agents(...wipe, '--json')).step_id;
  const session = await Session.open(world, ['shop', '--sandbox']);
  assert.deepEqual((await session.json('steps')).steps, []);
  await session.refusal('revert', { step: persons });

  const step = (await session.json('write', { ...db, data: 'DELETE FROM orders' })).step_id;
  assert.deepEqual((await session.json('steps')).steps.map((each) => [each.id, each.resources]),
    [[step, ['shop/db']]]);
  await session.refusal('revert', { step: persons });
  assert.match((await session.json('revert', { step })).message, /in shop\/db/);
  assert.deepEqual(await session.rows('shop/db', 'SELECT count(*) FROM orders'), [[2]]);
  assert.equal(quantities(world), '6,2');
});
