"""A project's folder with a home of its own, and databases on the servers of with-servers."""

import json
import os
import secrets
import socket
import subprocess
import textwrap
import unittest
from pathlib import Path
from urllib.parse import quote

from scratch import bare_environment, scratch_folder

ROOT = Path(__file__).resolve().parents[2]
PASSWORD = "s3cr3t#P@ss"
USERS = "CREATE TABLE users (id int PRIMARY KEY, name text); INSERT INTO users VALUES (1, 'ann');"
FOLDER_ONLY = "resources:\n  src: {type: directory, path: .}\n"


def output_of(*command, **variables):
    return subprocess.run(command, env={**os.environ, **variables}, stdout=subprocess.PIPE,
                          encoding="utf-8", check=True).stdout


class Postgres:
    """A database with the table `users`, and the ordinary login that owns it."""

    def __init__(self, test):
        self.port = os.environ["AGENTS_TEST_PG_PORT"]
        self.name = "t" + secrets.token_hex(5)
        self.address = ["-h", os.environ["AGENTS_TEST_PG_SOCKET"], "-p", self.port]
        self.admin(f"CREATE ROLE {self.name} LOGIN PASSWORD '{PASSWORD}'",
                   f"CREATE DATABASE {self.name} OWNER {self.name}")
        test.addCleanup(self.admin, f"DROP DATABASE {self.name} (FORCE)", f"DROP ROLE {self.name}")
        self.sql(USERS)

    def admin(self, *statements):
        output_of("psql", "-Xq", *self.address, "-U", "admin", "postgres",
                  *(word for each in statements for word in ("-c", each)))

    def url(self, scheme="postgres", host="127.0.0.1"):
        return f"{scheme}://{self.name}:{quote(PASSWORD)}@{host}:{self.port}/{self.name}"

    def client(self, script):
        return ["psql", "-XqAt", *self.address, "-U", self.name, self.name, "-c", script]

    def sql(self, script):
        return output_of(*self.client(script))

    def dump(self):
        lines = output_of("pg_dump", *self.address, "-U", self.name, self.name).splitlines()
        return [line for line in lines if "restrict " not in line]


class Mysql(Postgres):
    def __init__(self, test):
        self.port = os.environ["AGENTS_TEST_MYSQL_PORT"]
        self.name = "t" + secrets.token_hex(5)
        self.address = ["--no-defaults", "-S", os.environ["AGENTS_TEST_MYSQL_SOCKET"], "-uroot"]
        self.admin(f"CREATE USER {self.name} IDENTIFIED BY '{PASSWORD}'",
                   f"CREATE DATABASE {self.name}", f"GRANT ALL ON {self.name}.* TO {self.name}")
        test.addCleanup(self.admin, f"DROP DATABASE {self.name}", f"DROP USER {self.name}")
        self.sql(USERS)

    def admin(self, *statements):
        output_of(os.environ["AGENTS_TEST_MYSQL_CLIENT"], *self.address, "-e", ";".join(statements))

    def client(self, script):
        return [os.environ["AGENTS_TEST_MYSQL_CLIENT"], *self.address, self.name, "-Ne", script]

    def dump(self):
        return output_of(os.environ["AGENTS_TEST_MYSQL_DUMP"], *self.address, "--skip-comments",
                         self.name)


class Sqlite:
    def __init__(self, path, script=USERS):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.sql(script)

    def client(self, script):
        return ["sqlite3", "-bail", str(self.path), script]

    def sql(self, script):
        return output_of(*self.client(script))

    def dump(self):
        return self.sql(".dump")


class ProjectTest(unittest.TestCase):
    """Needs AGENTS_BIN_DIR, the folder that holds the command."""

    maxDiff = None

    def setUp(self):
        self.scratch = self.enterContext(scratch_folder())
        self.root = self.scratch / "shop"
        (self.root / ".git").mkdir(parents=True)
        self.environment = bare_environment(self.scratch / "home", self.scratch / "state")
        (self.scratch / "home").mkdir()

    def dead_port(self):
        """One that is the test's own, and on which nothing listens."""
        unused = self.enterContext(socket.socket())
        unused.bind(("127.0.0.1", 0))
        return str(unused.getsockname()[1])

    def write(self, name, text="", root=None):
        path = (root or self.root) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def attempt(self, *words, cwd=None, **variables):
        result = subprocess.run(["agents", *words], cwd=cwd or self.root, stdin=subprocess.DEVNULL,
                                env={**self.environment, **variables}, capture_output=True,
                                encoding="utf-8", check=False, timeout=120)
        for secret in (PASSWORD, quote(PASSWORD)):
            self.assertNotIn(secret, result.stdout + result.stderr)
        return result

    def agents(self, *words, status=0, **more):
        """The command's JSON."""
        result = self.attempt("--json", *words, **more)
        self.assertEqual(result.returncode, status, f"{words}\n{result.stdout}{result.stderr}")
        return json.loads(result.stdout)

    def init(self, *words, **more):
        return self.agents("init", "--yes", "--client", "none", *words, **more)

    def plan(self, *words, **more):
        return self.init("--dry-run", *words, **more)

    def registered(self, **more):
        return {each["name"]: each for each in self.agents("resource", "list", **more)["resources"]}

    def actions(self, plan):
        return {each["name"]: each["action"] for each in plan["resources"]}

    def attention(self, **more):
        return self.attempt("status", "--json", **more).stdout

    def assert_guarded(self, database, table="users", **more):
        """A wiped table comes back, with no name given to any command."""
        before = database.dump()
        self.agents("run", "--", *database.client(f"DELETE FROM {table}"), **more)
        self.assertNotEqual(database.dump(), before)
        self.agents("revert", "last", **more)
        self.assertEqual(database.dump(), before)

    def assert_shareable(self):
        text = (self.root / "agents.yaml").read_text(encoding="utf-8")
        for private in (PASSWORD, quote(PASSWORD), str(self.scratch)):
            self.assertNotIn(private, text)

    def teammate(self, *files):
        """A clone with agents.yaml and these files, for somebody with another state folder."""
        clone = self.scratch / "theirs" / "shop"
        for name in ("agents.yaml", *files):
            self.write(name, (self.root / name).read_text(encoding="utf-8"), clone)
        return {"cwd": clone, "AGENTS_HOME": str(self.scratch / "their-state")}
