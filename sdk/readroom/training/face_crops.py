"""The views of a picture that is already cut to one face. It needs no search, which is most of a still's cost."""

from collections.abc import Set

import numpy as np

from readroom.behavior import face_pixels
from readroom.behavior.observer import Modality
from readroom.core.numeric import Image
from readroom.runtime.networks import Networks
from readroom.training.examples import Views
from readroom.vision import measure
from readroom.vision.face_shape import read_face
from readroom.vision.region import Region

TRIES = ((1.4, 0.0), (1.1, 0.0), (1.8, 0.0), (1.4, 0.5), (1.4, -0.5))  # scale and angle
WORTH_SETTLING, FOUND = 0.01, 0.8  # scores of the mesh


def views_of(networks: Networks, bgr: Image, modalities: Set[Modality]) -> dict[Modality, Views]:
    height, width = bgr.shape[:2]
    for scale, angle in TRIES:
        found = measure.face(networks, bgr, Region(width / 2, height / 2, scale * max(width, height), angle))
        if found.score >= WORTH_SETTLING and (found := measure.face(networks, bgr, found.region)).score >= FOUND:
            face, _ = read_face(found.points)
            views: dict[Modality, Views] = {
                "pixels": Views(face_pixels.crop(bgr, face)[None], np.ones(1)),
                "mesh": Views(face.shape.reshape(1, -1), np.ones(1)),
            }
            return {name: each for name, each in views.items() if name in modalities}
    return {}
