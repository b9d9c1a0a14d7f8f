"""The head's yaw is true to full profile, and what the mesh invents of a turned face is not read."""

import numpy as np
import pytest

from readroom import Joint, Landmarks
from readroom.core.items import Frame
from testbed import face_cues
from testbed.scenes import HEIGHT, WIDTH, body, face, seen_face
from testbed.shared_data import Runner

FACE_CUES = ["smile", "frown", "brow_raise", "eye_contact"]


def person_of(seen, **options):
    frames = (Frame(n / 10, WIDTH, HEIGHT, landmarks=(seen,)) for n in range(12))
    return Runner(cues=FACE_CUES, **options).frames(frames)[-1][1][0]


def turned_body(degrees):
    """Returns a standing body, with ears, that has turned this far toward the picture's right."""
    joints = body()
    joints[[Joint.LEFT_EAR, Joint.RIGHT_EAR], 0] += (45, -45)
    across = joints[:, 0] - 640
    joints[:, 0], joints[:, 2] = 640 + across * np.cos(np.radians(degrees)), across * np.sin(np.radians(degrees))
    return joints


@pytest.mark.needs("data")
def test_yaw_is_true_on_people_that_the_curve_was_not_fitted_to():
    poses = face_cues.head_poses()
    profile = [abs(found - truth) for truth, found in poses if abs(truth) >= 60 and found is not None]
    frontal = [abs(found - truth) for truth, found in poses if abs(truth) < 60 and found is not None]
    assert np.mean(profile) <= 15 and np.mean(frontal) <= 8 and len(profile) + len(frontal) >= 0.9 * len(poses)


@pytest.mark.parametrize("mesh_deg, true_deg", [(0, 0), (-18, -18), (38, 46), (-52, -77), (65, 90)])
def test_the_mesh_keeps_its_own_angles_for_emotion_models(mesh_deg, true_deg):
    person = person_of(seen_face(yaw=mesh_deg))
    assert (person.face.mesh_pose.yaw, person.head.yaw) == pytest.approx((mesh_deg, true_deg), abs=1)


def test_a_profile_has_no_movements_and_no_gaze():
    frontal, profile = (person_of(seen_face(yaw=yaw, aspect=0.15, jaw=0.1)) for yaw in (0, 52))
    assert "smile" in frontal.active and frontal.face.gaze
    assert profile.active == {"presence"} and not any(profile.face.movements.values())
    assert profile.face.gaze is None and profile.face.irises is None
    assert {profile.signals[cue].reason for cue in FACE_CUES} == {"the head is turned away"}


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    "body_deg, mesh_deg, has_face",
    [(0, 0, True), (85, 55, True), (-85, -55, True), (85, 0, False), (-140, -55, False), (180, None, False)],
)
def test_a_head_turned_past_profile_has_no_face(body_deg, mesh_deg, has_face, mirrored):
    seen = Landmarks(body=turned_body(body_deg), face=None if mesh_deg is None else face(yaw=mesh_deg))
    person = person_of(seen, mirrored=mirrored)
    assert (person.face is not None, person.head is not None) == (has_face, has_face)
    assert person.signals["smile"].reason == ("the head is turned away" if body_deg else None)
