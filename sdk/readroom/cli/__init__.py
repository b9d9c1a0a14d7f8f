"""The `readroom` command."""

import argparse
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence

import cv2

from readroom import __version__
from readroom.cli import (
    ask,
    bench,
    config,
    demo,
    doctor,
    eval,
    features,
    models,
    replay,
    ros,
    teach,
    train,
    visits,
    watch,
)
from readroom.core.errors import ReadroomError

COMMANDS = (demo, watch, replay, ask, features, visits, ros, doctor, bench, eval, teach, train, models)


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """That of `readroom`, and that of each command."""
    parser = argparse.ArgumentParser(prog="readroom", description="Camera and microphone in, per-person events out.")
    parser.add_argument("--version", action="version", version=f"readroom {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for module in COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.add_argument("--json", action="store_true", help="write JSON to stdout")
        command.set_defaults(run=module.run)
        module.add_arguments(command)
        config.add_negations(command)
    return parser, dict(commands.choices)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser, commands = _parsers()
    arguments = parser.parse_args(words)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # transcripts and labels, on a terminal without Unicode
    logging.basicConfig(format="readroom: %(message)s")
    warnings.showwarning = lambda message, *_, **__: print(f"readroom: warning: {message}", file=sys.stderr)
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # its messages would repeat ours, with passwords
    cv2.setNumThreads(1)  # its pool spins between our small jobs
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell starts a background job with SIGINT ignored
        signal.signal(stop, signal.default_int_handler)
    try:
        if getattr(arguments, "config", None) is not None:
            config.fill_in(arguments, words[1:], commands[arguments.command], commands.values())
        return arguments.run(arguments) or 0
    except ReadroomError as error:
        print(f"readroom: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
