"""Which nods, shakes and thumbs are answers."""

import json

import pytest

import readroom
from readroom import Landmarks
from testbed.scenes import act, begun, body, face, hand, sine


def swing(t, start=2.0, seconds=1.5, degrees=8):
    return degrees * sine(t - start, 2) * (start <= t < start + seconds)


def talk(t, start=0.0, end=9.0):
    return 0.04 * (1 + sine(t, 4)) * (start <= t < end)


@pytest.mark.parametrize("fps", [15, 30])
@pytest.mark.parametrize(
    "scene, expected",
    [
        (lambda t: face(pitch=swing(t)), ["yes nod"]),
        (lambda t: face(yaw=swing(t)), ["no head_shake"]),
        (lambda t: face(pitch=swing(t, seconds=4)), ["yes nod"]),
        (lambda t: face(pitch=swing(t) + swing(t, 5.5)), ["yes nod", "yes nod"]),
        (lambda t: face(pitch=swing(t), yaw=swing(t, 3.5)), ["yes nod", "no head_shake"]),
        (lambda t: face(pitch=swing(t), jaw=talk(t, 2, 2.4)), ["yes nod"]),
        (lambda t: face(pitch=swing(t), jaw=talk(t)), []),
        (lambda t: face(pitch=swing(t), yaw=50), []),
        (lambda t: face(pitch=swing(t, degrees=2)), []),
    ],
    ids=["nod", "shake", "long", "twice", "yes then no", "with a word", "in talk", "to someone else", "slight"],
)
def test_heads(scene, expected, fps):
    events = act(lambda t: Landmarks(face=scene(t)), 8, fps, cues=["yes_no"])
    answers = begun(events, "yes_no")
    assert [f"{each.value} {each.by}" for each in answers] == expected
    assert {each.type for each in events} <= {"presence", "yes_no"} and all(each.t < 3 for each in answers[:1])


@pytest.mark.parametrize("thumb, expected", [(1, ("yes", "thumbs_up")), (-1, ("no", "thumbs_down"))])
def test_two_thumbs_are_one_answer(thumb, expected):
    hands = {"left_hand": hand(thumb), "right_hand": hand(thumb)}
    events = act(lambda t: Landmarks(face=face(), body=body(), **(hands if t > 1 else {})), cues=["yes_no"])
    assert [(each.value, each.by, each.t < 2) for each in begun(events, "yes_no")] == [(*expected, True)]


@pytest.mark.parametrize("seconds", [1.5, 3, 10])
def test_the_end_counts_the_nods(seconds):
    events = act(lambda t: Landmarks(face=face(pitch=swing(t, 1, seconds))), seconds + 3, cues=["nod"])
    assert [each.count for each in events if each.type == "nod"] == [None, 2 * seconds]


def test_a_users_own_yes_no_from_before_ours_goes_on_working(tmp_path):
    def add(room):
        room.cue("yes_no")(lambda person: True)

    events = act(lambda t: Landmarks(face=face(pitch=swing(t))), before=add)
    assert [each.phase for each in events if each.type == "yes_no"] == ["start", "end"]
    log = tmp_path / "events.jsonl"
    log.write_text("".join(json.dumps(each.to_dict()) + "\n" for each in events))
    assert readroom.Timeline.load(log).events == events
