"""Tests a room's subscriptions, pushes, errors and closing."""

import asyncio
import dataclasses
import gc
import json
import os
import pickle
import threading
import time
import weakref

import numpy as np
import pytest

import readroom
from readroom.core.items import Frame
from readroom.drivers import push as push_driver
from readroom.engine.engine import Engine
from readroom.sinks.event_queue import EventQueue
from readroom.sources.media_file import MediaFile
from testbed.real_devices import until
from testbed.scenes import SAMPLE, assert_well_formed, begun, portrait, push


def lines(events):
    return [json.dumps(event.to_dict(), allow_nan=False) for event in events]


def show_portrait(room, frames=20):
    for index in range(frames):
        room.push_frame(portrait(), index / 25)


def test_the_sample_gives_what_was_put_in_it(sample_timeline):
    events = sample_timeline.events
    assert_well_formed(events)
    told = [event.type for event in begun(events, "presence", "smile", "speech", "nod", "head_shake", "wave")]
    assert told == ["presence", "smile", "speech", "speech", "nod", "head_shake"]
    assert {event.person for event in events if event.type != "focus"} == {1}
    assert [event.person for event in events if event.type == "focus"] == [1, None]
    assert list(events[0].to_dict()) == ["v", "id", "type", "phase", "t", "onset", "person", "confidence", "box"]
    assert sum(sample_timeline.emotion().values()) == pytest.approx(1) and len(sample_timeline.emotion()) == 7
    with pytest.raises(dataclasses.FrozenInstanceError):
        events[0].t = 0


def test_a_timeline_survives_pickling(sample_timeline):
    copy = pickle.loads(pickle.dumps(sample_timeline))
    assert copy.events == sample_timeline.events and copy.emotion() == sample_timeline.emotion()


def test_replay_repeats_exactly_and_calls_back_before_it_returns(sample_timeline):
    heard = []
    with readroom.Room() as room:
        room.on()(heard.append)
        assert lines(room.replay(SAMPLE).events) == lines(heard) == lines(sample_timeline.events)


@pytest.mark.parametrize("origin, sound_lag_s", [(0, 0), (1.8e9, 0.45), (-50, -0.45)])
def test_pushing_gives_what_replay_gives(origin, sound_lag_s, sample_timeline):
    heard = []
    with readroom.Room() as room:
        room.on()(heard.append)
        push(room, sorted(MediaFile(SAMPLE), key=lambda p: p.t + sound_lag_s * (not isinstance(p, Frame))), origin)
    assert lines(dataclasses.replace(event, at=None) for event in heard) == lines(sample_timeline.events)


def test_flush_shows_the_state_and_close_ends_everything():
    events, room = [], readroom.Room()
    room.on()(events.append)
    show_portrait(room)
    room.flush()
    (person,) = room.people
    assert {"presence", "smile"} <= person.active and person.face.points.shape == (468, 3) and room.speaker is None
    assert abs(person.head.yaw) < 10 and abs(person.bearing_deg) < 3 and 0.3 < person.distance_m < 1
    with pytest.raises(ValueError, match="read-only"):
        person.face.points[0] = 0
    room.close()
    assert_well_formed(events)
    assert events[-1].type == "presence" and not room.people
    with pytest.raises(readroom.InputError, match="closed"):
        show_portrait(room)


def test_time_goes_on_when_the_hosts_clock_is_reset():
    with readroom.Room(cues=[]) as room:
        show_portrait(room, 40)
        show_portrait(room, 40)
        room.flush()
        assert room.people[0].dwell_s == pytest.approx(79 / 25)


def test_one_unset_stamp_does_not_move_time():
    with readroom.Room(cues=[]) as room:
        for index in range(40):
            room.push_frame(portrait(), 0 if index == 20 else 1.7e9 + index / 25)
            room.flush()
        assert room.people[0].dwell_s == pytest.approx(39 / 25)


def test_picture_and_sound_on_two_clocks_are_named(caplog):
    with readroom.Room(cues=[]) as room:
        room.push_frame(portrait(), 1.7e9)
        room.push_audio(np.zeros(160, np.float32), 16000, 0)
    assert "one clock" in caplog.text


def test_subscriptions_choose_types_and_phases():
    starts, ends, both, removed = [], [], [], []
    with readroom.Room(cues=["smile"]) as room:
        room.on(readroom.Smile)(starts.append)
        room.on("smile", phase="end")(ends.append)
        room.on("smile", phase="all")(both.append)
        room.off(room.on()(removed.append))
        show_portrait(room)
    phases = [[event.phase for event in each] for each in (starts, ends, both, removed)]
    assert phases == [["start"], ["end"], ["start", "end"], []]


def test_a_stuck_or_raising_callback_does_not_stop_perception(caplog):
    release, later = threading.Event(), []
    with readroom.Room(cues=["smile"]) as room:
        room.on("presence")(lambda _: release.wait(60))
        room.on()(lambda _: 1 / 0)
        room.on("smile")(later.append)
        smiles = room.events("smile")
        show_portrait(room)
        assert next(smiles).type == "smile" and not later
        release.set()
    assert len(later) == 1 and "ZeroDivisionError" in caplog.text


def test_a_callback_may_close_the_room():
    events, room = [], readroom.Room(cues=["smile", "nod"])
    room.on()(events.append)
    room.on("smile")(lambda _: room.close())
    room.replay(SAMPLE)
    assert_well_formed(events)
    assert [event.type for event in events] == ["presence", "smile", "smile", "presence"]


def test_a_full_queue_drops_the_oldest_instants_only():
    queue = EventQueue(capacity=3)
    for index, phase in enumerate(["start", "instant", "instant", "end", "instant"]):
        queue.put(readroom.Nod(id=index, phase=phase, t=0, onset=0, person=1, confidence=1))
    queue.close()
    assert [event.id for event in iter(queue.get, None)] == [0, 3, 4] and queue.dropped == 2


def test_async_iteration_and_callbacks():
    async def main():
        room, called = readroom.Room(cues=["smile"]), asyncio.Event()

        @room.on("smile")
        async def greet(_):
            called.set()

        events = room.events()
        feeding = asyncio.create_task(asyncio.to_thread(lambda: (show_portrait(room), room.close())))
        found = [(event.type, event.phase) async for event in events]
        await asyncio.wait_for(asyncio.gather(feeding, called.wait()), 60)
        return found

    assert asyncio.run(main()) == [("presence", "start"), ("smile", "start"), ("smile", "end"), ("presence", "end")]


def test_push_copies_and_drops_frames_only_when_perception_is_behind(monkeypatch):
    release, step, seen = threading.Event(), Engine.step, []

    def held(engine, frame):
        release.wait(60)
        seen.append(frame.bgr.max())
        return step(engine, frame)

    monkeypatch.setattr(Engine, "step", held)
    monkeypatch.setattr(push_driver, "MAX_LATE_S", 0.05)
    with readroom.Room(cues=[]) as room:
        picture = np.zeros((32, 32, 3), np.uint8)
        for index in range(30):
            picture[:] = index
            room.push_frame(picture, index / 30)
        picture[:] = 255
        time.sleep(1.2)
        release.set()
    assert seen[-1] == 29 and room.dropped.frames == 30 - len(seen) > 20


def test_sound_alone_as_int16_stereo(sample_timeline):
    events = []
    with readroom.Room() as room:
        room.on("speech")(events.append)
        for sound in MediaFile(SAMPLE).sounds():
            room.push_audio((np.column_stack([sound.samples] * 2) * 32767).astype(np.int16), sound.rate, sound.t)
    assert [(e.onset, e.person) for e in events] == [(e.onset, None) for e in begun(sample_timeline, "speech")]


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda room: room.push_frame(np.zeros((48, 48), np.uint8), 0), "height x width x 3"),
        (lambda room: room.push_frame(np.zeros((48, 48, 3)), 0), "not float64"),
        (lambda room: room.push_frame(None, 0), "not NoneType"),
        (lambda room: room.push_frame(np.zeros((2, 2, 3), np.uint8), 0), "2x2"),
        (lambda room: room.push_frame(portrait(), float("nan")), "finite"),
        (lambda room: room.push_audio(np.zeros(9, np.int32), 16000, 0), "not int32"),
        (lambda room: room.push_audio(np.zeros((2, 900)), 16000, 0), "N x channels"),
        (lambda room: room.push_audio(np.full(9, 3000.0), 16000, 0), "int16"),
        (lambda room: room.push_audio(np.full(9, np.nan), 16000, 0), "finite"),
        (lambda room: room.push_audio(np.zeros(9), 16, 0), "sample rate"),
        (lambda room: room.push_landmarks([{}], 0, width=99, height=99), "Landmarks"),
        (lambda room: readroom.Landmarks(face=np.zeros((68, 2))), r"\(468, 3\)"),
        (lambda room: room.on("smiles"), "Did you mean 'smile'"),
        (lambda room: room.on("wave"), "add it to `cues`"),
        (lambda room: room.on(readroom.Emotion), "cues_only"),
        (lambda room: room.on("smile", phase="stop"), "phase"),
        (lambda room: room.on(print), "event type"),
        (lambda room: room.cue("nod")(print), "already"),
        (lambda room: readroom.Room(max_people=0), "max_people"),
        (lambda room: readroom.Room(precision="fp16"), "precision"),
        (lambda room: readroom.Room(cues="smile"), "a list"),
        (lambda room: readroom.Zone(region=(0, 0, 640, 480)), "fractions"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with readroom.Room(cues=["smile"], cues_only=True) as room, pytest.raises(readroom.InputError, match=cause):
        call(room)


def test_rooms_leave_no_thread_descriptor_or_network_behind(tmp_path):
    """benchmarks/staying_up.py does this 200 times, and measures memory."""

    def use(watches):
        with readroom.Room(cues=[]) as room:
            room.on()(lambda _: None)
            room.record(tmp_path)
            room.watch(SAMPLE, None, background=True) if watches else show_portrait(room, 8)
            until(lambda: room.stats.frames)
        return weakref.ref(room._models.networks)

    use(watches=True)
    gc.collect()
    threads, descriptors = set(threading.enumerate()), set(os.listdir("/dev/fd"))
    gc.disable()  # a cycle would hold a room's networks until some later collection
    try:
        networks = [use(watches) for watches in (False, True)]
        until(lambda: set(threading.enumerate()) <= threads)
        assert len(os.listdir("/dev/fd")) <= len(descriptors) and [each() for each in networks] == [None, None]
    finally:
        gc.enable()
