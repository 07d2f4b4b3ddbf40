"""Timing whole commands, and the rows of the result."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

STATE = Path("state")


def _run(program: list[str], command: str) -> str:
    done = subprocess.run([*program, "-c", command], capture_output=True,
                          stdin=subprocess.DEVNULL, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"failed: {command}\n{done.stderr}")
    return done.stdout.strip()


def shell(command: str) -> str:
    return _run(["bash", "-o", "pipefail"], command)


def timed(command: str) -> tuple[float, int, str]:
    """Seconds, peak resident bytes and output. Earlier writes are flushed first."""
    os.sync()
    start = time.perf_counter()
    output = _run(["/usr/bin/time", "-f", "%M", "-o", "peak", "sh"], command)
    return time.perf_counter() - start, int(Path("peak").read_text()) * 1024, output


def stored_bytes() -> int:
    """Packs, index and catalog."""
    return sum(file.stat().st_size for file in STATE.rglob("*") if file.is_file())


@dataclass
class Peer:
    name: str
    times: list[float] = field(default_factory=list)
    peak_bytes: int | None = None  # Only where one process does all of its work.

    def run(self, command: str) -> str:
        seconds, _, output = timed(command)
        self.times.append(seconds)
        return output

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)


@dataclass
class Row:
    """One piece of work, as we and each peer do it."""

    work: str
    peers: list[Peer] = field(default_factory=list)
    size: int | None = None  # The resource's, in bytes.
    times: list[float] = field(default_factory=list)
    stored: list[int] = field(default_factory=list)
    peak_bytes: int = 0

    def run_ours(self, command: str) -> str:
        before = stored_bytes()
        seconds, peak_bytes, output = timed(command)
        self.times.append(seconds)
        self.stored.append(stored_bytes() - before)
        self.peak_bytes = max(self.peak_bytes, peak_bytes)
        return output

    def run_peer(self, command: str) -> str:
        [peer] = self.peers
        return peer.run(command)

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    def speed_up(self, peer: Peer) -> float:
        return peer.seconds / self.seconds


def expect(found: object, wanted: object, what: str) -> None:
    if found != wanted:
        raise SystemExit(f"{what}: found {found}, expected {wanted}")


def say(progress: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {progress}", file=sys.stderr)


@contextmanager
def scratch_folder() -> Iterator[None]:
    """Works in an empty folder, which also holds the state folder."""
    with tempfile.TemporaryDirectory(prefix="agents-bench-") as folder, chdir(folder):
        os.environ["AGENTS_HOME"] = str(STATE.resolve())
        yield


def start_afresh(resource: str) -> None:
    shutil.rmtree(STATE, ignore_errors=True)
    shell(f"agents resource add {resource}")
