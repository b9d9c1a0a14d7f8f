"""The reference back end. `make test-mediapipe` runs these in its own environment."""

import numpy as np
import pytest

import readroom
from testbed import parity
from testbed.scenes import SAMPLE, assert_well_formed, begun
from testbed.shared_data import CLIPS

pytestmark = pytest.mark.needs("mediapipe")


def test_it_gives_the_same_cues_on_numpy_1(sample_timeline):
    events = readroom.replay(SAMPLE, backend="mediapipe").events
    assert_well_formed(events)
    cues = ("presence", "smile", "speech", "nod", "head_shake")
    assert [event.type for event in begun(events, *cues)] == [event.type for event in begun(sample_timeline, *cues)]
    assert np.__version__.startswith("1.")


@pytest.mark.needs("data")
def test_it_sees_the_wave():
    assert {
        each.side for each in begun(readroom.replay(CLIPS / "wave.mp4", backend="mediapipe", cues=["wave"]), "wave")
    } == {"right"}


@pytest.mark.needs("data")
def test_our_points_are_close_to_mediapipes():
    signs = [f"signing/{word}.mkv" for word in ("book", "please", "thanks", "yes")]
    errors = parity.measure([CLIPS / name for name in ("grid/bbaf2n.mpg", "nod.mp4", "wave.mp4", *signs)], 60)
    limits = {
        ("face", "MediaPipe"): 0.03,
        ("face", "int8"): 0.02,
        ("body", "MediaPipe"): 0.1,
        ("body", "int8"): 0.04,
        ("hands", "MediaPipe"): 0.15,
    }
    for key, limit in limits.items():
        assert len(errors[key]) > 5 and np.mean(errors[key]) < limit, key
