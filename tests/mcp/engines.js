'use strict';

// The engines, each seen through its own programs. Each function registers shop/db, with a login
// that only owns that database, or has only ALL on it.

const { randomBytes } = require('node:crypto');
const path = require('node:path');

const { ENDLESS, SHOP } = require('./world');

const PASSWORD = 'correct-horse-battery';
const { env } = process;

const uniqueName = () => `mcp${randomBytes(4).toString('hex')}`;

// Rows may come back in another order.
const sortedLines = (text) => text.split('\n').filter((line) => !/restrict /.test(line)).sort();

function addServer(world, type, name, host, port) {
  world.agents('resource', 'add', type, 'shop/db', '--host', host, '--port', port, '--dbname', name,
    '--user', name, '--password', PASSWORD, '--ssl-mode', 'disable');
}

// Each gives its dump, `sql` to run a script, `escapes` that would reach beyond the database, and
// an `endless` query. A server also gives how many of those are `running`.
const ENGINES = {
  sqlite(world) {
    world.sqlite('shop.db', SHOP);
    world.agents('resource', 'add', 'sqlite', 'shop/db', '--path', 'shop.db');
    return {
      dump: () => world.dump(),
      sql: (script) => world.sqlite('shop.db', script),
      escapes: [],
      endless: ENDLESS,
    };
  },

  postgres(world, { host = '127.0.0.1', clones = false } = {}) {
    const name = uniqueName();
    const admin = ['-h', env.AGENTS_TEST_PG_SOCKET, '-p', env.AGENTS_TEST_PG_PORT, '-U', 'admin'];
    const psql = (database, sql) =>
      world.run('psql', ['-XAtq', '-v', 'ON_ERROR_STOP=1', ...admin, database], sql);
    psql('postgres', `CREATE ROLE ${name} LOGIN ${clones ? 'CREATEDB' : ''} PASSWORD '${PASSWORD}';
                      CREATE DATABASE ${name} OWNER ${name}`);
    world.defer(() => psql('postgres', `
      SELECT format('DROP DATABASE %I (FORCE)', datname) FROM pg_database
      WHERE datdba = '${name}'::regrole \\gexec
      DROP ROLE ${name}`));
    psql(name, `SET ROLE ${name}; ${SHOP}`);
    addServer(world, 'postgres', name, host, env.AGENTS_TEST_PG_PORT);
    return {
      dump: () => sortedLines(world.run('pg_dump', [...admin, name])),
      sql: (script) => psql(name, `SET lock_timeout = '5s'; ${script}`),
      escapes: [`COPY orders TO '${world.path('out')}'`],
      endless: 'SELECT pg_sleep(600)',
      running: () => +psql('postgres', `SELECT count(*) FROM pg_stat_activity
                                        WHERE usename = '${name}' AND wait_event = 'PgSleep'`),
    };
  },

  mysql(world, { clones = false } = {}) {
    const name = uniqueName();
    const root = ['--no-defaults', '-S', env.AGENTS_TEST_MYSQL_SOCKET, '-u', 'root'];
    const client = (sql) => world.run(env.AGENTS_TEST_MYSQL_CLIENT, [...root, '-N'], sql);
    client(`CREATE DATABASE ${name}; CREATE USER ${name}@localhost IDENTIFIED BY '${PASSWORD}';
            GRANT ALL ON ${name}.* TO ${name}@localhost; USE ${name}; ${SHOP}`);
    if (clones) client(`GRANT ALL ON \`${name}\\_sandbox\\_%\`.* TO ${name}@localhost`);
    world.defer(() => {
      const drops = client(`SHOW DATABASES LIKE '${name}%'`).replace(/.+/g, 'DROP DATABASE $&;');
      client(`${drops} DROP USER ${name}@localhost`);
    });
    addServer(world, 'mysql', name, '127.0.0.1', env.AGENTS_TEST_MYSQL_PORT);
    const gtids = env.AGENTS_TEST_MYSQL_CLIENT === 'mariadb' ? [] : ['--set-gtid-purged=OFF'];
    return {
      dump: () =>
        world.run(env.AGENTS_TEST_MYSQL_DUMP, [...root, ...gtids, '--skip-dump-date', name]),
      sql: (script) => client(`USE ${name}; SET innodb_lock_wait_timeout = 5; ${script}`),
      escapes: [`SELECT * FROM orders INTO OUTFILE '${world.path('out')}'`],
      // Unlike SLEEP(), it does not end when its connection is closed.
      endless: "SELECT count(*) FROM orders WHERE BENCHMARK(1e15, SHA2(id, 256)) = 1",
      running: () => +client(`SELECT count(*) FROM information_schema.processlist
                              WHERE user = '${name}' AND info LIKE '%BENCHMARK%'`),
    };
  },

  // Its shell opens the file for writing, which also shows that an idle server holds no lock.
  duckdb(world) {
    const program = path.join(env.AGENTS_BIN_DIR, 'duckdb_shell');
    const shell = (sql) => world.run(program, ['shop.duckdb', '--bail'], `${sql}\n`);
    shell(SHOP);
    world.write('other.csv', 'a\n1\n');
    world.agents('resource', 'add', 'duckdb', 'shop/db', '--path', 'shop.duckdb');
    return {
      dump: () => shell('SELECT sql FROM duckdb_tables ORDER BY 1; FROM orders; FROM products;'),
      sql: shell,
      escapes: [`COPY orders TO '${world.path('out')}'`, `FROM '${world.path('other.csv')}'`],
      endless: ENDLESS,
    };
  },
};

// Those that the command line names, or else all.
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ENGINES);

module.exports = {
  ENGINES: Object.fromEntries(chosen.map((name) => [name, ENGINES[name]])),
  PASSWORD,
};
