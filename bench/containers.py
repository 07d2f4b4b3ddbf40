"""The benchmark on one container, in a throwaway Podman. It needs root."""

import os
import shlex
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measuring import Peer, Row, expect, say, shell, start_afresh

ENGINE = shlex.quote(str(Path(__file__).resolve().parent.parent / "scripts/container-engine"))
LARGE_BYTES = 1_000_000_000
FILES = 1000
EXPORT = "podman export box >/dev/null"


@contextmanager
def engine() -> Iterator[None]:
    shell(f"{ENGINE} install")
    folder = tempfile.mkdtemp(prefix="agents-engine-")
    path = os.environ["PATH"]
    try:
        shell(f"{ENGINE} start {shlex.quote(folder)}")
        os.environ["PATH"] = f"{folder}/bin:{path}"
        yield
    finally:
        os.environ["PATH"] = path
        shell(f"{ENGINE} stop {shlex.quote(folder)}")


def measure_listing(runs: int) -> Row:
    shell(f"podman exec box sh -c 'mkdir /many; cd /many; seq {FILES} | xargs touch'")
    row = Row(f"Container, listing of {FILES:,} files", [Peer("podman exec ls")])
    for _ in range(5 * runs):
        expect(row.run_ours("agents resource ls box /many"),
               row.run_peer("podman exec box ls /many"), "the listing")
    return row


def measure_large_file(runs: int, size: int) -> list[Row]:
    shell(f"head -c {size} /dev/urandom >large")
    time.sleep(3)  # A file that has just been written is copied before it is sent.
    content = shell("cksum <large")
    write = Row(f"Container, write of {size / 1e6:,.0f} MB", [Peer("podman exec cat")])
    write.run_peer("podman exec -i box sh -c 'cat >/large' <large")
    shell("podman exec box rm /large")
    write.run_ours("agents resource write box /large --file large --no-checkpoint")

    read = Row("Container, read of it", [Peer("podman exec cat")])
    expect(read.run_ours("agents resource read box /large | cksum"), content, "what was read")
    read.run_peer("podman exec box cat /large | cksum")

    time.sleep(3)  # A file that was stamped just before a scan is read again.
    first = Row("Container, first checkpoint", [Peer("podman export")])
    checkpoint = first.run_ours("agents checkpoint box")
    first.run_peer(EXPORT)
    repeat = Row("Container, repeat checkpoint", [Peer("podman export")])
    for _ in range(runs):
        shell("podman exec box sh -c 'echo x >>/many/1'")
        repeat.run_ours("agents checkpoint box")
        repeat.run_peer(EXPORT)

    rollback = Row("Container, rollback of its deletion", [Peer("podman cp")])
    shell("podman exec box rm /large")
    rollback.run_ours(f"agents rollback {checkpoint}")
    expect(shell("podman exec box cat /large | cksum"), content, "the file after a rollback")
    rollback.run_peer("podman cp large box:/large")
    return [write, read, first, repeat, rollback]


def measure_container(runs: int, scale: float) -> list[Row]:
    say("Container")
    with engine():
        shell("podman run --detach --name box localhost/busybox sleep 3600")
        start_afresh("container.podman box --container box")
        return [measure_listing(runs), *measure_large_file(runs, int(LARGE_BYTES * scale))]
