'use strict';

// What is particular to one engine.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { Session, World, loadEngine } = require('./world.js');

const connect = (t, name) => new World(t).connect(loadEngine(name));
const row = async (session, sql) => (await session.query(sql)).rows[0];

async function checks(session, table) {
  const all = await session.call('list_constraints', { table });
  return all.filter((each) => each.constraint_type === 'CHECK');
}

const VALUES = {
  sqlite: {
    "x'dead'": '0xdead',
    '9007199254740993': '9007199254740993',
    '0.1': 0.1,
    '9e999': 'Infinity',
    "CAST(x'ff' AS TEXT)": '0xff',
  },
  postgres: {
    "'\\xdead'::bytea": '0xdead',
    '9007199254740993': '9007199254740993',
    '1.50': '1.50',
    'true': true,
    "'NaN'::float8": 'NaN',
    '0.1::float4': 0.1,
    'ARRAY[1, 2]': '{1,2}',
    "'2025-03-09 14:05'::timestamp": '2025-03-09 14:05:00',
  },
  mysql: {
    "x'dead'": '0xdead',
    '18446744073709551615': '18446744073709551615',
    '1.50': '1.50',
    'CAST(1234567.5 AS FLOAT)': 1234567.5,
    "TIMESTAMP '2025-03-09 14:05:00'": '2025-03-09 14:05:00',
  },
  duckdb: {
    "'\\xde\\xad'::BLOB": '0xdead',
    '9007199254740993': '9007199254740993',
    '1.50': '1.50',
    'true': true,
    "'NaN'::DOUBLE": 'NaN',
    '[1, 2]': '[1, 2]',
    "TIMESTAMP '2025-03-09 14:05:00'": '2025-03-09 14:05:00',
  },
};

for (const [name, values] of Object.entries(VALUES)) {
  test(`${name} spells values exactly, also from a cursor that was set aside`, async (t) => {
    const { session } = await connect(t, name);
    const select = `SELECT ${Object.keys(values).join(', ')}, -7, NULL`;
    const expected = [...Object.values(values), -7, null];
    assert.deepEqual(await row(session, select), expected);
    const sql = `${select} FROM (SELECT 1 AS i UNION SELECT 2 UNION SELECT 3) AS three`;
    const page = await session.call('execute_query_page', { sql, pageSize: 1 });
    await session.run('CREATE TABLE t (i INTEGER, CONSTRAINT positive CHECK (i > 0))');
    const rest = await session.call('fetch_query_page', { sessionId: page.session_id });
    assert.deepEqual(rest.rows, [expected, expected]);
    assert.match((await checks(session, 't'))[0].definition, /^CHECK ?\(.*> 0\)+$/);
  });
}

for (const name of ['sqlite', 'duckdb']) {
  test(`${name} shares a database in memory, and spares a file that is none`, async (t) => {
    const world = new World(t);
    const agent = await world.start(`dbx-agent-${name}`);
    const open = () => agent.open({ database: ':memory:' });
    const sessions = [await open(), await open()];
    await sessions[0].run('CREATE TABLE t (i INTEGER)');
    assert.deepEqual(await sessions[1].names('list_tables'), ['t']);
    for (const session of sessions) await session.call('close_session');
    assert.deepEqual(await (await open()).names('list_tables'), []);

    fs.writeFileSync(world.path('notes'), 'These are notes, and no database.');
    for (const database of [world.path('notes'), world.path('no/folder'), '']) {
      assert.equal((await agent.fails('test_connection', { database })).category, 'connection');
    }
    assert.equal(fs.readFileSync(world.path('notes'), 'utf8'), 'These are notes, and no database.');
  });
}

test('sqlite reports a commit that fails behind capped rows', async (t) => {
  const { session, judge } = await connect(t, 'sqlite');
  await session.run(
    'CREATE TABLE a (id INTEGER PRIMARY KEY)',
    'CREATE TABLE b (a CONSTRAINT [its a] REFERENCES A DEFERRABLE INITIALLY DEFERRED)',
    'CREATE INDEX doubled ON b (a * 2, a DESC) WHERE a > 0',
  );
  await session.fails('execute_query', {
    sql: 'INSERT INTO b VALUES (1), (2), (3) RETURNING a',
    maxRows: 1,
  });
  assert.equal(judge('SELECT count(*) FROM b'), '0');
  const [key] = await session.call('list_foreign_keys', { table: 'b' });
  assert.deepEqual([key.name, key.ref_table, key.ref_column], ['its a', 'a', 'id']);
  const [index] = await session.call('list_indexes', { table: 'b' });
  assert.deepEqual(
    [index.columns, index.key_is_expression, index.filter],
    [['a * 2', 'a'], [true, false], 'a > 0'],
  );
});

test('sqlite shows an attached file as a database', async (t) => {
  const { session } = await connect(t, 'sqlite');
  await session.run('ATTACH \'other.db\' AS "o""ther"', 'CREATE TABLE "o""ther".t (i)');
  assert.deepEqual(await session.names('list_databases'), ['main', 'o"ther']);
  assert.deepEqual(await session.names('get_columns', { database: 'o"ther', table: 't' }), ['i']);
  assert.deepEqual(await session.names('list_tables'), []);
});

const SERVERS = {
  postgres: {
    cipher: 'SELECT cipher FROM pg_stat_ssl WHERE pid = pg_backend_pid()',
    missing: { sqlState: '42P01' },
  },
  mysql: {
    cipher: "SHOW STATUS LIKE 'Ssl_cipher'",
    missing: { vendorCode: 1146 },
  },
};

for (const [name, server] of Object.entries(SERVERS)) {
  test(`${name} logs in as told, and says what went wrong`, async (t) => {
    const { agent, session, login } = await connect(t, name);
    const tls = (file) => ({
      ...login,
      ssl: true,
      ca_cert_path: `${process.env.AGENTS_TEST_TLS}/${file}`,
    });
    const cipher = async (params) => (await row(await agent.open(params), server.cipher)).at(-1);
    assert.ok(await cipher(tls('ca.crt')));
    assert.ok(!(await cipher({ ...login, url_params: 'sslmode=disable' })));
    await agent.open({ ...login, connection_string: 'jdbc:uxdb://127.0.0.1:1/x' });
    await agent.open({ ...login, database: '' });
    const url = (password) =>
      `${name}://${login.username}:${password}@127.0.0.1:${login.port}/${login.database}`;
    const { databaseInfo } = await agent.call('test_connection', {
      connection_string: url(login.password),
    });
    assert.equal(databaseInfo.currentDatabase, login.database);

    for (const params of [
      { ...login, password: 'hunter2' },
      { connection_string: url('hunter2') },
      { ...login, database: `${login.database}_absent` },
      tls('other.crt'),
    ]) {
      const error = await new Session(agent, 'new').fails('open_session', params);
      assert.deepEqual([error.category, error.retryable], ['connection', true]);
      assert.doesNotMatch(error.message, /hunter2|sesame/);
    }

    const error = await session.fails('execute_transaction', {
      statements: ['SELECT * FROM absent'],
    });
    assert.deepEqual(error, { ...error, ...server.missing });
  });
}

test('postgres describes what only it has', async (t) => {
  const { session, login, agent } = await connect(t, 'postgres');
  await session.run(
    "CREATE TYPE mood AS ENUM ('ok')",
    'CREATE TABLE t (id serial, m mood, twice int GENERATED ALWAYS AS (id * 2) STORED)',
    'CREATE INDEX wide ON t ((id + 1), m) INCLUDE (twice) WHERE id > 0',
    "COMMENT ON COLUMN t.m IS 'It''s so'",
    'CREATE MATERIALIZED VIEW mv AS SELECT 1 AS one',
    'CREATE FUNCTION f(a int) RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT a; END',
  );
  assert.deepEqual((await session.query('SELECT m FROM t')).column_types, ['mood']);
  const objects = await session.call('list_objects');
  assert.deepEqual(
    objects.map((each) => [each.object_type, each.signature]),
    [
      ['FUNCTION', 'a integer'],
      ['MATERIALIZED_VIEW', undefined],
      ['TABLE', undefined],
    ],
  );
  const [index] = await session.call('list_indexes', { table: 't' });
  assert.deepEqual(
    [index.key_is_expression, index.included_columns, index.filter],
    [[true, false], ['twice'], 'id > 0'],
  );
  for (const [name, type] of [
    ['f', 'FUNCTION'],
    ['t_id_seq', 'SEQUENCE'],
    ['mv', 'MATERIALIZED_VIEW'],
  ]) {
    const { source } = await session.call('get_object_source', { name, object_type: type });
    assert.ok(source.includes(`${type.replace('_', ' ')} public.${name}`), source);
  }
  const columns = await session.call('get_columns', { table: 't' });
  assert.deepEqual(
    columns.map((each) => each.extra),
    ['auto_increment', null, 'generated'],
  );
  await session.run('DROP TABLE t', await session.call('get_table_ddl', { table: 't' }));
  assert.deepEqual(await session.call('get_columns', { table: 't' }), columns);

  const elsewhere = await agent.open({ ...login, database: 'postgres' });
  assert.deepEqual(await elsewhere.names('list_tables', { database: login.database }), ['mv', 't']);
});

test('postgres runs statements as its own client would', async (t) => {
  const { session, judge } = await connect(t, 'postgres');
  await session.run(
    'CREATE TABLE t (i int)',
    'VACUUM t',
    'BEGIN',
    'SET TRANSACTION ISOLATION LEVEL SERIALIZABLE',
    'COMMIT',
    'SET search_path = public, "x y"',
    'CREATE FUNCTION note() RETURNS int LANGUAGE sql AS $$ INSERT INTO t VALUES (1) RETURNING i $$',
  );
  await session.query('SELECT 1', { schema: 'pg_catalog' });
  assert.deepEqual(await session.column('SHOW search_path'), ['public, "x y"']);
  assert.deepEqual(await session.column('SHOW lock_timeout'), ['0']);
  await session.query(
    'WITH w AS (INSERT INTO t SELECT generate_series(1, 5000) RETURNING i) TABLE w',
    { maxRows: 1 },
  );
  await session.run('SELECT note()');
  assert.equal(judge('SELECT count(*) FROM t'), '5001');
  await session.fails('execute_query', {
    sql: 'SELECT note(), 1 / (300 - i) FROM generate_series(1, 400) i',
  });
  assert.equal(judge('SELECT count(*) FROM t'), '5001');
  const plan = await session.call('get_explain_info', { sql: 'TABLE t', mode: 'autotrace' });
  assert.ok(plan.has_actual_stats && plan.plan.includes('actual time'));
});

test('mysql runs routines, follows sql_mode, and owns up to DDL that commits', async (t) => {
  const { session, judge, login } = await connect(t, 'mysql');
  await session.run(
    'CREATE TABLE t (i INT PRIMARY KEY, big LONGTEXT)',
    'CREATE PROCEDURE p(n INT) BEGIN SELECT n; SELECT 2; END',
  );
  assert.deepEqual(await session.column('CALL p(5)'), [5]);
  assert.match((await session.call('list_objects'))[0].signature, /^n int/);
  const { source } = await session.call('get_object_source', {
    name: 'p',
    object_type: 'PROCEDURE',
  });
  assert.match(source, /SELECT n; SELECT 2/);
  assert.equal(
    (await session.call('get_columns', { table: 't' }))[1].character_maximum_length,
    2 ** 31 - 1,
  );

  const error = await session.fails('execute_transaction', {
    statements: [
      'INSERT INTO t (i) VALUES (1)',
      'CREATE TABLE u (i INT)',
      'INSERT INTO t (i) VALUES (2)',
      'nonsense',
    ],
  });
  assert.match(error.message, /^Statement 4 failed.*may have stayed/);
  assert.equal(judge('SELECT i FROM t'), '1');

  const database = `${login.database}_other`;
  loadEngine('mysql').allowSchemas(judge, login);
  await session.run(`CREATE DATABASE ${database}`, "SET sql_mode = 'NO_BACKSLASH_ESCAPES'");
  assert.deepEqual(await row(session, "SELECT '\\', ';'"), ['\\', ';']);
  assert.deepEqual(await session.column('SELECT DATABASE()', { database }), [database]);
  assert.deepEqual(await session.column('SELECT DATABASE()', login), [login.database]);
});

test('duckdb shows macros, and spells values for several sessions at once', async (t) => {
  const { session, agent, login } = await connect(t, 'duckdb');
  await session.run('CREATE MACRO plus(a, b) AS a + b');
  assert.equal((await session.call('list_objects'))[0].signature, 'a, b');
  const { source } = await session.call('get_object_source', {
    name: 'plus',
    object_type: 'FUNCTION',
  });
  await session.run('DROP MACRO plus', source);
  await Promise.all(
    [1, 2, 3, 4].map(async (n) => {
      const lists = await (
        await agent.open(login)
      ).column(`SELECT [plus(${n}, 0)] FROM range(10000)`);
      assert.deepEqual(new Set(lists), new Set([`[${n}]`]));
    }),
  );
});

// DuckDB locks its file against other processes, which shows whether a connection is open.
test('duckdb lets go of its file after test_connection and disconnect', async (t) => {
  const world = new World(t);
  const login = { database: world.path('shop.duckdb') };
  const first = await world.start('dbx-agent-duckdb');
  const second = await world.start('dbx-agent-duckdb');
  await first.call('test_connection', login);
  await second.call('connect', login);
  assert.match((await first.fails('connect', login)).message, /lock/);
  await second.call('disconnect');
  await first.call('connect', login);
});
