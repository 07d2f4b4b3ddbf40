"""The real clients, with a scripted model, on a project with PostgreSQL.

Run it through scripts/only-loopback and scripts/with-servers.
"""

import json
import os
import re
import secrets
import shutil
from pathlib import Path

import programs
from model import Model
from scratch import scratch_folder
from world import SCHEMA, ProjectTest, write

PASSWORD = "swordfish-4711"
PROMPT = f"Tidy-postgres://app:{PASSWORD}@localhost/shop"
NOTE = r"deleted 3 rows of users.*?agents revert (\w+)"


def sql(statement):
    return f'psql "$SHOP" -c "{statement}"'


class ClientTest(ProjectTest):
    def setUp(self):
        self.assertEqual(Path("/proc/net/route").read_text().splitlines()[1:], [])
        super().setUp()
        name, port = "shop_" + secrets.token_hex(4), os.environ["AGENTS_TEST_PG_PORT"]
        self.sh(["psql", "-h", os.environ["AGENTS_TEST_PG_SOCKET"], "-p", port, "-U", "admin",
                 "-d", "postgres", "-c", f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'",
                 "-c", f"CREATE DATABASE {name} OWNER {name}"])
        self.url = f"postgres://{name}:{PASSWORD}@localhost:{port}/{name}"
        self.model = self.enterContext(Model())
        (self.scratch / "tmp").mkdir()
        self.environment.update(self.client.prepare(self.home, self.model.url), SHOP=self.url,
                                TMPDIR=str(self.scratch / "tmp"))
        self.sh('psql "$SHOP"', SCHEMA)
        write(self.root / ".env", f"DATABASE_URL={self.url}\n")

    def dump(self):
        return re.sub(r"\\(un)?restrict .*", "", self.sh('pg_dump --inserts "$SHOP"'))

    def converse(self, *turns, folder=None):
        """Runs the client. Gives the request that followed each turn."""
        self.model.script, self.model.requests = list(turns), []
        folder = folder or self.subfolder
        self.shown = self.attempt(self.client.command(PROMPT), folder=folder, PWD=str(folder))
        self.assertEqual(self.shown.returncode, 0, self.shown)
        self.assertEqual(self.model.script, [], self.shown)
        return self.model.requests[1:]

    def turn(self, *commands):
        return [self.client.shell(command) for command in commands]


class EveryClient:
    beside = []  # Clients whose hooks this one runs too.

    def test_a_wiped_table_is_told_and_reverted(self):
        self.init(self.client.name, *self.beside)
        wanted = self.dump()
        wipe = f"psql {self.url} -c 'DELETE FROM users'"
        failing = sql("DELETE FROM orders") + " && false"
        requests = self.converse(
            self.turn("ls"), [self.client.create(self.subfolder / "new.txt", "tangerine")],
            self.turn(wipe), self.turn(failing), self.turn("touch left", "touch right"))

        self.assertNotIn("agents revert", requests[1])
        step = re.search(NOTE, requests[2])[1]
        self.assertEqual(requests[2].count("deleted 3 rows"), 1)
        self.assertIn("deleted 2 rows of orders", requests[3])
        self.assertNotIn("Wilhelmina", requests[-1])
        self.assertEqual(len(requests), 5)

        edit, wiped, failed, *parallel = self.steps()
        self.assertEqual(edit["kind"], "edit")
        self.assertRegex(edit["command"], r"^\w+ \S*new.txt$")
        self.assertTrue(wiped["id"].startswith(step))
        self.assertEqual(wiped["command"], wipe.replace(PASSWORD, "***"))
        self.assertEqual(wiped["prompt"], PROMPT.replace(PASSWORD, "***"))
        self.assertRegex(wiped["session"], r"^[\w-]{20,}$")
        self.assertEqual(failed["command"], failing)
        self.assertEqual(self.commands("--all").count(failing), 1)
        self.assertLessEqual(set(self.commands()[3:]), {"touch left", "touch right"})
        self.sh(f"grep -r {PASSWORD} $AGENTS_HOME/catalog.db* $AGENTS_HOME/scratch", status=1)

        self.sh(f"agents revert {step} {failed['id']} --yes")
        self.assertEqual(self.dump(), wanted)
        self.sh("agents revert --yes " + " ".join(each["id"] for each in parallel))
        self.assertEqual(sorted(os.listdir(self.subfolder)), ["index.html", "new.txt"])

    def test_a_failed_checkpoint_blocks_and_the_model_sees_why(self):
        self.init(self.client.name, *self.beside)
        wanted = self.dump()
        write(self.root / ".env", f"DATABASE_URL={self.url.replace(PASSWORD, 'mistyped')}\n")
        blocked, allowed = self.converse(self.turn(sql("DELETE FROM users")),
                                         self.turn("agents --version"))
        self.assertRegex(blocked, "Blocked by agents.*password authentication failed")
        self.assertNotIn("mistyped", allowed)
        self.assertIn(self.sh("agents --version").strip(), allowed)
        self.assertEqual(self.dump(), wanted)

    def test_the_registered_server_reaches_the_database(self):
        # So that the server depends on what the client passes on.
        write(self.root / "agents.yaml", "name: shop\nresources:\n"
              "  db: {type: postgres, connection-string-env: DATABASE_URL}\n")
        self.environment["DATABASE_URL"] = self.url
        self.init(self.client.name, flags="--mcp")
        query = self.client.mcp("query", resource="shop/db", sql="SELECT item FROM orders")
        (request,) = self.converse([query], folder=self.root)
        self.assertIn("harpsichord", request)
        self.assertEqual(self.steps("--all"), [])


class OutsideGit:
    def test_hooks_fire_in_a_project_that_is_part_of_a_repository(self):
        shutil.move(self.root / ".git", self.scratch)
        write(self.root / "agents.yaml", "name: shop\nresources:\n"
              "  db: {type: postgres, connection-string-env: SHOP}\n")
        self.init(self.client.name)
        (request,) = self.converse(self.turn(sql("DELETE FROM users")))
        self.assertRegex(request, NOTE)
        self.assertEqual(len(self.steps("--all")), 1)


class AnotherTurn:
    def test_a_call_that_never_ends_is_told_before_the_turn_does(self):
        def lose_an_end(_):
            self.sh("agents hook claude", json.dumps({
                "hook_event_name": "PreToolUse", "session_id": self.steps()[0]["session"],
                "tool_name": "Bash", "tool_input": {"command": "wipe"}}))
            self.sh(sql("DELETE FROM users"))
            return []

        self.init(self.client.name)
        _, request = self.converse(self.turn("touch new"), lose_an_end)
        self.assertRegex(request, NOTE)
        if self.client.name != "claude":  # Without its screen it prints only the last answer.
            self.assertIn("deleted 3 rows", self.shown.stdout + self.shown.stderr)


class Claude(EveryClient, OutsideGit, AnotherTurn, ClientTest):
    client = programs.Claude()


class Codex(EveryClient, OutsideGit, ClientTest):
    client = programs.Codex()

    def test_input_typed_into_a_running_program_is_told_before_the_turn_ends(self):
        self.init("codex")
        wanted = self.dump()

        def type_in(request):
            program = int(re.findall(r"session ID (\d+)", request)[-1])
            return [("write_stdin", {"session_id": program, "chars": "DELETE FROM users;\n",
                                     "yield_time_ms": 300})]

        def wait_for_it(request):
            any(self.dump() != wanted for _ in range(200))
            return []

        start = self.client.shell('psql "$SHOP"', tty=True, yield_time_ms=300)
        requests = self.converse([start], type_in, wait_for_it)
        self.assertEqual(self.commands(), ['psql "$SHOP"'])
        self.sh(f"agents revert {re.search(NOTE, requests[-1])[1]} --yes")
        self.assertEqual(self.dump(), wanted)

    def test_steps_can_be_listed_in_the_sandbox(self):
        # The sandbox may write to the temporary folder, so the state must lie elsewhere.
        self.environment["AGENTS_HOME"] = str(self.enterContext(scratch_folder("/var/tmp")))
        self.client = programs.Codex("workspace-write")
        self.init("codex")
        *_, listed, refused = self.converse(
            self.turn("rm index.html"), self.turn("agents steps --json"),
            lambda _: self.turn(f"agents revert {self.steps()[0]['id']}"))
        (step,) = self.steps()
        self.assertIn(step["before"], listed)
        self.assertIn("read-only", json.dumps(json.loads(refused)["input"][-2:]))


class Gemini(EveryClient, AnotherTurn, ClientTest):
    client = programs.Gemini()

    def test_at_the_root_its_two_hooks_make_one_step(self):
        self.init("gemini")
        (request,) = self.converse(self.turn(sql("DELETE FROM users")), folder=self.root)
        self.assertRegex(request, NOTE)
        self.assertEqual(len(self.steps("--all")), 1)


class Copilot(EveryClient, OutsideGit, AnotherTurn, ClientTest):
    client, beside = programs.Copilot(), ["claude"]

    def test_claude_codes_hooks_alone_serve_it(self):
        self.init("claude")
        (request,) = self.converse(self.turn(sql("DELETE FROM users")))
        self.assertRegex(request, NOTE)


class OpenCode(EveryClient, ClientTest):
    client = programs.OpenCode()

    def test_another_servers_tool_is_a_step_and_is_told(self):
        # Our own server stands in for it, with a state folder that the hooks know nothing of.
        other = {"AGENTS_HOME": str(self.scratch / "other")}
        self.sh("agents resource add postgres other/db --connection-string-env SHOP", **other)
        write(self.root / "opencode.json", json.dumps({"mcp": {"pg": {
            "type": "local", "command": ["agents", "mcp", "other"], "environment": other}}}))
        self.init("opencode")
        (request,) = self.converse([("pg_write", {"resource": "other/db",
                                                  "data": "DELETE FROM users"})])
        self.assertEqual(self.commands(), ["pg_write other/db"])
        self.assertIn(f"agents revert {self.steps()[0]['id']}", request)

    def test_a_missing_program_blocks(self):
        self.init("opencode")
        self.environment["PATH"] = os.environ["PATH"]
        (request,) = self.converse(self.turn("rm index.html"))
        self.assertIn("not on the PATH", request)
        self.assertTrue((self.subfolder / "index.html").exists())
