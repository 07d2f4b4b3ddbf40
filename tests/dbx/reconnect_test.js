'use strict';

// A server ends a session's connection, for the engine that the argument names.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { World, loadEngine } = require('./world.js');

const engine = loadEngine(process.argv[2]);
const { server } = engine;
const insert = (id) => `INSERT INTO pets VALUES (${id})`;

async function connect(t) {
  const { session, judge, login } = await new World(t).connect(engine);
  await session.run('CREATE TABLE pets (id INTEGER)');
  const kill = async () => {
    for (const id of judge(server.connections(login)).split('\n')) judge(server.kill(id));
    while (judge(server.connections(login)) !== '') await sleep(20);
  };
  return {
    session,
    judge,
    login,
    kill,
    pets: () => judge('SELECT id FROM pets ORDER BY id').split('\n').filter(Boolean).map(Number),
    // An ODBC driver is only asked about a connection that has been idle for a second.
    endIdle: () => kill().then(() => sleep(engine.program === 'dbx-agent-odbc' ? 1100 : 0)),
  };
}

function assertLost(error, words) {
  assert.deepEqual([error.category, error.sessionDisposition], ['connection', 'quarantine']);
  assert.match(error.message, words);
}

test('connects again for a statement, for metadata and for a check', async (t) => {
  const { session, endIdle, pets } = await connect(t);
  await session.run('BEGIN', insert(1), 'COMMIT');
  await endIdle();
  await session.run(insert(2));
  assert.deepEqual(pets(), [1, 2]);
  const page = await session.call('execute_query_page', {
    sql: 'SELECT id FROM pets ORDER BY id',
    pageSize: 1,
  });
  await session.run('SELECT 1');
  await endIdle();
  assert.deepEqual(await session.names('list_tables'), ['pets']);
  const rest = await session.call('fetch_query_page', { sessionId: page.session_id });
  assert.deepEqual(rest.rows, [[2]]);
  await endIdle();
  await session.call('validate_connection');
});

test('selects the schema and makes the settings again', async (t) => {
  const { session, endIdle, login, judge } = await connect(t);
  const [first, second] = [`${login.username}first`, `${login.username}second`];
  engine.allowSchemas(judge, login);
  await session.run(`CREATE SCHEMA ${first}`, `CREATE SCHEMA ${second}`);
  await session.run(server.use(first), server.setZone);
  await endIdle();
  assert.deepEqual(await session.column(server.schema), [first]);
  assert.deepEqual(await session.column(server.zone), [server.zoneSet]);
  await session.query(server.use(second), { schema: second });
  await session.run('SELECT 1');
  await endIdle();
  assert.deepEqual(await session.column(server.schema), [first]);
  assert.deepEqual(await session.column(server.schema, { schema: second }), [second]);
});

test('says that a transaction is lost, and lets no part of it through', async (t) => {
  const { session, endIdle, pets } = await connect(t);
  await session.run('BEGIN', insert(1));
  await endIdle();
  assertLost(await session.fails('execute_query', { sql: insert(2) }), /was rolled back/);
  assert.deepEqual(await session.column('SELECT id FROM pets'), []);
  assert.match((await session.fails('execute_query', { sql: insert(3) })).message, /ROLLBACK/);
  assert.match((await session.fails('execute_query', { sql: 'COMMIT' })).message, /rolled back/);
  await session.run(insert(4));
  assert.deepEqual(pets(), [4]);
});

test('a manual transaction that is lost cannot be committed, only rolled back', async (t) => {
  const { session, endIdle, pets } = await connect(t);
  for (const end of ['commit', 'rollback']) {
    await session.call('begin_manual_transaction');
    await session.run(insert(1));
    await endIdle();
    if (end === 'rollback') await session.call('rollback_manual_transaction');
    else assertLost(await session.fails('commit_manual_transaction'), /rolled back|not known/);
    await session.run(insert(2));
  }
  assert.deepEqual(pets(), [2, 2]);
});

test('a statement meant for a temporary table does not reach the real one', async (t) => {
  const { session, endIdle, pets } = await connect(t);
  await session.run(insert(1), 'CREATE TEMPORARY TABLE pets (id INTEGER)');
  await endIdle();
  assertLost(await session.fails('execute_query', { sql: 'DELETE FROM pets' }), /temporary/);
  assert.deepEqual(await session.column('SELECT id FROM pets'), pets());
  assert.deepEqual(pets(), [1]);
});

test('never runs a statement again that was cut off', async (t) => {
  const { session, kill, judge, login, pets } = await connect(t);
  await session.run(server.slowProcedure);
  const running = session.fails('execute_query', { sql: 'CALL slow()' });
  while (pets().length === 0) await sleep(20);
  await kill();
  assertLost(await running, /not known whether/);
  assert.equal(judge(server.connections(login)), '');
  assert.deepEqual(await session.column('SELECT id FROM pets'), [1]);
});

test('says why it cannot connect again, and tries anew', async (t) => {
  const { session, endIdle, judge, login } = await connect(t);
  judge(server.setPassword(login, 'another'));
  await endIdle();
  const error = await session.fails('execute_query', { sql: 'SELECT 1' });
  assertLost(error, /has ended the connection/);
  assert.doesNotMatch(error.message, /sesame/);
  judge(server.setPassword(login, login.password));
  assert.deepEqual(await session.column('SELECT 1'), [1]);
});
