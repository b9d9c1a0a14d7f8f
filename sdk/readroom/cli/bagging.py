"""The flags for a ROS 2 bag."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from readroom.core.errors import InputError
from readroom.room import Room
from readroom.ros.bag_writer import BagWriter
from readroom.ros.relay import CAMERA_FRAME
from readroom.sources.ros.bag_file import is_bag


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("a ROS 2 bag").add_argument
    add("--bag", metavar="OUT", type=Path, help="write the ROS4HRI topics to this new rosbag2 folder")
    add("--bag-frame", metavar="NAME", default=CAMERA_FRAME, help="the camera's optical frame in TF (%(default)s)")
    add("--bag-crops", action="store_true", help="with pictures of faces and bodies")
    add("--bag-sound", action="store_true", help="with the sound of speech")


def attach(room: Room, arguments: Namespace) -> None:
    if arguments.bag is None:
        if (arguments.bag_crops or arguments.bag_sound) and not arguments.config:  # a file may hold them for other runs
            raise InputError("--bag-crops and --bag-sound need --bag OUT")
        return
    clip = getattr(arguments, "path", None)
    BagWriter(
        room,
        arguments.bag,
        camera_frame=arguments.bag_frame,
        crops=arguments.bag_crops,
        sound=arguments.bag_sound,
        keep_stamps=is_bag(clip),
        wait=clip is not None,
    )
