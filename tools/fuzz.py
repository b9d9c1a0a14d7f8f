"""Feeds mutated input to each parser of ours. Anything but success or a ReadroomError is a finding, and so is a hang.

    python tools/fuzz.py --seconds 10          # for each parser
    python tools/fuzz.py recipe --round 41     # one round again, with its traceback; its files are kept

A round depends only on the parser's name and the round's number. When a finding is fixed, copy its folder to
tests/fuzz_inputs/PARSER/refused-WHAT or accepted-WHAT.
"""

import argparse
import logging
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from itertools import count
from pathlib import Path
from random import Random

from fuzz_targets import TARGETS

from readroom import ReadroomError

HANG_CPU_S = 30
MAX_MEMORY_BYTES = 8 << 30  # a mutated size may ask for all the memory there is


class Hang(BaseException):
    """Ends a round that takes too long. It is no `Exception`, which a parser might take for bad input."""


def is_accepted(name: str, folder: Path) -> bool:
    """Returns whether a parser takes the input in a folder. Any error but a `ReadroomError` is raised."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            TARGETS[name].read(folder)
        except ReadroomError:
            return False
    return True


def run_round(name: str, number: int, folder: Path) -> bool:
    """Writes one round's input into a folder, and returns whether the parser takes it."""
    TARGETS[name].write(Random(f"{name} {number}"), folder)
    return is_accepted(name, folder)


def fuzz(name: str, first: int, seconds: float) -> int:
    """Prints one line for each place that fails, and returns their number."""
    outcomes, places, end = Counter[str](), set(), None
    for number in count(first):
        signal.setitimer(signal.ITIMER_PROF, HANG_CPU_S)
        try:
            with tempfile.TemporaryDirectory() as folder:
                outcomes["accepted" if run_round(name, number, Path(folder)) else "refused"] += 1
        except (Exception, Hang) as error:
            outcomes["failed"] += 1
            frames = traceback.extract_tb(error.__traceback__)
            ours = next((each for each in reversed(frames) if "/readroom/" in each.filename), frames[-1])
            if (place := f"{Path(ours.filename).name}:{ours.lineno} {type(error).__name__}") not in places:
                places.add(place)
                print(f"  {name} --round {number}: {place}: {str(error)[:120]!a}")
        signal.setitimer(signal.ITIMER_PROF, 0)
        end = end or time.monotonic() + seconds  # the first round loads things
        if time.monotonic() > end:
            break
    print(f"{name}: " + ", ".join(f"{rounds} {outcome}" for outcome, rounds in sorted(outcomes.items())), flush=True)
    return len(places)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parsers", nargs="*", help=f"among {', '.join(TARGETS)} (all)")
    parser.add_argument("--seconds", type=float, default=10, help="for each parser (10)")
    parser.add_argument("--first", type=int, default=0, help="the round to begin with (0)")
    parser.add_argument("--round", type=int, help="only this round")
    arguments = parser.parse_args()
    if unknown := set(arguments.parsers) - set(TARGETS):
        parser.error(f"no parser is named {min(unknown)}, or its extra is missing")
    names = arguments.parsers or list(TARGETS)

    def on_hang(*_: object) -> None:
        raise Hang

    logging.disable(logging.WARNING)
    signal.signal(signal.SIGPROF, on_hang)
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    if arguments.round is None:
        return int(sum(fuzz(name, arguments.first, arguments.seconds) for name in names) > 0)
    for name in names:
        print(folder := tempfile.mkdtemp(prefix=f"fuzz-{name}-"))
        print("accepted" if run_round(name, arguments.round, Path(folder)) else "refused")
    return 0


if __name__ == "__main__":
    sys.exit(main())
