'use strict';

// What the one server does for every agent, seen through the SQLite one.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { checkError } = require('./contract.js');
const { Session, World, programPath, range } = require('./world.js');

const MEMORY = { database: ':memory:' };
const ENDLESS =
  'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n';
const start = (t) => new World(t).start('dbx-agent-sqlite');

test('shakes hands for version 2, or for version 1 if that is all the host has', async (t) => {
  const agent = await start(t);
  const second = await agent.call('handshake', { supportedProtocolVersions: [2] });
  assert.deepEqual([second.protocolVersion, second.agentProtocolVersion], [2, 2]);
  assert.deepEqual(second.capabilities.slice(-2), ['multi_session', 'structured_error_v1']);
  const first = await agent.call('handshake', { supportedProtocolVersions: [1] });
  assert.deepEqual(
    [first.protocolVersion, first.capabilities],
    [1, second.capabilities.slice(0, -2)],
  );
  assert.deepEqual((await agent.send('list_tables', null)).error, {
    code: -1,
    message: 'Not connected',
  });
});

test('answers a malformed or oversized line, and goes on', async (t) => {
  const agent = await start(t);
  const session = await agent.open(MEMORY);
  const lines = [
    'junk',
    '{"jsonrpc":"2.0","id":',
    '[]',
    '7',
    '{}',
    '\0',
    '['.repeat(1e5),
    Buffer.from([0x22, 0xff, 0x22]),
    `"${'x'.repeat(17 << 20)}"`,
  ];
  for (const line of lines) checkError((await agent.exchange(line)).error);
  const params = { agentSessionId: session.id };
  checkError(
    (await agent.exchange(JSON.stringify({ id: 'a', method: 'x', params }), 'a')).error,
    undefined,
    params,
  );
  assert.deepEqual(await session.column(`SELECT length('${'x'.repeat(8 << 20)}')`), [8 << 20]);
});

test('names an unknown method as the host expects', async (t) => {
  const session = await (await start(t)).open(MEMORY);
  for (const method of ['list_partitions', 'get_table_comment', 'execute']) {
    const error = await session.fails(method);
    assert.deepEqual([error.message, error.category], [`Unknown method: ${method}`, 'protocol']);
  }
});

test('needs a connection for every method that uses one', async (t) => {
  const agent = await start(t);
  const methods = `validate_connection validate_session connection_info list_databases list_schemas
    list_tables list_objects get_columns list_indexes list_foreign_keys list_triggers get_table_ddl
    get_object_source list_data_types list_constraints completion_assistant_search_v1 execute_query
    execute_query_page fetch_query_page close_query_session start_table_read fetch_table_read_page
    close_table_read_session execute_transaction execute_batch begin_manual_transaction
    commit_manual_transaction rollback_manual_transaction get_explain_info`.split(/\s+/);
  for (const session of [new Session(agent), new Session(agent, 'unknown')]) {
    for (const method of methods)
      assert.equal((await session.fails(method)).message, 'Not connected');
    for (const method of ['close_session', 'cancel_session', 'disconnect'])
      await session.call(method);
  }
});

test('refuses parameters of the wrong type, and ignores unknown ones', async (t) => {
  const session = await (await start(t)).open(MEMORY);
  const sql = 'SELECT 1';
  for (const params of [
    {},
    { sql: 1 },
    { sql: 'SELECT 1\0' },
    { sql, maxRows: 'all' },
    { sql, schema: [] },
  ]) {
    assert.equal((await session.fails('execute_query', params)).category, 'protocol');
  }
  await session.fails('execute_batch', { statements: [1] });
  await session.fails('execute_transaction');
  await session.fails('get_columns');
  assert.deepEqual(
    await session.column(sql, { deferLobs: true, timeoutSecs: -1, schema: null }),
    [1],
  );
});

test('opens a session once, and only so many', async (t) => {
  const agent = await start(t);
  await agent.fails('open_session', MEMORY);
  const [first] = await Promise.all(range(1, 255).map(() => agent.open(MEMORY)));
  assert.match((await first.fails('open_session', MEMORY)).message, /already open/);
  await agent.open(MEMORY);
  const error = await new Session(agent, 'late').fails('open_session', MEMORY);
  assert.deepEqual([error.category, error.retryable], ['resource', true]);
  await first.call('close_session');
  await agent.open(MEMORY);
});

test("answers one session's requests in order, though they are sent at once", async (t) => {
  const session = await (await start(t)).open(MEMORY);
  const statements = [
    'CREATE TABLE t (i)',
    ...range(1, 200).map((i) => `INSERT INTO t VALUES (${i})`),
  ];
  await Promise.all(statements.map((sql) => session.query(sql)));
  assert.deepEqual(await session.column('SELECT i FROM t ORDER BY rowid'), range(1, 200));
});

test('exits at shutdown', async (t) => {
  const agent = await start(t);
  await agent.open(MEMORY);
  assert.deepEqual(await agent.call('shutdown'), { ok: true });
  assert.equal(await agent.exited, 0);
});

test('exits when its input ends, even in an endless query', async (t) => {
  const agent = await start(t);
  const running = (await agent.open(MEMORY)).fails('execute_query', { sql: ENDLESS });
  assert.equal(await agent.end(), 0);
  assert.equal((await running).category, 'canceled');
});

test("starts without any engine's client", (t) => {
  const world = new World(t);
  for (const name of ['sqlite', 'duckdb', 'postgres', 'mysql']) {
    const program = programPath(`dbx-agent-${name}`);
    const needed = world.run('readelf', ['-d', program]);
    assert.match(needed, /libc\.so/);
    assert.doesNotMatch(needed, /lib(pq|mariadb|odbc|duckdb|curl|yaml)/);
    // A sanitizer keeps the linker from dropping the code that an agent does not use.
    if (!/lib[at]san/.test(needed)) assert.doesNotMatch(needed, /lib(crypto|zstd)/);
    assert.match(world.run(program, ['--version']), new RegExp(`^dbx-agent-${name} \\d`));
  }
});
