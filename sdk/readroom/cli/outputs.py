"""Adds the flags that send a room's output to a ROS 2 bag or a recording, and checks the files that flags name."""

import io
import os
import stat
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from readroom.core.errors import InputError
from readroom.core.files import is_stream, limit_access
from readroom.core.outputs import FileKind, Output, check_distinct
from readroom.room import Room
from readroom.ros.bag_writer import BagWriter
from readroom.ros.relay import CAMERA_FRAME
from readroom.sources.ros.bag_file import is_bag


def add_force_argument(parser: ArgumentParser) -> None:
    """Adds `--force`, for a command that writes files."""
    parser.add_argument(
        "--force", action="store_true", help="replace a file even if it is not an earlier output of the same kind"
    )


def checked_outputs(arguments: Namespace, kinds: Mapping[str, FileKind], sources: Sequence[Path]) -> dict[str, Output]:
    """Returns the outputs that were asked for, by the names of their flags. Call it before any work is done.

    Args:
        arguments: The parsed flags, `--force` among them.
        kinds: The kind of file that each flag writes, by the flag's name without its dashes.
        sources: The files that the outputs are made from.
    """
    paths = {name: Path(path) for name in kinds if (path := getattr(arguments, name))}
    check_distinct({f"--{name}": path for name, path in paths.items()} | {"--bag": getattr(arguments, "bag", None)})
    for name, path in paths.items():
        if _is_redirected_to(path):
            raise InputError(f"--{name} and the standard output name the same file; give each its own")
    return {name: Output(path, kinds[name], sources, arguments.force) for name, path in paths.items()}


def _is_redirected_to(path: Path) -> bool:
    """Returns whether the shell sends the standard output to this file, so that replacing it would lose that."""
    with suppress(OSError, io.UnsupportedOperation):
        status = os.fstat(sys.stdout.fileno())
        return stat.S_ISREG(status.st_mode) and not is_stream(path) and os.path.samestat(status, path.stat())
    return False


def add_bag_arguments(parser: ArgumentParser) -> None:
    """Adds `--bag` and the flags that go with it."""
    add = parser.add_argument_group("a ROS 2 bag").add_argument
    add("--bag", metavar="OUT", type=Path, help="write the ROS4HRI topics to this new rosbag2 folder")
    add("--bag-frame", metavar="NAME", default=CAMERA_FRAME, help="the camera's optical frame in TF (%(default)s)")
    add("--bag-crops", action="store_true", help="with pictures of faces and bodies")
    add("--bag-sound", action="store_true", help="with the sound of speech")


def attach_bag(room: Room, arguments: Namespace, clip: Path | None = None) -> None:
    """Makes the room write the bag that the flags ask for, if any. `clip` is the file that the room will replay."""
    if arguments.bag is None:
        if (arguments.bag_crops or arguments.bag_sound) and not arguments.config:  # a file may hold them for other runs
            raise InputError("--bag-crops and --bag-sound need --bag OUT")
        return
    BagWriter(
        room,
        arguments.bag,
        camera_frame=arguments.bag_frame,
        crops=arguments.bag_crops,
        sound=arguments.bag_sound,
        keep_stamps=is_bag(clip),
        wait=clip is not None,
    )
    if clip is not None:
        limit_access(arguments.bag, [clip])


def add_recording_arguments(parser: ArgumentParser) -> None:
    """Adds `--record` and `--lossless`."""
    add = parser.add_argument_group("recording").add_argument
    add("--record", metavar="PATH", help="store picture and sound for `readroom replay`, in a new file or in a folder")
    add("--lossless", action="store_true", help="so that the recording replays to the very same events; it is large")


def attach_recording(room: Room, arguments: Namespace) -> None:
    """Starts the recording that the flags ask for, if any."""
    if arguments.record is not None:
        recording = room.record(arguments.record, lossless=arguments.lossless)
        print(f"Recording to {recording.path}", file=sys.stderr)
    elif arguments.lossless and not arguments.config:  # a file may hold it for other runs
        raise InputError("--lossless goes with --record")
