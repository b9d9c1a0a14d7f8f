"""Scores engagement on the head poses in ROS4HRI's bags, against the level that each bag's name expects."""

import math
import tarfile
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from readroom.core.state import Box, Head, Person
from readroom.cues.engagement import EngagementCue
from testbed.face_cues import run_cue
from testbed.shared_data import DATA, Tally


def people_in(bag: Path) -> list[list[tuple[float, Person]]]:
    """Returns the times and states of each face in a bag."""
    tracks: dict[str, list[tuple[float, Person]]] = {}
    with AnyReader([bag], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
        for connection, stamp, raw in reader.messages([each for each in reader.connections if each.topic == "/tf"]):
            t, message = (stamp - reader.start_time) / 1e9, reader.deserialize(raw, connection.msgtype)
            for each in message.transforms:  # type: ignore[attr-defined]
                if each.child_frame_id.startswith("face_"):
                    track = tracks.setdefault(each.child_frame_id, [])
                    track.append((t, _person(each.transform, t - (track[0][0] if track else t))))
    return list(tracks.values())


def _person(transform: Any, dwell_s: float) -> Person:
    """Returns the person whose face has this transform from the camera's optical frame, with x out of the face."""
    place = np.array([getattr(transform.translation, axis) for axis in "xyz"])
    facing = Rotation.from_quat([getattr(transform.rotation, axis) for axis in "xyzw"]).apply([1, 0, 0])
    yaw, pitch = (
        math.degrees(math.atan2(facing[axis], -facing[2]) + math.atan2(place[axis], place[2])) for axis in (0, 1)
    )
    return Person(1, Box(0, 0, 1, 1), 0, float(np.linalg.norm(place)), head=Head(yaw, -pitch, 0), dwell_s=dwell_s)


def measure() -> tuple[Tally, int, int]:
    """Returns the tally of `engaged`, the faces that get the expected level, and all faces.

    A face's level is the one in which it spends most time.
    """
    tally, right, count = Tally(), 0, 0
    with tempfile.TemporaryDirectory() as folder, tarfile.open(DATA / "robots/ros4hri_engagement.tar.xz") as tar:
        tar.extractall(folder, filter="data")
        for bag in sorted(each.parent for each in Path(folder).rglob("metadata.yaml")):
            expected = "disengaged" if "dis" in bag.name else "engaged"
            for track in people_in(bag):
                events, spent = run_cue(EngagementCue, track), Counter[str]()
                for event, until in zip(events, [*(each.t for each in events[1:]), track[-1][0]]):
                    spent[event.to_dict()["level"]] += round(1000 * (until - event.t))
                level = spent.most_common(1)[0][0] if spent else None
                tally.add(expected == "engaged", level == "engaged", track[-1][0] - track[0][0])
                right, count = right + (level == expected), count + 1
    return tally, right, count
