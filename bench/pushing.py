"""Times push and pull beside restic's backup and restore, on the same MinIO."""

import os
import random
from collections.abc import Callable
from pathlib import Path

import datasets
import options
import report
from buckets import endpoint
from measuring import Peer, Row, say, scratch_folder, shell, start_afresh, timed

TOTAL_BYTES = 300_000_000
LARGE_FILES = 30
SMALL_FILES = 60_000  # Of 5 kB on average.
KEY = "a long random text, for both programs"

Change = Callable[[], None]


def write_large_files(scale: float) -> Change:
    """They do not compress, so all their bytes cross the network."""
    rng = random.Random(17)
    Path("data").mkdir()
    for number in range(LARGE_FILES):
        Path(f"data/{number}").write_bytes(rng.randbytes(int(TOTAL_BYTES * scale / LARGE_FILES)))

    def change() -> None:
        with Path(f"data/{rng.randrange(LARGE_FILES)}").open("ab") as file:
            file.write(rng.randbytes(4096))

    return change


def write_tree(scale: float) -> Change:
    files = datasets.Files(Path("data"), scale * SMALL_FILES / datasets.FILES)
    files.write()
    return files.change


CASES = {"large": ("Large files", write_large_files), "tree": ("Text files", write_tree)}


def run_restic(row: Row, arguments: str) -> None:
    [peer] = row.peers
    seconds, peak_bytes, _ = timed(f"restic --quiet {arguments}")
    peer.times.append(seconds)
    peer.peak_bytes = max(peer.peak_bytes or 0, peak_bytes)


def start_as_new_machine(prefix: str) -> None:
    """Neither program keeps a cache, so both stretch the key again."""
    shell("rm -rf restic-cache copy")
    start_afresh("directory bench/data --path data")
    shell(f"agents remote add origin s3://remotes/{prefix} --endpoint {endpoint()}")


def measure(case: str, runs: int, scale: float) -> list[Row]:
    title, write = CASES[case]
    change = write(scale)
    size = report.megabytes(sum(f.stat().st_size for f in Path("data").rglob("*") if f.is_file()))
    first = Row(f"{title}, first push of {size}", [Peer("restic backup")])
    both = Row(f"{title}, that push with its checkpoint", first.peers)
    repeat = Row(f"{title}, repeat checkpoint and push", [Peer("restic backup")])
    pull = Row(f"{title}, pull", [Peer("restic restore")])
    export = Row(f"{title}, that pull with an export", pull.peers)
    os.environ["RESTIC_CACHE_DIR"] = str(Path("restic-cache").resolve())
    for run in range(runs):
        os.environ["RESTIC_REPOSITORY"] = f"s3:{endpoint()}/remotes/restic-{case}-{run}"
        shell("restic init")  # It also creates the bucket.
        start_as_new_machine(f"{case}-{run}")
        both.run_ours("agents checkpoint bench")
        first.run_ours("agents push origin")
        both.times[-1] += first.times[-1]
        run_restic(first, "backup data")

        change()
        checkpoint = repeat.run_ours("agents checkpoint bench && agents push origin")
        run_restic(repeat, "backup data")

        start_as_new_machine(f"{case}-{run}")
        pull.run_ours("agents pull origin")
        export.run_ours(f"agents export {checkpoint} --resource bench/data --to copy")
        export.times[-1] += pull.times[-1]
        shell("diff -r data copy && rm -r copy")
        run_restic(pull, "restore latest --target copy")
        say(f"{title}: run {run + 1} is done")
    both.peak_bytes = max(both.peak_bytes, first.peak_bytes)
    export.peak_bytes = max(export.peak_bytes, pull.peak_bytes)
    rows = [first, both, repeat, pull, export]
    for row in rows:
        row.stored.clear()  # That would be the growth of the state folder, not of the remote.
    return rows


def main() -> None:
    chosen = options.parse("bench/remotes", __doc__, CASES)
    os.environ.update(AWS_ACCESS_KEY_ID="test-key-id", AWS_SECRET_ACCESS_KEY="test/secret+key",
                      AGENTS_REMOTE_KEY=KEY, RESTIC_PASSWORD=KEY)
    rows = []
    for case in dict.fromkeys(chosen.only or CASES):
        with scratch_folder():
            rows += measure(case, chosen.runs, chosen.scale)
    peer = f"The peer is {' '.join(shell('restic version').split()[:2])}."
    report.conclude("bench/remotes", [report.comparison(rows), peer], chosen.runs, chosen.publish)


if __name__ == "__main__":
    main()
