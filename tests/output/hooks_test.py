"""The configurations and commands of docs/guide/hooks.md, run as the clients run them."""

import json
import re
import shutil

from shop import ROOT, ShopTest

MANUAL = (ROOT / "docs/guide/hooks.md").read_text(encoding="utf-8")
BLOCKING_STATUS = 2


def block(heading, language):
    """The first block of code below the heading."""
    return re.search(f"## {heading}\n.*?```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


class Recipe:
    """What every client's recipe must do. A subclass says how the client reads it."""

    def hook(self):
        (group,) = json.loads(block(self.heading, "json"))["hooks"][self.event]
        self.assertTrue(re.fullmatch(group["matcher"], self.tool))
        (hook,) = group["hooks"]
        self.assertEqual(hook["type"], "command")
        return hook

    def propose(self, command, **variables):
        """Runs the hook, then the agent's command unless that is blocked."""
        event = {"hook_event_name": self.event, "cwd": str(self.folder), "tool_name": self.tool,
                 "tool_input": {"command": command}}
        result = self.attempt(self.hook()["command"], json.dumps(event), ("/bin/sh", "-c"),
                              **variables)
        self.assertEqual(result.stdout, "")  # A client would read it as a decision.
        self.assertIn(result.returncode, (0, BLOCKING_STATUS))
        if result.returncode != BLOCKING_STATUS:
            self.sh(command)
        return result

    def checkpoints(self):
        return [each["id"] for each in json.loads(self.sh("agents log shop --json"))["checkpoints"]]

    def assert_blocked(self, reason, **variables):
        before = self.dump()
        result = self.propose("rm shop.db", **variables)
        self.assertEqual(result.returncode, BLOCKING_STATUS)
        self.assertIn(reason, result.stderr)
        self.assertEqual(self.dump(), before)

    def test_damage_is_found_and_taken_back_and_earlier_work_is_kept(self):
        self.sh("agents checkpoint shop -m start")
        self.propose("sqlite3 shop.db 'INSERT INTO orders VALUES (5, 1, 9)'")
        wanted = self.dump()
        self.propose("sqlite3 shop.db 'DELETE FROM orders'")
        for _ in range(3):
            self.propose("ls")
        self.assertNotEqual(self.dump(), wanted)

        bad, good, _ = self.checkpoints()
        found = self.sh(block("Find the damage", "sh"), good=good, bad=bad)
        self.assertRegex(found, "(?s)orders: 4 rows deleted.*orders: 5 rows deleted")
        self.propose("sqlite3 shop.db 'CREATE TABLE later (a)'")
        self.sh(block("Take it back", "sh"), good=good, bad=bad)
        self.sh("sqlite3 shop.db 'DROP TABLE later'")
        self.assertEqual(self.dump(), wanted)

    def test_a_deleted_database_blocks_nothing_and_comes_back(self):
        wanted = self.dump()
        self.propose("rm shop.db")
        self.assertEqual(self.propose("ls").returncode, 0)
        bad, good = self.checkpoints()
        self.sh(block("Take it back", "sh"), good=good, bad=bad)
        self.assertEqual(self.dump(), wanted)

    def test_a_failed_checkpoint_blocks_the_command(self):
        self.sh("agents resource add postgres shop/server --host $PWD/no-server --dbname shop")
        self.assert_blocked("shop/server")

    def test_a_missing_program_blocks_the_command(self):
        tools = self.folder / "tools"
        tools.mkdir()
        (tools / "timeout").symlink_to(shutil.which("timeout"))
        self.assert_blocked("agents", PATH=str(tools))

    def test_the_hook_gives_up_before_the_client_does(self):
        hook = self.hook()
        grace, limit = re.match(r"timeout -k (\d+) (\d+) ", hook["command"]).groups()
        self.assertLess((int(grace) + int(limit)) * self.ticks_a_second, hook["timeout"])


class ClaudeCodeAndCodex(Recipe, ShopTest):
    heading, event, tool, ticks_a_second = "Claude Code and Codex", "PreToolUse", "Bash", 1


class GeminiCli(Recipe, ShopTest):
    heading, event, tool, ticks_a_second = "Gemini CLI", "BeforeTool", "run_shell_command", 1000
