"""Tests who is being served, on scripts and on the sample."""

import pytest

import readroom
from readroom import InputError
from readroom.core.events import event_of
from readroom.testing import SAMPLE, ScriptedRoom
from testbed.scenes import act, seen_face


@pytest.fixture
def room():
    with ScriptedRoom(cues=["focus"]) as room:
        yield room


def play(room, script):
    """Plays words such as `2:engaged`, `1:leave` and `host:3`, and returns the focus after each."""
    for _ in range(3):
        room.arrive()
    after = []
    for who, what in (word.split(":") for word in script.split()):
        if who == "host":
            room.focus = None if what == "done" else int(what)
        elif what == "leave":
            room.leave(int(who))
        elif what in ("hidden", "seen"):
            room.update(int(who), in_view=what == "seen")
        else:
            room.emit("engagement", int(who), level=what)
        after.append(room.focus.id if room.focus else 0)
    return after


@pytest.mark.parametrize(
    "script, expected",
    [
        ("1:engaging 2:engaged 1:engaged", [0, 2, 2]),
        ("1:engaged 2:engaged 1:disengaging 1:engaged 1:hidden 1:seen", [1, 1, 1, 1, 1, 1]),
        ("1:engaged 3:engaged 2:engaged 1:leave 3:disengaged 2:leave", [1, 1, 1, 3, 2, 0]),
        ("1:engaged 2:engaged 3:engaged 1:disengaged 1:engaged 2:leave", [1, 1, 1, 2, 2, 3]),
        ("1:engaged 2:engaged 3:engaged 2:disengaging 2:engaged 1:leave", [1, 1, 1, 1, 1, 2]),
        ("1:engaged 2:engaged 2:hidden 1:leave 2:seen", [1, 1, 1, 0, 2]),
        ("1:engaged host:3 3:disengaged 2:engaged 3:leave", [1, 3, 3, 3, 1]),
        ("1:engaged 2:engaged host:done host:done host:done", [1, 1, 2, 0, 0]),
        ("1:engaged host:done 1:disengaging 1:engaged 1:disengaged 1:engaged", [1, 0, 0, 0, 0, 1]),
        ("1:engaged host:done host:1 host:done", [1, 0, 1, 0]),
    ],
)
def test_who_has_the_focus(room, script, expected):
    events = []
    room.on("focus")(events.append)
    assert play(room, script) == expected
    room.flush()
    changes = [(now or None, before or None) for before, now in zip([0, *expected], expected) if now != before]
    assert [(event.person, event.previous) for event in events] == changes


@pytest.mark.parametrize(
    "person, cause", [(7, "person 7, who is not here"), ("1", "must be a Person"), (True, "must be")]
)
def test_the_focus_goes_only_to_someone_who_is_here(room, person, cause):
    room.arrive()
    with pytest.raises(InputError, match=cause):
        room.focus = person


def test_on_the_sample_she_has_it_from_engaging_to_leaving_with_no_engagement_events():
    seen = []
    with readroom.Room(cues=["focus"]) as room:
        room.on("focus")(lambda event: seen.append((event.person, room.focus and room.focus.id, round(event.t))))
        timeline = room.replay(SAMPLE)
    assert seen[0] == (1, 1, 2) and [each[:2] for each in seen[1:]] == [(None, None)]
    assert {event.type for event in timeline} == {"presence", "focus"}
    assert [event_of(event.to_dict()) for event in timeline] == timeline.events


def test_a_users_own_focus_type_still_wins_and_is_read_back(room):
    own = room.cue("focus")(lambda person: False)
    event = room.emit("focus", room.arrive())
    assert isinstance(event, own) and event_of(event.to_dict()) == event


@pytest.mark.parametrize("meanwhile", [[], [{"yaw": 50}]], ids=["hidden", "glances away"])
def test_it_holds_for_a_second_while_another_waits_and_passes_on_at_leaving(meanwhile):
    def scene(t):
        first = meanwhile if 4 < t < 5 else [{}] if t < 7 else []
        return [seen_face(x=450, **each) for each in first] + ([seen_face(x=830)] if t > 1 else [])

    changes = [event for event in act(scene, seconds=13, fps=10, cues=["focus"]) if event.type == "focus"]
    assert [event.person for event in changes] == [1, 2, None] and changes[1].t > 7
