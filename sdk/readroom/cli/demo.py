"""Print live events from the camera or, without one, from a bundled synthetic clip."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from readroom.cli.printing import printing_room
from readroom.cli.replay import summary
from readroom.cli.room_options import add_room_arguments
from readroom.core.errors import DeviceError
from readroom.sources.devices import Devices
from readroom.testing import SAMPLE


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--sample", action="store_true", help="play the bundled clip even if there is a camera")
    add_room_arguments(parser)


def run(arguments: Namespace) -> None:
    with printing_room(arguments) as room, suppress(KeyboardInterrupt):
        if arguments.sample or not _has_camera():
            reason = "" if arguments.sample else "No camera found. "
            _say(f"{reason}Playing the synthetic sample: a NASA portrait moved about, with a synthetic voice.")
            _say(summary(room.replay(SAMPLE, realtime=True)))
            return
        _say("Watching the camera: smile, nod, wave, speak. Ctrl-C stops.")
        room.watch()


def _has_camera() -> bool:
    try:
        Devices(0, None).close()
    except DeviceError:
        return False
    return True


def _say(text: str) -> None:
    print(text, file=sys.stderr)
