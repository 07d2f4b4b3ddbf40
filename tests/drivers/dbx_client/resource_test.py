"""The `dbx` resource type, through the command."""

import json
import os
import secrets
import shlex
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from scratch import scratch_folder

BIN = Path(os.environ["AGENTS_BIN_DIR"])
OTHER_AGENT = [sys.executable, "-I", "-S", str(Path(__file__).with_name("other_agent.py"))]
SHOP = """
    CREATE TABLE owners (id INTEGER NOT NULL, city VARCHAR(20) NOT NULL, PRIMARY KEY (id, city));
    CREATE TABLE pets (id INTEGER PRIMARY KEY, name VARCHAR(20) NOT NULL, owner INTEGER,
        city VARCHAR(20), FOREIGN KEY (owner, city) REFERENCES owners (id, city));
    CREATE INDEX by_name ON pets (name, id);
    CREATE VIEW names AS SELECT name FROM pets;
    INSERT INTO pets (id, name) VALUES (1, 'Ré'), (2, 'Bo'), (3, 'Cy');
"""
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"


class World(unittest.TestCase):
    def setUp(self):
        self.folder = self.enterContext(scratch_folder())
        self.environment = {**os.environ, "AGENTS_HOME": str(self.folder / "home")}

    def call(self, *command, text=""):
        return subprocess.run(command, input=text, cwd=self.folder, env=self.environment,
                              capture_output=True, encoding="utf-8", timeout=200)

    def output(self, *command, text=""):
        done = self.call(*command, text=text)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def agents(self, *arguments, text=""):
        return self.output(BIN / "agents", *arguments, text=text)

    def failure(self, *arguments, text=""):
        done = self.call(BIN / "agents", *arguments, text=text)
        self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
        return done.stderr

    def rows(self, sql, *more):
        return json.loads(self.agents("resource", "query", "db", sql, "--format=json", *more))

    def add(self, agent, *fields, timeout=60):
        self.agents("resource", "add", "dbx", "db", "--update", "--agent", shlex.join(agent),
                    f"--connect-timeout={timeout}", *fields)

    def requests(self):
        lines = (self.folder / "requests.log").read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines]

    def methods(self):
        return [request["method"] for request in self.requests()]


class SqliteFile:
    """How the tests reach a database past the agent."""

    def create_login(self):
        pass

    def create(self, name):
        return str(self.folder / name)

    def sql(self, database, script):
        return self.output("sqlite3", "-init", "/dev/null", "-bail", database, text=script)

    def fields(self):
        return []


class Operations:
    """What must work through every agent."""

    def setUp(self):
        super().setUp()
        self.user, self.password = "u" + secrets.token_hex(6), secrets.token_hex(6)
        self.create_login()
        self.database = self.create("shop")
        self.sql(self.database, SHOP)
        self.add(self.agent, "--dbname", self.database, *self.fields())

    def names(self):
        return self.sql(self.database, "SELECT name FROM pets ORDER BY id;").split()

    def test_lists_describes_and_reads(self):
        self.assertEqual(self.agents("resource", "ls", "db").split(), ["names", "owners", "pets"])
        described = json.loads(self.agents("resource", "describe", "db", "pets", "--json"))
        pets, = described["tables"]
        self.assertEqual([(column["name"], column["nullable"]) for column in pets["columns"][1:]],
                         [("name", False), ("owner", True), ("city", True)])
        self.assertEqual(pets["primary_key"], ["id"])
        self.assertIn(["name", "id"], [index["columns"] for index in pets["indexes"]])
        key, = pets["foreign_keys"]
        self.assertEqual((key["columns"], key["referenced_table"]), (["owner", "city"], "owners"))
        self.assertIn("by_name", self.agents("resource", "read", "db"))
        self.assertIn("did you mean 'pets'", self.failure("resource", "describe", "db", "pet"))

    def test_caps_a_query_exactly(self):
        everything = [[1, "Ré"], [2, "Bo"], [3, "Cy"]]
        for cap in (2, 3, 4):
            result = self.rows("SELECT id, name FROM pets ORDER BY id;", f"--max-rows={cap}")
            self.assertEqual((result["rows"], result["truncated"]), (everything[:cap], cap < 3))

    def test_a_query_cannot_write(self):
        for sql in ("DELETE FROM pets", "WITH x AS (SELECT 1) DELETE FROM pets",
                    "SELECT 1; DROP TABLE pets", "SELECT * INTO copy FROM pets",
                    "SELECT 1 DELETE FROM pets", "EXPLAIN ANALYZE DELETE FROM pets"):
            self.assertIn("agents resource write", self.failure("resource", "query", "db", sql))
        self.assertEqual(self.rows("SELECT 'DELETE FROM pets;'")["rows"], [["DELETE FROM pets;"]])
        self.assertEqual(self.names(), ["Ré", "Bo", "Cy"])

    def test_a_script_is_all_or_nothing(self):
        write = ("resource", "write", "db", "--no-checkpoint")
        error = self.failure(*write, text="DELETE FROM pets;\nINSERT INTO nowhere VALUES (1)")
        self.assertIn("nothing was applied", error)
        self.assertEqual(self.names(), ["Ré", "Bo", "Cy"])
        done = self.agents(*write, "--json", text="""
            BEGIN; DELETE FROM pets; ROLLBACK;
            UPDATE pets SET name = ';' WHERE id = 2; DELETE FROM pets WHERE id = 3""")
        self.assertEqual(json.loads(done)["rows_affected"], 2)
        self.assertEqual(self.names(), ["Ré", ";"])

    def test_deletes_a_view_and_a_table(self):
        for name in ("names", "pets", "pets"):
            self.agents("resource", "delete", "db", name, "--no-checkpoint")
        self.assertEqual(self.agents("resource", "ls", "db"), "owners\n")

    def test_compares_schemas(self):
        other = self.create("other")
        self.sql(other, SHOP)
        compare = ("resource", "diff", "db", other)
        self.assertTrue(json.loads(self.agents(*compare, "--json"))["no_change"])
        self.sql(other, "ALTER TABLE pets ADD COLUMN age INTEGER; CREATE INDEX c ON owners (city);")
        changes = self.agents(*compare)
        self.assertIn("column age added", changes)
        self.assertIn("table owners", changes)


class Version1(Operations, SqliteFile, World):
    agent = OTHER_AGENT + ["1"]

    def test_ends_the_agent_in_order(self):
        self.assertEqual(len(self.rows(ENDLESS)["rows"]), 10000)
        self.assertEqual(self.methods()[-3:], ["close_query_session", "disconnect", "shutdown"])

    def test_takes_an_agent_without_handshake_or_paging(self):
        self.add(OTHER_AGENT + ["0"])
        self.assertEqual(self.rows("SELECT count(*) FROM pets")["rows"], [[3]])

    def test_says_how_far_a_script_with_ddl_got(self):
        error = self.failure("resource", "write", "db", "--no-checkpoint",
                             text="DELETE FROM pets;\nCREATE TABLE a (x);\nCREATE TABLE a (x);")
        self.assertIn("applied up to line 2", error)
        self.assertEqual(self.names(), [])

    def test_refuses_what_another_engine_would_read_as_two_statements(self):
        error = self.failure("resource", "query", "db", r"SELECT '\''; DROP TABLE pets; -- '")
        self.assertIn("a query cannot hold ';'", error)


class Version2(Operations, SqliteFile, World):
    agent = OTHER_AGENT + ["2"]

    def test_passes_on_the_fields_and_rolls_a_query_back(self):
        self.add(self.agent, "--port=7", "--user=ann", "--password=p'w", "--ssl-mode=require",
                 "--url-params=a=1", "--schema=s")
        self.rows("SELECT 1")
        params = {request["method"]: request.get("params") for request in self.requests()}
        self.assertLessEqual({"port": 7, "username": "ann", "password": "p'w", "ssl": True,
                              "url_params": "a=1"}.items(), params["open_session"].items())
        self.assertEqual(params["execute_query_page"]["schema"], "s")
        self.assertEqual(self.methods()[-3:],
                         ["rollback_manual_transaction", "close_session", "shutdown"])

    def test_changes_nothing_unless_the_checkpoint_is_waived(self):
        write = ("resource", "write", "db")
        self.assertIn("--no-checkpoint", self.failure(*write, text="DELETE FROM pets"))
        self.assertIn("--no-checkpoint", self.failure("resource", "delete", "db", "pets"))
        for arguments in (write + ("--dry-run",), write + ("--dry-run", "--no-checkpoint"),
                          ("resource", "delete", "db", "pets", "--dry-run", "--no-checkpoint"),
                          ("sandbox", "create", "db"), ("checkpoint", "local/db")):
            self.assertIn("not supported", self.failure(*arguments, text="DELETE FROM pets"))
        self.assertFalse((self.folder / "requests.log").exists())

    def test_a_mixed_namespace_skips_it_by_name(self):
        self.agents("resource", "add", "sqlite", "file", "--path", self.database)
        taken = json.loads(self.agents("checkpoint", "local", "--json"))
        self.assertEqual(taken["resources"], ["local/file"])
        self.assertIn("local/db", " ".join(taken["warnings"]))

    def test_keeps_every_digit(self):
        result = """{"columns":["a","b","c","d","e","f"],"affected_rows":0,
            "column_types":["numeric","","float8","","",""],
            "rows":[[1.50,123456789012345678901234567890,1.0E10,0.1,{"$binary":"3q0="},"\\"1.50"]]}
            """.replace("\n", "")
        self.add(self.agent + ["execute_query_page=result:" + result])
        self.assertEqual(self.rows("SELECT 1")["rows"],
                         [["1.50", "123456789012345678901234567890", 1e10, 0.1, "0xdead", '"1.50']])

    def test_shows_what_the_agents_ddl_leaves_out(self):
        self.sql(self.database, "CREATE TRIGGER audit AFTER INSERT ON pets BEGIN SELECT 1; END;")
        self.add(self.agent + ['get_table_ddl=result:"CREATE TABLE its_own (x)"'])
        self.assertIn("-- index by_name (name, id)\n-- trigger audit AFTER INSERT\n"
                      "CREATE TABLE its_own (x);", self.agents("resource", "read", "db"))

    def test_no_shell_reads_the_command(self):
        (self.folder / "a b").mkdir()
        (self.folder / "a b/$x;*.py").symlink_to(OTHER_AGENT[-1])
        self.agents("resource", "add", "dbx", "db", "--update", "--working-dir=a b",
                    "--agent", f'"{sys.executable}" $x;*.py 2')
        self.assertIn("pets", self.agents("resource", "ls", "db"))
        self.assertIn("never closed",
                      self.failure("resource", "add", "dbx", "new", "--agent", "java 'a"))


class Sqlite(Operations, SqliteFile, World):
    agent = [str(BIN / "dbx-agent-sqlite")]


class Postgres(Operations, World):
    agent = [str(BIN / "dbx-agent-postgres")]

    def create_login(self):
        self.as_admin("postgres", f"CREATE ROLE {self.user} LOGIN PASSWORD '{self.password}'")
        self.addCleanup(self.as_admin, "postgres", f"DROP ROLE {self.user}")

    def create(self, name):
        """The login only owns its databases."""
        database = f"{name}_{secrets.token_hex(6)}"
        self.as_admin("postgres", f"CREATE DATABASE {database} OWNER {self.user}")
        self.addCleanup(self.as_admin, "postgres", f"DROP DATABASE {database} (FORCE)")
        return database

    def sql(self, database, script):
        return self.as_admin(database, f"SET ROLE {self.user}; {script}")

    def as_admin(self, database, script):
        return self.output("psql", "-XAtq", "-vON_ERROR_STOP=1", "-Uadmin",
                           "-h", os.environ["AGENTS_TEST_PG_SOCKET"],
                           "-p", os.environ["AGENTS_TEST_PG_PORT"],
                           f"dbname={database} client_encoding=UTF8", text=script)

    def fields(self):
        return ["--host=127.0.0.1", "--port", os.environ["AGENTS_TEST_PG_PORT"],
                "--user", self.user, "--password", self.password]

    def test_the_engine_refuses_a_write_that_hides_in_a_function(self):
        self.sql(self.database, "CREATE FUNCTION f() RETURNS int LANGUAGE sql"
                                " AS 'DELETE FROM pets RETURNING id'")
        self.assertIn("read-only", self.failure("resource", "query", "db", "SELECT f()"))
        self.assertEqual(len(self.names()), 3)

    def test_keeps_to_its_schema(self):
        self.sql(self.database, 'CREATE SCHEMA "a""b"; CREATE TABLE "a""b".pets (legs int)')
        self.add(self.agent, '--schema=a"b')
        self.assertEqual(self.rows("SELECT * FROM pets")["columns"], ["legs"])
        self.agents("resource", "delete", "db", "pets", "--no-checkpoint")
        self.assertEqual((self.agents("resource", "ls", "db"), len(self.names())), ("", 3))


class Mysql(Operations, World):
    agent = [str(BIN / "dbx-agent-mysql")]

    def create_login(self):
        self.as_root(f"CREATE USER {self.user} IDENTIFIED BY '{self.password}'")
        self.addCleanup(self.as_root, f"DROP USER {self.user}")

    def create(self, name):
        """The login has only ALL on its databases."""
        database = name + secrets.token_hex(6)
        self.as_root(f"CREATE DATABASE {database} CHARACTER SET utf8mb4;"
                     f"GRANT ALL ON {database}.* TO {self.user}")
        self.addCleanup(self.as_root, f"DROP DATABASE {database}")
        return database

    def sql(self, database, script):
        return self.client(script, *self.fields(), database)

    def as_root(self, script):
        return self.client(script, "--user=root", "-S", os.environ["AGENTS_TEST_MYSQL_SOCKET"])

    def client(self, script, *arguments):
        return self.output(os.environ["AGENTS_TEST_MYSQL_CLIENT"], "--no-defaults", "-BN",
                           "--default-character-set=utf8mb4", *arguments, text=script)

    def fields(self):
        return ["--host=127.0.0.1", "--port", os.environ["AGENTS_TEST_MYSQL_PORT"],
                f"--user={self.user}", f"--password={self.password}"]

    def test_says_that_ddl_may_have_committed(self):
        error = self.failure("resource", "write", "db", "--no-checkpoint", text="""
            BEGIN; DELETE FROM pets; CREATE TABLE pets (x INTEGER); COMMIT""")
        self.assertIn("may have committed what came before", error)
        self.assertEqual(self.names(), [])


class Misbehaving(SqliteFile, World):
    def setUp(self):
        super().setUp()
        self.sql("shop", SHOP)

    def tearDown(self):
        if (self.folder / "requests.log").exists():
            for request in self.requests():
                self.assertFalse(Path(f"/proc/{request.get('process')}").exists())

    def faulty(self, fault, *fields, version="2", timeout=60):
        self.add(OTHER_AGENT + [version, fault], "--dbname=shop", *fields, timeout=timeout)

    def test_a_missing_program_is_not_an_empty_database(self):
        self.add(["no-such-agent"])
        for arguments in (("ls", "db"), ("diff", "db", "other")):
            self.assertIn("cannot run 'no-such-agent'", self.failure("resource", *arguments))

    def test_a_crash_shows_its_last_words_but_no_secret(self):
        self.environment["SECRET"] = secret = secrets.token_hex(8)
        for method in ("start", "handshake", "open_session", "connection_info", "list_tables"):
            self.faulty(method + "=crash", "--password-env=SECRET")
            error = self.failure("resource", "ls", "db")
            self.assertIn("ended with status 1", error)
            self.assertIn("out of memory; the password was ***", error)
            self.assertNotIn(secret, error)

    def test_a_refused_login_shows_no_secret(self):
        self.faulty("none=", "--password=hunter2")
        self.assertIn("could not connect: wrong password ***", self.failure("resource", "ls", "db"))

    def test_junk_is_an_error(self):
        for fault in ("start=flood", "start=print:[1]", "start=print:" + "y\n" * 2000,
                      "list_tables=flood",
                      "list_tables=print:\x1b[2Joops", 'list_tables=print:{"id":999,"result":[]}',
                      'list_tables=print:{"id":4', "list_tables=result:7",
                      'list_tables=result:[{"name":1}]', "list_tables=result:" + "[" * 9999):
            with self.subTest(fault[:40]):
                self.faulty(fault)
                error = self.failure("resource", "ls", "db")
                self.assertIn("broke the DBX protocol", error)
                self.assertNotIn("\x1b", error)

    def test_a_result_that_does_not_add_up_is_an_error(self):
        start = 'execute_query_page=result:{"columns":["a"],"affected_rows":0,'
        for rest, problem in (('"rows":[[1,2]]}', "does not fit"),
                              ('"rows":[],"has_more":true,"session_id":"c"}', "promises more"),
                              ('"rows":[[1]],"truncated":true}', "cut the result short")):
            self.faulty(start + rest)
            self.assertIn(problem, self.failure("resource", "query", "db", "SELECT 1"))

    def test_silence_is_an_error(self):
        for fault in ("start=freeze", "list_tables=chatter"):
            self.faulty(fault, timeout=1)
            self.assertIn("fell silent", self.failure("resource", "ls", "db"))

    def test_a_query_that_hangs_is_cancelled_or_killed(self):
        for version, fault in (("1", "freeze"), ("2", "ignore")):
            self.faulty("execute_query_page=" + fault, version=version)
            self.assertIn("took longer than",
                          self.failure("resource", "query", "db", "SELECT 1", "--timeout=1"))

    def test_an_interrupt_cancels_the_statement(self):
        self.faulty("execute_query_page=ignore")
        (self.folder / "requests.log").touch()
        with subprocess.Popen([BIN / "agents", "resource", "query", "db", "SELECT 1"],
                              cwd=self.folder, env=self.environment,
                              stderr=subprocess.PIPE) as query:
            while query.poll() is None and "execute_query_page" not in self.methods():
                time.sleep(0.01)
            query.send_signal(signal.SIGTERM)
            self.assertIn(b"cancelled", query.communicate()[1])
        self.assertEqual(self.methods()[-1], "cancel_session")

    def test_a_lost_commit_is_not_called_a_failed_one(self):
        for version, method in (("1", "execute_transaction"), ("2", "commit_manual_transaction")):
            self.faulty(method + "=crash", version=version)
            error = self.failure("resource", "write", "db", "--no-checkpoint",
                                 text="DELETE FROM pets")
            self.assertIn("may have been applied", error)
            self.assertNotIn("nothing was applied", error)

    def test_an_agent_that_will_not_exit_is_killed(self):
        self.faulty("exit=freeze")
        self.assertIn("pets", self.agents("resource", "ls", "db"))
