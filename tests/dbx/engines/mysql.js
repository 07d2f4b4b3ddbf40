'use strict';

const {
  AGENTS_TEST_MYSQL_CLIENT: client,
  AGENTS_TEST_MYSQL_PORT: port,
  AGENTS_TEST_MYSQL_SOCKET: socket,
} = process.env;

module.exports = {
  program: 'dbx-agent-mysql',
  quote: '`',
  returning: client === 'mariadb',
  trigger: ['CREATE TRIGGER audit AFTER INSERT ON orders FOR EACH ROW SET @audited = 1'],
  comments: [
    "ALTER TABLE orders COMMENT 'All orders', MODIFY total DECIMAL(12,2) COMMENT 'In euros'",
  ],
  // With its binary log on, MySQL lets no ordinary login create a trigger.
  judgeMakesTrigger: true,
  server: {
    connections: (login) =>
      `SELECT id FROM information_schema.processlist WHERE user = '${login.username}'`,
    kill: (id) => `KILL ${id}`,
    setPassword: (login, password) => `ALTER USER ${login.username} IDENTIFIED BY '${password}'`,
    use: (schema) => `USE ${schema}`,
    schema: 'SELECT DATABASE()',
    setZone: "SET @@time_zone = '+09:00'",
    zone: 'SELECT @@time_zone',
    zoneSet: '+09:00',
    slowProcedure: 'CREATE PROCEDURE slow() BEGIN INSERT INTO pets VALUES (1); DO SLEEP(600); END',
  },

  allowSchemas: (judge, { username }) => judge(`GRANT ALL ON \`${username}%\`.* TO ${username}`),

  // The login has only ALL on its database. Further ones that start with its name are dropped too.
  create(world) {
    const name = world.uniqueName();
    const run = (sql) => world.run(client, ['--no-defaults', '-Nr', '-uroot', '-S', socket], sql);
    run(`CREATE DATABASE ${name}; CREATE USER ${name} IDENTIFIED BY 'open-sesame';
         GRANT ALL ON ${name}.* TO ${name}`);
    world.defer(() => {
      const drops = run(`SHOW DATABASES LIKE '${name}%'`)
        .split('\n')
        .map((each) => `DROP DATABASE \`${each.replaceAll('`', '``')}\`;`);
      run(`${drops.join('')} DROP USER ${name}`);
    });
    return {
      login: {
        host: '127.0.0.1',
        port: +port,
        database: name,
        username: name,
        password: 'open-sesame',
      },
      judge: (sql) => run(`USE ${name}; ${sql}`),
    };
  },
};
