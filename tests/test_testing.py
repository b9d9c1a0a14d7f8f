"""Tests that a `ScriptedRoom` behaves as a real room does."""

import asyncio

import pytest

import readroom
from readroom import InputError
from readroom.engine.plan import BUILT_IN
from readroom.runtime.networks import Networks
from readroom.testing import ScriptedRoom
from testbed.scenes import assert_well_formed

PAYLOADS = {
    "yes_no": {"value": "yes", "by": "nod"},
    "point": {"direction": "up"},
    "proximity": {"zone": "social"},
    "engagement": {"level": "engaged"},
    "emotion": {"label": "happy"},
    "sentiment": {"label": "positive"},
    "device": {"name": "camera", "state": "lost"},
}


@pytest.fixture
def room(monkeypatch):
    monkeypatch.delattr(Networks, "__init__")
    with ScriptedRoom() as room:
        yield room


def test_every_type_can_be_scripted_and_keeps_the_promises_of_events(room, sample_timeline):
    events = []
    room.on()(events.append)
    ann = room.arrive()
    for name in sorted(BUILT_IN - {"presence", "focus"}):
        room.wait(0.5)
        assert room.emit(name, ann, **PAYLOADS.get(name, {})).type == name
    room.start("smile", ann)
    room.start("speech")
    room.close()
    assert_well_formed(events)
    assert {event.type for event in events} == BUILT_IN
    assert all(event.is_instant == (event.phase == "instant") for event in sample_timeline)


def test_subscriptions_are_those_of_a_real_room(room):
    starts, ends, stream = [], [], room.events("wave", phase="all")
    room.on(readroom.Wave)(starts.append)
    room.on("wave", phase="end")(ends.append)
    ann = room.arrive()
    room.emit("wave", ann, side="left")
    room.off(starts.append)
    room.emit("wave", ann)
    room.close()
    assert [event.side for event in starts] == ["left"] and [event.phase for event in ends] == ["end"] * 2
    assert [event.phase for event in stream] == ["start", "end"] * 2
    with pytest.raises(InputError, match="cues_only"):
        ScriptedRoom(cues_only=True).on("emotion")


def test_people_follow_the_script(room):
    active = []
    room.on("nod")(lambda _: active.append(room.people[0].active))
    ann = room.arrive(distance_m=2.0)
    room.wait(3)
    room.update(ann, head=(10, 0, 0))
    room.emit("engagement", ann, level="engaging")
    assert room.emit("engagement", ann, level="engaged").previous == "engaging"
    room.emit("emotion", ann, label="sad")
    speech = room.start("speech", ann)
    room.emit("nod", ann)
    person = room.speaker
    assert (person.distance_m, person.dwell_s, person.head.yaw, person.engagement) == (2, 3, 10, "engaged")
    assert person.emotion.label == "sad" and active == [{"presence", "speech", "nod"}]
    room.end(speech)
    assert room.speaker is None
    room.leave(ann)
    assert room.people == () and room.arrive() != ann


def test_a_cue_of_ones_own_can_be_scripted(room):
    tilt = room.cue("head_tilt")(lambda person: False)
    assert isinstance(room.emit("head_tilt", room.arrive()), tilt)


def test_what_a_callback_raises_fails_the_test(room):
    async def fails(event):
        raise KeyError(event.type)

    room.on("nod")(lambda event: 1 / 0)
    room.on("blink")(fails)
    with pytest.raises(ZeroDivisionError):
        room.emit("nod")
    with pytest.raises(KeyError, match="blink"):
        room.emit("blink")


def test_an_async_callback_runs_on_its_own_loop(room):
    async def main():
        queue = asyncio.Queue()
        room.on("shrug")(queue.put)
        return room.emit("shrug"), await queue.get()

    emitted, received = asyncio.run(main())
    assert emitted == received


@pytest.mark.parametrize(
    "mistake, cause",
    [
        (lambda room: room.emit("node"), "Did you mean 'nod'"),
        (lambda room: room.emit("nod", 7), "person 7 is not in the room"),
        (lambda room: room.emit("nod", side="left"), "has no 'side'"),
        (lambda room: room.emit("wave", side="up"), "side must be one of left, right"),
        (lambda room: room.emit("engagement", room.arrive()), "needs level"),
        (lambda room: room.emit("presence"), "`arrive` and `leave`"),
        (lambda room: room.start("blink"), "is an instant"),
        (lambda room: room.end(room.emit("nod")), "is not going on"),
        (lambda room: room.arrive(engagement="engaged"), "follow from events"),
        (lambda room: room.wait(-1), "0 or more"),
        (lambda room: room.watch(), "perceives nothing"),
        (lambda room: room.close() or room.arrive(), "closed"),
    ],
)
def test_mistakes_in_a_script_are_named(room, mistake, cause):
    with pytest.raises(InputError, match=cause):
        mistake(room)
