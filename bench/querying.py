"""Times queries of a checkpoint beside those of the live database, and `blame`."""

import shlex
from collections.abc import Callable

import datasets
import options
import report
from measuring import Peer, Row, expect, say, scratch_folder, shell
from subjects import NAME, Database, Duckdb, Mariadb, Postgres, Sqlite

ENGINES: dict[str, tuple[Callable[[], Database], str]] = {
    "sqlite": (Sqlite, "ratio at most 3"), "postgres": (Postgres, "ratio at most 2"),
    "mysql": (Mariadb, "ratio at most 2"), "duckdb": (Duckdb, "")}
QUERIES = {
    "a table's sums": "SELECT count(*), sum(customer), sum(length(note)) FROM t0",
    "one row": "SELECT code FROM t0 WHERE id = 50"}
STEPS = 1000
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


def measure_blame(runs: int, scale: float) -> str:
    """Each step updates one row, of each table in turn. Every tenth turn it is the first."""
    database = Sqlite()
    database.fill(scale)
    database.register()
    shell("cp data.db peer.db")
    own = 0
    for step in range(STEPS):
        turn, place = divmod(step, len(datasets.TABLES))
        row = 1 if turn % 10 == 0 else 2 + turn
        own += place == 0 and row == 1
        shell(f"agents resource write {NAME} 2>&1 --data"
              f" 'UPDATE {datasets.TABLES[place]} SET customer = customer + 1 WHERE id = {row}'")
    ours, peer = Row("blame"), Peer("sqldiff")
    for _ in range(runs):
        found = ours.run_ours(f"agents blame {NAME} {datasets.TABLES[0]} 1")
        expect(found.count("Step "), own, "the number of steps that changed the row")
        peer.run("sqldiff peer.db data.db")
    return (f"`blame` of a row over {STEPS:,} steps in {report.megabytes(database.size)} of SQLite"
            f" takes {report.duration(ours.seconds)}, which is {ours.seconds / peer.seconds:.2f}"
            " times one `sqldiff` (target: under 1).")


def main() -> None:
    chosen = options.parse("bench/past", __doc__, [*ENGINES, "blame"])
    lines, remarks = [], []
    for case in dict.fromkeys(chosen.only or [*ENGINES, "blame"]):
        with scratch_folder():
            if case == "blame":
                remarks.append(measure_blame(chosen.runs, chosen.scale))
            else:
                make, target = ENGINES[case]
                lines += measure(make(), target, chosen.runs, chosen.scale)
    parts = [report.table(lines)] if lines else []
    report.conclude("bench/past", [*parts, *remarks], chosen.runs, chosen.publish)


if __name__ == "__main__":
    main()
