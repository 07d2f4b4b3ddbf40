"""Shows what one very large value and very many tables cost."""

import report
from measuring import Peer, Row, expect, scratch_folder, shell
from subjects import NAME, Database, Duckdb, Mariadb

VALUE_BYTES = 200_000_000
TABLES = 5000
PIECE_BYTES = 32  # The text that SQL repeats.
COLUMN_TYPES = {"mysql": "LONGTEXT"}


def _text(subject: Database, letter: str, size: int) -> str:
    piece, times = f"'{letter * (PIECE_BYTES - 1)} '", size // PIECE_BYTES
    if subject.kind == "sqlite":
        return f"replace(printf('%.*c', {times}, '.'), '.', {piece})"
    return f"repeat({piece}, {times})"


def measure_value(subject: Database, scale: float) -> dict[str, str]:
    """The value is replaced by another. The revert must keep a later change of its row."""
    size = int(VALUE_BYTES * scale)
    with scratch_folder():
        subject.create()
        if isinstance(subject, Mariadb):  # By default it takes no value beyond 16 MB.
            shell(f"{subject.admin} -e 'SET GLOBAL max_allowed_packet = 1073741824'")
        column = COLUMN_TYPES.get(subject.kind, "TEXT")
        subject.sql(f"CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, body {column});"
                    f" INSERT INTO t VALUES (1, 0, {_text(subject, 'a', size)})")
        subject.register()
        rows = [Row(work) for work in ("Checkpoint", "Diff", "Revert", "Rollback")]
        checkpoint, diff, revert, rollback = rows
        first = subject.time_checkpoint(checkpoint)
        subject.sql(f"UPDATE t SET body = {_text(subject, 'b', size)}")
        second = subject.time_checkpoint(checkpoint)
        diff.run_ours(f"agents diff {first} {second}")
        subject.sql("UPDATE t SET n = 1")
        revert.run_ours(f"agents revert {first}..{second} --yes")
        expect(subject.sql("SELECT count(*) FROM t WHERE n = 1 AND body LIKE 'a%'"), "1",
               "reverted rows")
        rollback.run_ours(f"agents rollback {second}")
        expect(subject.sql("SELECT count(*) FROM t WHERE n = 0 AND body LIKE 'b%'"), "1",
               "rolled back rows")
        return {f"Memory for one value of {report.megabytes(size)}": subject.title,
                **{row.work: report.megabytes(row.peak_bytes) for row in rows}}


def measure_tables(runs: int, scale: float) -> dict[str, str]:
    count = max(int(TABLES * scale), 1)
    with scratch_folder():
        subject = Duckdb()
        for first in range(0, count, 500):
            subject.sql("".join(
                f"CREATE TABLE t{i} AS SELECT range AS id, 'row ' || range AS note FROM range(10);"
                for i in range(first, min(first + 500, count))))
        subject.register()
        checkpoint = shell(f"agents checkpoint {NAME}")
        subject.sql("UPDATE t0 SET note = 'changed' WHERE id = 1")
        row = Row(f"DuckDB, diff of one row among {count:,} tables", [Peer("EXPORT DATABASE")])
        for _ in range(runs):
            expect("changed" in row.run_ours(f"agents diff {checkpoint}"), True, "the row's diff")
            row.run_peer(f"{subject.client} \"EXPORT DATABASE 'dump'\"")
            shell("rm -r dump")
        return {"Work": row.work, "Time": report.duration(row.seconds),
                "Memory": report.megabytes(row.peak_bytes),
                "`EXPORT DATABASE`": report.duration(row.peers[0].seconds)}
