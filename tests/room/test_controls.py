"""Tests pausing, configuring, choosing the focus and pushing directions: live, in recordings and in replays."""

from types import SimpleNamespace

import numpy as np
import pytest

import readroom
from readroom import InputError, Zone
from readroom.core.items import Frame, Hop, SoundDirection
from readroom.recording.recorded_run import RecordedRun
from readroom.testing import SAMPLE
from testbed.scenes import HEIGHT, WIDTH, assert_well_formed, begun, ffmpeg, seen_face, sine

NEVER = {"smile": {"on_after_s": 3600}}
AT_ONCE = {"smile": {"on_after_s": 0.1}}


def listening(**options):
    room, events = readroom.Room(**{"cues": ["smile", "focus", "speech"]} | options), []
    room.on()(events.append)
    return room, events


def look(room, start_s, end_s, xs=(640,)):
    """Pushes smiling faces at these places, with a hum."""
    for t in np.arange(start_s, end_s - 0.01, 0.1).tolist():
        room.push_audio(np.full(1600, 0.01, np.float32), 16000, t)
        room.push_landmarks([seen_face(x=x, yaw=sine(t, 1)) for x in xs], t, width=WIDTH, height=HEIGHT)


def entries(recording, kind):
    return [entry for entry in RecordedRun(recording.path) if isinstance(entry, kind)]


def story(events):
    return [(each.type, getattr(each, "state", each.phase), each.person) for each in events]


def test_nothing_is_perceived_recorded_or_served_during_a_pause(tmp_path):
    (room, events), steps = listening(), []
    room.attach(SimpleNamespace(step=steps.append, close=lambda: None))
    with room:
        recording = room.record(tmp_path, lossless=True)
        look(room, 0, 3)
        room.pause()
        room.pause()
        look(room, 3, 5)
        room.push_direction(10, 4)
        room.flush()
        assert room.paused and room.people == () and room.focus is None
        assert_well_formed(events)
        assert story(events)[-2:] == [("focus", "instant", None), ("device", "paused", None)]
        before = len(events)
        room.resume()
        look(room, 5, 6)
    assert story(events)[before : before + 2] == [("device", "resumed", None), ("presence", "start", 2)]
    assert events[before + 1].onset >= 5 and room.dropped.frames == 0
    for items in ([step.item for step in steps], entries(recording, object)):
        times = [item.t for item in items if isinstance(item, Frame | Hop | SoundDirection)]
        assert times and not [t for t in times if 3.05 < t < 4.95]
        assert sum(isinstance(item, Frame) and item.t < 3 for item in items) == 30 and max(times) > 5.8
    assert readroom.replay(recording.path).events == events


def test_a_recording_keeps_changes_of_tuning_zone_and_focus(tmp_path):
    room, events = listening(tuning=NEVER | {"speech": {"sensitivity": 0.4}})
    with room:
        recording = room.record(tmp_path, lossless=True)
        look(room, 0, 3, xs=(450, 830))
        room.flush()
        other = next(person for person in room.people if person.id != room.focus.id)
        room.focus = other
        assert room.focus.id == other.id
        room.configure(tuning=AT_ONCE)
        assert room.options.tuning == AT_ONCE | {"speech": {"sensitivity": 0.4}}
        look(room, 3, 4, xs=(450, 830))
        room.configure(zone=Zone(region=np.array([0, 0, 0.5, 1])))
        look(room, 4, 8, xs=(450, 830))
        room.flush()
        assert [person.box.x1 < 0.6 for person in room.people] == [True]
        room.configure(zone=None)
        look(room, 8, 9, xs=(450, 830))
        room.flush()
        assert len(room.people) == 2 and room.options.zone is None
    assert [round(each.t) for each in begun(events, "smile")][:2] == [3, 3]
    assert any(each.type == "focus" and each.person == other.id and round(each.t) == 3 for each in events)
    assert readroom.replay(recording.path).events == events


def test_a_recording_begun_in_mid_stream_has_the_changes_so_far(tmp_path):
    room, _ = listening()
    with room:
        look(room, 0, 1)
        room.configure(tuning=NEVER)
        room.configure(zone=Zone(region=(0, 0, 0.5, 1)))
        room.pause()
        room.flush()
        recording = room.record(tmp_path, lossless=True)
        look(room, 1, 2, xs=(450, 830))
        room.resume()
        look(room, 2, 3.5, xs=(450, 830))
    events = readroom.replay(recording.path).events
    assert [each.onset for each in begun(events, "presence")] == pytest.approx([2], abs=0.11) and not begun(
        events, "smile"
    )


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"tuning": {"smile": {"sensitivity": 2}}}, "smile.sensitivity must be"),
        ({"tuning": {"smirk": {}}}, "no cue 'smirk'"),
        ({"tuning": {"shrug": {"shortest_s": 60}}}, "shortest_s .* must not be above"),
        ({"tuning": {"turn_end": {"shortest_pause_s": 2, "longest_pause_s": 1}}}, "must not be above"),
        ({"tuning": [1]}, "tuning must be"),
        ({"zone": (0, 0, 1, 1)}, "zone must be"),
    ],
)
def test_a_bad_configuration_changes_nothing(changes, cause):
    with readroom.Room(cues=[]) as room:
        before = room.options
        with pytest.raises(InputError, match=cause):
            room.configure(**{"tuning": NEVER, "zone": Zone(max_distance_m=1)} | changes)
        assert room.options == before


def test_a_callback_steers_a_replay_and_a_pause_outlasts_it():
    room, events = listening()
    with room:
        room.on("smile")(lambda _: room.pause())
        room.replay(SAMPLE)
        assert story(events)[-1] == ("device", "paused", None) and events[-1].t == begun(events, "smile")[0].t
        assert_well_formed(events)
        assert story(room.replay(SAMPLE)) == [("device", "paused", None)]


def test_directions_reach_the_conversation_live_and_in_a_replay(tmp_path, monkeypatch):
    heard = []
    monkeypatch.setattr("readroom.conversation.conversation.Conversation.hear_direction", lambda _, *a: heard.append(a))
    with readroom.Room(cues=["speech"]) as room:
        recording = room.record(tmp_path, lossless=True)
        room.push_direction(270, 100.0)
        look(room, 100, 100.5)
        room.push_direction(np.float32(20), 100.6)
        look(room, 100.5, 101)
        for bearing_deg in (None, "20", float("nan"), 400):
            with pytest.raises(InputError, match="bearing_deg must be"):
                room.push_direction(bearing_deg, 101)
    readroom.replay(recording.path)
    assert heard == [(-90, 0), (20, 0.6)] * 2


@pytest.mark.needs("ffmpeg")
def test_pushes_may_follow_a_watch_and_its_time_goes_on(tmp_path):
    ffmpeg("-i", SAMPLE, "-t", 0.3, "-an", clip := tmp_path / "short.mp4")
    room, events = listening()
    with room:
        room.watch(camera=str(clip), microphone=None)
        ended_t = events[-1].t
        look(room, 500, 501)
    assert_well_formed(events)
    presence, smile = begun(events, "presence")[-1], begun(events, "smile")[-1]
    assert presence.onset >= ended_t and smile.t > presence.onset


@pytest.mark.parametrize("hold", [{"on_after_s": None}, {"off_after_s": "0.3"}, {"on_after_s": -1}])
def test_a_cue_with_a_bad_hold_time_is_refused(hold):
    with readroom.Room(cues=[]) as room, pytest.raises(InputError, match="after_s must be a number of seconds"):
        room.cue("tilt", **hold)
