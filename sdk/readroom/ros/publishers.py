"""Publishes through `rclpy`, making each person's publishers as they come and destroying them as they go."""

import time
from array import array
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any

from readroom.core.errors import MissingExtra
from readroom.ros.messages import Advertise, Publish, TopicAction, build

QUEUE_DEPTH = 50  # messages; a step may have many events
LINGER_S = 1.0  # a publisher outlives its person, so that its last messages arrive


@cache
def message_class(name: str) -> Any:
    """Imports the class of a message type, or raises `MissingExtra` with the package to install."""
    package, _, kind = name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), kind)
    except ImportError:
        debian = package.replace("_", "-")
        raise MissingExtra(
            f"the ROS package {package} is not there. Install ros-$ROS_DISTRO-{debian} or build it in your workspace, "
            "and source its setup file."
        ) from None


def qos(depth: int, reliable: bool = True, latched: bool = False) -> Any:
    """Returns a `QoSProfile` that keeps the last `depth` messages."""
    from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


def _make(name: str, fields: dict[str, Any]) -> Any:
    kind = message_class(name)
    if "locale" in fields and "language" in kind.get_fields_and_field_types():  # its name in hri_msgs 2.0.0
        fields["language"] = fields.pop("locale")
    return kind(**fields)


class Publishers:
    """Carries out topic actions on a node."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._publishers: dict[str, Any] = {}
        self._destroy_at: dict[str, float] = {}  # by topic, on `time.monotonic`

    def send(self, actions: Iterable[TopicAction], stamp_ns: int) -> None:
        """Carries out one step's actions, and destroys the publishers whose time is up."""
        now = time.monotonic()
        for action in actions:
            if isinstance(action, Publish):
                publisher = self._publisher(action.topic, action.message.type, action.latched_depth)
                if action.latched_depth or publisher.get_subscription_count():  # building it is most of the cost
                    publisher.publish(build(action.message, _make, lambda data: array("B", data.tobytes())))
            elif isinstance(action, Advertise):
                self._publisher(action.topic, action.type, action.latched_depth)
            else:
                unused = [topic for topic in self._publishers if topic.startswith(action.prefix)]
                self._destroy_at |= dict.fromkeys(unused, now + LINGER_S)
        for topic in [topic for topic, due in self._destroy_at.items() if due <= now]:
            del self._destroy_at[topic]
            self._node.destroy_publisher(self._publishers.pop(topic))

    def finish(self) -> None:
        """Destroys every publisher."""
        while self._publishers:
            self._node.destroy_publisher(self._publishers.popitem()[1])

    def _publisher(self, topic: str, kind: str, latched_depth: int) -> Any:
        self._destroy_at.pop(topic, None)
        if topic not in self._publishers:
            profile = qos(latched_depth or QUEUE_DEPTH, latched=latched_depth > 0)
            self._publishers[topic] = self._node.create_publisher(message_class(kind), topic, profile)
        return self._publishers[topic]
