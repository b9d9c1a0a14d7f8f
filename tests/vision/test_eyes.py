"""Eyes behind sunglasses are not read, and a squint is either open or shut."""

import cv2
import numpy as np
import pytest

import readroom
from readroom import Landmarks
from readroom.core.items import Frame
from readroom.sources.media_file import MediaFile
from testbed.scenes import act, begun, face, portrait, seen_face
from testbed.shared_data import DATA, Runner

CUES = ["eye_contact", "eyes_closed", "blink"]


def with_lenses(colour):
    """Returns the sample's portrait with a lens painted over each eye."""
    picture = portrait().copy()
    seen = Runner(cues=[]).frames([Frame.of(picture, 0, still=True)])[0][1][0].face
    for corners in ([33, 133], [362, 263]):
        centre = seen.points[corners, :2].mean(axis=0).astype(int).tolist()
        cv2.ellipse(picture, centre, (int(0.3 * seen.width_px), int(0.22 * seen.width_px)), 0, 0, 360, colour, -1)
    return picture


@pytest.mark.parametrize("colour", [(20, 20, 20), (30, 50, 70), (220, 160, 150)], ids=["black", "brown", "mirrored"])
def test_lenses_hide_the_eyes_until_they_come_off(colour):
    covered = with_lenses(colour)
    frames = Runner(cues=CUES).frames(Frame.of(covered if n < 10 else portrait(), n / 10) for n in range(20))
    before, after = frames[9][1][0].face, frames[-1][1][0].face
    assert before.are_eyes_covered and before.gaze is None and before.irises is None
    assert not after.are_eyes_covered and after.gaze


@pytest.mark.parametrize("yaw, expected_t", [(0, [3.5]), (25, [])])
def test_behind_sunglasses_the_head_decides_slowly_and_with_less_confidence(yaw, expected_t):
    seen = Landmarks.unchecked(face=face(yaw=yaw).astype(np.float32), are_eyes_covered=True)
    frames = (Frame(n / 10, 1280, 720, landmarks=(seen,)) for n in range(50))
    contacts = begun(Runner(cues=CUES).events(frames), *CUES)
    assert [each.t for each in contacts] == pytest.approx(expected_t, abs=0.15)
    assert all(each.type == "eye_contact" and each.confidence <= 0.7 for each in contacts)


@pytest.mark.needs("data")
def test_a_downward_look_behind_sunglasses_is_no_eye_contact():
    events = Runner(cues=CUES).events(MediaFile(DATA / "faults/sunglasses.mp4"))
    assert begun(events, "presence") and not begun(events, "blink", "eyes_closed")
    assert all(each.onset >= 2.9 for each in begun(events, "eye_contact"))


@pytest.mark.needs("data")
def test_a_smiling_squint_is_not_closed_eyes():
    events = readroom.replay(DATA / "faces/genki/file0775.jpg", cues=CUES).events
    assert [each.type for each in begun(events, *CUES)] == ["eye_contact"]


@pytest.mark.parametrize("smiling", [False, True])
def test_eyes_are_never_closed_and_in_contact_at_once(smiling):
    def scene(t):
        return seen_face(aspect=np.interp(t, [1, 4, 7], [0.3, 0.02, 0.3]), smiling=smiling)

    tuning = {"eyes_closed": {"sensitivity": 1, "on_after_s": 0}, "eye_contact": {"off_after_s": 2}}
    events = [each for each in act(scene, 9, cues=CUES[:2], tuning=tuning) if each.type in CUES]
    closed_t, opened_t = (each.t for each in events if each.type == "eyes_closed")
    _, ended_t, resumed_t, _ = (each.t for each in events if each.type == "eye_contact")
    assert ended_t <= closed_t and resumed_t >= opened_t
