"""Holds ROS messages as plain values, from which those of `rclpy` or of `rosbags` are built."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Message(NamedTuple):
    """Holds one message, whose fields may be messages too."""

    type: str
    """The full name, such as "std_msgs/msg/Bool"."""
    fields: dict[str, Any]


class Publish(NamedTuple):
    """Asks for a message to be sent on a topic."""

    topic: str
    message: Message
    latched_depth: int = 0
    """How many of the topic's last messages a late subscriber is given. 0 for a topic that is not latched."""


class Advertise(NamedTuple):
    """Asks for a topic's publisher ahead of use, since a subscriber misses what is sent before it has found one."""

    topic: str
    type: str
    latched_depth: int = 0


class Unadvertise(NamedTuple):
    """Says that no topic whose name begins with `prefix` will be used again."""

    prefix: str


TopicAction = Publish | Advertise | Unadvertise


def full_name(short_type: str) -> str:
    """Returns "std_msgs/msg/Bool" for "std_msgs/Bool"."""
    return short_type.replace("/", "/msg/")


def message(short_type: str, /, **fields: Any) -> Message:
    """Returns a message of a type such as "std_msgs/Bool"."""
    return Message(full_name(short_type), fields)


def header(stamp_ns: int, frame_id: str) -> Message:
    """Returns a `std_msgs/Header`."""
    sec, nanosec = divmod(max(stamp_ns, 0), 10**9)
    stamp = message("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
    return message("std_msgs/Header", stamp=stamp, frame_id=frame_id)


def build(value: Any, make: Callable[[str, dict[str, Any]], Any], pack: Callable[[Any], Any] = np.asarray) -> Any:
    """Converts a message, and those inside it, to a library's own classes.

    `make` returns the library's message for a type and its fields, and `pack` its form of an array of bytes.
    """
    if isinstance(value, Message):
        return make(value.type, {name: build(each, make, pack) for name, each in value.fields.items()})
    if isinstance(value, list):
        return [build(each, make, pack) for each in value]
    return pack(value) if isinstance(value, np.ndarray) else value
