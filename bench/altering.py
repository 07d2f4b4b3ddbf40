"""Takes back an ALTER TABLE beside a repeat checkpoint, and times what a writer has to wait."""

import random
import subprocess
import threading
import time
from collections.abc import Callable

import options
import report
from measuring import Row, expect, say, scratch_folder, shell
from subjects import NAME, Mariadb, Postgres

Server = Postgres | Mariadb
SERVERS: dict[str, Callable[[], Server]] = {"postgres": Postgres, "mysql": Mariadb}
ALTERATIONS = {"SET DEFAULT": "ALTER TABLE t0 ALTER COLUMN customer SET DEFAULT 7",
               "ADD COLUMN": "ALTER TABLE t0 ADD COLUMN discount INTEGER"}
WRITES_PER_SECOND = 200


def longest_stall(server: Server, command: str) -> float:
    """Runs the command while a client updates rows of t0, to the values that they have."""
    outputs: list[str] = []
    work = threading.Thread(target=lambda: outputs.append(shell(command)))
    with subprocess.Popen(server.session, shell=True, text=True, bufsize=1,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        def write() -> float:
            assert client.stdin and client.stdout
            row = random.randint(1, server.rows.count)
            start = time.perf_counter()
            client.stdin.write(f"UPDATE t0 SET amount = amount WHERE id = {row}; SELECT 1;\n")
            expect(client.stdout.readline(), "1\n", "the answer to the writing client")
            return time.perf_counter() - start

        write()  # It connects.
        work.start()
        stalls = []
        while work.is_alive():
            stalls.append(write())
            time.sleep(max(0, 1 / WRITES_PER_SECOND - stalls[-1]))
    expect(len(outputs), 1, f"the successful runs of {command}")
    return max(stalls)


def measure(server: Server, runs: int, scale: float) -> list[dict[str, str]]:
    server.fill(scale)
    server.register()
    shell(f"agents checkpoint {NAME}")
    repeat = Row("repeat checkpoint")
    rows = {name: Row(f"rollback of {name}") for name in ALTERATIONS}
    stalls: dict[str, list[float]] = {row.work: [] for row in [repeat, *rows.values()]}
    for run in range(runs):
        say(f"{server.title}: run {run + 1} of {runs}")
        for name, row in rows.items():
            server.change()
            checkpoint = server.time_checkpoint(repeat)
            digest = server.digest()
            server.sql(ALTERATIONS[name])
            server.time_rollback(row, checkpoint, digest)

            stalls[repeat.work].append(longest_stall(server, f"agents checkpoint {NAME}"))
            server.sql(ALTERATIONS[name])
            stalls[row.work].append(longest_stall(server, f"agents rollback {checkpoint}"))
            expect(server.digest(), digest, f"{server.title}'s dump after a rollback")
            shell(f"agents checkpoint {NAME}")  # So that the next timed one has no writer's rows.
    return [{"Work": f"{server.title}, {row.work}",
             "Size": report.megabytes(server.size),
             "Time": report.duration(row.seconds),
             "In repeat checkpoints": f"{row.seconds / repeat.seconds:.2f}",
             "Writer's longest stall": report.duration(max(stalls[row.work]))}
            for row in [repeat, *rows.values()]]


def main() -> None:
    chosen = options.parse("bench/definitions", __doc__, SERVERS)
    lines = []
    for case in dict.fromkeys(chosen.only or SERVERS):
        with scratch_folder():
            lines += measure(SERVERS[case](), chosen.runs, chosen.scale)
    report.conclude("bench/definitions", [report.table(lines)], chosen.runs, chosen.publish)


if __name__ == "__main__":
    main()
