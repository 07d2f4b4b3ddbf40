"""What verify names when a chunk is lost, and where a repair finds a good copy."""

import os
import random
import shutil
import subprocess
from pathlib import Path

from damaged import DamageTest, dump_of, files_in, flip_bit

SQLITE_CHUNK = 16384
DUCKDB_HEADERS, DUCKDB_BLOCK = 3 * 4096, 256 * 1024

TABLES = """
    CREATE TABLE notes AS SELECT value AS id, hex(randomblob(30)) AS text
                          FROM generate_series(1, 900);
    CREATE INDEX by_text ON notes (text);
    CREATE TABLE photos AS SELECT randomblob(50000);
    CREATE TABLE tags (name PRIMARY KEY) WITHOUT ROWID;
    INSERT INTO tags SELECT randomblob(20000) FROM generate_series(1, 2);
    CREATE TABLE dropped AS SELECT randomblob(50000);
    PRAGMA secure_delete = off; DROP TABLE dropped"""


class Names(DamageTest):
    def setUp(self):
        super().setUp()
        self.register()

    def each_loss(self, chunks):
        """Gives each chunk's number while that chunk alone is lost."""
        (pack,) = self.packs()
        intact = pack.read_bytes()
        for number, chunk in chunks:
            self.lose(chunk)
            yield number
            pack.write_bytes(intact)

    def test_files_by_their_paths_in_every_checkpoint_that_has_them(self):
        self.sh("mkdir -p src/x/y; echo twice | tee src/x/y/b >src/c; echo fine >src/x/d")
        first = self.checkpoint()
        self.sh("rm src/c")
        second = self.checkpoint()
        self.sh("rm -r src/x")
        self.checkpoint()
        self.sh("agents resource remove shop/src")
        self.lose(b"twice\n")
        self.assertEqual(self.parts("--repair"), {first: ["c", "x/y/b"], second: ["x/y/b"]})
        self.assertIn("    x/y/b\n", self.attempt("agents verify").stdout)

    def test_the_tables_that_sqlite_has_on_the_lost_pages(self):
        self.sh(f'sqlite3 shop.db "{TABLES}"; mv shop.db src')
        owners = [line.split("|") for line in self.sh(
            "sqlite3 src/shop.db 'SELECT pageno, name FROM dbstat'").split()]
        image = (self.folder / "src/shop.db").read_bytes()
        checkpoint = self.checkpoint("shop/src")
        chunks = [image[at:at + SQLITE_CHUNK] for at in range(0, len(image), SQLITE_CHUNK)]
        for number in self.each_loss(enumerate(chunks)):
            names = {name.replace("by_text", "index by_text")
                     for page, name in owners if (int(page) - 1) // 4 == number}
            names = sorted(names) or ["pages that no table uses"]
            expected = [f"shop.db: {name}" for name in names]
            self.assertEqual(self.parts(), {checkpoint: expected if number else ["shop.db"]})

    def test_the_tables_that_duckdb_cannot_read(self):
        def shell(database, script):
            program = Path(os.environ["AGENTS_BIN_DIR"]) / "duckdb_shell"
            return subprocess.run([program, database, "--bail"], input=script, text=True,
                                  check=False, capture_output=True).returncode == 0

        database, copy = self.folder / "it.duckdb", self.folder / "copy.duckdb"
        self.assertTrue(shell(database, """
            CREATE TABLE a AS SELECT hash(range) AS n FROM range(50000); CHECKPOINT;
            CREATE SCHEMA s; CREATE TABLE s.b AS SELECT md5(range::text) AS n FROM range(20000);
            CHECKPOINT;"""))
        image = database.read_bytes()
        self.sh("agents resource add duckdb duck --path it.duckdb")
        checkpoint = self.checkpoint("duck")
        starts = range(DUCKDB_HEADERS, len(image), DUCKDB_BLOCK)
        seen = []
        for start in self.each_loss((at, image[at:at + DUCKDB_BLOCK]) for at in starts):
            copy.write_bytes(image)
            flip_bit(copy, start * 8)
            broken = [name for name in ("a", "s.b")
                      if not shell(copy, f"SELECT max(hash(n)) FROM {name};")]
            expected = broken or ["blocks that hold no table's rows"]
            seen.append(self.parts()[checkpoint])
            self.assertEqual(seen[-1], expected if shell(copy, "SELECT 1;") else [])
        self.assertIn(["a"], seen)
        self.assertIn(["s.b"], seen)


class GoodCopies(DamageTest):
    def setUp(self):
        super().setUp()
        self.register()

    def assert_repaired(self, words, options=""):
        self.assertTrue(self.verify()["damage"])
        history = self.checkpoints()
        report = self.verify("--repair " + options)
        self.assertEqual(report["damage"], [])
        self.assertIn(words, "\n".join(report["repairs"]))
        self.sh("agents gc; agents verify; rm $AGENTS_HOME/catalog.db; agents verify --repair")
        self.assertEqual(self.checkpoints(), history)

    def test_from_the_resource_of_which_nothing_else_is_kept(self):
        first = self.checkpoint()
        self.lose(b"one\n")
        self.sh("mv src/a src/moved")
        self.fill(1)
        before = files_in(self.folder)
        self.assertEqual(self.verify("--repair")["repairs"], ["took 1 chunk from 'shop/src'"])
        self.assertEqual(files_in(self.folder), before)
        self.assertLess(self.pack_bytes(), 50_000)
        self.assertGreater(self.json("gc")["freed_bytes"], 0)
        self.sh(f"agents verify; agents rollback {first}; [[ $(< src/a) == one ]]")

    def test_from_another_pack(self):
        self.checkpoint()
        shutil.copy(self.packs()[0], self.state / "store/packs/000000000000001.pack")
        os.utime(self.state / "store/packs/000000000000001.pack", (2**31, 2**31))
        self.lose(b"one\n")
        self.sh("rm src/a")
        self.assertEqual(self.verify("--repair")["repairs"], ["mended the index from the packs"])

    def test_from_a_sandbox(self):
        self.checkpoint()
        self.sh("agents sandbox create shop/src --as try; rm src/a")
        self.lose(b"one\n")
        self.assert_repaired("from 'sandbox/try'")

    def test_from_what_was_not_excluded_then(self):
        self.checkpoint()
        self.sh("agents resource add directory shop/src --update --exclude a")
        self.lose(b"one\n")
        self.assert_repaired("took 1 chunk")

    def test_from_a_file_that_has_grown(self):
        data = random.Random(1).randbytes(200_000)
        (self.folder / "src/data").write_bytes(data)
        first = self.checkpoint()
        self.sh("echo more | tee -a src/a >>src/data")
        self.lose(b"one\n")
        pack = self.packs()[0]
        flip_bit(pack, pack.read_bytes().index(data[-20:]) * 8)
        self.assert_repaired("made 2 chunks again")
        self.sh(f"agents rollback {first}")
        self.assert_filled(1, 200_000)

    def test_the_first_pages_of_a_database_that_was_written_since(self):
        self.sh(f'sqlite3 shop.db "{TABLES}"')
        dump, image = dump_of(self.folder / "shop.db"), (self.folder / "shop.db").read_bytes()
        first = self.checkpoint()
        self.sh("""sqlite3 shop.db "UPDATE notes SET id = 901 WHERE id = 900;
                                    UPDATE notes SET id = 902 WHERE id = 901" """)
        self.lose(image[:SQLITE_CHUNK])
        self.assert_repaired("made 1 chunk again")
        self.assertEqual(dump_of(self.export(first, "shop/db")), dump)

    def test_a_lost_pack_from_a_folder_with_the_same_content(self):
        self.sh("mkdir src/x; echo b >src/x/b")
        first, files = self.checkpoint(), files_in(self.folder / "src")
        self.packs()[0].unlink()
        self.sh("touch src/x/b; chmod 600 src/a")
        self.assertEqual(self.parts("--repair"), {first: []})
        self.sh("chmod --reference src/x/b src/a")
        self.assert_repaired("states with the same content")
        self.sh(f"rm -r src; agents rollback {first}")
        self.assertEqual(files_in(self.folder / "src"), files)

    def test_a_lost_listing_from_a_folder_with_the_same_content(self):
        self.sh("mkdir src/x; echo b >src/x/b")
        self.checkpoint()
        (old,) = self.packs()
        self.sh("echo two >src/a")
        second, files = self.checkpoint(), files_in(self.folder / "src")
        self.sh(f"agents forget {self.checkpoints()[-1]}; rm {old}; rm src/a; touch src/x/b")
        self.assertIn(["x/"], [each["parts"] for each in self.verify()["damage"]])
        self.assert_repaired("states with the same content")
        self.assertEqual(files_in(self.export(second, "shop/src")), files)

    def test_a_resource_that_cannot_be_read_is_a_warning(self):
        self.sh("""echo 'AT=src' >.env
                   agents resource add directory gone --path-env AT --env-file .env""")
        first = self.checkpoint("gone")
        self.sh("rm .env")
        self.lose(b"one\n")
        report = self.verify("--repair")
        self.assertIn("cannot look for good copies in 'local/gone'", str(report))
        self.assertEqual(self.parts(), {first: ["a"]})

    def test_from_the_remote_that_is_named_or_from_any(self):
        self.environment["KEY"] = "a key that only this test knows"
        self.sh("mkdir -p src/x/y; echo b >src/x/y/b")
        first, files = self.checkpoint(), files_in(self.folder / "src")
        self.sh(f"""for it in away empty full; do
                      agents remote add $it {self.scratch}/$it --key-env KEY
                    done
                    agents push full; rm -r src shop.db $AGENTS_HOME/store/packs/*""")
        self.assertIn("no remote", self.attempt("agents verify --repair --remote x").stderr)
        self.assertEqual(self.parts("--repair --remote empty"), {first: []})
        self.assertIn("in the remote 'away'", str(self.verify("--repair --remote away")))
        self.assert_repaired("from the remote 'full'")
        self.assertEqual(files_in(self.export(first, "shop/src")), files)
