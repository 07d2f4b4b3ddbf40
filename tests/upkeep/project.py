"""A folder with files and a database, a state folder of its own, and a shell to work on them."""

import fcntl
import json
import random
import subprocess
import unittest

from scratch import bare_environment, scratch_folder, wait_for_upkeep

SETTINGS = """name: shop
resources:
  src: {type: directory, path: src, hide: ["*.key"]}
  db: {type: sqlite, path: shop.db, volatile: [sessions]}
"""


class FolderTest(unittest.TestCase):
    """Needs AGENTS_BIN_DIR, the folder that holds the command."""

    maxDiff = None

    def setUp(self):
        self.scratch = self.enterContext(scratch_folder())
        self.folder, self.state = self.scratch / "shop", self.scratch / "state"
        for folder in (self.folder / "src", self.scratch / "tmp"):
            folder.mkdir(parents=True)
        self.environment = bare_environment(self.scratch, self.state) | {
            "TMPDIR": str(self.scratch / "tmp"), "NO_FAKE_STAT": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
        self.sh("""echo one > src/a; sqlite3 shop.db "CREATE TABLE sessions (id);
                   CREATE TABLE users (id INTEGER PRIMARY KEY);
                   INSERT INTO users VALUES (1), (2), (3)" """)

    def attempt(self, script, stdin="", days_ago=0, wrapper=()):
        clock = ("faketime", "-f", f"-{round(days_ago * 86400)}") if days_ago else ()
        return subprocess.run([*clock, *wrapper, "bash", "-ec", script], input=stdin,
                              cwd=self.folder, env=self.environment, capture_output=True,
                              encoding="utf-8", check=False)

    def sh(self, script, **options):
        result = self.attempt(script, **options)
        self.assertEqual(result.returncode, 0, f"{script}\n{result.stdout}{result.stderr}")
        return result.stdout

    def json(self, command, **options):
        return json.loads(self.sh(f"agents {command} --json", **options))

    def register(self):
        """As resources of no project."""
        self.sh("agents resource add directory shop/src --path src\n"
                "agents resource add sqlite shop/db --path shop.db")

    def init(self, more="", days_ago=0):
        (self.folder / "agents.yaml").write_text(SETTINGS + more)
        self.sh("agents init --yes --client claude", days_ago=days_ago)

    def event(self, name, command):
        return {"hook_event_name": name, "session_id": "s", "cwd": str(self.folder),
                "tool_name": "Bash", "tool_use_id": command, "tool_input": {"command": command},
                "tool_response": {}}

    def hook(self, event, command, **options):
        self.sh("agents hook claude", stdin=json.dumps(self.event(event, command)), **options)

    def call(self, command, **options):
        """As a coding agent would run it."""
        self.hook("PreToolUse", command, **options)
        self.sh(command)
        self.hook("PostToolUse", command, **options)

    def fill(self, seed, size=100_000):
        """Puts bytes that do not compress into src/data."""
        (self.folder / "src/data").write_bytes(random.Random(seed).randbytes(size))

    def assert_filled(self, seed, size=100_000):
        data = (self.folder / "src/data").read_bytes()
        self.assertTrue(data == random.Random(seed).randbytes(size), seed)

    def packs(self):
        return list((self.state / "store/packs").iterdir())

    def pack_bytes(self):
        return sum(pack.stat().st_size for pack in self.packs())

    def checkpoints(self):
        log = json.loads(self.sh("cd /; agents log --json"))  # Not only that of the project.
        return [each["id"] for each in log["checkpoints"]]

    def lock(self, name, mode=fcntl.LOCK_EX):
        """A file in the state folder, locked until it is closed."""
        file = (self.state / name).open("a")
        fcntl.flock(file, mode)
        return file

    def without_upkeep(self):
        return self.lock("locks/upkeep")

    def wait_for_upkeep(self):
        wait_for_upkeep(self.state)
