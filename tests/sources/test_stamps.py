"""A host's clock gives a stray stamp, or jumps."""

from dataclasses import replace

import numpy as np
import pytest

import readroom
from readroom.core.items import Frame, Sound
from readroom.drivers import push as push_driver
from readroom.sources.host_clock import HostClock
from readroom.sources.media_file import MediaFile
from testbed.scenes import HEIGHT, SAMPLE, WIDTH, assert_well_formed, begun, face, push

ORIGIN = 5000.0
STEP_S = 0.04
STREAMS = [(Frame,), (Sound,), (Frame, Sound)]
BOTH_AND_ONE = [(kinds, kind) for kinds in STREAMS for kind in kinds]


@pytest.fixture(autouse=True)
def _however_slow_this_machine_is(monkeypatch):
    monkeypatch.setattr(push_driver, "MAX_SKEW_S", 1e6)


def piece(kind, t, seconds=STEP_S):
    return Frame(t, 64, 64) if kind is Frame else Sound(t, np.zeros(round(seconds * 8000), np.float32), 8000)


def steady(kinds, sound_lag_s=0.0):
    """Eight seconds, in the order of arrival."""
    pieces = [piece(kind, ORIGIN + index * STEP_S) for index in range(200) for kind in kinds]
    return sorted(pieces, key=lambda each: each.t + sound_lag_s * isinstance(each, Sound))


def stamps(pieces, kind):
    return [each.t for each in pieces if isinstance(each, kind)]


def through(pieces, flushes=False):
    """What passes, with no time going by, and the strays among frames and among blocks."""
    clock, passed = HostClock(), []
    for each in pieces:
        passed += clock.add(each, 0.0) + (clock.settle(0.0) if flushes else [])
    return passed + clock.finish(0.0), (clock.picture.strays, clock.sound.strays)


def assert_same(found, expected):
    for kind in (Frame, Sound):
        assert stamps(found, kind) == pytest.approx(stamps(expected, kind), abs=1e-5, rel=0)


def moved(pieces, by_s, kinds, start_s, end_s=np.inf):
    def is_hit(each):
        return isinstance(each, kinds) and start_s - 0.01 < each.t - ORIGIN < end_s - 0.01

    return [replace(each, t=each.t + by_s) if is_hit(each) else each for each in pieces]


@pytest.mark.parametrize("kinds, kind", BOTH_AND_ONE)
@pytest.mark.parametrize("by_s", [30, -30, 1.7e9, -ORIGIN])
@pytest.mark.parametrize("index, flushes", [(0, False), (1, False), (2, True), (90, False), (90, True), (199, False)])
def test_a_stray_stamp_is_dropped_and_counted(kinds, kind, by_s, index, flushes):
    pieces = steady(kinds)
    given = moved(pieces, by_s, kind, index * STEP_S, (index + 1) * STEP_S)
    passed, strays = through(given, flushes)
    assert_same(passed, [each for each, same in zip(pieces, given) if each is same])
    assert strays == ((1, 0) if kind is Frame else (0, 1))


@pytest.mark.parametrize("kinds, kind", BOTH_AND_ONE)
@pytest.mark.parametrize("index, by_s", [(0, 30), (0, -30), (0, -ORIGIN), (1, 30), (1, -30), (90, 5)])
def test_a_stray_that_a_flush_let_in_leaves_picture_and_sound_in_order_and_together(kinds, kind, index, by_s):
    passed, _ = through(moved(steady(kinds), by_s, kind, index * STEP_S, (index + 1) * STEP_S), flushes=True)
    for each in kinds:
        assert np.diff(stamps(passed, each)[-100:]) == pytest.approx(STEP_S)
    assert abs(stamps(passed, kinds[0])[-1] - stamps(passed, kinds[-1])[-1]) < 0.1


@pytest.mark.parametrize("by_s", [2, -2, 30, -30])
def test_a_stray_stamp_on_both_at_once_is_no_jump(by_s):
    passed, strays = through(moved(steady((Frame, Sound)), by_s, (Frame, Sound), 4, 4 + STEP_S))
    assert strays == (1, 1) and passed[-1].t == pytest.approx(ORIGIN + 199 * STEP_S)


@pytest.mark.parametrize("kinds, jumping", [*BOTH_AND_ONE, ((Frame, Sound), (Frame, Sound))])
@pytest.mark.parametrize("by_s", [3, 30, 3600, -3, -30, -ORIGIN])
@pytest.mark.parametrize("sound_lag_s", [0, 0.45, -0.45])
def test_a_jump_is_followed_and_picture_and_sound_stay_together(kinds, jumping, by_s, sound_lag_s):
    pieces = steady(kinds, sound_lag_s)
    passed, strays = through(moved(pieces, by_s, jumping, 4))
    assert strays == (0, 0)
    for kind in kinds:
        found = stamps(passed, kind)
        assert len(found) == 200 and found == sorted(found)
        assert found[-1] == pytest.approx(ORIGIN + 199 * STEP_S + max(by_s, 0), abs=1e-5, rel=0)
    assert abs(stamps(passed, kinds[0])[-1] - stamps(passed, kinds[-1])[-1]) < 0.001


@pytest.mark.parametrize("kinds, kind", BOTH_AND_ONE)
def test_a_run_of_unset_stamps_does_not_move_time(kinds, kind):
    assert_same(through(moved(steady(kinds), -ORIGIN, kind, 4, 4.2))[0], steady(kinds))


@pytest.mark.parametrize("kind", [Frame, Sound])
@pytest.mark.parametrize("flushes", [False, True])
@pytest.mark.parametrize(
    "times",
    [
        [0],
        [0, 60],
        [0, 2, 4, 6, 8],
        [0, 60, 120, 180, 240],
        [0, 3, 50, 51, 400, 402],
        [0, 5, 5.04, 5.08],
        [0, 0.04, 0.08, 5],
        [0, 0.04, 0.08, 600, 600.04],
        [0, 0.04, 100, 200, 200.04],
    ],
)
def test_slow_rates_and_gaps_are_no_strays(kind, flushes, times):
    passed, strays = through([piece(kind, t) for t in times], flushes)
    assert stamps(passed, kind) == times and strays == (0, 0)


def test_a_stray_is_known_in_a_slow_stream_and_slow_frames_beside_long_blocks_are_not():
    assert stamps(through([piece(Frame, t) for t in (0, 5, 10, 45, 20, 25)])[0], Frame) == [0, 5, 10, 20, 25]
    pieces = [piece(Frame, t) for t in range(0, 40, 2)] + [piece(Sound, t, 5) for t in range(0, 40, 5)]
    pieces.sort(key=lambda each: each.t + 5 * isinstance(each, Sound))
    assert_same(through(pieces)[0], pieces)


def test_a_gap_that_took_as_long_to_pass_costs_no_wait():
    clock = HostClock()
    assert [len(clock.add(piece(Frame, t), now=t)) for t in (0, 0.04, 0.08, 30, 90)] == [0, 2, 1, 1, 1]


@pytest.mark.parametrize("index", [0, 20, 39])
@pytest.mark.parametrize("by_s", [1000, -1000])
def test_stray_landmarks_leave_a_stay_whole(index, by_s):
    events, seen = [], [readroom.Landmarks(face=face())]
    with readroom.Room(cues=[]) as room:
        room.on()(events.append)
        for each in range(40):
            room.push_landmarks(seen, each / 25 + by_s * (each == index), width=WIDTH, height=HEIGHT)
    assert [event.phase for event in events] == ["start", "end"] and room.dropped.frames == 1
    assert events[-1].t == pytest.approx(39 / 25 if index == 20 else 38 / 25)


@pytest.mark.parametrize(
    "kinds, by_s, lost", [(Frame, 1000, (1, 0)), (Sound, 1000, (0, 1)), ((Frame, Sound), -1000, (0, 0))]
)
def test_the_sample_tells_the_same_story_on_a_bad_clock(kinds, by_s, lost, sample_timeline):
    pieces, events = list(MediaFile(SAMPLE)), []
    hit = [index for index, each in enumerate(pieces) if isinstance(each, kinds) and each.t > 1]
    for index in hit[:1] if any(lost) else hit:
        pieces[index] = replace(pieces[index], t=pieces[index].t + by_s)
    with readroom.Room(cues=["speech"]) as room:
        room.on()(events.append)
        push(room, pieces)
    assert_well_formed(events)
    assert (room.dropped.frames, room.dropped.audio_blocks) == lost
    found, expected = (begun(each, "presence", "speech") for each in (events, sample_timeline))
    assert [event.type for event in found] == [event.type for event in expected]
    assert [event.onset for event in found] == pytest.approx([event.onset for event in expected], abs=0.3)
