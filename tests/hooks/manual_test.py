"""The commands of docs/guide/hooks.md."""

import json
import re

import events_test
from events_test import WIPE
from world import ROOT, SqliteProjectTest

MANUAL = (ROOT / "docs/guide/hooks.md").read_text(encoding="utf-8")


def block(heading, language):
    """The first block of code below the heading."""
    return re.search(f"## {heading}\n.*?```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


class InAProject(events_test.HookTest):
    def test_the_last_step_is_found_and_taken_back(self):
        wanted = self.dump()
        self.run_command(WIPE)
        self.assertIn("users: 3 rows deleted", self.sh(block("When the agent errs", "sh")))
        self.assertEqual(self.dump(), wanted)


class WithoutAProject(SqliteProjectTest):
    def setUp(self):
        super().setUp()
        self.sh("agents resource add sqlite shop/db --path shop.db")
        (group,) = json.loads(block("A hook without a project", "json"))["hooks"]["PreToolUse"]
        self.hook = group["hooks"][0]["command"]

    def test_two_neighbours_in_the_log_take_a_command_back(self):
        wanted = self.dump()
        for command in (WIPE, "ls", "ls"):
            self.assertEqual(self.sh(self.hook), "")  # A client would read it as a decision.
            self.sh(command)
        bad, good = (each["id"]
                     for each in json.loads(self.sh("agents log shop --json"))["checkpoints"])
        self.sh(f"agents revert {good}..{bad}")
        self.assertEqual(self.dump(), wanted)

    def test_a_failed_checkpoint_blocks(self):
        self.sh("agents resource add postgres shop/server --host $PWD/no-server --dbname shop")
        result = self.attempt(self.hook)
        self.assertEqual(result.returncode, 2)
        self.assertIn("shop/server", result.stderr)
