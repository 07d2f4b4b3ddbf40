"""A long history, for the benchmarks of what must not grow with it."""

from collections.abc import Iterator

from measuring import Row, say, shell, start_afresh


def grow_history(name: str, stages: list[tuple[Row, int]]) -> Iterator[Row]:
    """Registers a SQLite database. Gives each stage's row once its further steps are made."""
    shell("sqlite3 data.db 'CREATE TABLE counter AS SELECT 0 AS n'")
    start_afresh(f"sqlite {name} --path data.db")
    write = f"agents resource write {name} --data 'UPDATE counter SET n = n + 1'"
    for row, count in stages:
        say(f"Making {count:,} steps")
        shell(f"for _ in $(seq {count}); do {write} >/dev/null || exit; done")
        yield row
