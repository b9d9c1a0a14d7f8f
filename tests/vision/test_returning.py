"""The same visitor keeps their id: after being hidden, and when the frames change their size."""

import cv2
import numpy as np
import pytest

from readroom import Landmarks
from readroom.core.items import Frame
from testbed.presence import runner, stays
from testbed.scenes import HEIGHT, WIDTH, act, assert_well_formed, begun, body, face
from testbed.shared_data import Runner
from testbed.visitors import BLUE, RED, blinks, figure, wall

FPS = 10


@pytest.mark.parametrize(
    "hidden_s, back, ids",
    [
        (1, {}, [1]),
        (3, {}, [1, 1]),
        (10, {"x": 160}, [1, 1]),
        (12, {}, [1, 2]),
        (1, {"clothes": BLUE}, [1, 2]),
        (3, {"clothes": BLUE}, [1, 2]),
        (3, {"x": 420}, [1, 2]),
    ],
)
def test_who_gets_the_id(hidden_s, back, ids):
    first = {"x": 100, "clothes": RED}

    def scene(t):
        return figure(**first) if t < 1 else wall() if t < 1 + hidden_s else figure(**first | back)

    events = runner().events(Frame.of(scene(index / FPS), index / FPS) for index in range((hidden_s + 3) * FPS))
    assert_well_formed(events)
    found = stays(events)
    assert [who for who, _, _ in found] == ids
    if len(ids) == 2:
        assert found[0][2] == pytest.approx(3, abs=0.15) and found[1][1] == pytest.approx(1 + hidden_s, abs=0.25)


def test_without_a_picture_there_are_no_clothes_to_go_by():
    events = act(lambda t: None if 1 < t < 4 else Landmarks(face=face()), 5, fps=FPS, cues=[])
    assert [who for who, _, _ in stays(events)] == [1, 2]


def test_the_trackers_times_can_be_set():
    frames = (Frame(step / 10, WIDTH, HEIGHT, landmarks=(Landmarks(face=face()),) * (step <= 20)) for step in range(90))
    seen = Runner(cues=[], tuning={"presence": {"lost_after_s": 4.95, "on_after_s": 0.95}}).frames(frames)
    present = [round(10 * t) for t, people in seen if people]
    assert (present[0], present[-1]) == (10, 69)


def test_frames_of_changing_size_change_nothing():
    def frame(t):
        size = [(480, 360), (960, 704), (320, 240), (640, 480)][int(t)]
        return Frame.of(cv2.resize(figure(160, 1.1, blinks(t)), size, interpolation=cv2.INTER_AREA), t)

    cues = "presence", "proximity", "nod", "head_shake", "lean_in"
    steps = list(runner(*cues).steps(frame(index / 15) for index in range(60)))
    assert [each.type for _, events, _ in steps for each in begun(events, *cues)] == ["presence", "proximity"]
    for item, _, (person,) in steps[8:-1]:
        assert person.face.points[1, 0] / item.width == pytest.approx(1 / 3, abs=0.02)
        assert person.body.points[0, 0] / item.width == pytest.approx(1 / 3, abs=0.03)
        assert person.distance_m == pytest.approx(steps[8][2][0].distance_m, rel=0.05)


def test_a_hosts_landmarks_may_change_their_size_too():
    def frame(t):
        scale = 1 if t < 1 else 0.5
        seen = Landmarks(face=face() * scale, body=body() * (scale, scale, scale, 1))
        return Frame(t, round(WIDTH * scale), round(HEIGHT * scale), landmarks=(seen,))

    (_, (before,)), (_, (after,)) = runner().frames(frame(index / FPS) for index in range(FPS + 1))[-2:]
    assert (after.id, after.box) == (before.id, before.box)
    assert np.allclose(after.face.points, before.face.points / 2, atol=0.01)
    assert after.body.shoulder_px == pytest.approx(before.body.shoulder_px / 2)
