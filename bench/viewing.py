"""Times the first view of `agents ui` on a short and a long history, and a very large step."""

import json
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager

import options
import report
from histories import grow_history
from measuring import Row, expect, scratch_folder, shell, start_afresh

NAME = "bench/db"
FEW_STEPS, MANY_STEPS = 100, 10_000
STEPS_ON_A_PAGE = 40
SAMPLES = 5  # For each run.
LARGE_ROWS = 1_000_000

Line = dict[str, str]


@contextmanager
def serving() -> Iterator[str]:
    """Gives the address of a new server, which has nothing in its memory yet."""
    with subprocess.Popen(["agents", "ui", "--no-open"], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def fetch(row: Row, url: str) -> str:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    start = time.perf_counter()
    with opener.open(url) as response:
        page: str = response.read().decode()
    row.times.append(time.perf_counter() - start)
    return page


def line(row: Row, target: str = "", beside: Row | None = None) -> Line:
    return {"Work": row.work, "Time": report.duration(row.seconds),
            "Compared with": f"{beside.work}: {report.duration(beside.seconds)}" if beside else "",
            "Ratio": f"{row.seconds / beside.seconds:.2f}" if beside else "", "Target": target}


def measure_timeline(runs: int, scale: float) -> list[Line]:
    many = max(int(MANY_STEPS * scale), FEW_STEPS)
    short, long = Row(f"of {FEW_STEPS}"), Row(f"First view of {many:,} steps")
    for row in grow_history(NAME, [(short, FEW_STEPS), (long, many - FEW_STEPS)]):
        for _ in range(runs * SAMPLES):
            with serving() as url:
                expect(fetch(row, url).count("<li class='step"), STEPS_ON_A_PAGE, "the steps shown")
    return [line(long, "the same", short)]


def measure_large_step(runs: int, scale: float) -> list[Line]:
    count = max(int(LARGE_ROWS * scale), 100)
    shell("sqlite3 data.db 'CREATE TABLE large (id INTEGER PRIMARY KEY, n, note);"
          f" INSERT INTO large SELECT value, value, hex(value) FROM generate_series(1, {count})'")
    start_afresh(f"sqlite {NAME} --path data.db")
    shell(f"agents run {NAME} -- sqlite3 data.db 'UPDATE large SET n = -n'")
    step_id = json.loads(shell("agents steps --json"))["steps"][0]["id"]
    cold = Row(f"SQLite, a step of {count:,} changed rows, by its address")
    warm, second = Row("The same from the timeline, once it is marked"), Row("Its second page")
    for _ in range(runs):
        with serving() as url:
            step = url.replace("/?", f"/step?id={step_id}&")
            expect(f"All {count:,} rows" in fetch(cold, step), True, "the link to all rows")
        with serving() as url:
            step = url.replace("/?", f"/step?id={step_id}&")
            expect("Overwrites" in fetch(Row(""), url + "&follow=yes"), True, "the mark")
            expect(f"All {count:,} rows" in fetch(warm, step), True, "the link to all rows")
            page = fetch(second, f"{step}&resource={NAME}&table=large&page=2")
            expect(f"Rows 51 to 100 of {count:,}" in page, True, "the second page")
    return [line(cold), line(warm), line(second)]


def main() -> None:
    cases = {"timeline": measure_timeline, "large-step": measure_large_step}
    chosen = options.parse("bench/ui", __doc__, cases)
    lines = []
    for case in dict.fromkeys(chosen.only or cases):
        with scratch_folder():
            lines += cases[case](chosen.runs, chosen.scale)
    report.conclude("bench/ui", [report.table(lines)], chosen.runs, chosen.publish)


if __name__ == "__main__":
    main()
