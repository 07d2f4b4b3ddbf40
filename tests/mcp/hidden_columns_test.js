'use strict';

// `hide` on each engine. Every hidden cell holds the marker, and no reply may.

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { ENGINES } = require('./engines');
const { PATTERNS, casesFor } = require('./hidden_sql');
const { MARKER, hide, openWatched } = require('./watched');
const { World } = require('./world');

const db = { resource: 'shop/db' };

// It goes on after a failure, so that one run shows all of them.
async function forEach(cases, check) {
  const failures = [];
  for (const each of cases) await check(each).catch((e) => failures.push(`${each}: ${e.message}`));
  assert.equal(failures.length, 0, failures.join('\n'));
}

for (const [engine, setUp] of Object.entries(ENGINES)) {
  const cases = casesFor(engine);

  function worldWithSecrets(t) {
    const world = new World(t);
    const database = setUp(world, { clones: true });
    const write = (sql) => world.agents('resource', 'write', 'shop/db', '--data', sql);
    write(cases.schema);
    hide(world, engine, 'shop/db', ...PATTERNS);
    const secrets = () => database.sql('FROM users ORDER BY id; FROM vault; FROM cards;');
    const dump = engine === 'duckdb' ? secrets : database.dump;
    return { world, write, dump };
  }

  test(`${engine}: a query is answered, masked or refused`, async (t) => {
    const { world } = worldWithSecrets(t);
    assert.match(world.agents('resource', 'query', 'shop/db', 'SELECT * FROM users'),
      /zebra7-same/);
    const session = await openWatched(world);
    await t.test('answered', () => forEach(Object.entries(cases.answers), async ([sql, cell]) =>
      assert.equal(String(await session.rows('shop/db', sql)), String(cell))));
    await t.test('masked', () => forEach(cases.masked, async (sql) =>
      assert.match(await session.text('query', { ...db, sql }), /\[hidden\]/i)));
    await t.test('refused', () => forEach(cases.refused, async (sql) =>
      assert.match(await session.refusal('query', { ...db, sql }), /hidden/)));

    assert.deepEqual(await session.rows('shop/db', 'SELECT * FROM users WHERE id = 1'),
      [[1, 'ada@example.org', '[hidden]', 36]]);
    assert.match(await session.refusal('query', { ...db, sql: cases.refused[0] }),
      /id, email, age/);
    assert.match(await session.refusal('query', { ...db, sql: 'SELECT emial FROM users' }),
      /emial/);
    assert.match(await session.text('describe', { ...db, table: 'users' }), /password_hash/);
  });

  test(`${engine}: a write cannot copy or quote them, and is taken back exactly`, async (t) => {
    const { world, dump } = worldWithSecrets(t);
    const before = dump();
    const checkpoint = world.agents('checkpoint', 'shop');
    const session = await openWatched(world);
    await t.test('refused', () => forEach(cases.refusedWrites, async (data) =>
      assert.match(await session.refusal('write', { ...db, data }), /hidden/)));
    await t.test('failing', () => forEach(cases.failing, async (data) =>
      assert.match(await session.refusal('write', { ...db, data }), /constraint|null|Duplicate/i)));
    for (const data of [cases.refusedWrites[0], cases.failing[0]]) {
      await session.refusal('write', { ...db, data, dry_run: true });
    }
    const dry = await session.json('write', { ...db, data: 'DELETE FROM users', dry_run: true });
    assert.match(dry.changes, /ada@example.org.*\[hidden\]/);
    const fresh = "CREATE TABLE fresh (a TEXT); INSERT INTO fresh VALUES ('plain')";
    assert.match(await session.text('write', { ...db, data: fresh, dry_run: true }), /'plain'/);
    assert.deepEqual(dump(), before);

    await t.test('ordinary', () =>
      forEach(cases.writes, (data) => session.call('write', { ...db, data })));
    await session.call('delete', { ...db, path: 'cards' });
    assert.match(await session.text('diff', { checkpoint }), /bob@example.org.*\[hidden\]/);
    await session.call('rollback', { checkpoint, dry_run: true });
    await session.call('rollback', { checkpoint });
    assert.deepEqual(dump(), before);
  });

  test(`${engine}: the person's changes and conflicts with them are masked`, async (t) => {
    const { world, write, dump } = worldWithSecrets(t);
    const before = dump();
    const checkpoint = world.agents('checkpoint', 'shop');
    const session = await openWatched(world);
    const change = async (data) => (await session.json('write', { ...db, data })).step_id;

    const reset = await change("UPDATE users SET password_hash = 'reset' WHERE id = 3");
    write(`UPDATE users SET password_hash = '${MARKER}-new' WHERE id = 3`);
    assert.match(await session.refusal('revert', { step: reset }), /password_hash[^]*\[hidden\]/);
    await session.call('revert', { step: reset, on_conflict: 'overwrite' });
    assert.match(world.agents('resource', 'query', 'shop/db', 'SELECT * FROM users'), /"zebra7"/);

    const removal = await change('DELETE FROM users WHERE id = 2');
    write(`INSERT INTO users VALUES (9, 'eve@example.org', '${MARKER}-same', 41)`);
    assert.match(await session.refusal('revert', { step: removal }), /conflict/);

    const count = await change('UPDATE visits SET hits = 5');
    write('UPDATE visits SET hits = 6');
    await session.attempt('revert', { step: count });
    assert.match(await session.text('steps'), /UPDATE users SET password_hash \[hidden\]/);

    const renamed = world.agents('checkpoint', 'shop');
    if (engine === 'mysql') write('DROP TRIGGER IF EXISTS keep');
    write(`UPDATE visits SET hits = 7; ALTER TABLE visits RENAME COLUMN token TO t;
           ALTER TABLE vault RENAME TO safe; UPDATE safe SET label = 'x'`);
    await session.call('diff', { checkpoint: renamed });
    await session.call('rollback', { checkpoint });
    assert.deepEqual(dump(), before);
  });

  test(`${engine}: the past hides what the present does`, async (t) => {
    const { world, write } = worldWithSecrets(t);
    const then = { ...db, at: world.agents('checkpoint', 'shop') };
    world.defer(() => world.agents('gc'));
    write('DELETE FROM users WHERE id = 1');
    const session = await openWatched(world);
    await t.test('masked', () => forEach(cases.masked, async (sql) =>
      assert.match(await session.text('query', { ...then, sql }), /\[hidden\]/i)));
    await t.test('refused', () => forEach(cases.refused, async (sql) =>
      assert.match(await session.refusal('query', { ...then, sql }), /hidden/)));
    const sql = 'SELECT * FROM users WHERE id = 1';
    const { rows } = await session.json('query', { ...then, sql });
    assert.deepEqual(rows, [[1, 'ada@example.org', '[hidden]', 36]]);
  });

  test(`${engine}: a sandbox hides what its original does`, async (t) => {
    const { world } = worldWithSecrets(t);
    const session = await openWatched(world, ['shop', '--sandbox']);
    const { sandbox } = await session.json('write',
      { ...db, data: 'DELETE FROM users WHERE id = 1' });
    world.defer(() => world.agents('sandbox', 'discard', sandbox));
    assert.match(await session.text('query', { ...db, sql: 'SELECT * FROM adults' }), /\[hidden\]/);
    assert.match(await session.text('diff'), /\[hidden\]/);
    hide(world, engine, 'shop/db', ...PATTERNS, 'users.email');
    assert.doesNotMatch(await session.text('query', { ...db, sql: 'SELECT * FROM users' }), /bob/);
  });
}
