"""A camera that is mounted on its side, or upside down."""

import math

import numpy as np
import pytest

from readroom import Landmarks, Zone
from readroom.core.items import Frame
from readroom.core.options import Options
from readroom.core.state import Box, Head, Person
from readroom.ros.frames import transforms
from readroom.vision.camera import CameraModel
from testbed.scenes import HEIGHT, WIDTH, body, face
from testbed.shared_data import Runner
from testbed.visitors import figure


def own_fov_deg(rotate, width, height):
    """Of a camera whose upright picture is 70 degrees wide."""
    return 70 if rotate == 180 else math.degrees(2 * math.atan(math.tan(math.radians(35)) * height / width))


def last_person(frame_at, **options):
    (person,) = Runner(cues=[], **options).frames(frame_at(index / 10) for index in range(5))[-1][1]
    return person


@pytest.mark.parametrize("rotate", [90, 180, 270])
def test_a_turned_picture_is_read_as_the_upright_one(rotate):
    picture, zone = figure(120), Zone(region=(0, 0, 0.4, 0.5))
    turned = np.ascontiguousarray(np.rot90(picture, rotate // 90))
    plain = last_person(lambda t: Frame.of(picture, t), zone=zone)
    person = last_person(lambda t: Frame.of(turned, t), zone=zone, rotate=rotate, fov_deg=own_fov_deg(rotate, 480, 360))
    assert (person.box, person.head) == (plain.box, plain.head)
    assert (person.distance_m, person.bearing_deg) == pytest.approx((plain.distance_m, plain.bearing_deg))


@pytest.mark.parametrize("rotate", [90, 180, 270])
def test_a_hosts_landmarks_are_turned(rotate):
    parts, (width, height) = {"face": face(yaw=20, x=300), "body": body(x=300)}, (WIDTH, HEIGHT)
    for _ in range(rotate // 90):
        parts = {name: np.column_stack([p[:, 1], width - p[:, 0], p[:, 2:]]) for name, p in parts.items()}
        width, height = height, width
    person = last_person(lambda t: Frame(t, width, height, landmarks=(Landmarks(**parts),)), rotate=rotate)
    assert np.allclose(person.face.points, face(yaw=20, x=300), atol=0.01)
    assert np.allclose(person.body.points, body(x=300)[:, :3], atol=0.01)


@pytest.mark.parametrize(
    "rotate, mirrored, direction",
    [(0, False, (1, 0)), (90, False, (0, -1)), (180, False, (-1, 0)), (270, False, (0, 1)), (90, True, (0, -1))],
)
def test_tf_frames_stay_in_the_cameras_own_optical_frame(rotate, mirrored, direction):
    """She is straight to the right of the upright picture's centre."""
    seen = last_person(lambda t: Frame(t, WIDTH, HEIGHT, landmarks=(Landmarks(face=face(x=1000, y=360)),)))
    person = Person(1, Box(0, 0, 1, 1), 0, distance_m=1, head=Head(0, 0, 0), face=seen.face)
    camera = CameraModel.of(Options(rotate=rotate), WIDTH, HEIGHT)
    place = transforms(person, camera, mirrored, None, rotate)[0].fields["transform"].fields["translation"].fields
    across = np.array([place["x"], place["y"]])
    assert across / np.linalg.norm(across) == pytest.approx(direction, abs=0.05)
