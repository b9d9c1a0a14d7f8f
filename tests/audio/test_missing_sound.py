"""Sound that is missing counts as silence."""

import queue

import numpy as np
import pytest

import readroom
from readroom.core.items import Frame, Hop, Sound
from readroom.drivers.push import _SoundPace
from readroom.sources.sequencer import Sequencer
from readroom.training.extract import read_sound
from testbed.scenes import SAMPLE, assert_well_formed, begun
from testbed.shared_data import DATA, Runner

RATE = 16000
CUES = ["speech", "turn_end", "turn"]


@pytest.fixture(scope="module")
def cut_off():
    """The sample's sound, up to the middle of a word."""
    return read_sound(SAMPLE)[round(2.9 * RATE) : round(4.1 * RATE)]


@pytest.fixture
def stalls_soon(monkeypatch):
    monkeypatch.setattr("readroom.drivers.push.MIN_STALL_S", 0.1)


def hops_of(*pieces):
    sequencer, items = Sequencer(), []
    for piece in pieces:
        sequencer.add(piece)
        items += iter(sequencer.pop, None)
    sequencer.end_sound()
    return [each for each in (*items, *iter(lambda: sequencer.pop(False), None)) if isinstance(each, Hop)]


@pytest.mark.parametrize("gap_s, silent_s", [(0.384, 0.384), (2.048, 2.048), (3600, 3)])
def test_a_gap_is_filled_for_a_few_seconds_and_what_follows_keeps_its_time(gap_s, silent_s):
    tone = np.ones(16384, np.float32)
    hops = hops_of(Sound(0, tone, RATE), Sound(1.024 + gap_s, tone, RATE))
    assert sum(not hop.samples.any() for hop in hops) * 0.032 == pytest.approx(silent_s, abs=0.032)
    assert hops[-1].t == pytest.approx(2.048 + gap_s)


@pytest.mark.parametrize("block_s, lag_s", [(0.02, 0.5), (0.5, 0.0), (0.1, 0.45)])
def test_sound_that_is_only_behind_the_picture_is_not_missing(block_s, lag_s):
    sounds = [Sound(t, np.ones(round(block_s * RATE), np.float32), RATE) for t in np.arange(0, 4, block_s)]
    frames = [Frame(t, 64, 64) for t in np.arange(0, 4, 0.04)]
    hops = hops_of(*sorted(sounds + frames, key=lambda each: each.t + (block_s + lag_s) * isinstance(each, Sound)))
    assert len(hops) == 125 and all(hop.samples.all() for hop in hops)


@pytest.mark.needs("data")
def test_a_file_that_leaves_out_its_silent_packets_has_the_same_pauses():
    sparse, whole = (readroom.replay(DATA / f"faults/{name}_packets.webm", cues=CUES) for name in ("sparse", "all"))
    for kind, count in (("speech", 4), ("turn_end", 2)):
        onsets = [each.onset for each in begun(whole, kind)]
        assert [each.onset for each in begun(sparse, kind)] == pytest.approx(onsets, abs=0.1) and len(onsets) == count


def test_a_turn_ends_when_only_pictures_go_on(cut_off):
    events = Runner(cues=CUES).events([Sound(0, cut_off, RATE), *(Frame(t, 64, 64) for t in np.arange(0, 6, 0.04))])
    assert [each.type for each in begun(events, *CUES)] == CUES and events[-1].t < 1.2 + 2


@pytest.mark.parametrize("resumes_t", [1.2, 5.0], ids=["its clock stood still", "its clock went on"])
def test_a_turn_ends_when_pushes_stop_and_they_may_resume(resumes_t, cut_off, stalls_soon, tmp_path):
    events, turns = [], queue.Queue()
    with readroom.Room(cues=[*CUES, "transcript"], transcriber=lambda sound: str(len(sound) / RATE)) as room:
        room.on()(events.append)
        room.on("turn")(turns.put)
        room.record(tmp_path / "r", lossless=True)
        for start_t in (0, resumes_t):
            for index, block in enumerate(cut_off.reshape(-1, 1600)):
                room.push_audio(block, RATE, start_t + index / 10)
            turn = turns.get(timeout=120)
            assert turn.end == pytest.approx(start_t + 1.2, abs=0.15)
            assert float(turn.text) == pytest.approx(1.4, abs=0.15)  # the transcriber was given all of it
    assert_well_formed(events)
    assert len(begun(events, "turn_end")) == 2 and readroom.replay(tmp_path / "r").events == events


@pytest.mark.needs("data")
def test_a_muted_microphone_ends_the_turn_after_a_normal_pause(stalls_soon):
    ends = queue.Queue()
    with readroom.Room(cues=CUES) as room:
        room.on("turn_end")(ends.put)
        room.push_audio(sound := read_sound(DATA / "faults/muted.wav"), RATE, 0)
        assert ends.get(timeout=120).t < len(sound) / RATE + 1.3


@pytest.mark.parametrize("block_s, every_s, patience_s", [(0.02, 0.02, 1.2), (2, 2, 3), (0.02, 30, 1.2), (9, 0, 1.2)])
def test_a_host_that_pushes_long_blocks_is_given_the_time_for_them(block_s, every_s, patience_s, monkeypatch):
    monkeypatch.setattr("readroom.drivers.push.MIN_STALL_S", 1.2)
    pace = _SoundPace()
    for index in range(20):
        pace.add(Sound(0, np.zeros(round(block_s * RATE)), RATE), index * every_s)
    assert pace.stalled_at - 19 * every_s == pytest.approx(patience_s)
