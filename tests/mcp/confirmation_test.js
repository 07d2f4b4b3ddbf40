'use strict';

// What the model is told about losses, and what the person is asked.

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { REVISIONS, Session } = require('./session');
const { World } = require('./world');

const wipe = { resource: 'shop/db', data: 'DELETE FROM orders', message: 'start afresh' };
const YES = { action: 'accept', content: { confirm: true } };
const NOES = [
  { action: 'decline' }, { action: 'cancel' }, { action: 'accept', content: { confirm: false } },
];

function guardedShop(t) {
  const world = World.withShop(t);
  world.agents('resource', 'add', 'sqlite', 'shop/db', '--update', '--max-rows-lost', '2');
  world.agents('resource', 'add', 'directory', 'shop/src', '--update', '--protect', 'notes.txt');
  return world;
}

// A session whose person gives the answers in turn.
async function withPerson(world, revision, answers) {
  const questions = [];
  const session = await Session.open(world, ['shop'], revision, ({ params }) => {
    questions.push(params.message);
    return answers.shift();
  });
  return { session, questions };
}

for (const revision of REVISIONS) {
  test(`${revision}: the person confirms a rollback`, async (t) => {
    const world = World.withShop(t);
    const before = world.dump();
    const checkpoint = world.agents('checkpoint', 'shop');
    const { session, questions } = await withPerson(world, revision, [...NOES, NOES[0], YES]);
    await session.call('rollback', { checkpoint });
    const { step_id: step } = await session.json('write', wipe);
    await session.call('rollback', { checkpoint, dry_run: true });
    assert.deepEqual(questions, []);

    const wiped = world.dump();
    for (const said of [/said no/, /did not answer/, /said no/]) {
      assert.match(await session.refusal('rollback', { checkpoint }), said);
    }
    const { before: from, after: to } = JSON.parse(world.agents('show', step, '--json')).step;
    assert.match(await session.refusal('revert', { step: `${from}..${to}` }), /said no/);
    assert.equal(world.dump(), wiped);
    await session.call('rollback', { checkpoint });
    assert.equal(world.dump(), before);
    assert.equal(questions.length, 5);
    for (const question of questions) assert.match(question, /orders: 3 rows inserted/);
  });

  test(`${revision}: the person confirms a write that breaks a guard`, async (t) => {
    const world = guardedShop(t);
    const before = world.dump();
    const { session, questions } = await withPerson(world, revision, [NOES[0], NOES[0], YES]);
    const edit = { resource: 'shop/src', path: 'notes.txt', old: 'one', new: '1' };
    assert.match(await session.refusal('edit', edit), /said no/);
    assert.match(await session.refusal('write', wipe), /said no/);
    assert.deepEqual([world.dump(), world.read('src/notes.txt')], [before, 'one\ntwo\n']);
    assert.match((await session.call('write', wipe)).notes, /3 rows[^]*person has agreed/);
    assert.equal(world.sqlite('shop.db', 'SELECT count(*) FROM orders'), '0');
    assert.match(questions[0], /notes\.txt.* protected/);
    assert.match(questions[2], /3 rows[^]*DELETE FROM orders[^]*start afresh/);
  });
}

test('without elicitation, a write that breaks a guard is refused', async (t) => {
  const world = guardedShop(t);
  const before = world.dump();
  const session = await Session.open(world, ['shop']);
  const refusal = await session.refusal('write', wipe);
  assert.match(refusal, /3 rows[^]*tell the person/);
  assert.doesNotMatch(refusal, / --|agents /);
  assert.match(await session.refusal('write', { ...wipe, confirm: true }), /no argument/);
  assert.equal(world.dump(), before);
});

test('the reply starts with what was lost', async (t) => {
  const session = await Session.open(World.withShop(t), ['shop']);
  assert.match(await session.text('write', { ...wipe, dry_run: true }),
    /^\{"note":"This would have deleted 3 rows of orders/);
  const text = await session.text('write', wipe);
  assert.match(text, /^\{"note":"This deleted 3 rows of orders/);
  const { note, step_id: step } = JSON.parse(text);
  assert.ok(note.includes(`call revert with step ${step}`), note);
  const harmless = { ...wipe, data: "INSERT INTO products VALUES (3, 'Jug')" };
  assert.equal((await session.call('write', harmless)).notes, '');
});

test('a call that is cancelled while the person thinks changes nothing', async (t) => {
  const world = World.withShop(t);
  const checkpoint = world.agents('checkpoint', 'shop');
  world.write('src/notes.txt', 'later');
  const controller = new AbortController();
  const session = await Session.open(world, ['shop'], '2025-11-25', () => {
    controller.abort();
    return new Promise(() => {});
  });
  await assert.rejects(session.attempt('rollback', { checkpoint }, { signal: controller.signal }));
  assert.match((await session.call('resources')).notes, /rollback ended with: .*did not answer/);
  assert.equal(world.read('src/notes.txt'), 'later');
});
