"""Print live events from a camera and a microphone."""

import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress

from readroom.cli import bagging, recording, serving
from readroom.cli.room_options import add_room_arguments, printing_room
from readroom.language import worker
from readroom.sources.camera import RESOLUTION

OUTPUTS = (serving, bagging, recording)


def add_device_arguments(parser: ArgumentParser) -> None:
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
    for output in OUTPUTS:
        output.add_arguments(parser)


def run(arguments: Namespace) -> None:
    with suppress(KeyboardInterrupt), printing_room(arguments) as room:
        for output in OUTPUTS:
            output.attach(room, arguments)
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
