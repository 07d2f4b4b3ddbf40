"""The options that bench/run, bench/scale, bench/definitions and bench/reverts share."""

import argparse
import math
from collections.abc import Iterable


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError("give a whole number above 0")
    return int(text)


def factor(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("give a number above 0")
    return float(text)


def parse(program: str, description: str | None, cases: Iterable[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(program, description=description)
    parser.add_argument("--runs", type=_count, default=3, help="how often to time each step")
    parser.add_argument("--scale", type=factor, default=1, help="multiplies the size of the data")
    parser.add_argument("--only", choices=cases, action="append", help="leaves the others out")
    parser.add_argument("--publish", action="store_true",
                        help="also writes the results into docs/internals/benchmarks.md")
    options = parser.parse_args()
    if options.publish and (options.only or options.scale != 1):
        parser.error("the docs hold a full run: leave out --only and --scale, or --publish")
    return options
