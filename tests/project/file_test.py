"""The parser of agents.yaml, and the published schema against it."""

import json
import re

import jsonschema
import yaml

from world import FOLDER_ONLY, ROOT, ProjectTest

SCHEMA = json.loads((ROOT / "docs/reference/agents.schema.json").read_text(encoding="utf-8"))


def with_entry(entry):
    return FOLDER_ONLY + f"  it: {entry}\n"


# The text, the line, and words of the error or its hint.
MISTAKES = [
    ("", None, "no resources"),
    ("resource:\n  a: {}\n", 1, "did you mean 'resources'?"),
    ("resources:\n  - src\n", 1, "without a dash"),
    ("name: my shop\n" + FOLDER_ONLY, 1, "use letters"),
    ("name: sandbox\n" + FOLDER_ONLY, 1, "are taken"),
    (FOLDER_ONLY + "  a/b: {type: file, path: x}\n", 3, "without a namespace"),
    (with_entry("{path: x}"), 3, "has no 'type'"),
    (with_entry("{type: sqlite}"), 3, "lacks 'path'"),
    (with_entry("{type: sqlite, path: /x}"), 3, "absolute path"),
    (with_entry("{type: sqlite, path: x, env-file: ~/.env}"), 3, "absolute path"),
    (with_entry("{type: postgres, host: /run/postgresql}"), 3, "host-env: VARIABLE"),
    (with_entry("{type: sqlite, path: x, path-env: X}"), 3, "in two ways"),
    (with_entry("{type: sqlite, path: x, env_file: .env}"), 3, "did you mean 'env-file'?"),
    (with_entry("{type: sqlite, path: x, read-only: maybe}"), 3, "true or false"),
    (with_entry("{type: sqlite, path: x, hide: [a, '']}"), 3, "empty item"),
    (with_entry("{type: mysql, password: 's3cr3t#P@ss'}"), 3, "password-env: VARIABLE"),
    (with_entry("{type: mysql, password-env: 's3cr3t#P@ss'}"), 3, "only the name"),
    (with_entry("{type: mysql, host: '${DB_HOST}'}"), 3, "host-env: VARIABLE"),
    (with_entry("{type: mysql, port: many}"), 3, "whole number"),
    (with_entry("{type: mysql, from: compose.yaml}"), 3, "FILE:ENTRY"),
    (with_entry("{type: lsp, root: ., command-env: X}"), 3, "cannot choose a program"),
    (FOLDER_ONLY + "guard:\n  max-rows-lost: -1\n", 4, "from 0"),
    (FOLDER_ONLY + "guard:\n  action: revrt\n", 4, "did you mean 'revert'?"),
    (FOLDER_ONLY + "guard:\n  protect:\n    - src: lib\n", 5, "no space after a colon"),
    (FOLDER_ONLY + "keep: {max-size: 10}\n", 3, "such as 10GB"),
]
# Those that no schema can find.
OTHER_MISTAKES = [
    (with_entry("{type: postgress}"), 3, "did you mean 'postgres'?"),
    (FOLDER_ONLY + "guard:\n  protect:\n    - src:a\n    - scr:b\n", 6, "no resource 'scr'"),
    (FOLDER_ONLY + "  src: {type: file, path: x}\n", 3, "given twice"),
    (with_entry("{type: file, path: x, exclude: [*.log]}"), 3, "in quotes"),
    (FOLDER_ONLY + "  it:\n    type: file\n    path: x\n    hide:\n      - !a\n", 7, "in quotes"),
    ("resources:\n\tsrc: {type: file, path: x}\n", 2, "spaces, not tabs"),
    (FOLDER_ONLY + "---\nname: x\n", 4, "second document"),
    ("a: &a [x, x]\n" + "".join(f"{'a' * (n + 1)}: &{'a' * (n + 1)} [*{'a' * n}, *{'a' * n}]\n"
                                for n in range(1, 40)), None, "larger than 1 MiB"),
]


class File(ProjectTest):
    def outcome(self, text):
        self.write("agents.yaml", text)
        return json.loads(self.attempt("init", "--dry-run", "--json", "--client", "none").stdout)

    def assert_both_say(self, valid, text):
        outcome = self.outcome(text)
        self.assertEqual(outcome["success"], valid, f"{text}\n{outcome}")
        errors = list(jsonschema.Draft202012Validator(SCHEMA).iter_errors(yaml.safe_load(text)))
        self.assertEqual(not errors, valid, f"{text}\n{errors}")

    def test_an_error_has_the_line_and_the_fix(self):
        for text, line, words in MISTAKES + OTHER_MISTAKES:
            with self.subTest(text[:200]):
                error = self.outcome(text)
                self.assertIn(words, f"{error.get('cause')} {error.get('hint')}")
                self.assertTrue(line is None or error["cause"].startswith(f"line {line}:"), error)

    def test_the_schema_refuses_what_the_parser_refuses(self):
        jsonschema.Draft202012Validator.check_schema(SCHEMA)
        for text, _, _ in MISTAKES:
            self.assert_both_say(False, text)

    def test_both_know_each_key_of_each_type(self):
        values = {"integer": 1, "boolean": True}
        fixed = {"agent", "allow_read", "command", "confine", "docker_path"}
        for kind in self.agents("type", "list")["types"]:
            if not kind["user_addable"]:
                continue
            for by_variable in (False, True):
                entry = {"type": kind["name"]}
                for name, field in kind["fields"].items():
                    key = name.replace("_", "-")
                    if by_variable and name not in fixed:
                        entry[key + "-env"] = "X"
                    else:
                        entry[key + "-file" * field["secret"]] = values.get(field["type"], "x")
                self.assert_both_say(True, with_entry(json.dumps(entry)))
            self.assert_both_say(False, with_entry(json.dumps({**entry, "colour": "red"})))

    def test_both_take_the_manuals_examples_and_what_init_writes(self):
        self.write("package.json")
        self.write(".env", "DB_PORT=5432\nDB_NAME=x\nLOG_DATABASE_URL=sqlite:///1:%20no.db\n")
        texts = [self.plan()["file"]]
        for page in ("guide/init.md", "reference/agents-yaml.md"):
            blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
            texts += [each for each in blocks if "resources:" in each]
        self.assertGreater(len(texts), 3)
        for text in texts:
            self.assert_both_say(True, text)

    def test_it_reads_the_same_however_it_was_saved(self):
        text = "name: café\n" + with_entry("{type: sqlite, path: a.db, volatile: [a, b]}")
        self.write("agents.yaml", text)
        self.init()
        plain = self.plan()["resources"]
        for saved in (text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"),
                      f"---\n{text}...\n".encode()):
            (self.root / "agents.yaml").write_bytes(saved)
            self.assertEqual(self.plan()["resources"], plain)
            self.init()
            self.assertFalse(self.init()["changes"])
