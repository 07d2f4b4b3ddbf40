"""What `init` does the first time, again, in other clones and with --remove."""

import json
import os
import pty
import shutil
import subprocess

from world import FOLDER_ONLY, Postgres, ProjectTest, Sqlite

EXAMPLE = """
    name: shop
    resources:
      src: {type: directory, path: ., exclude: [node_modules/]}
      db:
        type: postgres
        connection-string-env: DATABASE_URL
        env-file: .env
        volatile: [django_session]      # checkpointed, but no part of a step
        hide: [users.password_hash]
    guard:
      max-rows-lost: 1000
      protect: [db:payments, src:migrations/]
      action: tell
    keep: {max-size: 10GB}
    """


def files_in(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns)
            for path in folder.rglob("*") if path.is_file()}


class Applying(ProjectTest):
    def test_the_manuals_example(self):
        database = Postgres(self)
        database.sql("CREATE TABLE payments (id int); ALTER TABLE users ADD password_hash text")
        self.write("app/migrations/0001.py")
        self.write(".env", "DATABASE_URL=" + database.url())
        self.write("agents.yaml", EXAMPLE)
        done = self.init()
        self.assertEqual(done["warnings"], [])
        found = self.registered()
        self.assertEqual(found["shop/db"]["guard"],
                         {"max_rows_lost": 1000, "protect": ["payments"], "action": "tell"})
        self.assertEqual(found["shop/src"]["guard"]["protect"], ["migrations/"])
        self.assertEqual(found["shop/db"]["hide"], ["users.password_hash"])
        self.assertEqual(found["shop/db"]["env_file"], str(self.root / ".env"))
        self.assertEqual([each["id"] for each in self.agents("log")["checkpoints"]],
                         [done["checkpoint_id"]])
        self.assert_guarded(database)

        self.write("agents.yaml", EXAMPLE.replace("payments", "paymnts").replace("migr", "mgr"))
        warnings = "\n".join(self.init()["warnings"])
        self.assertIn("'paymnts', which it does not have; did you mean 'payments'?", warnings)
        self.assertIn("'mgrations/'", warnings)

    def test_nothing_happens_without_a_yes(self):
        self.assertEqual(self.agents("init", status=1)["code"], "confirmation_required")
        self.assertIn("type: directory", self.plan()["file"])
        self.assertEqual((files_in(self.root), self.registered()), ({}, {}))

    def test_a_second_run_changes_nothing(self):
        Sqlite(self.root / "app.db")
        self.init("--client", "claude", "--mcp")
        before = files_in(self.root), files_in(self.scratch / "home"), self.registered()
        log = self.agents("log")
        self.assertFalse(self.agents("init")["changes"])
        self.assertEqual((files_in(self.root), files_in(self.scratch / "home"), self.registered()),
                         before)
        self.assertEqual(self.agents("log"), log)

    def test_only_init_applies_an_edit(self):
        Sqlite(self.root / "app.db")
        self.write("agents.yaml", FOLDER_ONLY + "  db: {type: sqlite, path: app.db, hide: a.b}\n")
        self.init()
        self.agents("resource", "add", "file", "shop/own", "--path", "agents.yaml")
        first = self.registered()
        self.assertNotIn("agents.yaml has", self.attention())
        self.write("agents.yaml", FOLDER_ONLY + "  db: {type: sqlite, path: app.db}\n")
        self.assertEqual(self.registered(), first)
        self.assertIn("agents.yaml has changed", self.attention())
        self.assertEqual(self.actions(self.init()), {"shop/src": "keep", "shop/db": "update"})
        self.assertEqual(self.registered()["shop/db"], {**first["shop/db"], "hide": []})

        self.agents("resource", "add", "sqlite", "db", "--update", "--volatile", "*")
        self.assertIn("'shop/db' is registered otherwise", self.attention())
        self.write("agents.yaml", FOLDER_ONLY)
        self.assertEqual(self.actions(self.init())["shop/db"], "remove")
        self.assertEqual(list(self.registered()), ["shop/own", "shop/src"])

    def test_a_server_that_is_down_does_not_stop_it(self):
        self.write(".env", f"DATABASE_URL=postgres://u@127.0.0.1:{self.dead_port()}/d")
        done = self.init()
        self.assertEqual(list(self.registered()), ["shop/db", "shop/src"])
        self.assertIn("Start the server of shop/db", done["steps_for_person"][0])
        self.assertIsNotNone(done["checkpoint_id"])

    def test_a_refused_login_is_a_failure(self):
        self.write(".env", "DATABASE_URL=" + Postgres(self).url().replace("s3cr3t", "wrong"))
        self.assertIn("Mend shop/db", self.init(status=1)["steps_for_person"][0])

    def test_the_environment_is_named_where_it_disagrees(self):
        ours, other = Postgres(self), Postgres(self)
        self.write(".env", "DATABASE_URL=" + ours.url())
        self.assertIn(other.name, "".join(self.init(DATABASE_URL=other.url())["notes"]))
        self.assertIn(other.name, self.attention(DATABASE_URL=other.url()))
        self.assertNotIn("environment's", self.attention(DATABASE_URL=ours.url("postgresql")))
        self.assert_guarded(ours, DATABASE_URL=other.url())

        self.write(".env", "DATABASE_URL=" + other.url())
        self.assertIn("now points to", self.agents("checkpoint", status=1)["cause"])
        self.assertEqual(self.actions(self.init())["shop/db"], "update")
        self.assert_guarded(other)

    def test_remove_takes_out_only_its_own(self):
        settings = self.write(".claude/settings.local.json", '{"model": "x"}\n')
        self.init("--client", "claude", "--client", "codex", "--mcp")
        self.assertIn("hooks", json.loads(settings.read_text()))
        self.agents("init", "--remove", "--client", "codex", "--yes")
        self.assertFalse((self.root / ".codex/hooks.json").exists())
        self.assertEqual(self.agents("init")["clients"], ["claude"])
        self.agents("init", "--remove", "--yes")
        self.assertEqual(json.loads(settings.read_text()), {"model": "x"})
        self.assertEqual(set(files_in(self.root)), {settings, self.root / "agents.yaml"})
        self.assertEqual(self.registered(), {})
        self.assertFalse(self.agents("init", "--remove")["changes"])

    def test_on_a_terminal_it_asks(self):
        self.write("../elsewhere/a")
        self.write("agents.yaml", FOLDER_ONLY + "  out: {type: directory, path: ../elsewhere}\n")
        for answers, names in [("y\nn\n", []), ("n\ny\n", ["shop/src"]),
                               ("y\ny\n", ["shop/out", "shop/src"])]:
            ours, theirs = pty.openpty()
            os.write(ours, answers.encode())
            subprocess.run(["agents", "init", "--client", "none"], cwd=self.root, stdin=theirs,
                           stdout=theirs, stderr=theirs, env=self.environment, timeout=60)
            self.assertIn(b"outside the project", os.read(ours, 4096))
            os.close(ours)
            os.close(theirs)
            self.assertEqual(list(self.registered()), names)


class Naming(ProjectTest):
    def setUp(self):
        super().setUp()
        self.write("agents.yaml", "name: shop\n" + FOLDER_ONLY)

    def test_two_clones_share_nothing(self):
        other = shutil.copytree(self.root, self.scratch / "other")
        self.assertEqual([self.init(cwd=each)["name"] for each in (self.root, other, other)],
                         ["shop", "shop-2", "shop-2"])
        self.assertEqual({name: each["fields"]["path"] for name, each in self.registered().items()},
                         {"shop/src": str(self.root), "shop-2/src": str(other)})
        self.assertIn(str(self.root), self.init("--name", "shop", cwd=other, status=1)["cause"])
        self.init("--name", "trial", cwd=other)
        self.assertEqual(self.init(cwd=other)["name"], "trial")
        self.assertEqual(list(self.registered()), ["shop/src", "trial/src"])

    def test_the_last_step_of_a_fresh_clone_is_not_that_of_the_original(self):
        self.init()
        self.agents("resource", "write", "src", "notes.txt", "--data", "mine")
        other = shutil.copytree(self.root, self.scratch / "other")
        for command in ("show", "revert"):
            self.assertIn("agents init", self.agents(command, "last", cwd=other, status=1)["hint"])
        self.assertEqual((self.root / "notes.txt").read_text(), "mine")

    def test_a_moved_clone_gets_its_name_and_its_history(self):
        first = self.init()["checkpoint_id"]
        moved = self.root = self.root.rename(self.scratch / "moved")
        self.assertEqual(self.init()["name"], "shop")
        self.assertEqual(self.registered()["shop/src"]["fields"]["path"], str(moved))
        self.assertIn(first, [each["id"] for each in self.agents("log")["checkpoints"]])

    def test_what_was_added_by_hand_is_taken_over_only_on_request(self):
        self.agents("resource", "add", "directory", "shop/src", "--path", self.scratch / "home")
        plan = self.plan()
        self.assertEqual(plan["name"], "shop-2")
        self.assertIn("--name shop", plan["notes"][0])
        self.assertEqual(self.actions(self.init("--name", "shop")), {"shop/src": "update"})

    def test_the_root(self):
        self.write("lib/deep/package.json")
        self.write("trees/x/.git", "gitdir: ../../.git/worktrees/x")
        self.write("../loose app/src/main.py")
        self.write("../loose app/pyproject.toml")
        for folder, root, name in [("lib/deep", "shop", "shop"), ("trees/x", "shop/trees/x", "x"),
                                   ("../loose app/src", "loose app", "loose-app")]:
            plan = self.plan(cwd=self.root / folder)
            self.assertEqual((plan["root"], plan["name"]), (str(self.scratch / root), name))
        self.assertIn("too wide", self.plan(cwd=self.scratch / "home", status=1)["message"])
