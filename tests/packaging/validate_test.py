"""The validation script passes a small project that is in order, and fails each that is not."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "packaging/validate.py"
MANUAL = "docs/guide/dbx.md"
DRIVER = "src/drivers/toy/driver.cpp"
PROJECT = {
    "versions.json": '{"toy": "1.2.3"}',
    "packaging/agents.json": '{"toy": {"label": "Toy", "driver": "bundled", "slot": "h2"}}',
    "packaging/allowlist.json": "[]",
    MANUAL: "| `dbx-agent-toy` | Toy | 1.2.3 | bundled | `h2` |\n",
    DRIVER: 'run("SELECT 1");  // The executor applies max_rows.\n',
    "build/dbx-agents.txt": "dbx-agent-toy\n",
    "build/bin/dbx-agent-toy": "#!/bin/sh\necho dbx-agent-toy 1.2.3\n",
    "build/CTestTestfile.cmake": "add_test(dbx.execution.toy true)\n",
}


def changed(file, old, new):
    return {file: PROJECT[file].replace(old, new)}


def allowing(**entry):
    return {"packaging/allowlist.json": json.dumps([{"file": DRIVER, **entry}])}


class Validation(unittest.TestCase):
    def validate(self, changes):
        with tempfile.TemporaryDirectory() as folder:
            for name, text in (PROJECT | changes).items():
                file = Path(folder, name)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text)
                file.chmod(0o755)
            return subprocess.run([sys.executable, "-B", SCRIPT, folder, Path(folder, "build")],
                                  capture_output=True, text=True)

    def assert_passes(self, changes):
        done = self.validate(changes)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def assert_fails(self, changes, problem):
        done = self.validate(changes)
        self.assertEqual(done.returncode, 1)
        self.assertIn(problem, done.stderr)
        self.assertNotIn("Traceback", done.stderr)

    def test_passes_a_project_that_is_in_order(self):
        self.assert_passes({})

    def test_the_versions_must_agree(self):
        self.assert_fails({"versions.json": "{}"}, "versions.json lacks toy")
        self.assert_fails(changed("versions.json", "}", ', "old": "1.0.0"}'), "has old")
        self.assert_fails(changed("versions.json", "1.2.3", "next"), "is not like 1.2.3")
        self.assert_fails({"versions.json": "{"}, "is not JSON")

    def test_the_build_must_agree(self):
        self.assert_fails({"build/dbx-agents.txt": ""}, "the build lacks toy")
        self.assert_fails(changed("build/dbx-agents.txt", "\n", " dbx-agent-new"), "build has new")
        self.assert_fails(changed("build/bin/dbx-agent-toy", "1.2.3", "1.2.2"), "calls itself")

    def test_the_manual_must_agree(self):
        self.assert_fails({MANUAL: "dbx-agent-toy"}, f"{MANUAL} lacks toy")
        for old, new in (("1.2.3", "1.2.2"), ("bundled", "external"), ("Toy", "T"), ("h2", "h3")):
            self.assert_fails(changed(MANUAL, old, new), "Toy | 1.2.3 | bundled | h2")

    def test_an_agent_needs_a_label_and_a_mode(self):
        self.assert_fails(changed("packaging/agents.json", "Toy", " "), "toy needs a label")
        self.assert_fails(changed("packaging/agents.json", "bundled", "x"), "bundled or external")

    def test_an_agent_needs_an_execution_test(self):
        tests = "build/CTestTestfile.cmake"
        disabled = "\nset_tests_properties(dbx.execution.toy PROPERTIES DISABLED ON)\n"
        for old, new in (("execution", "metadata"), ("toy", "odbc_toy"), ("\n", disabled)):
            self.assert_fails(changed(tests, old, new), "toy has no execution test")

    def test_a_driver_may_not_repeat_the_foundation(self):
        for rule, code in (("row-cap", "if (++count > max_rows) break;"),
                           ("prefix-check", 'if (to_lower(sql).starts_with("select")) {}'),
                           ("prefix-check", 'first.is_one_of(\n"WITH SELECT");'),
                           ("semicolon", "if (sql.back() == ';') sql.pop_back();"),
                           ("transaction-control", 'if (sql == "COMMIT") commit();'),
                           ("schema-switch", 'run(replace_all(dialect.switch_schema, "{}", s));'),
                           ("timeout", "set(SQL_ATTR_QUERY_TIMEOUT, seconds);"),
                           ("server", 'f("http://"); std::getline(std::cin, line);')):
            self.assert_fails({DRIVER: code}, f"repeats the foundation's work ({rule})")

    def test_an_engine_is_checked_as_a_driver_is(self):
        self.assert_fails({"src/engines/toy/sql/driver.cpp": "limit(max_rows);"}, "(row-cap)")

    def test_an_exception_needs_a_reason_and_a_use(self):
        capped = {DRIVER: "\nlimit(max_rows);"}
        self.assert_passes(capped | allowing(rule="row-cap", reason="The wire has no cursors."))
        self.assert_fails(capped | allowing(rule="row-cap", reason=""), "needs a reason")
        self.assert_fails(capped | allowing(rule="timeout", reason="None."), "driver.cpp:2:")
        self.assert_fails(allowing(rule="row-cap", reason="Once."), "needs no exception")
