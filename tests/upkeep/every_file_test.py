"""Each file of a state folder in turn is deleted, shortened and changed by a bit, and then gc and
a repair run. AGENTS_TEST_FAULTS=all tries more places, and each with and without the remote."""

import itertools
import os
import random
import shutil

from damaged import DamageTest, dump_of, files_in, flip_bit

THOROUGH = os.environ.get("AGENTS_TEST_FAULTS") == "all"
HISTORY = "for it in log 'steps --all' 'resource list' 'sandbox list'; do agents $it --json; done"


class EveryFile(DamageTest):
    def setUp(self):
        super().setUp()
        self.random = random.Random(os.environ.get("AGENTS_TEST_SEED", ""))
        self.environment["KEY"] = "a key that only this test knows"
        self.states = {}  # By checkpoint: its content, and the packs that there were by then.
        self.fill(1, 300_000)
        self.sh("""mkdir src/docs; seq 3000 >src/docs/list
            sqlite3 shop.db "CREATE TABLE notes AS SELECT value, hex(randomblob(40))
                             FROM generate_series(1, 600)"
            agents resource add mysql other/server --dbname d --password 'never asked for'""")
        self.init()
        self.note(self.checkpoint())
        self.call("echo two >src/a; sqlite3 shop.db 'DELETE FROM notes WHERE value > 500'")
        self.sh("agents resource write shop/db --data 'INSERT INTO users VALUES (4)'")
        self.note(self.checkpoint())
        self.sh("agents sandbox create shop/db --as try; rm src/docs/list; echo three >src/a")
        self.note(self.checkpoint())
        self.sh(f"agents remote add far {self.scratch}/far --key-env KEY; agents push far")
        self.wait_for_upkeep()
        self.history = self.sh(HISTORY)
        shutil.copytree(self.state, self.scratch / "intact")

    def present(self):
        return {"shop/src": files_in(self.folder / "src"),
                "shop/db": dump_of(self.folder / "shop.db")}

    def note(self, checkpoint):
        self.states[checkpoint] = self.present(), {pack.name for pack in self.packs()}

    def harms(self, file):
        size = file.stat().st_size
        yield "deleted", file.unlink
        for _ in range((10 if THOROUGH else 1) if size else 0):
            length, bit = self.random.randrange(size), self.random.randrange(size * 8)
            yield f"cut to {length}", lambda: os.truncate(file, length)
            yield f"bit {bit} changed", lambda: flip_bit(file, bit)

    def start_again(self):
        self.wait_for_upkeep()
        shutil.rmtree(self.state)
        shutil.copytree(self.scratch / "intact", self.state)

    def each_harm(self, chosen, judge):
        intact = self.scratch / "intact"
        files = [self.state / file.relative_to(intact)
                 for file in sorted(intact.rglob("*")) if file.is_file()]
        for file in filter(chosen, files):
            self.start_again()
            for words, harm in self.harms(file):
                with self.subTest(f"{file.relative_to(self.state)} {words}"):
                    harm()
                    self.assertIn(self.attempt("agents gc").returncode, (0, 1))
                    judge(file, self.verify("--repair"))
                self.start_again()

    def exported(self, checkpoint, resource):
        path = self.export(checkpoint, resource)
        return path and (files_in(path) if path.is_dir() else dump_of(path))

    def assert_only_named_is_lost(self, file, report):
        lost = {(each["checkpoint_id"], each["resource"]): each["parts"]
                for each in report["damage"] if not each["problem"].startswith("the state after")}
        present = self.present()
        for checkpoint, resource in itertools.product(self.states, present):
            content, packs = self.states[checkpoint]
            if (checkpoint, resource) not in lost:
                self.assertEqual(self.exported(checkpoint, resource), content[resource])
                continue
            self.assertIn(file.name, packs)
            self.assertNotEqual(content[resource], present[resource])
            self.assertIsNone(self.exported(checkpoint, resource))
            for path in lost[checkpoint, resource] if resource == "shop/src" else ():
                if not path.endswith("/"):
                    self.assertNotEqual(content[resource][path], present[resource].get(path))

    def assert_whole(self, file, report):
        self.assertEqual(report["damage"], [])
        self.assertEqual([each["owner"] for each in report["lost_secrets"]],
                         ["other/server"] if file.suffix == ".secret" else [])
        self.sh("agents gc")
        again = self.verify("--repair")
        self.assertEqual((again["damage"], again["repairs"]), ([], []))
        self.assertEqual(self.sh(HISTORY), self.history)
        if THOROUGH or file.suffix == ".pack" or file.name in ("catalog.db", "index.db"):
            self.assert_only_named_is_lost(file, report)

    def test_with_the_remote_nothing_is_lost(self):
        self.each_harm(lambda file: THOROUGH or file.suffix == ".pack", self.assert_whole)

    def test_without_it_only_a_pack_holds_what_nothing_else_does(self):
        self.sh("agents remote remove far")
        shutil.rmtree(self.scratch / "intact")
        shutil.copytree(self.state, self.scratch / "intact")
        outcomes = set()

        def judge(file, report):
            if file.suffix == ".pack":
                outcomes.add(bool(report["damage"]))
            if file.suffix != ".pack" or not report["damage"]:
                return self.assert_whole(file, report)
            self.assertEqual(self.sh("agents log --json"), self.history.splitlines(True)[0])
            self.assertEqual(self.verify()["damage"], report["damage"])
            return self.assert_only_named_is_lost(file, report)

        self.each_harm(lambda file: True, judge)
        self.assertEqual(outcomes, {False, True})
