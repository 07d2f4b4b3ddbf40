"""Every command line in the manual names a command and options that the product has.

Each line goes to the real parser with --help, so none is carried out.
"""

import re
import shlex
import subprocess
import tempfile
import unittest

from user import BUILD, ROOT

FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)
# Where a command can start: not in a path, and not as another command's operand.
START = re.compile(r'(?:^ *(?:\$ )?|\$\(|[;&|] +|-- |\d |or: |run: |": ")(?=agents +\S)', re.M)


def code_in(markdown):
    """Blocks and spans of code. A span may leave out `agents` before a group of commands."""
    for language, block in FENCE.findall(markdown):
        if language not in ("cmake", "cpp"):
            yield block.replace("\\\n", " ")
    for span in re.findall(r"`([^`]+)`", FENCE.sub("", markdown)):
        yield re.sub(r"^(?=(resource|sandbox) [a-z])", "agents ", span.replace("\n", " "))


def words_of(line):
    """The arguments of the command that starts the line. A synopsis gives all of its options."""
    if not re.search("['\"]", line):
        line = re.sub(r"\[--FIELD VALUE\]|\.\.\.|\[|\]|\| (?=-)", " ", line)
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    words = []
    for word in lexer:
        if word in ("--", "#") or set(word) <= set("();<>|&"):
            break
        words.append(word)
    return words[1:]


def command_lines(markdown):
    for code in code_in(markdown):
        for start in START.finditer(code):
            line = code[start.end():].split("\n")[0]
            # Such as the end of the JSON string that holds it.
            yield words_of(line if line.count('"') % 2 == 0 else line[:line.rindex('"')])


class Docs(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.state = self.enterContext(tempfile.TemporaryDirectory())

    def problem_with(self, words):
        is_add = words[:2] == ["resource", "add"]
        placeholders = ("TYPE", "NAME", "OPTION") if is_add else ("COMMAND",)
        words = [word for word in words if word not in placeholders]
        result = subprocess.run([BUILD / "bin/agents", "--help", *words], capture_output=True,
                                env={"AGENTS_HOME": self.state}, encoding="utf-8", check=False)
        if result.returncode != 0:
            return result.stderr.splitlines()[0]
        # The parser takes the fields of any type, but help lists only this one's.
        for option in (word.split("=")[0] for word in words if is_add and word.startswith("--")):
            if not re.search(rf"^  (-\w, )?{option} ", result.stdout, re.M):
                return f"the type has no {option}"
        return None

    def problems_in(self, markdown):
        return [f"agents {' '.join(words)}: {problem}" for words in command_lines(markdown)
                if (problem := self.problem_with(words))]

    def test_the_manual_is_right(self):
        pages = {path.relative_to(ROOT): path.read_text(encoding="utf-8")
                 for path in [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]}
        self.assertGreater(sum(len(list(command_lines(page))) for page in pages.values()), 150)
        self.assertEqual([f"{name}: {problem}" for name, page in pages.items()
                          for problem in self.problems_in(page)], [])

    def test_a_mistake_is_found_wherever_it_stands(self):
        for markdown in ["Run `agents\nrolback ID`.", "See `sandbox merge`.",
                         "```sh\nid=$(agents checkpoint shop --note 'a b')\n```",
                         "```sh\nagents resource add sqlite db \\\n  --bucket b\n```",
                         "```sh\nagents resource add sqlight db\n```",
                         "```sh\nagents log -n\n```",
                         "```sh\nclaude mcp add shop -- agents mcp shop --clone\n```",
                         "```text\nagents mcp SELECTOR... [--read-only | --clone]\n```",
                         '```json\n{"command": "timeout 9 agents checkpoint shop --quiet"}\n```',
                         '```json\n{"command": "agents checkpoint shop --quiet"}\n```']:
            self.assertEqual(len(self.problems_in(markdown)), 1, markdown)
