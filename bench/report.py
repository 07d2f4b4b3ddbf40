"""Results as Markdown, and their place in docs/internals/benchmarks.md."""

import math
import os
import re
import statistics
from pathlib import Path

from measuring import Peer, Row, shell

PAGE = Path(__file__).resolve().parent.parent / "docs/internals/benchmarks.md"
LEFT_ALIGNED = ("Work", "Peer")


def table(lines: list[dict[str, str]]) -> str:
    """Leaves out the columns that are empty throughout."""
    columns = [name for name in lines[0] if any(line[name] for line in lines)]
    rule = "".join("|---" if name in LEFT_ALIGNED else "|--:" for name in columns) + "|"
    header, *body = ["| " + " | ".join(cells) + " |"
                     for cells in [columns, *([line[name] for name in columns] for line in lines)]]
    return "\n".join([header, rule, *body])


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{seconds * 1000:.1f} ms"
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def megabytes(count: float) -> str:
    return f"{count / 1e6:.2f} MB" if count < 1e7 else f"{count / 1e6:,.0f} MB"


def times(ratio: float) -> str:
    """Rounded down, so that a speed-up is never overstated."""
    digits = 2 if ratio < 1 else 1
    return f"{math.floor(ratio * 10**digits) / 10**digits:.{digits}f}×"


def _stored(row: Row) -> str:
    stored = statistics.median(row.stored or [0])
    if stored <= 0:
        return ""
    return megabytes(stored) + (f", {stored / row.size:.2%}" if row.size else "")


def _line(row: Row, peer: Peer) -> dict[str, str]:
    def once(cell: str) -> str:
        return cell if peer is row.peers[0] else ""

    beside = f" (peer: {megabytes(peer.peak_bytes)})" if peer.peak_bytes else ""
    return {"Work": once(row.work), "agents": once(duration(row.seconds)),
            "Peer": f"`{peer.name}`", "Peer's time": duration(peer.seconds),
            "Speed-up": times(row.speed_up(peer)), "Stored": once(_stored(row)),
            "Peak memory": once(megabytes(row.peak_bytes) + beside)}


def comparison(rows: list[Row]) -> str:
    return table([_line(row, peer) for row in rows for peer in row.peers])


def sizes(rows: list[Row]) -> str:
    found = {row.work.split(",")[0]: row.size for row in rows if row.size}
    return ", ".join(f"{name} {megabytes(size)}" for name, size in found.items())


def conditions() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    disk = shell("findmnt --noheadings --output FSTYPE --target \"${TMPDIR:-/tmp}\" | tail -1")
    system = shell(". /etc/os-release && echo \"$PRETTY_NAME\"")
    return (f"Measured with {shell('agents --version')} on {len(os.sched_getaffinity(0))} cores of"
            f" {(models or ['a processor'])[0]}, {memory:.0f} GiB, {disk},\n{system}.")


def publish(section: str, text: str) -> None:
    """Replaces what lies between the page's two comments that name the section."""
    start, end = f"<!-- {section} -->\n", f"<!-- end of {section} -->\n"
    before, _, rest = PAGE.read_text().partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise SystemExit(f"{PAGE} lacks the lines {start.strip()} and {end.strip()}")
    PAGE.write_text(f"{before}{start}{text}\n{end}{after}")


def conclude(section: str, parts: list[str], runs: int, publishes: bool) -> None:
    """Prints the results with their conditions, and writes them into the page if it is to."""
    text = "\n\n".join([*parts, f"Runs: {runs}.\n{conditions()}"])
    print(text)
    if publishes:
        publish(section, text)
