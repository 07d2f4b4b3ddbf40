"""What a checkpoint adds to the store, and what a hook costs when nothing has changed."""

import json
import random
import time

from project import FolderTest


class Growth(FolderTest):
    def write_table(self, rows):
        rng = random.Random(1)
        text = "".join(f"{n},{rng.randrange(10**6)},{rng.randbytes(16).hex()}\n"
                       for n in range(rows))
        (self.folder / "src/big.csv").write_text(text)
        return text

    def test_a_line_at_the_top_of_a_large_file_stores_little(self):
        self.register()
        text = self.write_table(630_000)
        first = self.sh("agents checkpoint shop/src").strip()
        before = self.pack_bytes()
        self.sh("sed -i '1i id,customer,code' src/big.csv; agents checkpoint shop/src")
        self.assertLess(self.pack_bytes() - before, len(text) / 100)
        self.sh(f"agents rollback {first}")
        self.assertTrue((self.folder / "src/big.csv").read_text() == text)

    def test_gc_compresses_a_large_checkpoint_harder_once(self):
        self.register()
        text = self.write_table(500_000)
        first = self.sh("agents checkpoint shop/src").strip()
        before = self.pack_bytes()
        self.sh("agents gc")
        self.assertLess(self.pack_bytes(), before * 0.85)
        packs = self.packs()
        self.sh(f"agents gc; agents verify; rm src/big.csv; agents rollback {first}")
        self.assertLess(set(packs), set(self.packs()))
        self.assertTrue((self.folder / "src/big.csv").read_text() == text)

    def test_a_call_that_changes_nothing_leaves_the_store_alone(self):
        time.sleep(2.1)  # A younger file is read again.
        self.init()
        self.call("true")
        packs = set(self.packs())
        for event in ("PreToolUse", "PostToolUse"):
            trace = self.attempt("strace -f -y -e trace=fsync,fdatasync agents hook claude",
                                 stdin=json.dumps(self.event(event, "ls"))).stderr
            self.assertIn("/catalog.db", trace)
            self.assertNotIn("/store/", trace)
        self.assertEqual(set(self.packs()), packs)
