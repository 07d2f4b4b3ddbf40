"""Times a revert beside a rollback and `steps` on a long history, and weighs a large revert."""

import json
import shlex
from collections.abc import Callable

import options
import report
from histories import grow_history
from measuring import Row, expect, say, scratch_folder, shell
from subjects import NAME, Database, Duckdb, Mariadb, Postgres, Sqlite

ENGINES: dict[str, Callable[[], Database]] = {
    "sqlite": Sqlite, "postgres": Postgres, "mysql": Mariadb, "duckdb": Duckdb}
LATER_ROWS = 10
FEW_STEPS, MANY_STEPS = 10, 10_000
STEPS_SAMPLES = 5  # For each run.
LARGE_ROWS = 5_000_000
REVERT = "agents revert last"

Line = dict[str, str]


def line(row: Row, target: str, beside: Row | None = None) -> Line:
    return {"Work": row.work, "Time": report.duration(row.seconds),
            "Compared with": f"{beside.work}: {report.duration(beside.seconds)}" if beside else "",
            "Ratio": f"{row.seconds / beside.seconds:.2f}" if beside else "",
            "Peak memory": report.megabytes(row.peak_bytes), "Target": target}


def run_step(database: Database, statement: str) -> None:
    shell(f"agents run {NAME} -- {database.client} {shlex.quote(statement)}")


def measure_revert(database: Database, runs: int, scale: float) -> Line:
    """Both take back the same kind of step, after later rows have come into its table."""
    database.fill(scale)
    database.register()
    revert = Row(f"{database.title}, revert in {report.megabytes(database.size)}")
    rollback = Row("rollback")
    for run in range(runs):
        say(f"{database.title}: run {run + 1} of {runs}")
        first = database.rows.count + 1 + run * LATER_ROWS
        values = ", ".join(f"({id}, 0, 0, '', '')" for id in range(first, first + LATER_ROWS))
        later = f"INSERT INTO t0 VALUES {values}"
        checkpoint = shell(f"agents checkpoint {NAME}")
        digest = database.digest()
        run_step(database, database.rows.change())
        database.sql(later)
        database.time_rollback(rollback, checkpoint, digest)

        run_step(database, database.rows.change())
        database.sql(later)
        revert.run_ours(REVERT)
        expect(database.sql(f"SELECT count(*) FROM t0 WHERE id >= {first}"), str(LATER_ROWS),
               "the later rows")
        database.sql(f"DELETE FROM t0 WHERE id >= {first}")
        expect(database.digest(), digest, f"{database.title}'s dump after a revert")
    return line(revert, "ratio at most 1.5", rollback)


def measure_large_revert(database: Database, scale: float) -> Line:
    """It is slow, and its memory hardly varies, so it runs once."""
    count = max(int(LARGE_ROWS * scale), 1)
    database.create()
    with open("large.tsv", "w") as file:
        file.writelines(f"{id}\t{id}\t0.5\tcode{id}\tnote\n" for id in range(1, count + 1))
    database.load_table("large")
    database.register()
    say(f"{database.title}: changing {count:,} rows")
    run_step(database, "UPDATE large SET customer = -id")
    database.sql("INSERT INTO large VALUES (0, 0, 0, '', '')")
    revert = Row(f"{database.title}, revert of {count:,} rows")
    revert.run_ours(REVERT)
    expect(database.sql("SELECT count(*) FROM large WHERE customer = id"), str(count + 1),
           "the right rows after a revert")
    return line(revert, "under 200 MB")


def measure_steps(runs: int, scale: float) -> Line:
    many = max(int(MANY_STEPS * scale), FEW_STEPS)
    short, long = Row(f"of {FEW_STEPS}"), Row(f"`steps -n {FEW_STEPS}` of {many:,}")
    for row in grow_history(NAME, [(short, FEW_STEPS), (long, many - FEW_STEPS)]):
        for _ in range(runs * STEPS_SAMPLES):
            listed = json.loads(row.run_ours(f"agents steps -n {FEW_STEPS} --json"))
            expect(len(listed["steps"]), FEW_STEPS, "the steps listed")
    return line(long, "ratio under 2", short)


def measure(case: str, runs: int, scale: float) -> Line:
    if case == "steps":
        return measure_steps(runs, scale)
    if case in ENGINES:
        return measure_revert(ENGINES[case](), runs, scale)
    return measure_large_revert(ENGINES[case.removeprefix("large-")](), scale)


def main() -> None:
    cases = [*ENGINES, "steps", *(f"large-{engine}" for engine in ENGINES)]
    chosen = options.parse("bench/reverts", __doc__, cases)
    lines = []
    for case in dict.fromkeys(chosen.only or cases):
        with scratch_folder():
            lines.append(measure(case, chosen.runs, chosen.scale))
        say(", ".join(filter(None, lines[-1].values())))
    runs = f"Runs: {chosen.runs}, and 1 of each large revert."
    text = f"{report.table(lines)}\n\n{runs}\n{report.conditions()}"
    print(text)
    if chosen.publish:
        report.publish("bench/reverts", text)


if __name__ == "__main__":
    main()
