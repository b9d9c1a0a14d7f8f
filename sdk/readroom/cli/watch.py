"""Print live events from a camera and a microphone."""

import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress

from readroom.cli import outputs, serving
from readroom.cli.printing import printing_room
from readroom.cli.room_options import add_room_arguments
from readroom.core.outputs import check_distinct
from readroom.language import worker
from readroom.room import Room
from readroom.sources.camera import RESOLUTION


def add_output_arguments(parser: ArgumentParser) -> None:
    """Adds the flags for what live input can feed besides the printed events: the server, a bag and a recording."""
    serving.add_arguments(parser)
    outputs.add_bag_arguments(parser)
    outputs.add_recording_arguments(parser)


def attach_outputs(room: Room, arguments: Namespace) -> None:
    """Attaches those of the server, the bag and the recording that the flags ask for."""
    check_distinct({"--bag": arguments.bag, "--record": arguments.record})
    serving.attach(room, arguments)
    outputs.attach_bag(room, arguments)
    outputs.attach_recording(room, arguments)


def add_device_arguments(parser: ArgumentParser) -> None:
    """Adds the flags that choose the camera, the microphone and the resolution."""
    add = parser.add_argument
    add("--camera", type=_device, default=0, help="a number, path, URL, picamera, GStreamer pipeline or none (0)")
    add("--microphone", type=_device, default="default", help="a number, a name, or none (default)")
    add("--resolution", type=_size, default=RESOLUTION, metavar="WxH", help="what to ask the camera for (1280x720)")


def add_arguments(parser: ArgumentParser) -> None:
    add_device_arguments(parser)
    parser.add_argument(
        "--wait", action="store_true", help="if no device opens at the start, keep trying and don't exit"
    )
    add_room_arguments(parser)
    add_output_arguments(parser)


def run(arguments: Namespace) -> None:
    with suppress(KeyboardInterrupt), printing_room(arguments) as room:
        attach_outputs(room, arguments)
        devices = arguments.camera, arguments.microphone
        with room.watch(*devices, background=True, wait=arguments.wait, resolution=arguments.resolution) as watch:
            print("Watching. Ctrl-C stops.", file=sys.stderr)
            watch.wait()
    if worker.is_any_busy():  # with a phrase that nobody waits for, and that can't be interrupted
        sys.stdout.flush()
        os._exit(0)


def _device(text: str) -> int | str | None:
    return int(text) if text.isdecimal() else None if text.lower() == "none" else text


def _size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"(\d+)[xX](\d+)", text)):
        raise ArgumentTypeError(f"expected width and height, such as 640x480, not {text!r}")
    return int(sides[1]), int(sides[2])
