"""What may be left out inside a project."""

import shutil

from world import ProjectTest, Sqlite


class Names(ProjectTest):
    def setUp(self):
        super().setUp()
        self.database = Sqlite(self.root / "app.db")
        self.write("lib/a", "a")
        self.other = shutil.copytree(self.root, self.scratch / "other")
        self.init()
        self.init(cwd=self.other)

    def test_every_selector_is_the_project(self):
        inside = {"cwd": self.root / "lib"}
        self.agents("run", "--", "touch", "theirs", cwd=self.other)
        self.assertEqual(self.agents("checkpoint", **inside)["resources"], ["shop/db", "shop/src"])
        self.agents("diff", "--exit-code", **inside)
        self.agents("run", "--", "touch", "b", **inside)
        self.agents("diff", "--exit-code", status=3, **inside)
        for command in ("log", "steps", "doctor"):
            text = self.attempt(command, "--json", **inside).stdout
            self.assertEqual(("shop/" in text, "other/" in text), (True, False), command)
        self.agents("undo", **inside)
        self.assertFalse((self.root / "lib/b").exists())
        self.assertEqual(self.attempt("mcp", **inside).returncode, 0)

    def test_outside_a_project_nothing_is_guessed(self):
        for words in (["checkpoint"], ["undo"], ["mcp"], ["diff"], ["run", "--", "true"]):
            self.assertIn("is missing", self.agents(*words, cwd=self.scratch, status=2)["message"])
        self.assertEqual(len(self.agents("doctor", cwd=self.scratch)["resources"]), 4)
        self.agents("checkpoint", "", status=1)

    def test_last_is_the_projects_last(self):
        self.agents("run", "--", "touch", "theirs", cwd=self.other)
        self.assertEqual(self.agents("show", "last", status=1)["code"], "not_found")
        ours = self.agents("run", "--", "touch", "ours")["step_id"]
        for number in range(3):
            self.write("lib/a", str(number))
            self.agents("run", "--", "true")
        self.agents("run", "--", "touch", "more", cwd=self.other)
        self.assertEqual(self.agents("show", "last")["step"]["id"], ours)
        self.agents("revert", "last")
        self.assertFalse((self.root / "ours").exists())
        self.assertTrue((self.other / "more").exists())

    def test_a_bare_name_is_the_projects_unless_it_means_something_else(self):
        self.assertEqual(self.agents("resource", "show", "db")["resource"]["name"], "shop/db")
        self.assertEqual(self.attempt("resource", "read", "src:lib/a").stdout, "a")
        self.assertEqual(self.agents("checkpoint", "db")["resources"], ["shop/db"])
        self.assertEqual(self.attempt("run", "db", "--", "echo", "db").stdout, "db\n")
        self.agents("diff", "--resource", "db")
        self.agents("resource", "add", "sqlite", "db", "--path", self.other / "app.db")
        self.assertEqual(self.agents("checkpoint", "db")["resources"], ["local/db"])
