"""The limits of docs/reference/limits.md: at each, and beyond."""

import json
import os
import random
import resource
import shlex
import subprocess
import sys
import unittest
from pathlib import Path

from scratch import scratch_folder

BIN = Path(os.environ["AGENTS_BIN_DIR"])
PADDING_PEER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("padding_peer.py"))]
MIB = 1 << 20


def nested(depth):
    return "[" * depth + "]" * depth


class World(unittest.TestCase):
    def setUp(self):
        self.folder = self.enterContext(scratch_folder())
        self.environment = {**os.environ, "AGENTS_HOME": str(self.folder / "home")}
        (self.folder / "data").mkdir()

    def agents(self, *arguments, status=0):
        done = subprocess.run([BIN / "agents", *arguments], cwd=self.folder, env=self.environment,
                              capture_output=True, encoding="utf-8")
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout


class LineServer:
    """The limits of a server that takes a request on each line."""

    def start(self, *command):
        self.server = self.enterContext(subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE))

    def exchange(self, line):
        self.server.stdin.write(line.encode() + b"\n")
        self.server.stdin.flush()
        return json.loads(self.server.stdout.readline())

    def request(self, method, **params):
        return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})

    def ask(self, method, **params):
        return self.exchange(self.request(method, **params))

    def test_size_of_a_request(self):
        request = self.request(self.harmless)
        refusal = self.exchange(request.ljust(16 * MIB + 1))["error"]
        self.assertIn("may have 16 MiB", refusal["message"])
        self.assertIn("result", self.exchange(request.ljust(16 * MIB)))

    def test_nesting(self):
        refusal = self.ask(self.harmless, deep=json.loads(nested(63)))["error"]
        self.assertIn("more than 64 levels", refusal["message"])
        self.assertIn("result", self.ask(self.harmless, deep=json.loads(nested(62))))


class Mcp(LineServer, World):
    harmless = "ping"

    def setUp(self):
        super().setUp()
        self.environment["AGENTS_CHECKPOINT_LIMIT"] = "1kB"
        self.agents("resource", "add", "directory", "test/it", "--path", "data")
        self.start(BIN / "agents", "mcp", "test")
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={},
                 clientInfo={"name": "test", "version": "1"})

    def tool(self, name, **arguments):
        return self.ask("tools/call", name=name, arguments=arguments)["result"]

    def test_size_of_an_unasked_checkpoint(self):
        file = self.folder / "data/a"
        file.write_bytes(b"a" * 1001)
        for name, more in (("write", {"data": "new"}), ("delete", {})):
            refusal = self.tool(name, resource="test/it", path="a", **more)
            self.assertTrue(refusal["isError"])
            self.assertRegex(refusal["content"][0]["text"],
                             "too large .*\nhint: checkpoint it first with the checkpoint tool$")
        self.assertEqual(file.stat().st_size, 1001)
        self.tool("checkpoint")
        self.tool("write", resource="test/it", path="a", data="new")
        self.assertEqual(file.read_text(), "new")


class Dbx(LineServer, World):
    harmless = "handshake"

    def setUp(self):
        super().setUp()
        self.start(BIN / "dbx-agent-sqlite")
        self.server.stdout.readline()
        self.assertIn("result", self.ask("connect", database=":memory:"))

    def open_cursor(self):
        page = self.ask("execute_query_page", sql="VALUES (1), (2), (3), (4)", pageSize=1)
        return page["result"]["session_id"]

    def fetch(self, cursor):
        return self.ask("fetch_query_page", sessionId=cursor, pageSize=1)

    def test_open_cursors(self):
        cursors = [self.open_cursor() for _ in range(128)]
        refused = self.ask("execute_query_page", sql="CREATE TABLE t (a)")
        self.assertIn("128 cursors are open", refused["error"]["message"])
        tables = self.ask("execute_query", sql="SELECT count(*) FROM sqlite_schema")
        self.assertEqual(tables["result"]["rows"], [[0]])
        self.ask("close_query_session", sessionId=cursors.pop())
        for cursor in [*cursors, self.open_cursor()]:
            self.assertEqual(self.fetch(cursor)["result"]["rows"], [[2]])

    def test_size_of_a_result(self):
        def megabytes(count):
            return self.ask("execute_query", sql=f"""
                WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {count})
                SELECT zeroblob({MIB // 2}) FROM n""")
        self.assertIn("larger than the 400 MiB", megabytes(401)["error"]["message"])
        self.assertEqual(len(megabytes(399)["result"]["rows"]), 399)


class Client:
    """The limits on what another program answers."""

    def test_size_of_a_reply(self):
        self.assertRegex(self.reach(self.limit * MIB + 1, 2, status=1), f" {self.limit} MiB")
        self.reach(self.limit * MIB, 2)

    def test_nesting(self):
        self.assertIn("more than 64 levels", self.reach(0, 65, status=1))
        self.reach(0, 64)


class LanguageServer(Client, World):
    limit = 64

    def reach(self, size, depth, status=0):
        self.agents("resource", "add", "lsp", "it", "--update", "--root=data", "--confine=false",
                    "--timeout=1500", "--command",
                    shlex.join([*PADDING_PEER, "lsp", str(size), str(depth)]))
        return self.agents("resource", "test", "it", status=status)


class ExternalAgent(Client, World):
    limit = 512

    def reach(self, size, depth, status=0):
        self.agents("resource", "add", "dbx", "it", "--update", "--dbname=x",
                    "--connect-timeout=1500", "--agent",
                    shlex.join([*PADDING_PEER, "dbx", str(size), str(depth)]))
        return self.agents("resource", "ls", "it", status=status)


class TypeFile(World):
    def add(self, text, status=0):
        (self.folder / "type.yaml").write_text(text)
        return self.agents("type", "add", "type.yaml", status=status)

    def test_size(self):
        text = "name: a\n#"
        self.assertIn("larger than 1 MiB", self.add(text.ljust(MIB + 1), status=1))
        self.add(text.ljust(MIB))

    def test_nesting(self):
        self.assertIn("takes a single value", self.add("name: " + nested(63), status=1))
        for depth in (64, 100_000):
            self.assertIn("line 1: it nests more than 64 levels",
                          self.add("name: " + nested(depth), status=1))

    def test_aliases(self):
        def with_fields(count):
            return f"name: a\ndescription: &text {'x' * 100_000}\nfields:\n" + "".join(
                f"  f{i}: {{description: *text}}\n" for i in range(count))
        self.assertIn("aliases make it larger than 1 MiB", self.add(with_fields(10), status=1))
        self.add(with_fields(9))

    def test_aliases_of_aliases(self):
        bomb = "a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(99))
        self.assertIn("aliases make it larger than 1 MiB", self.add(bomb, status=1))
        self.assertIn("stands for itself", self.add("name: &a [*a]", status=1))


class Capped(World):
    """Each command has 256 MiB, and 15 seconds of the processor."""

    @staticmethod
    def cap():
        if "ASAN_OPTIONS" not in os.environ:  # The sanitizers need far more of both.
            resource.setrlimit(resource.RLIMIT_DATA, (256 * MIB, 256 * MIB))
            resource.setrlimit(resource.RLIMIT_CPU, (15, 15))

    def setUp(self):
        super().setUp()
        self.environment["PATH"] = f"{BIN}:{os.environ['PATH']}"
        self.agents("resource", "add", "directory", "test/data", "--path", "data")

    def sh(self, script, status=0):
        done = subprocess.run(["bash", "-c", script], cwd=self.folder, env=self.environment,
                              capture_output=True, encoding="utf-8", preexec_fn=self.cap)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout


class EndlessInput(Capped):
    def test_a_device_is_refused(self):
        self.sh("agents resource add sqlite test/db --path a.db --allow-missing")
        for target in ("test/data file", "test/db"):
            for source in ("--file /dev/zero", "</dev/urandom"):
                self.assertIn("may never end",
                              self.sh(f"agents resource write {target} {source}", status=1))
        self.assertEqual(self.sh("ls data"), "")
        self.sh("agents resource write test/data file --file /dev/null")
        self.assertEqual((self.folder / "data/file").read_bytes(), b"")

    def test_a_pipe_ends_at_its_limit(self):
        self.assertIn("more than 4.0 GB came through the pipe",
                      self.sh("cat /dev/zero | agents resource write test/data file", status=1))
        self.assertEqual(self.sh("find data home -type f -size +1M"), "")

    def test_files_of_settings(self):
        self.assertIn("larger than 1 MiB", self.sh("agents type add /dev/zero", status=1))
        self.assertIn("larger than 1 MiB", self.sh(
            "agents resource add postgres test/db --host 127.0.0.1 --port $AGENTS_TEST_PG_PORT"
            " --dbname none --password-file /dev/zero && agents resource test test/db", status=1))


class CostlyInput(Capped):
    def test_excludes_with_many_wildcards(self):
        deep = self.folder / "data" / "/".join("a" * 60)
        deep.mkdir(parents=True)
        self.sh("agents resource add directory test/data --update"
                f" --exclude '{'**/a/' * 20}z' --exclude '{'*a' * 30}z'; agents checkpoint test")
        for name in ("z", "a" * 200, "a" * 200 + "z"):
            (deep / name).touch()
        changes = json.loads(self.sh("agents diff test --json"))["resources"][0]["files"]
        self.assertEqual([Path(change["path"]).name for change in changes], ["a" * 200])

    def test_a_diff_of_millions_of_short_lines(self):
        def write(seed):
            lines = bytearray(b"\n" * 8_000_000)
            letters = bytes(ord("a") + i % 26 for i in range(256))
            lines[::2] = random.Random(seed).randbytes(4_000_000).translate(letters)
            (self.folder / "data/file").write_bytes(lines)

        write(1)
        self.sh("agents checkpoint test")
        write(2)
        (change,) = json.loads(self.sh("agents diff test --json"))["resources"][0]["files"]
        self.assertEqual(change["lines_added"], change["lines_removed"])
        self.assertIn(change["lines_added"], range(3_600_000, 3_900_000))
