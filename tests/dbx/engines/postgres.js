'use strict';

const { AGENTS_TEST_PG_PORT: port, AGENTS_TEST_PG_SOCKET: socket } = process.env;

module.exports = {
  program: 'dbx-agent-postgres',
  trigger: [
    'CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$',
    'CREATE TRIGGER audit AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION noted()',
  ],
  comments: [
    "COMMENT ON TABLE orders IS 'All orders'",
    "COMMENT ON COLUMN orders.total IS 'In euros'",
  ],
  server: {
    connections: (login) => `SELECT pid FROM pg_stat_activity WHERE usename = '${login.username}'`,
    kill: (id) => `SELECT pg_terminate_backend(${id})`,
    setPassword: (login, password) => `ALTER ROLE ${login.username} PASSWORD '${password}'`,
    use: (schema) => `SET search_path = ${schema}`,
    schema: 'SELECT current_schema()',
    setZone: "SET TIME ZONE 'Asia/Tokyo'",
    zone: 'SHOW TimeZone',
    zoneSet: 'Asia/Tokyo',
    slowProcedure: `CREATE PROCEDURE slow() LANGUAGE plpgsql AS $$
      BEGIN INSERT INTO pets VALUES (1); COMMIT; PERFORM pg_sleep(600); END $$`,
  },

  // The login only owns its database.
  create(world) {
    const name = world.uniqueName();
    const psql = (database, sql) =>
      world.run(
        'psql',
        ['-XAtq', '-vON_ERROR_STOP=1', '-h', socket, '-p', port, '-Uadmin', database],
        sql,
      );
    psql(
      'postgres',
      `CREATE ROLE ${name} LOGIN PASSWORD 'open-sesame'; CREATE DATABASE ${name} OWNER ${name}`,
    );
    world.defer(() => psql('postgres', `DROP DATABASE ${name} WITH (FORCE); DROP ROLE ${name}`));
    return {
      login: {
        host: '127.0.0.1',
        port: +port,
        database: name,
        username: name,
        password: 'open-sesame',
      },
      judge: (sql) => psql(name, sql),
    };
  },
};
