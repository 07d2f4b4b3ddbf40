"""Each task of the page on a folder, judged by find and sha256sum."""

from visitor import UiTest


class Folder(UiTest):
    def tree(self):
        return self.sh("find src -printf '%y %m %p\\n' | sort\n"
                       "find src -type f -exec sha256sum {} + | sort")

    def test_a_file_and_then_the_rest_of_its_step_are_reverted(self):
        at_first = self.tree()
        self.sh("cp -a src copy; rm -r src/lib")
        without_lib = self.tree()
        self.sh("rm -r src; mv copy src")
        self.step("rm -r src/lib; sed -i s/50/5/ src/shop.conf")
        self.visit()
        self.open_step("rm -r")
        self.assertIn("deleted 1 file: lib/totals.sql", self.text(".banner"))
        self.click("Revert file", "details", "shop.conf")
        self.assertEqual(self.browser.texts(".name"), ["shop.conf"])
        self.click("Confirm revert")
        self.assertEqual(self.tree(), without_lib)
        self.open_step("rm -r")
        self.click("Revert step")
        self.click("Confirm revert")
        self.assertEqual(self.tree(), at_first)
        self.click("Take this back")
        self.click("Confirm revert")
        self.assertEqual(self.tree(), without_lib)

    def test_a_file_has_a_history_and_a_conflict_can_be_overwritten(self):
        self.sh("echo one > 'src/a+b &c.txt'")
        at_first = self.tree()
        self.step("echo two > 'src/a+b &c.txt'")
        self.step("echo other > src/other.txt")
        self.step("echo three > 'src/a+b &c.txt'")
        self.visit()
        self.open_step("echo three")
        self.click("History")
        self.assertEqual(self.browser.texts(".lines td"), ["two", "three", "one", "two"])
        self.click("", ".what", "echo two")
        self.click("Revert step")
        self.assertIn("a+b &c.txt", self.text(".conflict"))
        self.click("Overwrite")
        self.click("Confirm revert")
        self.sh("rm src/other.txt")
        self.assertEqual(self.tree(), at_first)

    def test_a_sandbox_with_a_conflict_is_committed_without_it(self):
        self.sh("agents sandbox create shop/src --as try\n"
                "agents resource write sandbox/try shop.conf --data theirs\n"
                "agents resource write sandbox/try new.txt --data new\n"
                "echo ours > src/shop.conf")
        self.visit()
        self.click("Sandboxes")
        self.click("Commit")
        self.assertIn("shop.conf", self.text(".conflict"))
        self.click("Skip")
        self.click("Confirm commit")
        self.assertEqual(self.sh("cat src/shop.conf src/new.txt"), "ours\nnew")

    def test_many_files_come_in_pages_and_compare_with_now(self):
        self.step("for n in $(seq 100 219); do echo $n > src/$n; done")
        self.visit()
        self.open_step("for n")
        names = self.browser.texts(".name")
        for _ in range(2):
            self.click("Next")
            names += self.browser.each(".name", "e.textContent")
        self.assertEqual(sorted(filter(None, names))[-70:], [str(n) for n in range(150, 220)])
        self.assertEqual(len(names), 120)
        self.sh("rm src/1??")
        self.click("Compare with now")
        self.assertEqual(self.browser.texts(".name"), [str(n) for n in range(200, 220)])

    def test_a_table_in_a_database_file_is_reverted(self):
        self.sh("cp shop.db src/app.db")
        orders = self.sh("sqlite3 src/app.db '.dump orders'")
        self.step("sqlite3 src/app.db 'DELETE FROM orders; UPDATE products SET price = 0'")
        products = self.sh("sqlite3 src/app.db '.dump products'")
        self.visit()
        self.open_step("DELETE")
        self.click("Revert table", ".nested details", "orders")
        self.click("Confirm revert")
        self.assertEqual(self.sh("sqlite3 src/app.db '.dump orders' '.dump products'"),
                         orders + products)
