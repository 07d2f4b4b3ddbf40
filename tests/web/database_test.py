"""Each task of the page on a database. The engine's own dump judges what it changes."""

import json
import os
import secrets
import shlex

from visitor import UiTest


class DatabaseTasks:
    """A subclass has `client`, which runs its input, and `dump`."""

    def sql(self, script):
        self.sh(self.client, script)

    def change(self, script, session=""):
        return self.step(f"echo {shlex.quote(script)} | {self.client}", session)

    def in_sandbox(self, script):
        self.sh("agents resource write sandbox/try", script)

    def test_a_step_is_shown_reverted_and_the_revert_taken_back(self):
        self.sql("INSERT INTO orders VALUES (9, 1, 9)")
        without_the_step = self.dump()
        self.sql("DELETE FROM orders WHERE id = 9")
        self.change("DELETE FROM orders WHERE product = 3;"
                    "UPDATE products SET name = 'Cup' WHERE id = 2")
        self.change("INSERT INTO orders VALUES (9, 1, 9)")
        damaged = self.dump()
        self.visit()
        self.until("document.querySelector('.step .badge')")
        self.assertEqual(self.browser.each(".step", "e.querySelector('.badge')?.innerText ?? ''"),
                         ["", "Destructive"])
        self.open_step("DELETE")
        self.assertIn("deleted 2 rows of orders", self.text(".banner"))
        self.assertEqual(self.cells(), [["2", "3", "2"], ["3", "3", "1"], ["2", "Mug → Cup"]])
        self.click("Revert step")
        self.assertEqual(self.cells(), [["2", "3", "2"], ["3", "3", "1"], ["2", "Cup → Mug"]])
        self.assertEqual(self.dump(), damaged)
        self.click("Confirm revert")
        self.assertEqual(self.dump(), without_the_step)
        self.reload()
        self.click("Take this back")
        self.click("Confirm revert")
        self.assertEqual(self.dump(), damaged)

    def test_one_table_of_a_step_is_reverted(self):
        self.sql("UPDATE products SET price = 1")
        wanted = self.dump()
        self.sql("UPDATE products SET price = 2")
        self.change("UPDATE products SET price = 1; DELETE FROM orders")
        self.visit()
        self.open_step("DELETE")
        self.click("Revert table", "details", "orders")
        self.click("Confirm revert")
        self.assertEqual(self.dump(), wanted)

    def test_a_dropped_column_comes_back(self):
        wanted = self.dump()
        self.change("ALTER TABLE products DROP COLUMN shelf")
        self.visit()
        self.until("document.querySelector('.loss')?.innerText.includes('products.shelf')")
        self.open_step("DROP")
        self.click("Revert table")
        self.click("Confirm revert")
        self.assertEqual(self.dump(), wanted)

    def test_conflicts_show_three_values_and_either_choice_settles_them(self):
        at_first = self.dump()
        self.sql("UPDATE orders SET quantity = 77 WHERE id = 4")
        only_later = self.dump()
        self.sql("UPDATE orders SET quantity = 6 WHERE id = 4")
        self.change("UPDATE orders SET quantity = 0")
        self.change("UPDATE orders SET quantity = 77 WHERE id = 4")
        self.visit()
        for choice, wanted in ("Skip", only_later), ("Overwrite", at_first):
            self.open_step("quantity = 0")
            self.click("Revert step")
            self.assertEqual(self.browser.texts(".sides dd"), ["0", "77", "6"])
            self.assertEqual(self.browser.texts("form[method=post]"), [])
            self.click(choice)
            self.click("Confirm revert")
            self.assertEqual(self.dump(), wanted)
            self.click("Take this back")
            self.click("Confirm revert")

    def test_a_confirmation_does_no_more_than_its_preview_named(self):
        at_first = self.dump()
        self.change("DELETE FROM orders WHERE id = 1", "night")
        self.visit()
        self.click("Revert session")
        self.change("DELETE FROM orders WHERE id = 2", "night")
        meanwhile = self.dump()
        self.click("Confirm revert")
        self.assertIn("not carried out", self.text("[role=alert]"))
        self.assertEqual(self.dump(), meanwhile)
        self.click("Confirm revert")
        self.assertEqual(self.dump(), at_first)

    def test_a_sandbox_is_committed_taken_back_and_discarded(self):
        at_first = self.dump()
        self.sql("UPDATE orders SET quantity = 8 WHERE id = 1")
        wanted = self.dump()
        self.sql("UPDATE orders SET quantity = 1 WHERE id = 1")
        self.sh("agents sandbox create shop/db --as try")
        self.in_sandbox("UPDATE orders SET quantity = 7 WHERE id = 1")
        self.visit()
        self.click("Sandboxes")
        self.click("sandbox/try")
        self.assertEqual(self.cells(), [["1", "1 → 7"]])
        self.click("Commit")
        self.in_sandbox("UPDATE orders SET quantity = 8 WHERE id = 1")
        self.click("Confirm commit")
        self.assertEqual((self.cells(), self.dump()), ([["1", "1 → 8"]], at_first))
        self.click("Confirm commit")
        self.assertEqual(self.dump(), wanted)
        self.click("Take this back")
        self.click("Confirm revert")
        self.assertEqual(self.dump(), at_first)

        self.sh("agents sandbox create shop/db --as try")
        self.in_sandbox("DELETE FROM orders")
        self.click("Sandboxes")
        self.click("Discard")
        self.assertEqual(len(self.cells()), 4)
        self.click("Confirm discard")
        self.assertIn("No sandboxes", self.text())
        self.assertEqual(json.loads(self.sh("agents sandbox list --json"))["sandboxes"], [])
        self.assertEqual(self.dump(), at_first)

    def test_a_row_leads_to_its_history_and_a_table_to_how_it_was(self):
        self.change("UPDATE orders SET quantity = 20 WHERE id = 2")
        self.change("UPDATE orders SET quantity = 5 WHERE id = 1")
        self.change("UPDATE orders SET quantity = 30 WHERE id = 2")
        self.change("DROP TABLE orders")
        self.visit()
        self.open_step("quantity = 30")
        self.click("History")
        self.assertEqual(self.cells(), [["2", "3", "30"], ["2", "20 → 30"], ["2", "2 → 20"]])
        self.back()
        self.click("Table before")
        self.assertEqual([row[2] for row in self.cells()], ["5", "20", "1", "6"])
        self.fill(at="before: sh -c")
        self.click("Show")
        self.assertEqual([row[2] for row in self.cells()], ["5", "30", "1", "6"])

    def test_any_two_points_are_compared(self):
        self.change("UPDATE orders SET quantity = 11 WHERE id = 1")
        self.sh("agents resource write shop/src notes.txt --data hello")
        self.change("UPDATE orders SET quantity = 22 WHERE id = 1")
        self.sql("UPDATE orders SET quantity = 33 WHERE id = 1")
        self.visit()
        self.click("Compare")
        self.fill(**{"from": "before: agents resource write"})
        self.click("Compare", "form")
        self.assertEqual(self.cells(), [["1", "11 → 33"]])
        self.assertIn("notes.txt", self.browser.texts(".name"))
        self.fill(to="after: sh -c")
        self.click("Compare", "form")
        self.reload()
        self.assertEqual(self.cells(), [["1", "11 → 22"]])

    def test_the_diagram_marks_what_a_step_changed(self):
        self.change('CREATE TABLE "Old notes" (id INTEGER PRIMARY KEY);'
                    ' INSERT INTO "Old notes" VALUES (7)')
        self.change('DELETE FROM orders WHERE id = 1; DROP TABLE "Old notes"')
        self.visit()
        self.click("Tables")
        self.assertEqual(
            self.browser.each(".box", "[e.classList[1], e.querySelector('title').textContent]"),
            [["modified", "orders: 1 row deleted; refers to products"], ["plain", "products"],
             ["removed", "Old notes: dropped"]])
        self.assertEqual(len(self.browser.each(".arrow", "1")), 1)
        self.click("Old notes", ".diagram")
        self.assertEqual(self.cells(), [["7"]])
        self.open_step("CREATE TABLE")
        self.click("Diagram")
        self.assertEqual(self.browser.each(".box:not(.plain) title", "e.textContent"),
                         ["Old notes: created"])

    def test_many_rows_come_in_pages(self):
        self.change("WITH RECURSIVE s(n) AS (SELECT 1001 UNION ALL SELECT n + 1 FROM s"
                    " WHERE n < 3020) INSERT INTO orders SELECT n, 1, 1 FROM s")
        self.visit()
        self.open_step("INSERT")
        self.click("All 2,020 rows")
        self.click("Next")
        self.assertIn("Rows 51 to 100 of 2,020", self.text(".pager"))
        second = self.browser.evaluate("location.href")
        seen = self.browser.evaluate(f"""(async () => {{
          const seen = [], url = new URL({json.dumps(second)});
          for (let page = 1; page <= 41; ++page) {{
            url.searchParams.set('page', page);
            const html = new DOMParser().parseFromString(await (await fetch(url)).text(),
                                                         'text/html');
            seen.push(...[...html.querySelectorAll('.rows th + td')].map(e => +e.textContent));
          }}
          return seen;
        }})()""")
        self.assertEqual(sorted(seen), list(range(1001, 3021)))
        self.click("Table after")
        self.click("Next")
        self.assertEqual([row[0] for row in self.cells()], [str(n) for n in range(1047, 1097)])

    def test_status_tells_what_has_changed_and_whether_a_rollback_works(self):
        self.change("DELETE FROM orders WHERE id = 1")
        self.sql("DELETE FROM orders")
        self.visit()
        self.click("Status")
        self.assertEqual([words.split(",")[0] for words in self.browser.texts(".badge")],
                         ["Changed", "Recorded", "Restorable", "Restorable"])
        self.assertIn("3", self.browser.texts(".list li")[0])


class Sqlite(DatabaseTasks, UiTest):
    client = "sqlite3 -bail shop.db"


class Postgres(DatabaseTasks, UiTest):
    """With a login that owns the database and may create others."""

    def setUp(self):
        super().setUp()
        name, port = "ui" + secrets.token_hex(4), os.environ["AGENTS_TEST_PG_PORT"]
        admin = f"psql -Xq -h {os.environ['AGENTS_TEST_PG_SOCKET']} -p {port} -U admin postgres"
        self.sh(admin, f"CREATE ROLE {name} LOGIN CREATEDB PASSWORD 'correct-horse';"
                       f"CREATE DATABASE {name} OWNER {name}")
        self.addCleanup(self.sh, admin,
                        "SELECT format('DROP DATABASE %I (FORCE)', datname) FROM pg_database"
                        f" WHERE datdba = '{name}'::regrole \\gexec\nDROP ROLE {name}")
        self.environment.update(PGHOST="127.0.0.1", PGPORT=port, PGUSER=name, PGDATABASE=name,
                                PGPASSWORD="correct-horse")
        self.client = "psql -Xq -v ON_ERROR_STOP=1"
        self.sql((self.folder / "schema.sql").read_text())
        self.sh("agents resource remove shop/db\n"
                f"agents resource add postgres shop/db --host 127.0.0.1 --port {port}"
                f" --dbname {name} --user {name} --password-env PGPASSWORD")

    def dump(self):
        """Rows may come back in another order."""
        return sorted(line for line in self.sh("pg_dump").splitlines() if "restrict " not in line)
