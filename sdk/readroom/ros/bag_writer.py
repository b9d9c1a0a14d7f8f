"""Writes the ROS4HRI topics to a rosbag2 folder. It needs no ROS."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Final

from readroom.core import extras
from readroom.core.errors import InputError
from readroom.room import Room
from readroom.ros.messages import Action, Post, build
from readroom.ros.relay import CAMERA_FRAME, Header, Relay
from readroom.sinks.attached import Step
from readroom.sources.ros.definitions import typestore

BAG_VERSION: Final = 8  # version 9 spells QoS in a way that ROS 2 before Jazzy can't read
BACKLOG = 600  # steps: ten seconds of picture and sound
COMMIT_EVERY_S = 1.0
FINISH_S = 10.0  # for a slow card to take the last of it


class BagWriter:
    """Writes what `room` perceives until either is closed.

    Messages are dated now, or with `keep_stamps` by the input's own times. `crops` and `sound` add pictures of people
    and speech. A slow disk loses frames; with `wait`, which is for replays, it slows the room.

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
        self._room, self._frame, self._keep_stamps = room, camera_frame, keep_stamps
        self._shift_s: float | None = None
        self._stamp_s = 0.0
        bag = _Bag(Path(path))
        self._relay = Relay(
            f"the bag {path}", bag, room.options, self._header, crops=crops, sound=sound, backlog=BACKLOG, wait=wait
        )
        try:
            room.attach(self)
        except InputError:
            self._relay.close()
            raise

    def step(self, step: Step) -> None:
        """Called by the room, for each step of its engine."""
        self._relay.step(step)
        if step.is_last:
            self._shift_s = None

    def close(self) -> None:
        """Writes what is queued, and finishes the bag."""
        self._room.detach(self)
        self._relay.close(FINISH_S)

    def _header(self, t: float) -> Header:
        if self._shift_s is None:
            self._shift_s = max(t if self._keep_stamps else time.time(), self._stamp_s) - t
        self._stamp_s = t + self._shift_s
        return round(self._stamp_s * 1e6) * 1000, self._frame


class _Bag:
    def __init__(self, path: Path) -> None:
        from rosbags.rosbag2 import Writer

        if os.path.lexists(path):
            raise InputError(f"{path}: it exists already, and a bag is a new folder; give another name")
        if set("?#%") & set(str(path)):  # rosbags puts it in a URI
            raise InputError(f"{path}: a bag's path can't hold ?, # or %; give another name")
        self._path, self._store = path, typestore()
        self._topics: dict[str, Any] = {}
        self._committed_at = time.monotonic()
        try:
            self._writer: Any = Writer(path, version=BAG_VERSION)
            self._writer.open()
            # SQLite ties a connection to the thread that made it, and errors in making a bag belong on this one.
            storage: Any = self._writer.storage
            storage.conn.close()
            storage.conn = sqlite3.connect(storage.path, check_same_thread=False)
            storage.cursor = storage.conn.cursor()
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{path}: can't be written ({getattr(error, 'strerror', error)})") from None

    def send(self, actions: Iterable[Action], stamp_ns: int) -> None:
        store = self._store
        for post in (each for each in actions if isinstance(each, Post)):
            kind = post.message.type
            if post.topic not in self._topics:
                self._topics[post.topic] = self._writer.add_connection(
                    post.topic, kind, typestore=store, offered_qos_profiles=[_qos(post.latched)]
                )
            data = store.serialize_cdr(build(post.message, lambda name, fields: store.types[name](**fields)), kind)
            self._writer.write(self._topics[post.topic], stamp_ns, data)
        if time.monotonic() - self._committed_at >= COMMIT_EVERY_S:  # rosbags itself commits only at the end
            self._writer.storage.conn.commit()
            self._committed_at = time.monotonic()

    def finish(self) -> None:
        connection = self._writer.storage.conn
        try:
            self._writer.close()
        finally:
            connection.close()
        if not self._topics:  # as when the camera could not be opened: the name stays free for the next try
            shutil.rmtree(self._path)


def _qos(latched: bool) -> Any:
    from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime

    durability, unset = QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE, QosTime(0, 0)
    history = QosHistory.KEEP_LAST, 1 if latched else 10
    return Qos(*history, QosReliability.RELIABLE, durability, unset, unset, QosLiveliness.AUTOMATIC, unset, False)
