"""The flags for a recording."""

import sys
from argparse import ArgumentParser, Namespace

from readroom.core.errors import InputError
from readroom.room import Room


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("recording").add_argument
    add("--record", metavar="PATH", help="store picture and sound for `readroom replay`, in a new file or in a folder")
    add("--lossless", action="store_true", help="so that the recording replays to the very same events; it is large")


def attach(room: Room, arguments: Namespace) -> None:
    if arguments.record is not None:
        recording = room.record(arguments.record, lossless=arguments.lossless)
        print(f"Recording to {recording.path}", file=sys.stderr)
    elif arguments.lossless and not arguments.config:  # a file may hold it for other runs
        raise InputError("--lossless goes with --record")
