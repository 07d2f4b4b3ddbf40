'use strict';

// The connection to PostgreSQL that the server keeps between queries. Any commit ends its use, and
// one test crashes the database server, so these run on one of their own.

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');

const { ENGINES, PASSWORD } = require('./engines');
const { Session } = require('./session');
const { World } = require('./world');

const { env } = process;
const db = { resource: 'shop/db' };
const ATTEMPTS = 20;
const ADMIN = ['-XAtq', '-v', 'ON_ERROR_STOP=1', '-h', env.AGENTS_TEST_PG_SOCKET,
  '-p', env.AGENTS_TEST_PG_PORT, '-U', 'admin', '-d', 'postgres'];

async function open(t, prepare = '') {
  const world = new World(t);
  const { sql, dump } = ENGINES.postgres(world, { clones: true });
  const name = sql('SELECT current_database()');
  sql(`SET ROLE ${name}; ${prepare}`);
  const admin = (script) => world.run('psql', ADMIN, script);
  const start = async (...args) => {
    const session = await Session.open(world, ['shop', ...args]);
    const value = async (query) => (await session.rows('shop/db', query))[0][0];
    const pid = () => value('SELECT pg_backend_pid()');
    // Does `work` between two queries, until a kept connection has served all of them. A slow
    // machine may let its time run out.
    const onOneConnection = async (work = () => {}) => {
      for (let i = 0; i < ATTEMPTS; ++i) {
        const first = await pid();
        await work();
        if (await pid() === first) return first;
      }
      return assert.fail('no connection was kept');
    };
    return { session, value, pid, onOneConnection };
  };
  return { world, sql, dump, name, admin, start };
}

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return `${port}`;
}

// PgBouncer with one connection to the server. It refuses to run as root.
async function startPooler(world, name, mode) {
  const port = await freePort();
  fs.chmodSync(world.root, 0o755);
  world.write('users', `"${name}" "${PASSWORD}"\n`);
  world.write('pooler.ini', ['[databases]', `* = host=127.0.0.1 port=${env.AGENTS_TEST_PG_PORT}`,
    '[pgbouncer]', 'listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir =',
    `pool_mode = ${mode}`, 'default_pool_size = 1', 'auth_type = scram-sha-256',
    `auth_file = ${world.path('users')}`, ''].join('\n'));
  const pooler = spawn('/usr/sbin/pgbouncer',
    [...process.getuid() === 0 ? ['-u', 'nobody'] : [], world.path('pooler.ini')]);
  world.defer(() => pooler.kill('SIGKILL'));
  let log = '';
  pooler.stderr.on('data', (bytes) => (log += bytes));
  while (!log.includes('process up')) {
    assert.equal(pooler.exitCode, null, log);
    await sleep(20);
  }
  return port;
}

const SESSION = `SELECT current_user, current_setting('search_path'), current_setting('DateStyle'),
  current_setting('lock_timeout'), current_setting('application_name'),
  current_setting('idle_session_timeout'), current_setting('shop.tenant', true),
  pg_my_temp_schema(), (SELECT count(*) FROM pg_prepared_statements),
  (SELECT count(*) FROM pg_listening_channels()),
  (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')`;

const LITTER = `
  CREATE FUNCTION litter() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
    PERFORM set_config('shop.tenant', '7', false), pg_advisory_lock(7);
    SET search_path = elsewhere;
    EXECUTE 'PREPARE left_over AS SELECT 1';
    RETURN 1;
  END $$;
  CREATE VIEW littered AS SELECT litter();
  CREATE TABLE guarded AS SELECT 1 AS one;
  CREATE POLICY only_some ON guarded USING (litter() = 1);
  ALTER TABLE guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
  CREATE DOMAIN checked AS int CHECK (litter() = 1);`;

test('nothing that a call has done reaches the next', async (t) => {
  const { sql, start } = await open(t, LITTER);
  const { session, value, onOneConnection } = await start();
  const state = () => session.rows('shop/db', SESSION);
  const fresh = await state();

  await onOneConnection(async () => {
    await value('SELECT pg_try_advisory_lock(1)');
    await session.refusal('query',
      { ...db, sql: 'SELECT pg_advisory_lock(2), 1 / (id - 2) FROM orders' });
    await session.call('describe', db);
    assert.deepEqual(await state(), fresh);
  });
  for (const query of ['SELECT LITTER()', 'TABLE "littered"', 'TABLE guarded', 'SELECT 1::checked',
    "SELECT query_to_xml('SELECT litter()', true, true, '')"]) {
    await value(query);
    assert.deepEqual(await state(), fresh, query);
  }

  const afterSeed = async () => {
    await value('SELECT setseed(0.5)');
    return value('SELECT random()');
  };
  assert.notEqual(await afterSeed(), await afterSeed());

  await session.call('write', { ...db, data: `CREATE TEMP TABLE orders (id int); LISTEN news;
    PREPARE kept AS SELECT 1; SELECT pg_advisory_lock(3); SET DateStyle = German` });
  assert.deepEqual(await state(), fresh);

  sql('CREATE FUNCTION noisy(int) RETURNS int RETURN litter();' +
      'CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = noisy)');
  await value('SELECT ### 1');
  assert.deepEqual(await state(), fresh);
});

test('a kept connection only reads, and a write is made once', async (t) => {
  const { dump, sql, start } = await open(t);
  const before = dump();
  const { session, value, onOneConnection } = await start();
  await onOneConnection(async () => {
    for (const query of ['WITH d AS (DELETE FROM orders RETURNING 1) TABLE d',
      "SELECT pg_read_file('/etc/hostname')"]) {
      await session.refusal('query', { ...db, sql: query });
    }
  });
  assert.deepEqual(dump(), before);
  await session.call('write', { ...db, data: 'UPDATE orders SET quantity = quantity + 1' });
  assert.equal(sql('SELECT sum(quantity) FROM orders'), '12');
  assert.equal(await value('SELECT sum(quantity) FROM orders'), 12);
});

test('the next query meets what has changed on the server', async (t) => {
  const { sql, name, admin, start } = await open(t, "CREATE TYPE mood AS ENUM ('fine')");
  const { session, value, pid, onOneConnection } = await start();
  const refusal = () => session.refusal('query', { ...db, sql: 'SELECT 1' });

  await onOneConnection();
  sql('ALTER TYPE mood RENAME TO temper');
  const typed = await session.json('query', { ...db, sql: "SELECT 'fine'::temper" });
  assert.deepEqual(typed.column_types, ['temper']);

  await onOneConnection();
  admin(`ALTER ROLE ${name} SET TimeZone = 'Asia/Tokyo'`);
  assert.equal(await value('SHOW TimeZone'), 'Asia/Tokyo');

  const ended = await onOneConnection();
  admin(`SELECT pg_terminate_backend(${ended}, 10000)`);
  assert.notEqual(await pid(), ended);

  await onOneConnection();
  admin(`ALTER ROLE ${name} PASSWORD 'another'`);
  assert.match(await refusal(), /password/);
  admin(`ALTER ROLE ${name} PASSWORD '${PASSWORD}'`);

  await onOneConnection();
  const server = (verb) => once(
    spawn(env.AGENTS_TEST_DATABASE_SERVER, [verb, 'postgres'], { stdio: 'ignore' }), 'exit');
  await server('kill');
  const whileDown = await session.attempt('query', { ...db, sql: 'SELECT 1' });
  await server('start');
  assert.match(whileDown.text, /cannot connect/);
  assert.equal(await value('SELECT count(*) FROM orders'), 3);
});

test("the next query follows the resource's new password or address", async (t) => {
  const { world, name, start } = await open(t);
  const aim = (password, database) => world.write('.env',
    `URL=postgres://${name}:${password}@127.0.0.1:${env.AGENTS_TEST_PG_PORT}/${database}\n`);
  aim(PASSWORD, name);
  world.agents('resource', 'remove', 'shop/db');
  world.agents('resource', 'add', 'postgres', 'shop/db', '--connection-string-env', 'URL',
    '--env-file', '.env');
  const { session, onOneConnection } = await start();
  const query = { ...db, sql: 'SELECT count(*) FROM orders' };
  for (const [password, database] of [['wrong', name], [PASSWORD, 'postgres']]) {
    aim(PASSWORD, name);
    await onOneConnection();
    aim(password, database);
    await session.refusal('query', query);
  }
});

test('it is in the way of nothing', async (t) => {
  const { world, dump, name, admin, start } = await open(t);
  const before = dump();
  const checkpoint = world.agents('checkpoint', 'shop');
  const { session, onOneConnection } = await start();

  await onOneConnection();
  await session.call('write', { ...db, data: 'ALTER TABLE orders DROP COLUMN quantity' });
  await onOneConnection();
  world.agents('rollback', checkpoint);
  assert.deepEqual(dump(), before);

  await onOneConnection();
  world.agents('sandbox', 'create', 'shop/db');

  admin(`ALTER ROLE ${name} CONNECTION LIMIT 1`);
  await onOneConnection();
  await session.call('checkpoint', {});
  admin(`ALTER ROLE ${name} CONNECTION LIMIT -1`);

  await onOneConnection();
  process.kill(session.transport.pid, 'SIGSTOP');
  try {
    admin(`CREATE DATABASE ${name}_copy OWNER ${name} TEMPLATE ${name}`);
  } finally {
    process.kill(session.transport.pid, 'SIGCONT');
  }

  // Queries that keep coming do not keep the connection.
  await onOneConnection();
  const dropped = once(spawn('psql', [...ADMIN, '-c', `DROP DATABASE ${name}`]), 'exit');
  let isDone = false;
  dropped.then(() => (isDone = true));
  while (!isDone) await session.attempt('query', { ...db, sql: 'SELECT 1' });
  assert.equal((await dropped)[0], 0);
});

for (const mode of ['transaction', 'session']) {
  test(`a pooler in ${mode} mode gets its connection back after each call`, async (t) => {
    const { world, name, start } = await open(t, LITTER);
    const port = await startPooler(world, name, mode);
    const url = `postgres://${name}:${PASSWORD}@127.0.0.1:${port}/${name}`;
    world.agents('resource', 'remove', 'shop/db');
    world.agents('resource', 'add', 'postgres', 'shop/db', '--connection-string', url);
    const { value } = await start();
    for (let i = 0; i < 3; ++i) {
      assert.equal(await value('SELECT count(*), pg_advisory_lock(1) FROM orders'), 3);
      assert.equal(world.run('psql', ['-XAt', url], `SELECT count(*) FROM pg_stat_activity
        WHERE application_name = 'agents (idle)' OR pid IN (
          SELECT pid FROM pg_locks WHERE locktype = 'advisory')`), '0');
    }
  });
}
