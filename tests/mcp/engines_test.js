'use strict';

// The same work on each engine, judged by its own programs.

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { ENGINES, PASSWORD } = require('./engines');
const { Session } = require('./session');
const { World } = require('./world');

const db = { resource: 'shop/db' };

for (const [engine, setUp] of Object.entries(ENGINES)) {
  test(`${engine}: changes are shown and taken back`, async (t) => {
    const world = new World(t);
    const { dump, escapes } = setUp(world);
    const before = dump();
    const session = await Session.open(world, ['shop']);
    assert.deepEqual(await session.rows('shop/db', 'SELECT name FROM products ORDER BY id'),
      [['Teapot'], ['Mug']]);
    assert.match(await session.refusal('query', { ...db, sql: 'SELECT price FROM orders' }),
      /cause: .*price/);
    const ddl = await session.text('read', db);
    assert.match(ddl, /CREATE TABLE \S*orders/);
    assert.ok(!(ddl + await session.text('resources')).includes(PASSWORD));
    for (const sql of escapes) {
      assert.match(await session.refusal('write', { ...db, data: sql }), /beyond|files|disabled/);
      await session.refusal('query', { ...db, sql });
    }

    const update = { ...db, data: 'UPDATE orders SET quantity = 7 WHERE id = 2' };
    assert.match((await session.json('write', { ...update, dry_run: true })).changes, /6 → 7/);
    assert.deepEqual(dump(), before);
    const written = await session.json('write', update);
    assert.match(written.changes, /6 → 7/);
    assert.notDeepEqual(dump(), before);
    assert.match((await session.json('delete', { ...db, path: 'products' })).changes, /- table/);
    await session.call('rollback', { checkpoint: written.checkpoint_id });
    assert.deepEqual(dump(), before);
  });

  test(`${engine}: --sandbox leaves the original alone`, async (t) => {
    const world = new World(t);
    const { dump } = setUp(world, { clones: true });
    const before = dump();
    const session = await Session.open(world, ['shop', '--sandbox']);
    const written = await session.json('write', { ...db, data: 'DELETE FROM orders' });
    world.defer(() => world.agents('sandbox', 'discard', written.sandbox));
    assert.deepEqual(await session.rows('shop/db', 'SELECT id FROM orders'), []);
    assert.deepEqual(dump(), before);
    await session.call('rollback', { checkpoint: written.checkpoint_id });
    assert.equal((await session.rows('shop/db', 'SELECT id FROM orders')).length, 3);
  });
}

if (ENGINES.postgres) {
  test('a rollback or a revert on another machine needs --allow-remote-rollback', async (t) => {
    const world = new World(t);
    // It is the test's own server, but only loopback's usual spellings count as this machine.
    const { dump } = ENGINES.postgres(world, { host: '127.1' });
    const before = dump();
    const session = await Session.open(world, ['shop']);
    const written = await session.json('write', { ...db, data: 'DELETE FROM orders' });
    const checkpoint = written.checkpoint_id;
    assert.match(await session.refusal('rollback', { checkpoint }), /--allow-remote-rollback/);
    assert.match(await session.refusal('revert', { step: written.step_id }), /--allow-remote/);
    await session.call('rollback', { checkpoint, dry_run: true });
    assert.notDeepEqual(dump(), before);

    const allowed = await Session.open(world, ['shop', '--allow-remote-rollback']);
    const restored = await allowed.json('rollback', { checkpoint });
    assert.deepEqual(dump(), before);
    await allowed.call('revert', { step: restored.step_id });
    assert.notDeepEqual(dump(), before);
  });
}
