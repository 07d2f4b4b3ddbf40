"""Neither the number of packs nor what a checkpoint asks of them may grow with the history."""

import fcntl
import re
import time

from project import FolderTest


class Packs(FolderTest):
    def setUp(self):
        super().setUp()
        self.register()

    def write(self, count):
        self.sh(f"for n in $(seq {count}); do agents resource write shop/src a --data $n; done")

    def test_small_ones_are_merged_outside_a_project_too(self):
        self.write(70)
        self.wait_for_upkeep()
        self.assertLess(len(self.packs()), 64)
        self.assertEqual(len(self.checkpoints()), 70)
        self.sh("agents verify")
        self.sh(f"agents rollback {self.checkpoints()[-1]}; [[ $(< src/a) == one ]]")

    def test_gc_merges_them(self):
        with self.without_upkeep():
            self.write(64)
        self.sh("agents gc; agents verify")
        self.assertEqual(len(self.packs()), 1)

    def test_none_is_removed_under_a_reader_and_a_damaged_one_stays(self):
        with self.without_upkeep():
            self.write(64)
        old = set(self.packs())
        damaged = min(old, key=lambda pack: pack.stat().st_mtime_ns)
        damaged.write_bytes(damaged.read_bytes()[:-4] + b"oops")
        with self.lock("store/lease.lock", fcntl.LOCK_SH):
            self.write(2)  # It neither waits for the merge nor leaves it a pipe to hold open.
            self.assertLess(old, set(self.packs()))
        self.wait_for_upkeep()
        self.assertEqual(old & set(self.packs()), {damaged})

    def test_a_checkpoint_looks_only_at_those_that_it_relies_on(self):
        def calls_on_packs():
            self.sh("agents checkpoint shop/src; echo more >> src/a")
            trace = self.attempt("strace -f -y agents checkpoint shop/src").stderr
            self.assertNotRegex(trace, r"getdents64\(\d+<[^>]*/packs>")
            return len(set(re.findall(r"\w+\.pack", trace)))

        with self.without_upkeep():
            self.write(60)
            self.assertGreater(len(self.packs()), 60)
            self.assertIn(calls_on_packs(), range(1, 25))

    def test_an_old_one_that_is_harmed_is_noticed_by_the_next_checkpoint(self):
        harms = ("rm {}", "truncate -s 5000 {}", "echo oops | dd of={} bs=1 seek=5000 conv=notrunc")
        self.fill(1)
        time.sleep(2.1)  # So that the file is taken on the word of its stamp.
        for harm in harms:
            self.sh("for n in 1 2 3; do echo $n >> src/a; agents checkpoint shop/src; done")
            holder = max(self.packs(), key=lambda pack: pack.stat().st_size)
            self.sh(harm.format(holder))
            saved = self.sh("agents checkpoint shop/src").strip()
            self.assertEqual(self.sh(f"agents resource read shop/src data --at {saved} | cksum"),
                             self.sh("cksum < src/data"), harm)

    def test_one_that_only_an_older_state_needs_is_looked_at_before_it_is_reused(self):
        self.fill(1)
        self.sh("agents checkpoint shop/src")
        [old] = self.packs()
        self.sh("rm src/*; agents checkpoint shop/src --rehash")
        old.unlink()
        self.fill(1)
        saved = self.sh("agents checkpoint shop/src").strip()
        self.sh(f"rm src/data; agents rollback {saved}")
        self.assert_filled(1)

    def test_a_large_store_is_not_sampled_at_every_step(self):
        self.fill(1, 9_000_000)
        self.sh("agents checkpoint shop; rm src/data; sleep 0.1; agents checkpoint shop")
        large = max(self.packs(), key=lambda pack: pack.stat().st_size)

        def reads_it():
            trace = self.attempt("strace -f -y -e trace=read agents checkpoint shop --auto").stderr
            return re.search(rf"read\(\d+<{large}>", trace) is not None

        self.assertTrue(reads_it())
        self.sh("touch -d '30 seconds' $AGENTS_HOME/store/sampled")
        self.assertFalse(reads_it())
        self.sh("touch -d '2 minutes ago' $AGENTS_HOME/store/sampled")
        self.assertTrue(reads_it())
