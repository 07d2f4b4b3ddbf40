"""A git repository with a home folder and a state folder of its own, and a shell to work on it."""

import json
import subprocess
import unittest
from pathlib import Path

from scratch import bare_environment, scratch_folder

ROOT = Path(__file__).resolve().parents[2]
CLIENTS = ["claude", "codex", "gemini", "copilot", "cursor", "opencode"]
SCHEMA = """
    CREATE TABLE users (id integer PRIMARY KEY, name text);
    CREATE TABLE orders (id integer PRIMARY KEY, item text);
    INSERT INTO users VALUES (1, 'Wilhelmina'), (2, 'Bartholomew'), (3, 'Genevieve');
    INSERT INTO orders VALUES (1, 'harpsichord'), (2, 'theremin');
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


class ProjectTest(unittest.TestCase):
    """Needs AGENTS_BIN_DIR, the folder that holds the command."""

    maxDiff = None

    def setUp(self):
        self.scratch = self.enterContext(scratch_folder())
        self.home, self.root, self.state = (self.scratch / name
                                            for name in ("home", "shop", "state"))
        self.subfolder = self.root / "app/views"
        write(self.subfolder / "index.html", "<h1>Shop</h1>\n")
        self.home.mkdir()
        self.environment = bare_environment(self.home, self.state)
        self.sh("git init -q")

    def attempt(self, command, stdin="", folder=None, **variables):
        """The command is a shell's, or a list of words."""
        words = ["/bin/sh", "-ec", command] if isinstance(command, str) else command
        return subprocess.run(words, input=stdin, cwd=folder or self.root, umask=0o022, timeout=300,
                              env={**self.environment, **variables}, capture_output=True,
                              encoding="utf-8", errors="surrogateescape", check=False)

    def sh(self, command, stdin="", status=0, **options):
        result = self.attempt(command, stdin, **options)
        self.assertEqual(result.returncode, status, f"{command}\n{result.stdout}\n{result.stderr}")
        return result.stdout

    def init(self, *clients, flags=""):
        return self.sh(f"agents init --yes {flags} " + " ".join(f"--client {c}" for c in clients))

    def steps(self, flags=""):
        """Those of the coding agent, oldest first."""
        steps = json.loads(self.sh(f"agents steps shop --json {flags}"))["steps"]
        return [step for step in reversed(steps) if step["kind"] in ("command", "edit", "tool")]

    def commands(self, flags=""):
        """Without the remarks on overlaps and lost events."""
        return [step["command"].partition("  # ")[0] for step in self.steps(flags)]


class SqliteProjectTest(ProjectTest):
    def setUp(self):
        super().setUp()
        self.sh("sqlite3 shop.db", SCHEMA)
        self.environment["DB"] = str(self.root / "shop.db")

    def dump(self):
        return self.sh("sqlite3 shop.db .dump")
