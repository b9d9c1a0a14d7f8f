"""Tests a room under a host that mixes inputs, pushes too fast, replays in a loop, or forks."""

import json
import subprocess
import sys
import threading

import cv2
import numpy as np
import pytest

import readroom
from readroom.core.items import Frame, Hop, HostState
from readroom.drivers import push as push_driver
from readroom.drivers.watch import is_subject_of_with
from readroom.engine.engine import Engine
from readroom.sources.sequencer import MOST_STATES, Sequencer
from testbed.scenes import SAMPLE, assert_well_formed, ffmpeg, portrait

INPUTS = {
    "frame": lambda room: room.push_frame(portrait(), 0),
    "sound": lambda room: room.push_audio(np.zeros(160), 16000, 0),
    "landmarks": lambda room: room.push_landmarks([], 0, width=64, height=64),
    "watch": lambda room: room.watch(SAMPLE, None, background=True),
    "replay": lambda room: room.replay(SAMPLE),
}


@pytest.fixture
def still(tmp_path):
    cv2.imwrite(str(tmp_path / "still.jpg"), portrait())
    return tmp_path / "still.jpg"


@pytest.mark.parametrize("name", ["frame", "sound", "landmarks"])
def test_a_room_with_live_input_refuses_a_replay(name):
    with readroom.Room(cues=[]) as room:
        INPUTS[name](room)
        with pytest.raises(readroom.InputError, match="already has live input"):
            room.replay(SAMPLE)


def test_a_replay_may_follow_a_watch_but_not_join_it(still):
    with readroom.Room(cues=[]) as room:
        watch = room.watch(still.with_name("not yet.mp4"), None, background=True, wait=True)
        with watch, pytest.raises(readroom.InputError, match="already has live input"):
            room.replay(still)
        events = room.events()
        assert room.replay(still).events == list(events) != []


@pytest.mark.parametrize("name", INPUTS)
def test_a_room_that_replays_refuses_other_input(name, still):
    refusals, events = [], []
    with readroom.Room(cues=[]) as room:
        room.on()(events.append)

        @room.on("presence")
        def intrude(_):
            try:
                INPUTS[name](room)
            except readroom.InputError as error:
                refusals.append(str(error))

        assert room.replay(still).events == events
        room.off(intrude)
        INPUTS["frame"](room)
    assert len(refusals) == 1 and "is replaying" in refusals[0]
    assert_well_formed(events[:2])


def flood(room, kind, count):
    for index in range(count):
        if kind == "sound":
            room.push_audio(np.zeros(512), 16000, index * 0.032)
        else:
            room.push_landmarks([], index * 0.032, width=64, height=64)
        yield len(room._live.driver.sequencer.hops if kind == "sound" else room._live.driver.sequencer.frames)


@pytest.mark.parametrize("kind", ["sound", "landmarks"])
@pytest.mark.parametrize("is_stuck", [False, True])
def test_a_push_waits_for_room_and_is_dropped_only_if_perception_is_stuck(kind, is_stuck, monkeypatch):
    release, step, seen = threading.Event(), Engine.step, []

    def slow(engine, item):
        release.wait(120 if is_stuck else 0.002)
        seen.append(item)
        return step(engine, item)

    monkeypatch.setattr(Engine, "step", slow)
    limits = {"MAX_WAITING_FRAMES": 30, "MAX_WAITING_SOUND_S": 30 * 0.032, "STUCK_S": 0.05 if is_stuck else 120}
    for name, value in limits.items():
        monkeypatch.setattr(push_driver, name, value)
    with readroom.Room(cues=[]) as room:
        most = max(flood(room, kind, 200))
        release.set()
    lost = room.dropped.audio_blocks if kind == "sound" else room.dropped.frames
    assert most <= 30 + 2  # the clock may hold two, to judge their stamps
    assert 167 <= lost <= 170 if is_stuck else lost == 0
    assert sum(isinstance(item, Frame if kind == "landmarks" else Hop) for item in seen) == 200 - lost


def test_the_hosts_states_are_bounded_and_the_last_of_each_is_kept():
    sequencer = Sequencer()
    sequencer.command(HostState(0.0, "moving", True))
    for index in range(2 * MOST_STATES):
        sequencer.command(HostState(0.0, "speaking", index % 2 == 0))
    states = [(state.name, state.on) for state in iter(sequencer.pop, None)]
    assert len(states) == MOST_STATES and (states[0], states[-1]) == (("moving", True), ("speaking", False))


PROGRAM = """
import gc, json, multiprocessing, os, sys
import cv2, readroom

def held():
    return [len(os.listdir(f"/proc/self/{each}")) for each in ("task", "fd")]

def events(path):
    gc.collect()  # of whatever the parent left
    return [event.to_dict() for event in readroom.replay(path)]

gc.disable()
cv2.GaussianBlur(cv2.resize(cv2.imread(sys.argv[-1]), (2000, 2000)), (9, 9), 2)  # OpenCV's pool is the process's
before, timelines, after = held(), [], []
for path in sys.argv[1:]:
    timelines.append(readroom.replay(path))
    after.append(held())
with multiprocessing.get_context("fork").Pool(1) as pool:
    forked = pool.map_async(events, sys.argv[1:]).get(240)
print(json.dumps([before, after, [[event.to_dict() for event in each] for each in timelines], forked]))
"""


@pytest.mark.needs("ffmpeg")
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_replay_releases_everything_and_a_forked_child_can_replay(tmp_path, still):
    video, sound, recording = tmp_path / "clip.mp4", tmp_path / "clip.wav", tmp_path / "run.readroom"
    ffmpeg("-i", SAMPLE, "-t", 3, "-ar", 44100, video)
    ffmpeg("-i", SAMPLE, "-ar", 44100, sound)
    with readroom.Room() as room:
        room.record(recording)
        for index in range(12):
            room.push_frame(portrait(), index / 25)
            room.flush()
    command = [sys.executable, "-c", PROGRAM, video, sound, recording, still]
    before, after, here, forked = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert after == [before] * 4 and forked == here and all(here)


class Probe:
    def __call__(self, *_, **__):
        self.found = is_subject_of_with(sys._getframe(1))
        return self

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass


@pytest.mark.parametrize(
    "code, expected",
    [
        ("with watch(): pass", True),
        ("with watch(0, microphone=None) as running: pass", True),
        ("with watch(*[0], **{}): pass", True),
        ("with Probe() as room, watch(): pass", True),
        ("def main():\n    with watch(): pass\nfor _ in range(100): main()", True),
        ("watch()", False),
        ("running = watch()\nwith running: pass", False),
        ("with Probe(): watch()", False),
        ("watch()\nwith Probe(): pass", False),
        ("with Probe()(watch()): pass", False),
    ],
)
def test_watch_knows_when_it_is_the_subject_of_a_with_statement(code, expected):
    watch = Probe()
    exec(code, {"watch": watch, "Probe": Probe})
    assert watch.found is expected
