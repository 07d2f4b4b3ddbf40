'use strict';

// A client reaches the selected resources and their checkpoints, and nothing else.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');

const { Session } = require('./session');
const { World } = require('./world');

const SECRET = 'correct-horse-battery';
const db = { resource: 'shop/db' };
const src = { resource: 'shop/src' };

function withPayroll(t) {
  const world = World.withShop(t);
  world.sqlite('payroll.db', 'CREATE TABLE wages (amount); INSERT INTO wages VALUES (1234567)');
  world.agents('resource', 'add', 'sqlite', 'office/payroll', '--path', 'payroll.db');
  return world;
}

test('other resources are hidden, and so is their part of a checkpoint', async (t) => {
  const world = withPayroll(t);
  const theirs = world.agents('checkpoint', 'office');
  const shared = world.agents('checkpoint', 'shop', 'office');
  const before = world.dump();
  world.sqlite('shop.db', 'DELETE FROM orders');
  world.sqlite('payroll.db', 'DELETE FROM wages');
  const payroll = world.dump('payroll.db');
  const session = await Session.open(world, ['shop']);

  for (const [name, args] of [['resources'], ['log'], ['diff'], ['diff', { checkpoint: shared }]]) {
    assert.doesNotMatch(await session.text(name, args), /payroll|wages|1234567/);
  }
  assert.doesNotMatch(JSON.stringify(await session.client.listResources()), /payroll/);
  await assert.rejects(session.client.readResource({ uri: 'agents:///office/payroll/schema' }));
  const other = { resource: 'office/payroll' };
  for (const [name, args] of [
    ['read', other], ['list', other], ['describe', other], ['log', other], ['checkpoint', other],
    ['query', { ...other, sql: 'SELECT 1' }],
    ['write', { ...other, data: 'DROP TABLE wages' }],
    ['delete', { ...other, path: 'wages' }],
    ['diff', { checkpoint: shared, ...other }],
    ['diff', { checkpoint: theirs }],
    ['diff', { checkpoint: 'office' }],
    ['diff', { checkpoint: shared, to: theirs }],
    ['rollback', { checkpoint: shared, ...other }],
    ['rollback', { checkpoint: theirs }],
  ]) {
    assert.match(await session.refusal(name, args), /there is no/);
  }
  assert.doesNotMatch(await session.refusal('list', { resource: 'office/payrol' }), /payroll/);

  await session.call('rollback', { checkpoint: shared });
  assert.equal(world.dump(), before);
  assert.equal(world.dump('payroll.db'), payroll);
});

test("other resources' steps are hidden, and so is their part of a step", async (t) => {
  const world = withPayroll(t);
  const before = world.dump();
  const stepOf = (...args) => JSON.parse(world.agents('--json', ...args)).step_id;
  world.write('wipe',
    "sqlite3 shop.db 'DELETE FROM orders'; sqlite3 payroll.db 'DELETE FROM wages'");
  const shared = stepOf('run', 'shop', 'office', '--', 'sh', 'wipe');
  const theirs = stepOf('resource', 'write', 'office/payroll', '--data', 'DROP TABLE wages');
  const payroll = world.dump('payroll.db');
  const session = await Session.open(world, ['shop']);

  assert.doesNotMatch(await session.text('steps'), /payroll|wages/);
  assert.match(await session.refusal('revert', { step: theirs }), /there is no/);
  assert.doesNotMatch(await session.text('revert', { step: shared }), /payroll|wages/);
  assert.equal(world.dump(), before);
  assert.equal(world.dump('payroll.db'), payroll);
});

test('a resource that joins the namespace later stays out of reach', async (t) => {
  const world = withPayroll(t);
  const session = await Session.open(world, ['shop']);
  world.agents('resource', 'add', 'sqlite', 'shop/payroll', '--path', 'payroll.db');
  await session.refusal('list', { resource: 'shop/payroll' });
  assert.doesNotMatch(await session.text('checkpoint', { resource: 'shop' }), /payroll/);
});

for (const flags of [[], ['--sandbox']]) {
  const open = (world) => Session.open(world, ['shop', ...flags]);

  test(`SQL and paths do not lead out of a resource [${flags}]`, async (t) => {
    const world = withPayroll(t);
    fs.symlinkSync(world.path('payroll.db'), world.path('src/link'));
    const checkpoint = world.agents('checkpoint', 'shop');
    const session = await open(world);
    for (const sql of [
      `ATTACH '${world.path('payroll.db')}' AS other`,
      `ATTACH '${world.path('state/catalog.db')}' AS state; DELETE FROM state.checkpoints`,
      `VACUUM INTO '${world.path('copy.db')}'`,
    ]) {
      await session.refusal('query', { ...db, sql });
      assert.match(await session.refusal('write', { ...db, data: sql }), /reach beyond/);
      await session.refusal('write', { ...db, data: sql, dry_run: true });
    }
    for (const path of ['../payroll.db', world.path('payroll.db'), 'link']) {
      await session.refusal('read', { ...src, path });
      await session.refusal('write', { ...src, path, data: '' });
    }
    assert.ok(!world.exists('copy.db'));
    assert.match(world.dump('payroll.db'), /1234567/);
    assert.ok(world.checkpointIds().includes(checkpoint));
  });

  test(`a file that holds a secret stays hidden [${flags}]`, async (t) => {
    const world = World.withShop(t);
    world.write('src/password', SECRET);
    world.agents('resource', 'add', 'postgres', 'office/db', '--host', world.root,
      '--dbname', 'office', '--password-file', 'src/password');
    const checkpoint = world.agents('checkpoint', 'shop');
    world.write('src/password', `${SECRET} and more`);
    const later = world.agents('checkpoint', 'shop', '--auto');
    const session = await open(world);
    await session.call('write', { ...src, path: 'a', data: '' });
    assert.match(await session.refusal('read', { ...src, path: 'password' }), /a secret/);
    for (const [name, args] of [
      ['diff', {}],
      ['diff', { checkpoint }],
      ['rollback', { checkpoint, dry_run: true }],
      ['revert', { step: `${checkpoint}..${later}`, dry_run: true }],
      ['delete', { ...src, path: 'password', dry_run: true }],
      ['write', { ...src, path: 'password', data: '', dry_run: true }],
    ]) {
      assert.ok(!JSON.stringify(await session.attempt(name, args)).includes(SECRET), name);
    }
  });

  test(`the state folder stays hidden inside a folder [${flags}]`, async (t) => {
    const world = new World(t);
    world.agents('resource', 'add', 'directory', 'shop/src', '--path', '.');
    const checkpoint = world.agents('checkpoint', 'shop');
    const session = await open(world);
    await session.call('write', { ...src, path: 'a', data: '' });
    await session.refusal('read', { ...src, path: 'state/FORMAT' });
    await session.refusal('list', { ...src, path: 'state' });
    await session.attempt('delete', { ...src, path: 'state' });
    assert.ok(world.checkpointIds().includes(checkpoint));
  });
}
