"""The host's own voice is cancelled, and a person is heard over it."""

import runpy
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import fftconvolve, resample_poly

import readroom
from readroom.core.items import Hop, Sound
from readroom.sources.playback import EarlyPlayback, Playback
from readroom.sources.sequencer import Sequencer
from readroom.training.extract import read_sound
from testbed.echo_scenes import blocks, events_of, scenes, with_slip
from testbed.scenes import SAMPLE, assert_well_formed, begun
from testbed.shared_data import DATA, Runner

RATE = 16000
BLOCK = 800
needs_canceller = pytest.mark.needs("pywebrtc_audio")


@pytest.fixture(scope="module")
def person():
    return read_sound(SAMPLE)[round(3.1 * RATE) : round(4.5 * RATE)]


@pytest.fixture(scope="module")
def host():
    """The sample's voice, at changing speeds."""
    voice = read_sound(SAMPLE)[round(1.8 * RATE) : round(4.4 * RATE)]
    return np.concatenate([resample_poly(voice, up, 20) for up in (25, 22, 27)])[: 8 * RATE]


def response(delay_s=0.1):
    """A room that rings for 0.4 s."""
    tail = np.random.default_rng(0).normal(0, 0.03, 6400) * 10 ** np.linspace(0, -3, 6400)
    return np.concatenate([np.zeros(round(delay_s * RATE)), [0.7], tail])


def microphone(host, person=(), at_s=5.5, delay_s=0.1):
    heard = fftconvolve(host, response(delay_s))[: len(host)] + np.random.default_rng(1).normal(0, 3e-4, len(host))
    heard[round(at_s * RATE) :][: len(person)] += 0.5 * np.asarray(person)
    return heard


def listen(heard, played, how="blocks", cues=("speech", "interruption"), record=None):
    events, origin = [], 1.8e9
    with readroom.Room(cues=cues, playback_channel=1 if how == "channel" else None) as room:
        room.on()(events.append)
        if record:
            room.record(record, lossless=True)
        if how == "whole, at another rate":
            room.push_playback((resample_poly(played, 3, 2) * 32767).astype(np.int16), 24000, origin)
        for start in range(0, len(heard), BLOCK):
            part, t = slice(start, start + BLOCK), origin + start / RATE
            if how == "blocks":
                room.push_playback(played[part], RATE, t)
            room.push_audio(np.column_stack([heard[part], played[part]]) if how == "channel" else heard[part], RATE, t)
    assert_well_formed(events)
    return events


@needs_canceller
@pytest.mark.parametrize("how, delay_s", [("blocks", 0), ("channel", 0.1), ("whole, at another rate", 0.2)])
def test_a_person_is_heard_over_playback_and_the_host_is_not(how, delay_s, host, person):
    events = listen(microphone(host, person, delay_s=delay_s), host, how)
    (interruption,) = begun(events, "interruption")
    assert 5.5 < interruption.onset < interruption.t < 6.2
    assert min(each.onset for each in begun(events, "speech")) == interruption.onset


@needs_canceller
def test_their_words_are_transcribed_and_a_recording_replays_them(host, person, tmp_path):
    events = listen(microphone(host, person), host, cues=["interruption", "transcript", "turn"], record=tmp_path / "r")
    (turn,) = begun(events, "turn")
    assert "nice to meet you" in turn.text.lower() and "interrupted you" in turn.context
    assert readroom.replay(tmp_path / "r").events == events
    assert "meet you" in readroom.replay(tmp_path / "r", cues=["speech"]).ask("What is said?").answer


@needs_canceller
@pytest.mark.parametrize("gain", [0, 0.4, 2])
def test_a_change_of_volume_is_no_interruption(gain, host):
    heard = microphone(host)
    heard[5 * RATE :] *= gain
    assert not listen(heard, host)


@needs_canceller
@pytest.mark.needs("data")
@pytest.mark.parametrize("late_s, lost_blocks", [(0.15, 0), (0, 4)], ids=["a late stamp", "lost sound"])
def test_a_gap_in_the_microphones_sound_is_no_interruption(late_s, lost_blocks):
    runner = Runner(cues=["speech", "interruption"], playback_channel=1)
    for gap, scene in enumerate(scenes(6, held_out=False, seconds=12), 160):
        pairs = enumerate(zip(scene.echo.reshape(-1, BLOCK), scene.played.reshape(-1, BLOCK)))
        assert not runner.events(
            Sound(index * BLOCK / RATE + late_s * (index == gap), heard, RATE, played)
            for index, (heard, played) in pairs
            if not gap <= index < gap + lost_blocks
        )


@needs_canceller
@pytest.mark.needs("data")
@pytest.mark.parametrize("name, times", [("farend_singletalk", []), ("doubletalk", [4.5]), ("nearend_singletalk", [])])
def test_real_devices(name, times):
    heard, played = (read_sound(DATA / f"sound/echo/{name}_{kind}.flac") for kind in ("mic", "lpb"))
    events = Runner(cues=["interruption"]).events(blocks(heard, played))
    assert [each.t for each in begun(events, "interruption")] == pytest.approx(times, abs=0.25)


def test_playback_is_lined_up_to_the_sample_and_can_be_cut_short():
    playback, ramp = Playback(), np.arange(RATE, dtype=np.float32)

    def take(t):
        return playback.attach(Hop(t, np.zeros(512, np.float32))).played

    playback.add(Sound(1.01, ramp, RATE))
    assert take(1.0) is None
    assert take(1.032).tolist() == [0] * 160 + list(range(352))
    assert take(1.064).tolist() == list(range(352, 864))
    playback.add(Sound(1.5, ramp[:0], RATE))
    assert take(1.4) is not None and take(1.6) is None


@needs_canceller
@pytest.mark.parametrize("slip_s, clock_error_s", [(0.7, 0), (-0.3, 0), (0, 0.8), (0, 40), (0, 1.8e9)])
def test_the_echo_is_found_after_an_underrun_or_on_a_wrong_clock(slip_s, clock_error_s, host, person, caplog):
    heard = with_slip(microphone(host), 2.0, slip_s)
    heard[6 * RATE :][: len(person)] += 0.5 * person
    events = events_of(heard, host, clock_error_s)
    assert [each.type for each in begun(events, "interruption", "turn")] == ["interruption", "turn"]
    assert all(each.onset > 7 for each in events)
    assert ("from its stamps" in caplog.text) == (abs(clock_error_s) > 1)


@needs_canceller
def test_playback_that_is_not_heard_hides_nobody(host, person):
    heard = microphone(0 * host, person, at_s=1.0)
    (turn,) = begun(events_of(heard, host[4 * RATE :], clock_error_s=60), "turn")
    assert turn.onset == pytest.approx(2.1, abs=0.15)


@needs_canceller
def test_a_recording_replays_the_finding_of_the_echo(host, person, tmp_path):
    events = listen(with_slip(microphone(host, person), 2.0, 0.5), host, record=tmp_path / "r")
    assert len(begun(events, "interruption")) == 1 and readroom.replay(tmp_path / "r").events == events


@pytest.mark.parametrize("kind", [EarlyPlayback, Playback])
def test_playback_that_no_microphone_takes_is_bounded_by_seconds(kind):
    playback = kind()
    tracemalloc.start()
    for index in range(100):
        playback.add(Sound(10.0 * index, np.ones(10 * RATE, np.float32), RATE))
    held_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 100 < held_bytes / 4 / RATE < 160


def played_at_each_hop(sequencer):
    sequencer.end_sound()
    return np.concatenate([[hop.samples, hop.played] for hop in iter(lambda: sequencer.pop(False), None)], axis=1)


@pytest.mark.parametrize("buffer_s, drift", [(0.12, 0), (0, 2e-3), (0.12, -2e-3)])
def test_playback_keeps_its_delay_though_it_is_stamped_early_or_the_sound_card_drifts(buffer_s, drift):
    sequencer, count = Sequencer(), np.arange(40 * RATE, dtype=np.float32)
    for start in range(0, len(count), BLOCK):
        block, t = count[start : start + BLOCK], start / RATE * (1 + drift)
        sequencer.playback.add(Sound(max(0, t - buffer_s), block, RATE))
        sequencer.add(Sound(t, block, RATE))
    heard, played = played_at_each_hop(sequencer)
    assert np.abs(heard - played)[: 39 * RATE].max() <= 8


def test_a_loopback_channel_stays_in_step_after_a_late_stamp():
    sequencer, count = Sequencer(), np.arange(8 * RATE, dtype=np.float32)
    for start in range(0, len(count), BLOCK):
        block = count[start : start + BLOCK]
        sequencer.add(Sound(start / RATE + 0.15 * (start == RATE), block, RATE, played=block))
    assert np.array_equal(*played_at_each_hop(sequencer))


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pywebrtc_audio", None)
    with readroom.Room(cues=["speech"]) as room, pytest.raises(readroom.ReadroomError, match=r"\[echo\]"):
        room.push_playback(np.zeros(160), RATE, 0)
    with readroom.Room(cues=["speech"], echo_cancelled=True) as room:
        room.push_playback(np.ones(RATE) / 2, RATE, 0)
        room.push_audio(np.zeros(RATE), RATE, 0)


@needs_canceller
def test_the_demo_waits_for_its_turn_and_stops_when_interrupted(host, person, capsys):
    demo = runpy.run_path(Path(__file__).parents[2] / "demos/talking_robot.py")
    size, heard, talking_t = round(demo["BLOCK_S"] * RATE), np.zeros(12 * RATE), []
    for at_s in (0.5, 7.5):
        heard[round(at_s * RATE) :][: len(person)] = person
    with readroom.Room(cues=["turn", "transcript", "interruption"]) as room:
        talker = demo["Talker"](room, lambda text: host.astype(np.float32), RATE)
        for start in range(0, round(8.8 * RATE), size):
            played = talker.next_block(start / RATE)
            heard[start:][: size + len(response()) - 1] += fftconvolve(played, response())
            room.push_audio(heard[start:][:size], RATE, start / RATE)
            room.flush()
            talking_t += [start / RATE] * bool(played.any())
    assert 2.0 < talking_t[0] < 3.2 and 7.5 < talking_t[-1] < 8.2
    printed = capsys.readouterr().out
    assert "meet you" in printed.split("Robot: You said:")[1].split("(stops talking)")[0]
