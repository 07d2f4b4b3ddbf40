"""Where `--html` writes, where it refuses to, and how it goes with the other options."""

import json
import os

from shop import ShopTest


class Option(ShopTest):
    def setUp(self):
        super().setUp()
        self.sh("agents checkpoint shop; sqlite3 shop.db < bad-migration.sql")
        self.page = self.folder / "review.html"

    def files(self):
        return self.sh("find . -printf '%y %m %p\n' | sort; find . -type f -exec cksum {} + | sort")

    def assert_refused(self, arguments, reason, status=1, setting=""):
        before = self.files()
        result = self.attempt(f"{setting}\nagents diff shop --exit-code --html {arguments}")
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(reason, result.stdout + result.stderr)
        self.assertEqual(self.files(), before)

    def test_the_page_is_private_and_replaces_an_empty_file_or_an_earlier_page(self):
        self.page.touch(0o644)
        result = self.attempt("agents diff shop --html review.html --exit-code")
        self.assertEqual((result.returncode, result.stdout, result.stderr),
                         (3, "", f"Wrote {self.page}\n"))
        self.assertEqual(self.page.stat().st_mode & 0o777, 0o600)
        self.assertIn("Tray", self.page.read_text())
        self.sh("ln -s review.html link; agents diff shop/src --html link --exit-code")
        self.assertIn("<h1>No changes</h1>", self.page.read_text())
        self.assertTrue((self.folder / "link").is_symlink())

    def test_standard_output(self):
        before = self.files()
        self.assertRegex(self.sh("agents diff shop --html -"), r"(?s)^<!doctype.*Tray.*</html>\n$")
        self.assertEqual(self.files(), before)
        self.assert_refused("- --json", "would both write to standard output", status=2)

    def test_json_is_as_without_it_and_names_the_page(self):
        plain = json.loads(self.sh("agents diff shop --json"))
        self.assertEqual(json.loads(self.sh("agents diff shop --json --html review.html")),
                         {**plain, "html": str(self.page)})
        self.assertIn("Tray", self.page.read_text())

    def test_no_other_file_is_replaced(self):
        self.sh("echo '<!doctype html>' > index.html; ln shop.db twin; mkfifo pipe")
        for name in ("index.html", "schema.sql", "src/shop.conf", "twin"):
            self.assert_refused(name, "is not an earlier review page")
        self.assert_refused("pipe", "not a regular file")
        self.assert_refused("src/lib", "not a regular file")

    def test_a_resources_place_is_refused_even_if_it_is_empty(self):
        self.sh("ln -s shop.db link")
        for state in ("true", "truncate -s 0 shop.db", "rm shop.db"):
            self.sh(state)
            for name in ("shop.db", "link", "src/../shop.db-wal"):
                self.assert_refused(name, "belongs to the resource 'shop/db'")

    def test_the_state_folder_and_read_only_resources_are_refused(self):
        self.assert_refused("$AGENTS_HOME/review.html", "in the state folder")
        self.sh("mkdir kept; agents resource add directory other/kept --path kept --read-only")
        self.assert_refused("kept/review.html", "read-only resource 'other/kept'")

    def test_a_page_inside_a_resource_brings_a_warning(self):
        result = self.attempt("agents diff shop --html src/review.html")
        self.assertEqual(result.returncode, 0)
        self.assertIn("warning: the page lies in 'shop/src'", result.stderr)

    def test_a_missing_name_or_folder(self):
        self.assert_refused("''", "needs a file's name", status=2)
        self.assert_refused("--stat", "needs a file's name", status=2)
        self.assert_refused("missing/review.html", "cannot write the page to")

    def test_a_failure_leaves_the_earlier_page_whole(self):
        self.sh("agents diff shop/src --html review.html")
        self.assert_refused("review.html --resource shop/none", "shop/none")
        earlier, names = self.page.read_bytes(), os.listdir(self.folder)
        result = self.attempt("strace -f -o /dev/null -e inject=fsync:error=ENOSPC"
                              " agents diff shop --html review.html")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "cannot write the page to .*\n.*No space left")
        self.assertEqual((self.page.read_bytes(), os.listdir(self.folder)), (earlier, names))

    def test_sandbox_diff_takes_the_same_options(self):
        self.sh("agents sandbox create shop/db --as trial; agents sandbox diff trial --exit-code\n"
                "agents resource write sandbox/trial --data 'DELETE FROM orders'")
        text = self.sh("agents sandbox diff trial --max-rows 1 --exit-code", status=3)
        self.assertRegex(text, "(?s)orders: 2 rows deleted.*1 more row")
        changes = json.loads(self.sh("agents sandbox diff sandbox/trial --json"))
        self.assertEqual(changes["resources"][0]["resource"], "sandbox/trial")
        self.sh("agents sandbox diff shop/db", status=1)
