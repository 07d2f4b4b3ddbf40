"""Shows how our time and memory grow with ten times the data, and with a long history."""

from collections.abc import Callable

import extremes
import options
import report
from measuring import Row, say, scratch_folder, shell
from mysql_cases import Mysql
from subjects import NAME, Database, Duckdb, Mariadb, Postgres, Sqlite, Subject, Tree

GROWTH = 10
HISTORY = 1000
HISTORY_SCALE = 0.02  # Small data, in which a cost of the history would stand out.
HISTORY_SAMPLES = 5  # For each run,
UNCHANGED_SAMPLES = 3  # and so are these.

SUBJECTS: dict[str, Callable[[], Subject]] = {
    "sqlite": Sqlite, "postgres": Postgres, "mysql": Mariadb, "duckdb": Duckdb, "tree": Tree,
    "mysql9": Mysql}


def measure_size(subject: Subject, runs: int, scale: float) -> list[Row]:
    """A first checkpoint and a rollback are slow to prepare or to check, so they run once."""
    with scratch_folder():
        subject.fill(scale)
        subject.register()
        rows = first, repeat, unchanged, diff, rollback = [
            Row(f"{subject.title}, {work}", size=subject.size)
            for work in ("first checkpoint", "repeat checkpoint", "nothing changed", "diff",
                         "rollback")]
        for row in [first, *[repeat] * runs]:
            subject.change()
            checkpoint = subject.time_checkpoint(row)
        subject.rest()
        for _ in range(runs * UNCHANGED_SAMPLES):
            subject.time_unchanged(unchanged)
        digest = subject.digest()
        subject.change()
        diff.run_ours(f"agents diff {checkpoint}")
        subject.time_rollback(rollback, checkpoint, digest)
        return rows


def measure_history(runs: int, scale: float) -> tuple[Row, Row]:
    """Each checkpoint follows a change, so each leaves a pack."""
    with scratch_folder():
        subject = Sqlite()
        subject.fill(scale * HISTORY_SCALE)
        early, late = Row("early"), Row("late")
        for _ in range(runs * HISTORY_SAMPLES):
            subject.register()
            shell(f"agents checkpoint {NAME}")
            subject.change()
            subject.time_checkpoint(early)
        say(f"Taking {HISTORY:,} checkpoints")
        for _ in range(HISTORY - 2):
            subject.change()
            shell(f"agents checkpoint {NAME}")
        for _ in range(runs * HISTORY_SAMPLES):
            subject.change()
            subject.time_checkpoint(late)
        return early, late


def growth(work: str, small: Row, large: Row, labels: tuple[str, str]) -> dict[str, str]:
    return {"Work": work,
            f"Time {labels[0]}": report.duration(small.seconds),
            f"Time {labels[1]}": report.duration(large.seconds),
            "Time ratio": f"{large.seconds / small.seconds:.1f}",
            f"Memory {labels[0]}": report.megabytes(small.peak_bytes),
            f"Memory {labels[1]}": report.megabytes(large.peak_bytes),
            "Memory ratio": f"{large.peak_bytes / small.peak_bytes:.1f}"}


def main() -> None:
    cases = [*SUBJECTS, "history", "value", "tables"]
    chosen = options.parse("bench/scale", __doc__, cases)
    wanted = chosen.only or cases
    small: list[Row] = []
    large: list[Row] = []
    for make in (SUBJECTS[case] for case in SUBJECTS if case in wanted):
        small += measure_size(make(), chosen.runs, chosen.scale)
        large += measure_size(make(), chosen.runs, chosen.scale * GROWTH)
    parts = []
    if large:
        parts += [report.table([growth(one.work, one, other, ("at 1×", f"at {GROWTH}×"))
                                for one, other in zip(small, large)]),
                  f"Sizes at {GROWTH}×: {report.sizes(large)}."]
    if "history" in wanted:
        early, late = measure_history(chosen.runs, chosen.scale)
        labels = ("after 1", f"after {HISTORY:,}")
        parts.append(report.table([growth("The next checkpoint", early, late, labels)]))
    if "value" in wanted:
        databases: list[Database] = [Sqlite(), Postgres(), Mariadb(), Duckdb()]
        parts.append(report.table([extremes.measure_value(each, chosen.scale)
                                   for each in databases]))
    if "tables" in wanted:
        parts.append(report.table([extremes.measure_tables(chosen.runs, chosen.scale)]))
    text = "\n\n".join([*parts, report.conditions()])
    print(text)
    if chosen.publish:
        report.publish("bench/scale", text)


if __name__ == "__main__":
    main()
