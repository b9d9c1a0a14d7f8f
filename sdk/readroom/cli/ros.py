"""Run a ROS 2 node: image and audio topics in, the ROS4HRI topics out."""

import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from contextlib import ExitStack, suppress

from readroom.cli.printing import printing_room
from readroom.cli.room_options import add_room_arguments
from readroom.cli.watch import add_output_arguments, attach_outputs
from readroom.core.errors import InputError, MissingExtra
from readroom.ros.bridge import Bridge

SPIN_TIMEOUT_S = 0.1  # Python sees a signal only between waits


def add_arguments(parser: ArgumentParser) -> None:
    """Adds the flags of `readroom ros`."""
    add = parser.add_argument
    add(
        "--image",
        type=_topic_or_none,
        default="image",
        metavar="TOPIC",
        help="Image or CompressedImage, or none (image)",
    )
    add("--audio", type=_topic_or_none, metavar="TOPIC", help="AudioData or AudioDataStamped (none)")
    add("--audio-rate", type=int, metavar="HZ", help="for S16LE sound with no audio_info topic beside it")
    add("--audio-channels", type=int, default=1, metavar="N", help="the channels of such sound (%(default)s)")
    add("--camera-frame", metavar="NAME", help="the camera's optical frame, if the pictures' frame_id is not that")
    add("--publish-crops", action="store_true", help="publish pictures of faces and bodies too")
    add("--publish-sound", action="store_true", help="publish the sound of speech too")
    add("--ros-args", nargs=REMAINDER, default=[], help="the rest goes to ROS, such as -p use_sim_time:=true")
    add_room_arguments(parser)
    add_output_arguments(parser)


def run(arguments: Namespace) -> None:
    """Spins the node until it is interrupted or the room closes."""
    try:
        import rclpy
    except ImportError as error:
        raise MissingExtra(
            f"the node needs ROS 2's rclpy ({error}). Source /opt/ros/$ROS_DISTRO/setup.bash, and install readroom "
            "for the Python that ROS uses. See docs/ros.md."
        ) from None
    from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    try:  # ROS's own handlers would shut it down before the last events are published
        rclpy.init(args=["--ros-args", *arguments.ros_args], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"ROS can't start: {error}") from None
    with ExitStack() as cleanup:
        cleanup.callback(rclpy.try_shutdown)
        node, executor = rclpy.create_node("readroom"), SingleThreadedExecutor()
        cleanup.callback(node.destroy_node)
        executor.add_node(node)
        cleanup.callback(executor.shutdown)
        room = cleanup.enter_context(printing_room(arguments))
        attach_outputs(room, arguments)
        bridge = Bridge(
            room,
            node,
            image=arguments.image,
            audio=arguments.audio,
            audio_rate=arguments.audio_rate,
            audio_channels=arguments.audio_channels,
            camera_frame=arguments.camera_frame,
            crops=arguments.publish_crops,
            sound=arguments.publish_sound,
        )
        print("The node is up. Ctrl-C stops.", file=sys.stderr)
        with suppress(KeyboardInterrupt, ExternalShutdownException):
            while not bridge.is_closed:
                executor.spin_once(SPIN_TIMEOUT_S)


def _topic_or_none(text: str) -> str | None:
    return None if text.lower() == "none" else text
