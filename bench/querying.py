"""Times queries of a checkpoint beside the same queries of the live database."""

import shlex
from collections.abc import Callable

import options
import report
from measuring import Row, expect, say, scratch_folder, shell
from subjects import NAME, Database, Duckdb, Mariadb, Postgres, Sqlite

ENGINES: dict[str, tuple[Callable[[], Database], str]] = {
    "sqlite": (Sqlite, "ratio at most 3"), "postgres": (Postgres, "ratio at most 2"),
    "mysql": (Mariadb, "ratio at most 2"), "duckdb": (Duckdb, "")}
QUERIES = {
    "a table's sums": "SELECT count(*), sum(customer), sum(length(note)) FROM t0",
    "one row": "SELECT code FROM t0 WHERE id = 50"}
SAMPLES = 3  # For each run.


def allow_clones(database: Database) -> None:
    if isinstance(database, Postgres):
        shell(f"{database.admin} -c 'ALTER ROLE bench CREATEDB'")
    if isinstance(database, Mariadb):
        shell(f"{database.admin} -e 'GRANT ALL ON `bench\\_sandbox\\_%`.* TO bench@localhost'")


def measure(database: Database, target: str, runs: int, scale: float) -> list[dict[str, str]]:
    database.fill(scale)
    allow_clones(database)
    database.register()
    checkpoint = shell(f"agents checkpoint {NAME}")
    database.change()
    lines = []
    for title, sql in QUERIES.items():
        command = f"agents resource query {NAME} --format csv {shlex.quote(sql)}"
        first, past, live = Row("first"), Row("past"), Row("live")
        shell("agents gc")
        answer = first.run_ours(f"{command} --at {checkpoint}")
        for _ in range(runs * SAMPLES):
            expect(past.run_ours(f"{command} --at {checkpoint}"), answer, "the second answer")
            expect(live.run_ours(command), answer, "the answer on columns that have not changed")
        lines.append({"Query": f"{database.title}, {title} in {report.megabytes(database.size)}",
                      "First": report.duration(first.seconds),
                      "Again": report.duration(past.seconds),
                      "Live": report.duration(live.seconds),
                      "Ratio": f"{past.seconds / live.seconds:.2f}", "Target": target})
        say(", ".join(lines[-1].values()))
    shell("agents gc")
    return lines


def main() -> None:
    chosen = options.parse("bench/past", __doc__, ENGINES)
    lines = []
    for case in dict.fromkeys(chosen.only or ENGINES):
        make, target = ENGINES[case]
        with scratch_folder():
            lines += measure(make(), target, chosen.runs, chosen.scale)
    text = f"{report.table(lines)}\n\nRuns: {chosen.runs}.\n{report.conditions()}"
    print(text)
    if chosen.publish:
        report.publish("bench/past", text)


if __name__ == "__main__":
    main()
