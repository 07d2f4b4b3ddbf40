"""Checks the DBX agents. It needs a finished build of the `test` preset.

The build, versions.json and the table in docs/guide/dbx.md must agree, each agent must have an
execution test, and no driver may repeat the foundation's work unless packaging/allowlist.json gives
a reason.
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from declared import (MANIFEST, PREFIX, VERSIONS, Agent, Problem, read_agents, read_json,
                      read_text, texts_of)

ALLOWLIST = "packaging/allowlist.json"
MANUAL = "docs/guide/dbx.md"
DRIVER_FOLDERS = ["src/drivers", "src/engines", "src/dbx/agents", "examples/agent"]

# What the foundation does, and how a second copy of it shows in a driver's code.
FOUNDATION = {
    "row-cap": r"(?i:\bmax_?rows\b)|SQL_ATTR_MAX_ROWS|sql_select_limit",
    "prefix-check": r'\b(starts_with|is|is_one_of|strn?casecmp|strn?cmp|compare|find)'
                    r'\([^"()]*"[A-Z( ]*\b(?i:SELECT)\b',
    "semicolon": r"""(ends_with\(|back\(\)\s*==\s*|find_last_not_of\()['"][^'"]*;""",
    "transaction-control": r'(starts_with\(|\bis\(|==\s*)"(?i:BEGIN|COMMIT|ROLLBACK)"',
    "schema-switch": r"(replace_all|runtime)\([^;]*\bswitch_schema\b",
    "timeout": r"timeoutSecs|SQL_ATTR_QUERY_TIMEOUT|max_execution_time|max_statement_time",
    "server": r'jsonrpc|\brpc::serve\b|\bLineChannel\b|\bstd::cin\b',
}
STRING_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')|//.*""")


def check_names(agents: list[Agent], names: Iterable[str], where: str) -> Iterator[str]:
    declared = {agent.name for agent in agents}
    yield from (f"{where} lacks {name}" for name in sorted(declared - set(names)))
    yield from (f"{where} has {name}, which {MANIFEST} lacks"
                for name in sorted(set(names) - declared))


def check_build(agents: list[Agent], build: Path) -> Iterator[str]:
    built = [name.removeprefix(PREFIX) for name in read_text(build / "dbx-agents.txt").split()]
    yield from check_names(agents, built, "the build")
    for agent in agents:
        if agent.name not in built:
            continue
        said = subprocess.run([agent.program(build), "--version"], stdin=subprocess.DEVNULL,
                              capture_output=True, text=True).stdout.strip()
        if said != f"{PREFIX}{agent.name} {agent.version}":
            yield f"the build of {agent.name} calls itself '{said}', against {VERSIONS}"


def check_versions(agents: list[Agent], source: Path) -> Iterator[str]:
    yield from check_names(agents, read_json(source / VERSIONS, dict), VERSIONS)
    for agent in agents:
        if agent.version and not re.fullmatch(r"\d+\.\d+\.\d+", agent.version):
            yield f"{VERSIONS}: the version of {agent.name} is not like 1.2.3"


def check_manual(agents: list[Agent], source: Path) -> Iterator[str]:
    rows = {}
    for line in read_text(source / MANUAL).splitlines():
        if line.startswith(f"| `{PREFIX}"):
            program, *cells = (cell.strip(" `") for cell in line.strip("|").split("|"))
            rows[program.removeprefix(PREFIX)] = cells
    yield from check_names(agents, rows, f"the table in {MANUAL}")
    for agent in agents:
        expected = [agent.label, agent.version, agent.driver, agent.slot]
        if rows.get(agent.name, expected)[:len(expected)] != expected:
            yield f"{MANUAL}: the row of {agent.name} should say: {' | '.join(expected)}"


def check_tests(agents: list[Agent], build: Path) -> Iterator[str]:
    listing = subprocess.run(["ctest", "--test-dir", build, "--show-only=json-v1"],
                             stdout=subprocess.PIPE, check=True).stdout
    tests = [re.split(r"[^a-z0-9]+", test["name"].lower()) for test in json.loads(listing)["tests"]
             if {"name": "DISABLED", "value": True} not in test.get("properties", [])]
    # The agent's name comes right after the suite's: "odbc_sqlite" is no test of "sqlite".
    tested = {agent for words in tests for suite, agent in zip(words, words[1:])
              if suite == "execution"}
    yield from (f"{agent.name} has no execution test" for agent in agents
                if agent.name not in tested)


def repetitions(source: Path) -> Iterator[tuple[str, str, int]]:
    """Gives each file, rule and line."""
    for folder in DRIVER_FOLDERS:
        for file in sorted((source / folder).rglob("*.[ch]pp")):
            code = STRING_OR_COMMENT.sub(lambda found: found[1] or "", read_text(file))
            for rule, pattern in FOUNDATION.items():
                if rule == "row-cap" and "TableChange" in code:
                    continue  # A diff of two checkpoints shows a sample of rows, and runs no query.
                if found := re.search(pattern, code):
                    yield str(file.relative_to(source)), rule, code.count("\n", 0, found.end()) + 1


def check_drivers(source: Path) -> Iterator[str]:
    unused = set()
    for entry in read_json(source / ALLOWLIST, list):
        file, rule, _ = texts_of(entry, ["file", "rule", "reason"], f"{ALLOWLIST}: each entry")
        unused.add((file, rule))
    for file, rule, line in repetitions(source):
        if (file, rule) not in unused:
            yield (f"{file}:{line}: repeats the foundation's work ({rule}); use src/sql or src/dbx,"
                   f" or give the reason in {ALLOWLIST}")
        unused.discard((file, rule))
    yield from (f"{ALLOWLIST}: {file} needs no exception from {rule}"
                for file, rule in sorted(unused))


def validate(source: Path, build: Path) -> list[str]:
    try:
        agents = read_agents(source)
        return [*check_versions(agents, source), *check_build(agents, build),
                *check_manual(agents, source), *check_tests(agents, build), *check_drivers(source)]
    except (Problem, OSError, subprocess.CalledProcessError) as error:
        return [str(error)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in ("source", "build"):
        parser.add_argument(folder, type=Path, help=f"the {folder} folder")
    if problems := validate(**vars(parser.parse_args())):
        sys.exit("\n".join(f"error: {problem}" for problem in problems))
    print("The agents are in order.")


if __name__ == "__main__":
    main()
