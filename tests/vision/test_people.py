"""Who is there, and under which id."""

import cv2
import numpy as np
import pytest

import readroom
from readroom import Landmarks
from readroom.core.items import Frame
from readroom.runtime.networks import Networks
from readroom.vision.onnx_backend import OnnxBackend
from testbed.scenes import HEIGHT, WIDTH, act, begun, body, face, placed, portrait
from testbed.shared_data import Runner


def film(scene, seconds, fps=15):
    return (Frame.of(scene(index / fps), index / fps) for index in range(round(seconds * fps)))


@pytest.fixture
def calls(monkeypatch):
    """The name of each network that runs."""
    names, get = [], Networks.__getitem__
    monkeypatch.setattr(
        Networks, "__getitem__", lambda self, name: lambda *x: (names.append(name), get(self, name)(*x))[1]
    )
    return names


@pytest.mark.parametrize("x, y", [(640, 360), (60, 60), (1200, 640), (440, 430)])
def test_a_40_pixel_face_is_found_anywhere_in_720p(x, y):
    frames = Runner(cues=[]).frames(film(lambda t: placed(x if t > 0.5 else -999, y, 0.42), 2))
    (person,) = frames[-1][1]
    assert np.ptp(person.face.points[:, 0]) == pytest.approx(40, abs=4)


def test_ids_survive_crossing():
    def scene(t):
        behind = placed(1000 - 180 * t, 250, 0.9)[..., ::-1].copy()
        return placed(280 + 180 * t, 260, 1.1, behind)

    frames = Runner(cues=[]).frames(film(scene, 4))
    before, after = ({person.id: person.bearing_deg > 0 for person in frames[index][1]} for index in (10, -1))
    assert len(before) == 2 and after == {who: not side for who, side in before.items()}


def test_someone_who_turns_their_back_stays_present():
    events = act(lambda t: Landmarks(face=face() if t < 1 or t > 5 else None, body=body()), 6)
    assert len(begun(events, "presence")) == 1 and len(begun(events, "proximity")) == 1


def test_a_glimpse_is_nobody():
    assert not act(lambda t: Landmarks(face=face()) if t % 1 < 0.1 else None)


def test_a_poster_that_is_detected_now_and_then_does_not_flicker(monkeypatch):
    look = OnnxBackend.look
    monkeypatch.setattr(OnnxBackend, "look", lambda self, frame, scene: frame.t % 4 < 0.5 and look(self, frame, scene))
    start, end = Runner(cues=[]).events(film(lambda t: placed(400, 300), 10, fps=10))
    assert (start.phase, end.phase) == ("start", "end") and 4 < end.t < 5


def test_a_shaking_camera_makes_no_gesture():
    def scene(t):
        shift = np.array([[1, 0, 40 * np.sin(9 * t) * (t < 3)], [0, 1, 25 * np.sin(14 * t) * (t > 3)]])
        return cv2.warpAffine(portrait(), shift, portrait().shape[1::-1], borderMode=cv2.BORDER_REFLECT)

    events = Runner(cues_only=True).events(film(scene, 6, fps=30))
    assert len(begun(events, "presence")) == len(begun(events, "proximity")) == 1
    assert not begun(events, "nod", "head_shake", "wave", "shrug", "lean_in")


def test_a_crowd_keeps_the_nearest_and_says_so():
    admission = placed(200, 300, 0.8, placed(600, 300, 1.6, placed(1050, 300, 1.2)))
    people = Runner(cues=[], max_people=2).frames(film(lambda t: admission, 1))[-1][1]
    assert sorted(round(person.face.points[1, 0], -2) for person in people) in ([600, 1000], [600, 1100])
    assert people.untracked == 1


@pytest.mark.parametrize(
    "zone, bearings",
    [
        (readroom.Zone(region=(0.5, 0, 1, 1)), [22]),
        (readroom.Zone(max_distance_m=2), [-20]),
        (readroom.Zone(exclude=[(0, 0, 0.1, 0.1), (0.2, 0.25, 0.25, 0.35)]), [22]),  # only the middle of a head
        (readroom.Zone(exclude=[(0, 0.4, 1, 1)]), [-20, 22]),
        (readroom.Zone(region=(0.5, 0, 1, 1), exclude=[(0.7, 0, 0.9, 1)]), []),
    ],
)
def test_passers_by_give_no_events(zone, bearings):
    with readroom.Room(cues=[], zone=zone) as room:
        for index in range(10):
            seen = [Landmarks(face=face(x=300)), Landmarks(face=face(x=1000, eyes_px=30))]
            room.push_landmarks(seen, index / 10, width=WIDTH, height=HEIGHT)
        room.flush()
        assert [person.bearing_deg for person in room.people] == pytest.approx(bearings, abs=1)


def test_an_empty_still_scene_runs_almost_nothing(calls):
    Runner(cues_only=True).events(film(lambda t: placed(-999, 0), 20))
    assert len(calls) < 50  # of 300 frames


@pytest.mark.parametrize(
    "cues, extra",
    [
        (["smile"], set()),
        (["blink"], {"iris"}),
        (["clap"], {"pose_detector", "pose"}),
        (["wave"], {"pose_detector", "pose", "palm_detector", "hand"}),
    ],
)
def test_only_the_chosen_cues_are_paid_for(cues, extra, calls):
    # Her hands are out of view. Only in float does the pose network put a wrist at the edge, where one is looked for.
    Runner(cues=cues, precision="fp32").events(film(lambda t: portrait(), 2, fps=30))
    assert set(calls) == {"person_detector", "face_detector", "face_mesh"} | extra
    assert calls.count("person_detector") <= 3
    assert calls.count("face_detector") < 8 and calls.count("pose") < 20 and 10 <= calls.count("face_mesh") < 30
