"""The list of steps: its groups, filters and pages, new steps, and the keyboard."""

from visitor import UiTest

ATTACK = "</code></a><img src=x onerror=\"document.title='run'\"><script>alert(1)</script>&amp;{}"


class Timeline(UiTest):
    def write(self, sql, session="", prompt="why"):
        self.sh('agents resource write shop/db --data "$SQL" -m "$WHY"', SQL=sql, WHY=prompt,
                AGENTS_SESSION=session)

    def filtered(self, **values):
        self.click("Timeline")
        self.fill(**values)
        self.click("Filter")
        return self.browser.texts(".phrases")

    def test_it_groups_searches_and_filters(self):
        self.write("DELETE FROM orders WHERE id = 1", "monday", "Tidy up")
        self.write("DELETE FROM orders WHERE id < 4", "monday", "Tidy up")
        self.write("UPDATE products SET price = 1", "monday", "Cut prices")
        self.step("touch src/new.txt", "tuesday")
        self.visit()
        self.assertEqual(
            self.browser.each(".session", "[...e.querySelectorAll('h2, h3, ol')]"
                                          ".map(c => c.matches('ol') ? c.children.length"
                                          " : c.innerText)"),
            [["Session tuesday", 1], ["Session monday", "Cut prices", 1, "Tidy up", 2]])
        self.assertEqual(self.filtered(q="TIDY up"), ["orders: 2 deleted", "orders: 1 deleted"])
        self.assertEqual(self.filtered(table="products"), ["products: 3 updated"])
        self.assertEqual(self.filtered(path="*.txt"), ["new.txt added"])
        self.assertEqual(self.filtered(resource="shop/src"), ["new.txt added"])
        self.reload()
        self.assertEqual(self.browser.each("select", "e.value"), ["shop/src"])
        self.assertEqual(self.filtered(q="nothing like it"), [])
        self.assertIn("No step matches", self.text())
        self.back()
        self.assertEqual(len(self.commands()), 4)

    def test_it_follows_new_steps_and_says_when_it_cannot(self):
        self.visit()
        self.assertIn("No steps yet", self.text())
        self.step("touch src/first")
        self.until("document.querySelectorAll('.step').length == 1")
        self.press("j")
        self.step("rm src/shop.conf")
        self.until("document.querySelector('.step .badge')?.innerText == 'Destructive'")
        self.assertIn("touch src/first", self.browser.evaluate("document.activeElement.innerText"))
        self.stop()
        self.until("live.innerText.includes('Start agents ui again')")

    def test_older_steps_are_paged_and_searched(self):
        self.sh('for n in $(seq 100 144); do agents resource write shop/db -m "n$n"'
                ' --data "UPDATE orders SET quantity = $n"; done')
        self.visit()
        prompts = self.browser.texts(".prompt")
        self.click("Older steps")
        self.assertEqual(prompts + self.browser.texts(".prompt"),
                         [f"n{n}" for n in range(144, 99, -1)])
        self.assertEqual(len(self.filtered(q="n100")), 1)

    def test_a_revert_needs_only_the_keyboard(self):
        wanted = self.dump()
        self.write("DELETE FROM orders")
        self.visit()
        self.press("/")
        self.browser.call("Input.insertText", text="orders")
        self.navigating(lambda: self.press("Enter", 13))
        self.press("j")
        self.navigating(lambda: self.press("Enter", 13))
        for label in "Revert step", "Confirm revert":
            for _ in range(30):
                self.press("Tab", 9)
                if self.browser.evaluate("document.activeElement.innerText") == label:
                    break
            self.navigating(lambda: self.press("Enter", 13))
        self.assertEqual(self.dump(), wanted)

    def test_cells_paths_and_commands_stay_text(self):
        name, cell = ATTACK.replace('"', '""'), ATTACK.replace("'", "''")
        path = ATTACK.replace("/", "")
        self.write(f'CREATE TABLE "{name}" ("{name}" TEXT PRIMARY KEY);'
                   f"INSERT INTO \"{name}\" VALUES ('{cell}')", "s", ATTACK)
        self.sh('agents resource write shop/src "$FILE" --data "$FILE"', FILE=path)
        self.visit()

        def shows(text):
            self.assertIn(text, self.browser.evaluate("main.textContent"))
            self.assertEqual(self.browser.each("main img, main script", "1"), [])

        shows(ATTACK)
        self.filtered(q=ATTACK)
        self.assertEqual(self.browser.each("[name=q]", "e.value"), [ATTACK])
        for label in "History", "Table after", "Revert table", "Diagram":
            self.open_step("CREATE TABLE")
            self.assertEqual(self.cells(), [[ATTACK]])
            self.click(label, "main")
            shows(ATTACK)
            self.assertEqual(self.browser.texts(".failure"), [])
        for label in "History", "Revert file":
            self.open_step("shop/src")
            self.click(label, "main")
            shows(path)
        self.assertEqual(self.browser.reported("Log.entryAdded"), [])

    def test_a_selector_hides_the_rest_and_a_failure_says_what_to_do(self):
        step = self.step("touch src/new.txt; sqlite3 shop.db 'DELETE FROM orders'")
        emptied = self.dump()
        self.visit("shop/src")
        self.assertEqual(self.browser.texts(".phrases"), ["new.txt added"])
        self.open_step("touch")
        self.click("Revert step")
        self.click("Confirm revert")
        self.assertEqual((self.dump(), (self.folder / "src/new.txt").exists()), (emptied, False))
        for target, advice in ((f"/revert?step={step}&resource=shop/db", "agents ui shop/db"),
                               ("/step?id=0123456789ab", "agents steps")):
            self.go(self.url.replace("/?", target + "&"))
            self.assertIn(advice, self.text("[role=alert]"))
