"""A microphone whose crystal is off, on a simulated clock."""

import numpy as np
import pytest

from readroom.core.items import Sound
from readroom.sources.drift import SampleClock
from readroom.sources.framer import HOP_S, AudioFramer

RATE = 16000


def listen(seconds, ppm, block, lateness_s):
    """Each block's last hop, and how far its time is from the block's true end."""
    clock, framer, silence = SampleClock(RATE), AudioFramer(), np.zeros(block, np.float32)
    arrived, start = 0.0, 3e6  # after a month of uptime
    for index in range(round(seconds * RATE / block)):
        captured = start + (index + 1) * block / RATE / (1 + ppm * 1e-6)
        arrived = max(arrived, captured + lateness_s(index))
        if (t := clock.stamp(block, arrived)) is not None:
            for hop in framer.add(Sound(t, silence, RATE))[-1:]:
                yield hop, hop.t - captured


@pytest.mark.parametrize("ppm", [-300, 300])
def test_three_hours_of_drift_leave_no_offset_and_no_gap(ppm):
    """Uncorrected, it would be 3.2 s. Blocks arrive late at random, and in a burst after each hiccup."""
    random = np.random.default_rng(1)
    late = random.exponential(0.01, 50_000) + 1.5 * (random.random(50_000) < 0.002)
    times, errors = np.array([(hop.t, error) for hop, error in listen(3 * 3600, ppm, 4096, late.__getitem__)]).T
    assert errors[40:].min() > -HOP_S - 0.03 and errors[40:].max() < 0.04  # part of a hop waits to be cut
    hops = (times - times[0]) / HOP_S
    assert np.abs(hops - hops.round()).max() < 1e-4  # a restart would have left this grid


@pytest.mark.parametrize("ppm", [-2000, 0, 2000])
def test_following_the_clock_leaves_a_tone_whole(ppm):
    tone = np.sin(2 * np.pi * 200 * np.arange(60 * RATE) / RATE).astype(np.float32)
    framer, hops = AudioFramer(), []
    for at in range(0, len(tone), 160):  # a host that pushes, with stamps from its own clock
        hops += framer.add(Sound(at / RATE / (1 + ppm * 1e-6), tone[at : at + 160], RATE))
    heard = np.concatenate([hop.samples for hop in hops])
    assert hops[-1].t == pytest.approx(60 / (1 + ppm * 1e-6), abs=0.03 + HOP_S)
    assert np.abs(np.diff(heard)).max() <= 2.01 * np.abs(np.diff(tone)).max()
    assert np.sqrt((heard.reshape(-1, 512) ** 2).mean(axis=1)).min() > 0.69
    assert ppm or np.array_equal(heard, tone[: len(heard)])


def test_sound_that_is_lost_is_a_gap_and_not_an_offset():
    clock, stamps = SampleClock(RATE), []
    for index in range(400):
        captured = (index + 1) * HOP_S + (index >= 100)
        stamps.append((clock.stamp(512, captured), captured - HOP_S))
    assert stamps[0][0] is None and stamps[99][0] == pytest.approx(stamps[99][1])
    assert stamps[-1][0] == pytest.approx(stamps[-1][1])
