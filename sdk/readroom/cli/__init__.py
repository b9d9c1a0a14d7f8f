"""Runs the `readroom` command.

Each module in `COMMANDS` has `add_arguments(parser)` and `run(arguments)`, and its docstring is its line of help.
"""

import argparse
import errno
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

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
from readroom.cli.printing import discard_output
from readroom.core.errors import ReadroomError

COMMANDS = (demo, watch, replay, ask, features, visits, ros, doctor, bench, eval, teach, train, models)
NO_ROOM_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """Returns the parser of `readroom`, and the parser of each command by its name."""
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
    """Runs a command line, and returns its exit status: 2 for an error that was explained on stderr."""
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
        status = arguments.run(arguments) or 0
        sys.stdout.flush()  # so that a failure is ours to report, and not the interpreter's at exit
        return status
    except ReadroomError as error:
        print(f"readroom: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # as in `readroom visits log | head`
        discard_output()
        return 128 + 13  # as if SIGPIPE had ended it
    except OSError as error:
        if error.errno not in NO_ROOM_ERRORS:
            raise
        print(f"readroom: {error.filename or 'the output'}: can't be written ({error.strerror})", file=sys.stderr)
        with suppress(io.UnsupportedOperation):
            discard_output()
        return 2
    except KeyboardInterrupt:
        return 130
