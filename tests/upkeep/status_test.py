"""`agents status`."""

import socket

from project import SETTINGS, FolderTest

GUARD = "guard: {max-rows-lost: 1000, protect: [db:users], action: tell}\n"


class Status(FolderTest):
    def attention(self, **options):
        found = self.json("status", **options)["attention"]
        self.assertTrue(all(each["fix"] for each in found), found)
        return "\n".join(f"{each['problem']}: {each['fix']}" for each in found)

    def changed(self):
        return {each["name"]: each["changed"] for each in self.json("status")["resources"]}

    def test_the_screen(self):
        self.init(GUARD, days_ago=2.5)
        self.assertIn("claude: never fired", self.sh("agents status"))
        self.call("echo two > src/a", days_ago=0.1)
        self.sh("sqlite3 shop.db 'DELETE FROM users; INSERT INTO sessions VALUES (1)'")
        self.assertRegex(self.sh("cd src; agents status"), f"""^\
Project  shop, in {self.folder}
Hooks    claude: last fired 2 hours ago
Keep     checkpoints take [0-9.]+ k?B of 10.0 GB
Store    [0-9.]+ k?B in all

RESOURCE  TYPE       RECORDED     CHANGED SINCE
shop/db   sqlite     2 hours ago  users: 3 deleted
shop/src  directory  2 hours ago  nothing

Guards    shop/db   tell if a step loses more than 1,000 rows or changes users
          shop/src  tell if a step loses more than 1,000 rows
Hidden    shop/src  \\*.key
Volatile  shop/db   sessions

Nothing needs attention.
$""")

    def test_changes_count_from_the_last_step_or_checkpoint_and_nothing_is_recorded(self):
        self.register()
        self.sh("agents checkpoint shop; agents resource write shop/src a --data two; agents gc")
        self.assertEqual(self.changed(), {"shop/db": None, "shop/src": None})
        self.sh("echo three > src/b")
        before = self.checkpoints(), self.pack_bytes(), self.sh("agents steps --all")
        for _ in range(2):
            self.assertEqual(self.changed(), {"shop/db": None, "shop/src": "b added"})
        self.assertEqual((self.checkpoints(), self.pack_bytes(), self.sh("agents steps --all")),
                         before)
        self.sh("agents checkpoint shop")
        self.assertEqual(self.changed(), {"shop/db": None, "shop/src": None})

    def test_a_broken_resource_hides_no_other(self):
        self.register()
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        url = f"postgres://me:hunter22@127.0.0.1:{closed.getsockname()[1]}/shop"
        self.sh("agents checkpoint shop; rm shop.db; echo two > src/a\n"
                f"agents resource add postgres shop/pg --connection-string {url}")
        self.assertEqual(self.changed()["shop/src"], "a modified")
        self.assertRegex(self.attention(),
                         "shop/db .*absent.*agents log.*\nshop/pg .*refused.*start its")
        self.assertNotIn("hunter22", self.sh("agents status; agents status --json"))
        self.assertEqual(self.json("status shop/src")["attention"], [])

    def test_a_step_without_an_end_until_it_is_accepted(self):
        self.init()
        self.hook("PreToolUse", "sleep 1")
        self.assertEqual(self.attention(), "")
        self.hook("PostToolUse", "sleep 1")
        self.attempt("agents run -- sh -c 'kill -KILL $PPID'")
        self.assertRegex(self.attention(), r"^the end of step \w+ \(run\) was never recorded.*$")
        self.sh("agents checkpoint shop")
        self.assertEqual(self.attention(), "")

    def test_a_call_whose_end_is_overdue(self):
        self.init(days_ago=2)
        self.hook("PreToolUse", "sleep 1", days_ago=0.1)
        self.assertIn("(command) was never recorded", self.attention())

    def test_an_unfinished_rollback(self):
        self.register()
        first = self.json("checkpoint shop")["checkpoint_id"]
        self.attempt("echo two > src/a; strace -f -o /dev/null"
                     f" -e inject=renameat,renameat2:signal=KILL agents rollback {first}")
        self.assertRegex(self.attention(), f"unfinished.*agents rollback {first}")
        self.sh(f"agents rollback {first}")
        self.assertEqual(self.attention(), "")

    def test_a_clone_an_edited_file_and_lost_hooks(self):
        (self.folder / "agents.yaml").write_text(SETTINGS)
        self.assertRegex(self.attention(), "never applied.*agents init")
        self.init()
        self.assertEqual(self.attention(), "")
        self.sh("mkdir -p trees/one; cp agents.yaml trees/one")
        self.assertIn("never applied", self.sh("cd trees/one; agents status"))
        (self.folder / "agents.yaml").write_text(SETTINGS + GUARD)
        self.assertRegex(self.attention(), "agents.yaml.*agents init")
        self.init(GUARD)
        self.sh("rm -r .claude")
        self.assertRegex(self.attention(), "(?i)claude.*agents init")
