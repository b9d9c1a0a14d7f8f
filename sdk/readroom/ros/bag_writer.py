"""Writes the ROS4HRI topics to a rosbag2 folder. It needs no ROS."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

from readroom.core import extras
from readroom.core.errors import InputError
from readroom.room import Room
from readroom.ros.messages import Publish, TopicAction, build
from readroom.ros.relay import CAMERA_FRAME, Header, Relay
from readroom.sinks.attached import Step
from readroom.sources.ros.definitions import typestore

BAG_VERSION: Final = 8  # version 9 spells QoS in a way that ROS 2 before Jazzy can't read
MAX_BACKLOG_STEPS = 600  # ten seconds of picture and sound
COMMIT_INTERVAL_S = 1.0
CLOSE_TIMEOUT_S = 10.0  # long enough for a slow memory card
QUEUE_DEPTH = 10  # messages, for a player's publishers
PRIVATE_MODE = 0o700


class BagWriter:
    """Writes what a room perceives to a rosbag2 folder as ROS4HRI topics, until either is closed. It needs no ROS.

    Args:
        room: The room to record.
        path: The folder to make. With `crops` or `sound`, only its owner can read it.
        camera_frame: The name of the camera's optical frame, which is the parent of every TF frame.
        crops: Whether to store pictures of faces and bodies.
        sound: Whether to store the sound of speech.
        keep_stamps: Whether to date messages by the input's own times, and not from now.
        wait: Whether a slow disk slows the room, as suits a replay. Otherwise it loses frames, and keeps events.

    Raises:
        InputError: If the folder exists or can't be made, or the room is closed.
        MissingExtra: If the `ros` extra is not installed.

    Example:
        >>> with Room() as room:
        ...     BagWriter(room, "visit", wait=True)
        ...     room.replay("clip.mp4")
    """

    def __init__(
        self,
        room: Room,
        path: str | os.PathLike[str],
        *,
        camera_frame: str = CAMERA_FRAME,
        crops: bool = False,
        sound: bool = False,
        keep_stamps: bool = False,
        wait: bool = False,
    ) -> None:
        extras.require("ros", "writing a bag")
        self._room = room
        self._frame = camera_frame
        self._keep_stamps = keep_stamps
        self._shift_s: float | None = None  # from capture time to the bag's time
        self._stamp_s = 0.0
        bag = _BagFolder(Path(path), is_private=crops or sound)
        self._relay = Relay(
            f"the bag {path}",
            bag,
            room.options,
            self._header,
            crops=crops,
            sound=sound,
            backlog=MAX_BACKLOG_STEPS,
            wait=wait,
        )
        try:
            room.attach(self)
        except InputError:
            self._relay.close()
            raise

    def step(self, step: Step) -> None:
        """Takes one step of the room's engine. The room calls this, and your code need not."""
        self._relay.step(step)
        if step.is_last:
            self._shift_s = None

    def close(self) -> None:
        """Writes what is queued, and finishes the bag."""
        self._room.detach(self)
        self._relay.close(CLOSE_TIMEOUT_S)

    def _header(self, t: float) -> Header:
        """Returns the header for a capture time. A new stream goes on from the last, so that stamps never fall."""
        if self._shift_s is None:
            self._shift_s = max(t if self._keep_stamps else time.time(), self._stamp_s) - t
        self._stamp_s = t + self._shift_s
        return round(self._stamp_s * 1e6) * 1000, self._frame


class _BagFolder:
    """Stores topics through `rosbags`."""

    def __init__(self, path: Path, is_private: bool) -> None:
        from rosbags.rosbag2 import Writer

        if os.path.lexists(path):
            raise InputError(f"{path}: it exists already, and a bag is a new folder; give another name")
        if set("?#%") & set(str(path)):  # rosbags puts it in a URI
            raise InputError(f"{path}: a bag's path can't hold ?, # or %; give another name")
        self._path = path
        self._store = typestore()
        self._topics: dict[str, Any] = {}
        self._committed_at = time.monotonic()
        try:
            self._writer: Any = Writer(path, version=BAG_VERSION)
            self._writer.open()
            if is_private:
                with suppress(PermissionError):  # FAT and some network shares have no modes
                    path.chmod(PRIVATE_MODE)
            # SQLite ties a connection to the thread that made it, and errors in making a bag belong on this one.
            storage: Any = self._writer.storage
            storage.conn.close()
            storage.conn = sqlite3.connect(storage.path, check_same_thread=False)
            storage.cursor = storage.conn.cursor()
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{path}: can't be written ({getattr(error, 'strerror', error)})") from None

    def send(self, actions: Iterable[TopicAction], stamp_ns: int) -> None:
        """Writes the messages among one step's actions."""
        store = self._store
        for action in (each for each in actions if isinstance(each, Publish)):
            kind = action.message.type
            if action.topic not in self._topics:
                self._topics[action.topic] = self._writer.add_connection(
                    action.topic, kind, typestore=store, offered_qos_profiles=[_qos(action.latched_depth)]
                )
            data = store.serialize_cdr(build(action.message, lambda name, fields: store.types[name](**fields)), kind)
            self._writer.write(self._topics[action.topic], stamp_ns, data)
        if time.monotonic() - self._committed_at >= COMMIT_INTERVAL_S:  # rosbags itself commits only at the end
            self._writer.storage.conn.commit()
            self._committed_at = time.monotonic()

    def finish(self) -> None:
        """Closes the bag, and removes it if nothing was written."""
        connection = self._writer.storage.conn
        try:
            self._writer.close()
        finally:
            connection.close()
        if not self._topics:  # as when the camera could not be opened: the name stays free for the next try
            shutil.rmtree(self._path)


def _qos(latched_depth: int) -> Any:
    from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime

    durability = QosDurability.TRANSIENT_LOCAL if latched_depth else QosDurability.VOLATILE
    history = QosHistory.KEEP_LAST, latched_depth or QUEUE_DEPTH
    unset = QosTime(0, 0)
    return Qos(*history, QosReliability.RELIABLE, durability, unset, unset, QosLiveliness.AUTOMATIC, unset, False)
