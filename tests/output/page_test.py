"""What Chromium shows for the pages of `agents diff --html`."""

import re

from browser import Browser
from shop import ShopTest

ATTACK = ("</td></q></title></style></script><script>document.title='run'</script>"
          "<img src=x onerror=alert(1)><a href=y>&amp;\"{}<!--")

# The lowest contrast of any text with what lies behind it, as WCAG 2 defines it.
LOWEST_CONTRAST = r"""(() => {
  const luminance = colour => colour.match(/[\d.]+/g).slice(0, 3).map(v => v / 255)
      .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
      .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = e => {
    const colour = getComputedStyle(e).backgroundColor;
    return colour == 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll('body *')]
      .filter(e => [...e.childNodes].some(node => node.nodeValue?.trim()))
      .map(e => luminance(getComputedStyle(e).color) / luminance(behind(e)))
      .map(ratio => Math.max(ratio, 1 / ratio)));
})()"""


def literal(text):
    return "'" + text.replace("'", "''") + "'"


def numbers_in(text):
    return [int(digits.replace(",", "")) for digits in re.findall(r"\d[\d,]*", text)]


class PageTest(ShopTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def checkpoint(self):
        return self.sh("agents checkpoint shop").strip()

    def review(self, command="agents diff shop"):
        """Opens the command's page, which must load nothing else and break no rule of its own."""
        self.page = self.folder / "review.html"
        self.sh(f"{command} --html review.html")
        self.page.read_bytes().decode("utf-8")
        self.browser.open(self.page)
        requests = self.browser.reported("Network.requestWillBeSent")
        self.assertEqual([each["request"]["url"] for each in requests], [self.page.as_uri()])
        self.assertEqual(self.browser.reported("Log.entryAdded"), [])

    def assert_shows(self, selector, texts):
        self.assertEqual(self.browser.texts(selector), texts)

    def grid(self, selector):
        return self.browser.each(f"{selector} tr", "[...e.cells].map(cell => cell.innerText)")

    def headlines(self):
        return self.browser.each(".headline", "[...e.children].map(part => part.innerText)")

    def style(self, selector, name, part=""):
        return set(self.browser.each(selector, f"getComputedStyle(e, '{part}').{name}"))


class Content(PageTest):
    def test_a_bad_migration(self):
        checkpoint = self.checkpoint()
        self.sh("sqlite3 shop.db < bad-migration.sql; rm -r src/lib; sed -i s/50/5/ src/shop.conf")
        self.review()
        self.assert_shows("h1, .subtitle", ["Changes to shop/db and shop/src",
                                            f"From checkpoint {checkpoint} to now"])
        self.assert_shows(".totals p",
                          ["1 changed", "3 deleted", "2 updated", "2 removed", "1 modified"])
        self.assert_shows(".summary > *", [
            "shop/db", "1 schema change; 3 rows deleted, 2 updated",
            "shop/src", "1 file removed, 1 modified (+1 -2); 1 folder removed"])
        self.assertEqual(
            self.browser.each("a", "document.querySelector(e.hash + ' h2').innerText"),
            ["shop/db", "shop/src"])
        self.assert_shows(".details li", [
            "column shelf dropped, with 3 values", "shelf was 'A1' at id=1",
            "shelf was 'A2' at id=2", "shelf was 'B1' at id=3"])
        self.assertEqual(self.grid(".rows"), [
            ["DELETED", "id", "product", "quantity"], ["−", "2", "3", "2"], ["−", "3", "3", "1"],
            ["DELETED", "id", "name", "price", "shelf"], ["−", "3", "Tray", "15.0", "B1"],
            ["UPDATED", "id", "price"], ["~", "1", "24.5 → 0.0"], ["~", "2", "8.0 → 0.0"]])
        self.assert_shows("mark", [", shelf TEXT", "50", "5"])
        self.assert_shows(".left-out", [])

    def test_only_changed_cells_are_marked_and_not_by_colour_alone(self):
        self.checkpoint()
        self.sql("UPDATE products SET price = 9 WHERE id = 1;"
                 "UPDATE products SET shelf = 'C3' WHERE id = 2;")
        self.review()
        self.assertEqual(self.grid(".rows"), [["UPDATED", "id", "price", "shelf"],
                                              ["~", "1", "24.5 → 9.0", "same"],
                                              ["~", "2", "same", "A2 → C3"]])
        self.assert_shows("td.changed del", ["24.5", "A2"])
        self.assert_shows("td.changed ins", ["9.0", "C3"])
        self.assertEqual(self.style("del", "textDecorationLine"), {"line-through"})
        self.assertEqual(self.style("ins", "fontWeight"), {"700"})
        self.assert_shows("#resource-2", [])
        self.assertEqual(self.browser.texts(".summary dd")[1], "no changes")

    def test_values_that_look_alike_are_told_apart(self):
        self.sql("CREATE TABLE t (v)")
        self.checkpoint()
        self.sql("INSERT INTO t VALUES (NULL), ('NULL'), (''), (x''), (x'00ff'), ('00ff'), (2),"
                 "(2.0), ('2'), (' 2 '), (9223372036854775807), ('\\n'), (char(10))")
        self.review()
        self.assertCountEqual(
            self.browser.each(".rows td > *",
                              "[e.matches('q') ? 'q' : e.classList[0], e.innerText.trimEnd()]"),
            [["null", "NULL"], ["q", "NULL"], ["q", ""], ["blob", "blob, 0 B"],
             ["blob", "blob, 2 B 00ff"], ["q", "00ff"], ["number", "2"], ["number", "2.0"],
             ["q", "2"], ["q", " 2"], ["number", "9223372036854775807"], ["q", "\\n"],
             ["q", "\\n"]])
        self.assert_shows("samp", ["\\n"])
        self.assertEqual(self.style("q", "content", "::before"), {'"\'"'})
        self.assertEqual(self.style(".null", "fontStyle"), {"italic"})

    def test_lines_carry_the_numbers_of_both_sides(self):
        self.sh("seq -f 'line %g' 20 > src/list")
        self.checkpoint()
        self.sh("sed -i -e '1i first' -e '17d' src/list; truncate -s -1 src/list")
        self.review()
        self.assertEqual(self.grid(".lines"), [
            ["", "1", "+", "first"], ["1", "2", "", "line 1"], ["2", "3", "", "line 2"],
            ["3", "4", "", "line 3"], ["", "", "", "⋯"], ["14", "15", "", "line 14"],
            ["15", "16", "", "line 15"], ["16", "17", "", "line 16"], ["17", "", "−", "line 17"],
            ["18", "18", "", "line 18"], ["19", "19", "", "line 19"], ["20", "", "−", "line 20"],
            ["", "20", "+", "line 20"], ["", "", "", "No newline at end of file"]])

    def test_a_definition_shows_the_lines_and_words_that_differ(self):
        self.sql("CREATE VIEW dear AS\nSELECT name\nFROM products WHERE price > 10 ORDER BY id")
        self.checkpoint()
        self.sql("DROP VIEW dear; CREATE INDEX by_name ON products (name);"
                 "CREATE VIEW dear AS\nSELECT name\nFROM products WHERE price > 20 ORDER BY name")
        self.review()
        self.assertEqual(self.headlines(), [["+", "index by_name", ""], ["~", "view dear", ""]])
        self.assert_shows("tr.added td", ["CREATE INDEX by_name ON products (name)",
                                          "FROM products WHERE price > 20 ORDER BY name"])
        self.assert_shows("mark", ["10", "id", "20", "name"])

    def test_modes_links_binaries_databases_and_refs_in_a_folder(self):
        git = "git -C src -c user.name=test -c user.email=test@example.com"
        self.sh(f"{git} init -qb main; {git} commit -qm one --allow-empty\n"
                "cd src; ln -s lib link; printf 'a\\0' > image; chmod 644 shop.conf\n"
                "sqlite3 cache.db 'CREATE TABLE hits (n); INSERT INTO hits VALUES (1)'")
        self.checkpoint()
        self.sh(f"{git} commit -qm two --allow-empty\n"
                "cd src; ln -sfn /etc link; printf 'ab\\0' > image; chmod 600 shop.conf\n"
                "sqlite3 cache.db 'UPDATE hits SET n = 2'; install -m 4755 /dev/null tool")
        self.review()
        self.assertEqual(self.headlines()[:-1], [
            ["~", "cache.db", "1 row updated"], ["~", "hits", "1 row updated"],
            ["~", "image", "binary, 2 B → 3 B"], ["~", "link", "link to lib → link to /etc"],
            ["~", "shop.conf", "mode 0644 → 0600"], ["+", "tool", "mode 4755"]])
        self.assert_shows(".nested td.changed", ["1 → 2"])
        old, new = self.sh(f"{git} rev-parse main~ main").split()
        self.assert_shows(".refs > *", ["refs/heads/main", f"{old[:10]} → {new[:10]}"])

    def test_absent_and_damaged_resources_and_notes(self):
        self.checkpoint()
        self.sh("echo ruined > shop.db; rm -r src; mkdir new\n"
                "agents resource add directory shop/new --path new")
        self.review()
        self.assert_shows(".condition", ["It was present before, and is damaged after.",
                                         "It was present before, and is absent after."])
        self.assert_shows("header .note", ["Note: 'shop/new' has no manual checkpoint"])

    def test_no_changes(self):
        self.checkpoint()
        self.review()
        self.assert_shows("h1, section, .totals", ["No changes"])

    def test_stat_holds_counts_and_no_data(self):
        self.checkpoint()
        self.sh("sqlite3 shop.db < bad-migration.sql; echo secret >> src/shop.conf")
        self.review("agents diff shop --stat")
        self.assertIn(["~", "products", "1 row deleted, 2 updated"], self.headlines())
        self.assertIn(["~", "shop.conf", "+1 -0"], self.headlines())
        self.assertNotRegex(self.page.read_text(), "Tray|secret|CREATE TABLE")
        self.assertIn("--stat", self.browser.texts(".left-out")[0])

    def test_resource_diff_and_sandbox_diff(self):
        self.sh("cp shop.db other.db; sqlite3 other.db",
                "UPDATE orders SET quantity = 7 WHERE id = 4")
        self.review("agents resource diff shop/db other.db --data")
        self.assert_shows(".subtitle, td.changed", ["From shop/db to other.db", "6 → 7"])
        self.sh("agents sandbox create shop/db --as trial\n"
                "agents resource write sandbox/trial --data 'UPDATE orders SET quantity = 8"
                " WHERE id = 4'")
        self.review("agents sandbox diff trial")
        self.assert_shows("h1, td.changed", ["Changes to sandbox/trial", "6 → 8"])


class Safety(PageTest):
    def test_markup_in_data_stays_text(self):
        name = '"' + ATTACK.replace('"', '""') + '"'
        path = ATTACK.replace("/", "")
        self.checkpoint()
        self.sql(f"CREATE TABLE {name} ({name}); INSERT INTO {name} VALUES ({literal(ATTACK)});"
                 f"UPDATE products SET name = {literal(ATTACK)} WHERE id = 1")
        (self.folder / "src" / path).write_text(ATTACK + "\n")
        (self.folder / "src/link").symlink_to(ATTACK)
        self.review()
        for selector in (".name", ".rows thead th", ".rows td", "ins", ".lines td"):
            self.assertIn(ATTACK, self.browser.texts(selector), selector)
        self.assertIn(path, self.browser.texts(".name"))
        self.assertIn("link to " + ATTACK, self.browser.texts(".remarks"))
        self.assert_shows("script, img, main a", [])
        self.assertEqual(self.browser.evaluate("document.title"), "Changes to shop/db and shop/src")

        self.sh('cp -r src "$other"', other=path)
        self.environment["other"] = path
        self.review('agents resource diff shop/src "$other"')
        self.assert_shows(".subtitle, script, img", ["From shop/src to " + path])

    def test_what_cannot_be_seen_is_spelled_out(self):
        raw = "a\x1b[2J\r\x7f\x85\u202eb\u2066\u200b\xa0\ufeff\U000e0041é語".encode() + b"\xff\xc3"
        shown = r"a\x1b[2J\r\x7f\u0085\u202eb\u2066\u200b\u00a0\ufeff\U000e0041é語\xff\xc3"
        self.checkpoint()
        self.sql(f"UPDATE products SET name = CAST(x'00{raw.hex()}' AS TEXT) WHERE id = 1")
        with open(bytes(self.folder / "src") + b"/\n" + raw, "wb") as file:
            file.write(b"\t" + raw + b"\n")
        self.review()
        self.assert_shows("ins, #resource-2 .name, .lines td",
                          [r"\x00" + shown, r"\n" + shown, "\t" + shown])

    def test_right_to_left_text_cannot_swap_before_and_after(self):
        self.sql("UPDATE products SET name = 'ספל' WHERE id = 1")
        self.checkpoint()
        self.sql("UPDATE products SET name = 'מגש' WHERE id = 1")
        self.review()
        before, after = self.browser.each("del, ins", "e.getBoundingClientRect().left")
        self.assertLess(before, after)

    def test_the_policy_would_stop_markup_that_got_in(self):
        self.checkpoint()
        self.review()
        refused = self.browser.evaluate("""new Promise(done => {
          const refused = [];
          addEventListener('securitypolicyviolation', event => {
            if (refused.push(event.effectiveDirective) == 3) done(refused);
          });
          document.body.append(document.createRange().createContextualFragment(
              '<script>document.title = "run"</script><style>* {}</style><img src=x.png>'));
        })""")
        self.assertCountEqual(refused, ["script-src-elem", "style-src-elem", "img-src"])
        self.assertEqual(self.browser.evaluate("document.title"), "No changes")


class Looks(PageTest):
    def setUp(self):
        super().setUp()
        self.checkpoint()
        self.sh("sqlite3 shop.db < bad-migration.sql; sed -i s/50/5/ src/shop.conf\n"
                "printf 'w%.0s' {1..2000} > src/$(printf 'n%.0s' {1..200})\n"
                "mkdir new; agents resource add directory shop/new --path new")
        self.sql("CREATE TABLE wide (a, b, c, d);"
                 "INSERT INTO wide VALUES (NULL, zeroblob(99), char(27), hex(zeroblob(999)))")
        self.review()

    def test_both_schemes_are_legible(self):
        washes = set()
        for scheme, brightness in (("light", range(230, 256)), ("dark", range(40))):
            self.browser.open(self.page, scheme)
            (background,) = self.style("html", "backgroundColor")
            for channel in numbers_in(background.replace(",", "")):
                self.assertIn(channel, brightness, scheme)
            self.assertGreaterEqual(self.browser.evaluate(LOWEST_CONTRAST), 4.5, scheme)
            washes |= self.style("tr.added, tr.removed", "backgroundColor")
        self.assertEqual(len(washes), 4)

    def test_long_values_wrap_so_that_no_change_is_out_of_sight(self):
        self.sql("UPDATE products SET name = hex(zeroblob(100)) WHERE id = 1")
        self.review()
        self.browser.open(self.page, width=700)
        edges = self.browser.each("td.changed", "e.getBoundingClientRect().right")
        self.assertLess(max(edges), 700)

    def test_on_a_narrow_screen_only_row_grids_scroll_sideways(self):
        self.browser.open(self.page, width=340)
        overflows = self.browser.each("html, nav, .entry", "e.scrollWidth - e.clientWidth")
        self.assertEqual(set(overflows), {0})
        self.assertIn(True, self.browser.each(".scroll", "(e.scrollLeft = 50, e.scrollLeft > 0)"))


class Bounds(PageTest):
    def review(self, command="agents diff shop"):
        super().review(command)
        self.assertLess(self.page.stat().st_size, 3_500_000)

    def count(self, selector):
        return len(self.browser.each(selector, "0"))

    def unfold(self):
        """Clicks on the one entry that starts folded, and gives its name."""
        (name,) = self.browser.each("details:not([open]) .name", "(e.click(), e.innerText)")
        return name

    def fill(self, rows):
        self.sql("CREATE TABLE t (id INTEGER PRIMARY KEY, v)")
        self.checkpoint()
        self.sql(f"INSERT INTO t SELECT value, hex(zeroblob(100)) FROM generate_series(1, {rows})")

    def test_max_rows(self):
        self.fill(1500)
        self.review("agents diff shop --max-rows 7")
        self.assertEqual(self.count("tr.added"), 7)
        self.assert_shows(".totals p, .left-out", [
            "1,500 inserted", "Not shown: 1,493 rows inserted. A higher --max-rows shows more."])

    def test_more_rows_than_a_page_holds_leave_room_for_the_other_resources(self):
        self.fill(50_000)
        self.sh("echo last >> src/shop.conf")
        self.review("agents diff shop --max-rows 50000")
        self.assertEqual(self.unfold(), "t")
        (notice,) = self.browser.texts(".left-out")
        self.assertIn("without --html", notice)
        self.assertGreater(self.count(".rows tr.added"), 1000)
        self.assertEqual(self.count(".rows tr.added") + numbers_in(notice)[0], 50_000)
        self.assert_shows(".lines tr.added td", ["last"])

    def test_a_long_file_leaves_room_for_the_next(self):
        self.checkpoint()
        self.sh("seq -f '%090g' 50000 > src/a; echo last > src/z")
        self.review()
        self.assertEqual(self.unfold(), "a")
        (notice,) = self.browser.texts(".left-out")
        self.assertEqual(self.count("tr.added") + numbers_in(notice)[0], 50_001)
        self.assertEqual(self.browser.texts("tr.added td")[-1], "last")

    def test_many_files_and_tables(self):
        self.checkpoint()
        self.sql("BEGIN;" + "".join(f"CREATE TABLE t{i}_{'x' * 300} AS SELECT 1 AS v;"
                                    for i in range(1400)) + "COMMIT")
        for i in range(4000):
            (self.folder / f"src/{i}{'x' * 240}").write_text("line\n")
        self.review()
        self.assert_shows(".totals p", ["1,400 added", "1,400 inserted", "4,000 added"])
        lists = self.browser.each(".entries",
                                  "[e.children.length - 1, e.lastElementChild.innerText]")
        self.assertEqual([shown + numbers_in(notice)[0] for shown, notice in lists],
                         [1400, 1400, 4000])

    def test_many_columns(self):
        self.sql(f"CREATE TABLE t ({', '.join(f'c{i}' for i in range(150))});"
                 "INSERT INTO t (c0) VALUES (1)")
        self.checkpoint()
        self.sql("UPDATE t SET c149 = 5")
        self.review()
        self.assert_shows("td.changed, .left-out b", ["NULL → 5", "Not shown: 49 more columns."])

    def test_huge_values_are_shown_where_they_differ(self):
        def write(word):
            text = f"{'é' * 500_000} {word} {'é' * 500_000}"
            (self.folder / "src/long").write_text(text + "\n", encoding="utf-8")
            self.sql(f"UPDATE products SET name = '{text}', shelf = CAST('{text}' AS BLOB)"
                     " WHERE id = 1")

        write("old")
        self.checkpoint()
        write("new")
        self.review()
        self.assertLess(self.page.stat().st_size, 20_000)
        self.assert_shows("mark", ["old", "new", "old", "new"])
        self.assert_shows("samp", [])  # No character was cut in two.
        self.assertIn(b"new".hex(), self.browser.texts("ins .blob")[0])
        for text in self.browser.texts("q, .lines td"):
            _, skipped, shown, rest, _ = text.split("…")
            self.assertEqual(sum(numbers_in(skipped + rest)) + len(shown.encode()), 2_000_005)

    def test_every_changed_stretch_of_a_long_value_is_shown_or_counted(self):
        def write(text):
            self.sql(f"UPDATE products SET name = '{text}' WHERE id = 1")

        words = [f"word{i}" for i in range(3000)]
        write(" ".join(words))
        self.checkpoint()
        words[1] = "first"
        write(" ".join(words) + "<script>evil()</script>")
        self.review()
        for shown in (self.browser.texts("ins q")[0], self.sh("agents diff shop")):
            self.assertRegex(shown, r"(?s)word0 first word2.*word2999<script>evil\(\)</script>")
            self.assertNotIn("word1500", shown)

        words[100::100] = [f"new{i}" for i in range(29)]
        write(" ".join(words))
        self.review()
        for shown in (self.browser.texts("ins q")[0], self.sh("agents diff shop")):
            self.assertRegex(shown, r"(?s)first.*new0.*new6.*22 more changes")
            self.assertNotIn("new7", shown)

    def test_lines_that_the_comparison_did_not_keep(self):
        self.checkpoint()
        for name in "abc":
            (self.folder / "src" / name).write_text("x" * 7_000_000 + "\n")
        self.review()
        self.assert_shows(".left-out b", ["Not shown: its lines."])
        self.assertEqual(self.headlines()[-1], ["+", "c", "+1 -0"])
