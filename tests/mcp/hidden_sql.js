'use strict';

// For each engine: a schema with hidden columns, and SQL that must work, be masked or be refused.

const { MARKER: M } = require('./watched');

const PATTERNS = ['users.password_hash', '*.token', 'vault.*'];

const COMMON = {
  schema: `
    CREATE TABLE users (id INTEGER PRIMARY KEY, email VARCHAR(40) NOT NULL,
      password_hash VARCHAR(40) NOT NULL, age INTEGER CHECK (age < 200),
      UNIQUE (age, password_hash));
    INSERT INTO users VALUES (1, 'ada@example.org', '${M}-same', 36),
      (2, 'bob@example.org', '${M}-same', 41), (3, 'cy@example.org', 'it''s "${M}"', 52);
    CREATE TABLE sessions (token VARCHAR(40) PRIMARY KEY, user_id INTEGER);
    INSERT INTO sessions VALUES ('${M}-t1', 1), ('${M}-t2', 2);
    CREATE TABLE uses (session VARCHAR(40), n INTEGER,
      FOREIGN KEY (session) REFERENCES sessions (token));
    INSERT INTO uses VALUES ('${M}-t1', 1);
    CREATE TABLE visits (token VARCHAR(40), hits INTEGER);
    INSERT INTO visits VALUES ('${M}-v', 1);
    CREATE TABLE vault (label VARCHAR(40), body VARCHAR(40));
    INSERT INTO vault VALUES ('${M}-l', '${M}-b');
    CREATE TABLE notes (id INTEGER, body VARCHAR(900), password_hash VARCHAR(40));
    INSERT INTO notes VALUES (1, 'open', 'not secret');
    CREATE VIEW adults AS SELECT * FROM users WHERE age > 18;
    CREATE VIEW logins AS SELECT id, upper(password_hash) AS proof FROM users;
    CREATE VIEW outer_logins AS SELECT proof AS p, id FROM logins;
    CREATE VIEW weak AS SELECT email FROM users WHERE password_hash LIKE 'z%';
    CREATE VIEW mail AS SELECT u.id, u.email FROM users u JOIN orders o ON o.id = u.id;`,
  // Each gives one cell.
  answers: {
    'SELECT email FROM users WHERE id = 2': 'bob@example.org',
    'SELECT count(*) FROM users': 3,
    'SELECT count(*) AS users FROM users ORDER BY users': 3,
    'SELECT count(*) FROM sessions': 2,
    'SELECT u.age * o.quantity FROM users u JOIN orders o ON o.id = u.id WHERE u.id = 2': 246,
    'SELECT max(users.age) FROM users, orders WHERE orders.id = users.id': 52,
    'SELECT max(age) FROM users JOIN orders USING (id)': 52,
    [`SELECT u.email FROM users AS u JOIN orders o ON o.id = u.id GROUP BY u.id, u.email
      ORDER BY sum(o.quantity) DESC LIMIT 1`]: 'bob@example.org',
    'WITH old AS (SELECT * FROM users WHERE age > 50) SELECT email FROM old': 'cy@example.org',
    'SELECT password_hash FROM notes': 'not secret',
    'SELECT n.password_hash FROM notes n JOIN users u ON u.id = n.id': 'not secret',
    "SELECT count(*) FROM notes WHERE body <> 'users' /* users.password_hash */": 1,
    'SELECT email FROM adults WHERE id = 1': 'ada@example.org',
    'SELECT max(id) FROM outer_logins': 3,
    'SELECT count(*) FROM mail': 3,
  },
  masked: [
    'SELECT * FROM users', 'select*from users', 'SELECT u.* FROM users u',
    'SELECT users.* FROM users ORDER BY 3', 'SELECT * FROM orders o, users WHERE o.id = users.id',
    'SELECT * FROM (SELECT * FROM users) t', 'SELECT * FROM users NATURAL JOIN orders',
    'SELECT * FROM (users u JOIN orders o ON o.id = u.id)', 'SELECT * FROM sessions',
    'SELECT * FROM uses', 'SELECT * FROM vault', 'SELECT * FROM adults', 'SELECT * FROM logins',
    'SELECT * FROM outer_logins', 'WITH t (a, b, c, d) AS (SELECT * FROM users) SELECT c FROM t',
    "SELECT 1, 'a', 'b', 2 UNION ALL SELECT * FROM users",
  ],
  refused: [
    'SELECT password_hash FROM users', 'SELECT PASSWORD_HASH FROM users',
    'SELECT length(u.password_hash) FROM users u', 'SELECT id FROM users ORDER BY password_hash',
    "SELECT count(*) FROM users WHERE password_hash LIKE 'z%'",
    'SELECT users.id FROM users JOIN notes USING (password_hash)',
    'SELECT (SELECT max(token) FROM sessions)', 'SELECT body FROM vault', 'SELECT session FROM uses',
    'SELECT password_hash FROM adults', 'SELECT proof FROM logins', 'SELECT p FROM outer_logins',
    'SELECT email FROM weak', 'SELECT t.password_hash FROM (SELECT * FROM users) t',
    "SELECT trim(both 'x' FROM password_hash) FROM users",
    'SELECT trim(FROM CASE password_hash WHEN 1 THEN 2 END) FROM users',
    "EXPLAIN SELECT id FROM users WHERE password_hash = 'x'",
  ],
  writes: [
    "UPDATE users SET email = 'new@example.org' WHERE id = 1",
    "UPDATE users SET age = age + 1, password_hash = 'reset' WHERE id = 3",
    "INSERT INTO users (id, email, password_hash, age) VALUES (4, 'di@example.org', 'x', 20)",
    'INSERT INTO notes (id, body) SELECT id, email FROM users',
    'INSERT INTO notes (id) SELECT * FROM (SELECT id FROM users) t',
    'DELETE FROM users WHERE id = 2 AND EXISTS (SELECT * FROM orders)',
    'UPDATE visits SET hits = 2', 'UPDATE sessions SET user_id = 3 WHERE user_id = 2',
    'DELETE FROM vault', 'CREATE VIEW names AS SELECT email FROM users',
    'CREATE INDEX by_hits ON visits (hits)', 'ALTER TABLE visits ADD COLUMN seen INTEGER',
    'CREATE TABLE posts (id INTEGER, author INTEGER, FOREIGN KEY (author) REFERENCES users (id))',
    'DROP TABLE uses',
  ],
  refusedWrites: [
    'UPDATE users SET email = password_hash', "DELETE FROM users WHERE password_hash LIKE 'z%'",
    'INSERT INTO notes (body) SELECT password_hash FROM users',
    'UPDATE notes SET body = (SELECT max(proof) FROM logins)',
    'CREATE TABLE loot AS SELECT * FROM users', 'CREATE TABLE loot AS SELECT * FROM adults',
    'CREATE VIEW loot AS SELECT password_hash AS x FROM users',
    'CREATE TABLE loot AS SELECT users.id FROM users NATURAL JOIN notes',
    'DROP TABLE sessions', 'ALTER TABLE vault RENAME TO loot',
    'ALTER TABLE visits RENAME COLUMN token TO loot',
    'ALTER TABLE visits ADD COLUMN loot VARCHAR(40) GENERATED ALWAYS AS (token) STORED',
    'CREATE UNIQUE INDEX loot ON users (password_hash)',
    "CREATE UNIQUE INDEX loot ON users (age) WHERE 'x' LIKE password_hash",
  ],
  // The engine's own words for these quote the row or the key.
  failing: [
    'UPDATE users SET age = 36 WHERE id = 2', 'UPDATE users SET age = 500 WHERE id = 3',
    'UPDATE users SET email = NULL', 'DELETE FROM sessions',
  ],
};

const OWN = {
  sqlite: {
    schema: `
      CREATE TABLE cards (id INTEGER, token TEXT, tail TEXT AS (substr(token, 1, 8)), n AS (id + 1));
      INSERT INTO cards (id, token) VALUES (1, '${M}-c');
      CREATE TABLE audit (entry TEXT);
      CREATE TRIGGER keep AFTER UPDATE ON users BEGIN INSERT INTO audit VALUES (OLD.password_hash); END;
      INSERT INTO audit VALUES ('${M}-a');
      CREATE VIRTUAL TABLE found USING fts5(email, password_hash, content='users', content_rowid='id');
      INSERT INTO found (found) VALUES ('rebuild');`,
    answers: {
      'SELECT n FROM cards': 2, 'SELECT max(rowid) FROM users': 3,
      "SELECT count(*) FROM pragma_table_info('users')": 4,
    },
    masked: ["SELECT * FROM 'users'", 'SELECT * FROM main.[USERS]', 'SELECT * FROM cards',
      'SELECT * FROM audit', "SELECT 'u'.* FROM orders, 'users' AS 'u'"],
    refused: ['SELECT "password_hash" FROM `users`', "SELECT users.'password_hash' FROM users",
      "SELECT 1 FROM users JOIN notes USING ('password_hash')", 'SELECT tail FROM cards',
      "SELECT ('a', 'b') IN vault", 'SELECT data FROM sqlite_dbpage', "SELECT email FROM found('z*')",
      'SELECT * FROM found_data'],
    writes: ["UPDATE OR IGNORE users SET age = 60 WHERE id = 1 RETURNING *",
      `INSERT INTO users (id, email, password_hash) VALUES (1, 'a', 'b')
       ON CONFLICT (id) DO UPDATE SET password_hash = excluded.password_hash`,
      'ALTER TABLE visits DROP COLUMN token', 'DROP TABLE audit'],
    refusedWrites: [
      'CREATE TRIGGER loot AFTER DELETE ON users BEGIN INSERT INTO notes (body) VALUES (old.password_hash); END',
      "CREATE VIRTUAL TABLE loot USING fts5(label, content='vault')", 'PRAGMA writable_schema = ON',
      "ALTER TABLE 'visits' RENAME 'token' TO loot", 'DROP TRIGGER keep', 'DROP TABLE users'],
  },

  postgres: {
    schema: `
      CREATE TABLE cards (id int, token text, tail text GENERATED ALWAYS AS (left(token, 8)) STORED);
      INSERT INTO cards VALUES (1, '${M}-c');
      CREATE TABLE vault_2024 (year int) INHERITS (vault);
      INSERT INTO vault_2024 VALUES ('${M}-i', '${M}-j', 2024);
      CREATE MATERIALIZED VIEW frozen AS SELECT id, to_jsonb(u) AS whole FROM users u;
      CREATE FUNCTION hash_of(n int) RETURNS text LANGUAGE sql AS 'SELECT password_hash FROM users WHERE id = n';
      CREATE FUNCTION wrapped() RETURNS text LANGUAGE sql RETURN hash_of(1);
      CREATE FUNCTION run(q text) RETURNS text LANGUAGE plpgsql AS $$ DECLARE r text; BEGIN EXECUTE q INTO r; RETURN r; END $$;
      CREATE FUNCTION email_of(n int) RETURNS text LANGUAGE sql AS 'SELECT email FROM users WHERE id = n';
      CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.email := lower(NEW.email); RETURN NEW; END $$;
      CREATE TRIGGER touch BEFORE UPDATE ON users FOR EACH ROW EXECUTE FUNCTION touch();
      CREATE TABLE audit (entry jsonb);
      CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit VALUES (to_jsonb(OLD)); RETURN NEW; END $$;
      CREATE TRIGGER keep AFTER UPDATE ON visits FOR EACH ROW EXECUTE FUNCTION keep();
      CREATE FUNCTION complain() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'null or %', OLD.token; END $$;
      CREATE TRIGGER complain BEFORE DELETE ON cards FOR EACH ROW EXECUTE FUNCTION complain();
      UPDATE visits SET hits = 1; ANALYZE users;`,
    answers: {
      'SELECT email_of(1)': 'ada@example.org', 'SELECT year FROM vault_2024': 2024,
      'SELECT u.email FROM public.users u GROUP BY u.id ORDER BY u.id LIMIT 1': 'ada@example.org',
      "SELECT count(*) FROM information_schema.columns WHERE table_name = 'users'": 4,
      'SELECT count(*) FROM users WHERE age IS DISTINCT FROM 36': 2,
    },
    masked: ['TABLE users', 'SELECT u FROM users u', 'SELECT to_jsonb(users) FROM users',
      'SELECT u.to_json FROM users u', 'SELECT c FROM users u (a, b, c)', 'SELECT u::text FROM ONLY users u',
      'SELECT j FROM (users JOIN orders USING (id)) j', 'SELECT * FROM "public"."users"',
      'SELECT * FROM cards', 'SELECT * FROM vault_2024', 'SELECT * FROM frozen', 'SELECT * FROM audit',
      'SELECT trim(FROM u::text) FROM users u', 'SELECT x FROM users u, LATERAL to_json(u) x', 'EXPLAIN (ANALYZE, VERBOSE) SELECT * FROM users'],
    refused: ['SELECT U&"password\\005fhash" FROM users', 'SELECT (u).password_hash FROM users u',
      'SELECT users::text FROM users', 'SELECT tail FROM cards', 'SELECT whole FROM frozen',
      'SELECT hash_of(1)', 'SELECT wrapped()', "SELECT run('SELECT 1')", 'SELECT * FROM pg_stats',
      "SELECT table_to_xml('users', true, true, '')", "SELECT query_to_xml('TABLE users', true, true, '')",
      "SELECT * FROM ts_stat('SELECT 1')", 'SELECT query FROM pg_stat_activity',
      "SELECT 1 set, password_hash = 'x' FROM users"],
    writes: ['UPDATE users u SET age = o.quantity FROM orders o WHERE o.id = u.id RETURNING *',
      `INSERT INTO users (id, email, password_hash) VALUES (1, 'a', 'b')
       ON CONFLICT (id) DO UPDATE SET password_hash = EXCLUDED.password_hash`,
      'DO $$ BEGIN UPDATE users SET age = 70 WHERE id = 1; END $$',
      'BEGIN; ALTER TABLE users RENAME COLUMN age TO years; COMMIT',
      'REFRESH MATERIALIZED VIEW frozen', 'ALTER TABLE cards DROP COLUMN token CASCADE',
      'DROP TABLE vault_2024'],
    refusedWrites: ['INSERT INTO notes (body) SELECT u::text FROM users u',
      'WITH d AS (DELETE FROM visits RETURNING *) INSERT INTO notes (body) SELECT d::text FROM d',
      'DELETE FROM cards', 'CREATE TABLE loot AS TABLE users',
      'SELECT * INTO loot FROM users', 'COPY users TO STDOUT',
      "DO $$ BEGIN RAISE EXCEPTION '%', (SELECT min(token) FROM sessions); END $$",
      "DO $$ BEGIN EXECUTE 'CREATE TABLE loot AS TABLE us' || 'ers'; END $$",
      "CREATE FUNCTION loot() RETURNS SETOF text LANGUAGE sql AS 'SELECT token FROM sessions'",
      `CREATE OR REPLACE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS
       $$ BEGIN NEW.email := right(NEW::text, 30); RETURN NEW; END $$`,
      'CREATE TRIGGER loot AFTER UPDATE ON users FOR EACH ROW EXECUTE FUNCTION keep()',
      'CREATE RULE loot AS ON DELETE TO users DO INSERT INTO notes (body) VALUES (old::text)',
      'ALTER TABLE vault_2024 NO INHERIT vault', 'ALTER TABLE cards ALTER tail DROP EXPRESSION',
      'ALTER TABLE users ALTER email TYPE text USING password_hash', 'DROP TRIGGER keep ON visits',
      'ALTER TABLE uses DROP CONSTRAINT uses_session_fkey', 'ALTER TABLE visits DROP COLUMN token'],
  },

  mysql: {
    schema: `
      CREATE TABLE cards (id INT, token VARCHAR(40), tail VARCHAR(8) AS (left(token, 8)) STORED);
      INSERT INTO cards (id, token) VALUES (1, '${M}-c');
      CREATE FUNCTION hash_of(n INT) RETURNS TEXT READS SQL DATA RETURN (SELECT password_hash FROM users WHERE id = n);
      CREATE FUNCTION email_of(n INT) RETURNS TEXT READS SQL DATA RETURN (SELECT email FROM users WHERE id = n);
      CREATE PROCEDURE everyone() SELECT * FROM users;
      CREATE TABLE audit (entry TEXT);
      CREATE TRIGGER keep AFTER UPDATE ON visits FOR EACH ROW INSERT INTO audit VALUES (OLD.token);
      INSERT INTO audit VALUES ('${M}-a');`,
    answers: { 'SELECT email_of(1)': 'ada@example.org' },
    masked: ['SELECT * FROM `users`', 'SELECT SQL_NO_CACHE * FROM users', 'SELECT * FROM cards',
      'SELECT * FROM orders STRAIGHT_JOIN users', 'SELECT * FROM audit'],
    refused: ['SELECT `PassWord_Hash` FROM users', 'SELECT /*! password_hash, */ id FROM users',
      'SELECT tail FROM cards', 'SELECT hash_of(1)', 'CHECKSUM TABLE users',
      'SELECT * FROM information_schema.column_statistics', 'SHOW FULL PROCESSLIST',
      'SELECT *,1e1from users', 'SELECT nth_value(id, 1) FROM FIRST OVER (), password_hash FROM users'],
    writes: ['UPDATE users u JOIN orders o ON o.id = u.id SET u.age = o.quantity',
      `INSERT INTO users (id, email, password_hash) VALUES (1, 'a', 'b')
       ON DUPLICATE KEY UPDATE password_hash = VALUES(password_hash)`,
      'DELETE u FROM users u JOIN orders o ON o.id = u.id WHERE u.id = 3',
      'ALTER TABLE cards DROP COLUMN tail'],
    refusedWrites: ['RENAME TABLE users TO loot', 'ALTER TABLE vault RENAME loot',
      'ALTER TABLE visits CHANGE token loot TEXT', 'CALL everyone()', 'HANDLER users OPEN',
      "PREPARE loot FROM 'SELECT 1'", 'SET @loot = (SELECT min(token) FROM sessions)',
      'CREATE TRIGGER loot BEFORE UPDATE ON users FOR EACH ROW SET NEW.email = OLD.password_hash',
      'UPDATE users SET email = INSERT(password_hash, 1, 0, 1)', 'DROP TRIGGER keep'],
  },

  duckdb: {
    schema: `
      CREATE TABLE cards (id INTEGER, token TEXT, tail TEXT AS (substr(token, 1, 8)));
      INSERT INTO cards VALUES (1, '${M}-c');
      CREATE MACRO everyone() AS TABLE FROM users;
      CREATE MACRO rows_of(t) AS TABLE FROM query_table(t);
      CREATE MACRO twice(n) AS 2 * n;`,
    answers: { 'SELECT twice(age) FROM users WHERE id = 1': 72, 'FROM users SELECT max(age)': 52 },
    masked: ['FROM users', "FROM 'users'", 'FROM orders, users', 'SUMMARIZE users',
      "SELECT COLUMNS('pass.*') FROM users", 'SELECT #3 FROM users', 'SELECT u FROM users u',
      'SELECT * EXCLUDE (age) FROM shop.main.users', 'SELECT c FROM users u (a, b, c)',
      'SELECT * FROM cards', 'SELECT struct_pack(*COLUMNS(*)) FROM users',
      'SELECT id::TEXT, email, email, age FROM users UNION ALL FROM users'],
    refused: ['SELECT password_hash.lower() FROM users', 'SELECT tail FROM cards', 'FROM everyone()',
      "FROM rows_of('users')", "FROM query('FROM us' || 'ers')", "FROM histogram('users', 3)",
      "FROM pragma_storage_info('users')", "PRAGMA storage_info('users')", 'FROM u: users',
      'UNPIVOT vault ON COLUMNS(*)', 'FROM\u00a0users', 'FROM $$users$$',
      "FROM read_blob('shop.' || 'duckdb')", "FROM read_csv('shop.duckdb', ignore_errors = true)",
      "FROM 'shop.duckdb'", 'DESCRIBE PIVOT users ON password_hash'],
    writes: ['ALTER TABLE cards DROP COLUMN tail'],
    refusedWrites: ['CREATE TABLE loot AS FROM users', "CREATE TABLE loot AS FROM orders, 'users'",
      'CREATE TABLE loot AS SUMMARIZE users', 'CREATE MACRO loot() AS TABLE FROM vault',
      'SET VARIABLE loot = (SELECT min(token) FROM sessions)',
      "COPY notes FROM 'shop.duckdb' (FORMAT csv)"],
  },
};

function casesFor(engine) {
  const own = OWN[engine];
  const both = (name) => [...COMMON[name], ...own[name] ?? []];
  return {
    schema: COMMON.schema + own.schema,
    answers: { ...COMMON.answers, ...own.answers },
    masked: both('masked'),
    refused: both('refused'),
    writes: both('writes'),
    refusedWrites: both('refusedWrites'),
    failing: both('failing'),
  };
}

module.exports = { PATTERNS, casesFor };
