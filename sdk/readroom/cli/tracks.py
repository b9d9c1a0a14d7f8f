"""The flags that choose a file's tracks."""

from argparse import ArgumentParser, Namespace
from typing import Any


def add_arguments(parser: ArgumentParser) -> None:
    for kind in ("video", "audio"):
        help = "in place of the file's default: its number from 0, or its language"
        parser.add_argument(f"--{kind}-track", metavar="N", type=_track, help=help)


def _track(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def chosen(arguments: Namespace) -> dict[str, Any]:
    return {"video_track": arguments.video_track, "audio_track": arguments.audio_track}
