"""Checks that the camera is the right way up, by the faces in its picture."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import closing

from readroom.core.items import Frame
from readroom.core.numeric import Image
from readroom.core.options import Options
from readroom.diagnostics.doctor import Diagnosis
from readroom.runtime.networks import Networks
from readroom.runtime.store import Store, forms
from readroom.vision.onnx_backend import NETWORKS
from readroom.vision.pipeline import VisionPipeline
from readroom.vision.rotation import upright

MAX_ROLL_DEG = 45.0
CAUSES = {90: "on its side", 180: "upside down", 270: "on its side"}


def check_orientation(pictures: Sequence[Image], rotate: int) -> Iterator[Diagnosis]:
    """Yields a finding if another `rotate` would show faces more upright.

    It yields nothing if nobody is in view, or if the face networks would have to be fetched.
    """
    networks = _stored_networks()
    if networks is None:
        return
    # Every turn is tried, since in a picture on its side the networks may make up a face, though a tilted one.
    turn = max((0, *CAUSES), key=lambda turn: sum(_levelness(networks, bgr, (rotate + turn) % 360) for bgr in pictures))
    if turn:
        wanted = (rotate + turn) % 360
        detail = f"the picture is {CAUSES[turn]}, so cues are lost"
        fix = f"Give --rotate {wanted}, or mount the camera upright."
        yield Diagnosis("rotation", "problem" if turn == 180 else "warning", detail, fix, {"rotate": wanted})


def _stored_networks() -> Networks | None:
    """Returns networks that load only forms which are in the store, or None if a face network is missing."""
    store, found = Store(), {}
    for name in NETWORKS["face"]:
        if not (ready := [form for form in forms(name) if store.state(name, form, False) == "ready"]):
            return None
        found[name] = ready[0]
    return Networks("fp32", found)


def _levelness(networks: Networks, bgr: Image, rotate: int) -> float:
    """Returns a count of upright faces, in which each weighs from 1 if it is level to 0 at `MAX_ROLL_DEG`."""
    frame = Frame.of(bgr, 0.0, still=True)
    with closing(VisionPipeline(Options(), {"face"}, networks, itertools.count(1))) as vision:
        people = vision.look(upright(frame, rotate) if rotate else frame)
    return sum(max(0.0, 1 - abs(person.head.roll) / MAX_ROLL_DEG) for person in people if person.head)
