"""The state folder as a coding agent's sandbox shows it."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from project import FolderTest

LANDLOCK = (sys.executable, "-B", str(Path(__file__).with_name("landlock.py")))
MOUNT = ("unshare", "--map-root-user", "--mount", "sh", "-ec",
         'mount --bind "$AGENTS_HOME" "$AGENTS_HOME"; mount -o remount,bind,ro "$AGENTS_HOME"\n'
         'exec "$@"', "sh")


class ReadOnly(FolderTest):
    def setUp(self):
        super().setUp()
        self.register()
        self.landlock = (*LANDLOCK, self.folder, self.scratch / "tmp", "--")

    def make_history(self):
        self.first = self.json("checkpoint shop")["checkpoint_id"]
        self.sh("agents sandbox create shop/db --as try\n"
                "agents resource write sandbox/try --data 'INSERT INTO users VALUES (9)'\n"
                "agents resource write shop/db --data 'DELETE FROM users WHERE id = 1'\n"
                "echo two > src/a")

    def everything(self):
        return self.sh('find "$AGENTS_HOME" . -type f -exec cksum {} + | sort -k3')

    def test_reading_commands_say_what_they_say_outside(self):
        self.make_history()
        commands = ["log", "steps --all", "show last", "diff shop", "diff shop --sql",
                    "doctor shop", "resource list", "resource read shop/src a",
                    "resource ls shop/src",
                    "resource query shop/db 'SELECT * FROM users'", "resource describe shop/db",
                    "sandbox list", "sandbox diff try", "verify", "gc --keep-last 1 --dry-run",
                    f"rollback {self.first} --dry-run", "revert last --dry-run",
                    "undo shop --dry-run", "resource delete shop/src a --dry-run"]
        script = "\n".join(f"agents {command} 2>&1" for command in commands)
        inside = [self.sh(script, wrapper=sandbox) for sandbox in (self.landlock, MOUNT)]
        self.assertEqual(inside, [self.sh(script)] * 2)
        self.assertIn("read-only here", self.sh("agents doctor", wrapper=MOUNT))
        self.assertEqual(self.json("status", wrapper=MOUNT),
                         {**self.json("status"), "read_only": True})

    def test_the_others_change_nothing_and_say_why(self):
        self.make_history()
        before = self.everything()
        for sandbox in (self.landlock, MOUNT):
            for command in (
                    "checkpoint shop", "run shop -- touch src/b", f"rollback {self.first} --yes",
                    "revert last --yes", "undo shop", "resource write shop/src a --data x",
                    "resource write shop/src a --data x --no-checkpoint",
                    "resource delete shop/src a", "resource add directory more --path src",
                    "resource remove shop/src", "sandbox create shop/src", "sandbox commit try",
                    "sandbox discard try", "gc", f"forget {self.first}"):
                with self.subTest(command, sandbox=sandbox[0]):
                    result = self.attempt(f"agents --json {command}", wrapper=sandbox)
                    self.assertNotEqual(result.returncode, 0)
                    self.assertEqual(json.loads(result.stdout)["code"], "read_only")
                    self.assertIn("outside the sandbox", result.stdout)
                    self.assertNotRegex(result.stdout, "damaged|backup|delete /")
        self.assertEqual(self.everything(), before)

    def test_a_diff_needs_no_place_to_write_at_all(self):
        self.make_history()
        self.assertIn("+two", self.sh("agents diff shop", wrapper=(*LANDLOCK, "--")))

    def test_before_the_first_checkpoint(self):
        self.assertIn("no checkpoint yet", self.sh("agents status", wrapper=self.landlock))
        self.sh("agents doctor; agents verify; agents resource delete shop/src a --dry-run",
                wrapper=self.landlock)
        shutil.rmtree(self.state)
        refused = self.attempt("agents log", wrapper=self.landlock)
        self.assertIn("outside the sandbox", refused.stderr)

    def test_after_another_program_has_removed_the_logs(self):
        self.make_history()
        outside = self.sh("agents steps; agents diff shop")
        self.sh("cd $AGENTS_HOME; sqlite3 catalog.db .tables; sqlite3 store/index.db .tables")
        self.assertEqual(list(self.state.rglob("*.db-wal")), [])
        self.assertEqual(self.sh("agents steps; agents diff shop", wrapper=self.landlock), outside)
        refused = self.attempt("agents resource remove shop/db", wrapper=self.landlock)
        self.assertIn("outside the sandbox", refused.stderr)

    def test_rows_that_are_only_in_the_log_are_seen(self):
        self.make_history()
        with subprocess.Popen(["sqlite3", self.state / "catalog.db"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, encoding="utf-8") as other:
            print("SELECT count(*) FROM checkpoints;", file=other.stdin, flush=True)
            other.stdout.readline()
            newest = self.json("checkpoint shop")["checkpoint_id"]
            self.assertNotIn(newest.encode(), (self.state / "catalog.db").read_bytes())
            self.assertIn(newest, self.sh("agents log", wrapper=MOUNT))
            other.kill()
        self.assertIn(newest, self.sh("agents log", wrapper=self.landlock))

    def test_beside_a_writer(self):
        self.make_history()
        writer = ("for n in $(seq 30); do agents resource write shop/src n --data $n; "
                  "echo $n > n.new; mv n.new n; done; touch done")
        reader = """until [[ -e done ]]; do
            least=$(cat n)
            seen=$(agents steps shop/src -n 99 --json | grep -o '"kind":"write"' | wc -l)
            ((seen >= least)); agents verify; echo round; done"""
        inside = shlex.join(map(str, (*self.landlock, "bash", "-ec", reader)))
        out = self.sh(f"echo 0 > n; ({writer}) & trap wait EXIT; {inside}")
        self.assertIn("round", out)
