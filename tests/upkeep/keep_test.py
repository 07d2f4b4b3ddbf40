"""Thinning a project's checkpoints to its `keep`."""

import fcntl
import shutil
import subprocess
import time

from project import FolderTest

LIMIT = 650_000  # Room for six of the states that fill() makes.


class KeepTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.init("keep: {max-size: 650kB}\n", days_ago=400)
        self.wait_for_upkeep()

    def history(self, ages, flags="--auto", selector="shop"):
        """A checkpoint of another state for each age in days, by that age."""
        ids = {}
        with self.without_upkeep():
            for age in ages:
                self.fill(age)
                taken = self.json(f"checkpoint {selector} {flags}", days_ago=age)
                ids[age] = taken["checkpoint_id"]
        return ids

    def assert_restorable(self, ids):
        """Gives the ages of those that are left."""
        self.sh("agents verify")
        present = self.checkpoints()
        left = [age for age, each in ids.items() if each in present]
        with self.without_upkeep():
            for age in left:
                self.sh(f"agents rollback {ids[age]}")
                self.assert_filled(age)
        return left


class Thinning(KeepTest):
    def test_a_hook_starts_it_and_what_is_left_is_sparser_with_age(self):
        ids = self.history(range(41, 1, -2))
        self.call("true")
        self.wait_for_upkeep()
        self.assertLess(self.pack_bytes(), LIMIT)
        left = self.assert_restorable(ids)
        self.assertGreaterEqual(len(left), 5)
        self.assertEqual(left[-1], 3)
        self.assertGreater(left[0], 15)
        self.assertGreater(left[0] - left[1], 2 * (left[-2] - left[-1]))

    def test_a_run_or_a_write_starts_it(self):
        for command in ("run -- true", "resource write shop/src a --data x"):
            self.history([age + len(command) / 100 for age in range(12, 2, -1)])
            self.assertGreater(self.pack_bytes(), LIMIT)
            self.sh(f"agents {command}")
            self.wait_for_upkeep()
            self.assertLess(self.pack_bytes(), LIMIT)

    def test_within_the_limit_nothing_goes(self):
        self.history(range(8, 2, -1))
        self.assertEqual(self.json("gc --project")["removed_checkpoints"], [])

    def test_one_huge_checkpoint_does_not_push_out_the_older_ones(self):
        ids = self.history([9, 8, 7])
        with self.without_upkeep():
            self.fill(0, 900_000)
            huge = self.json("checkpoint --auto", days_ago=5)["checkpoint_id"]
        ids.update(self.history([2]))
        self.assertEqual(self.json("gc --project")["removed_checkpoints"], [huge])

    def test_what_must_stay_stays_and_status_says_that_it_is_too_much(self):
        manual = self.history([30, 29, 28], flags="")
        old = self.history([20, 19])
        with self.without_upkeep():
            self.fill(18)
            self.attempt("agents run -- sh -c 'kill -KILL $PPID'", days_ago=18)
            self.fill(17)
            self.sh("agents sandbox create shop/src --as try", days_ago=17)
        unfinished = self.json("steps --all")["steps"][0]["before"]
        recent = self.history([0.9, 0.5, 0.1])
        removed = self.json("gc --project")["removed_checkpoints"]
        self.assertLessEqual(set(old.values()), set(removed))
        self.sh("agents sandbox diff try")
        self.assertIn("that must stay take", self.sh("agents status"))
        self.assertEqual(self.assert_restorable({**manual, 18: unfinished, **recent}),
                         [*manual, 18, *recent])

    def test_other_resources_are_left_alone(self):
        self.sh("agents resource add directory other/src --path src\n"
                "mkdir more; agents resource add directory other/more --path more")
        others = self.history(range(30, 22, -1), selector="other/src")
        mixed = self.history(range(20, 12, -1), selector="shop other/more")
        self.history([4, 3])
        self.assertEqual(len(self.json("gc --project")["removed_checkpoints"]), 1)
        self.assertLessEqual({*others.values(), *mixed.values()}, set(self.checkpoints()))

    def test_a_recent_step_keeps_the_old_checkpoints_that_it_needs(self):
        with self.without_upkeep():
            self.call("echo old > src/a", days_ago=9)
            self.call("true", days_ago=8)
            self.call("echo same-checkpoint > src/a")
            self.call("echo old > src/b", days_ago=7)
            self.fill(1, 900_000)
            self.call("echo new > src/c")
            self.call("echo newest > src/d")
        steps = self.json("steps")["steps"]
        self.assertEqual(steps[2]["kind"], "outside")
        for command in ("gc --project", "gc --keep-within 1d"):
            self.json(command)
            self.assertEqual(self.json("steps")["steps"][:5], steps[:5])

    def test_old_steps_that_changed_nothing_go_and_no_other_step_changes(self):
        with self.without_upkeep():
            for command in ("echo 1 > src/a", "true 1", "true 2", "", "true 3", "true 4",
                            "echo 2 > src/a", "true 5"):
                if command:
                    self.call(command, days_ago=3)
                else:
                    self.sh("echo outside > src/b")
            self.sh("echo outside > src/c")
            self.call("true 6")

        def summaries(flags=""):
            return [(step["id"], step["summary"]) for step in self.json(f"steps {flags}")["steps"]]

        before = summaries()
        self.call("true 7")
        self.wait_for_upkeep()
        self.assertEqual(summaries(), before)
        commands = [step["command"] for step in self.json("steps --all")["steps"]]
        self.assertEqual([each for each in commands if each and each.startswith("true")],
                         ["true 7", "true 6", "true 3"])
        self.sh(f"agents revert {before[0][0]} {before[2][0]}; [[ $(ls src) == a ]]; agents verify")


class BesideOthers(KeepTest):
    def test_what_is_reused_while_it_waits_is_not_removed(self):
        ids = self.history(range(14, 2, -1))
        with self.without_upkeep():
            with self.lock("store/lease.lock", fcntl.LOCK_SH):
                thinner = self.enterContext(subprocess.Popen(
                    ["strace", "-e", "trace=flock", "agents", "gc", "--project"], cwd=self.folder,
                    env=self.environment, encoding="utf-8",
                    stdout=subprocess.DEVNULL, stderr=subprocess.PIPE))
                next(line for line in thinner.stderr if "EAGAIN" in line)  # It has its plan.
                for age in ids:
                    self.fill(age)
                    ids[age] = self.json("checkpoint")["checkpoint_id"]
            thinner.communicate()
        self.assertEqual(thinner.returncode, 0)
        self.assertEqual(self.assert_restorable(ids), list(ids))

    def test_only_one_runs_and_hooks_go_on_meanwhile(self):
        self.history(range(14, 2, -1))

        def thinners():
            lock = str(self.state / "locks/upkeep")
            return self.sh(f"find /proc/[0-9]*/fd/0 -lname {lock} 2> /dev/null || true").split()

        with self.lock("store/lease.lock", fcntl.LOCK_SH):
            for number in range(3):
                self.call(f"echo {number} > src/a")
            while not thinners():
                time.sleep(0.01)
            self.assertEqual(len(thinners()), 1)
        self.wait_for_upkeep()
        self.assertLess(self.pack_bytes(), LIMIT)

    def test_a_kill_at_any_moment_loses_nothing_and_the_next_hook_finishes(self):
        for age in range(12, 2, -1):  # Packs that hold both garbage and what stays.
            self.sh(f"echo {age} > src/file{age}")
            self.history([age])
        shutil.copytree(self.state, self.scratch / "intact")
        kills = 0
        for call in ("fsync", "fdatasync", "unlinkat"):
            for count in (1, 2, 3, 5, 8, 12):
                shutil.rmtree(self.state)
                shutil.copytree(self.scratch / "intact", self.state)
                kill = f"strace -o /dev/null -e inject={call}:signal=KILL:when={count}"
                killed = self.attempt(f"{kill} agents gc --project || exit")
                if killed.returncode == 0:
                    break
                kills += 1
                with self.subTest(call=call, count=count):
                    self.assertEqual(killed.returncode, 137)
                    self.sh("agents verify")
                    self.call("true")
                    self.wait_for_upkeep()
                    self.assertLess(self.pack_bytes(), LIMIT)
                    self.sh("agents verify")
        self.assertGreater(kills, 8)

    def test_damage_stops_it_and_status_tells(self):
        self.history(range(14, 2, -1))
        self.sh("sqlite3 $AGENTS_HOME/store/index.db 'DELETE FROM chunks WHERE length > 90000'")
        packs, checkpoints = set(self.packs()), set(self.checkpoints())
        self.call("true")
        self.wait_for_upkeep()
        self.assertLessEqual(packs, set(self.packs()))
        self.assertLessEqual(checkpoints, set(self.checkpoints()))
        self.assertRegex(self.sh("agents status"), "thinning shop has failed.*\n.*agents verify")
        self.sh("agents verify; agents gc --project")
        self.assertEqual(self.json("status")["attention"], [])
        self.assertLess(self.pack_bytes(), LIMIT)
