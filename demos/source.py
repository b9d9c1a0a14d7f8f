"""Gives the demos their input: the clip that is named, or else the camera, or else the bundled sample."""

import argparse
import sys
from contextlib import suppress

import readroom
from readroom.testing import SAMPLE


def parse(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("clip", nargs="?", help="a recording to play in place of the camera")
    parser.add_argument("--fast", action="store_true", help="play it as fast as it can be read")
    parser.add_argument("--wait", action="store_true", help="for a service: wait for the camera, and never play a clip")
    return parser.parse_args()


def play(room: readroom.Room, arguments: argparse.Namespace) -> None:
    """Feeds the room until the clip ends, Ctrl-C is pressed, or the room is closed."""
    try:
        with suppress(KeyboardInterrupt):
            if arguments.clip or not (arguments.wait or _has_camera()):
                room.replay(arguments.clip or SAMPLE, realtime=not arguments.fast)
            else:
                room.watch(camera=0, microphone="default", wait=arguments.wait)
    except readroom.ReadroomError as error:
        sys.exit(str(error))


def _has_camera() -> bool:
    try:
        with readroom.Room(cues=[]) as probe, probe.watch(camera=0, microphone=None, background=True):
            return True
    except readroom.DeviceError:
        print("No camera found. Playing the bundled sample.", file=sys.stderr)
        return False
