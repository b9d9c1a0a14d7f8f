"""Measures pitch against the laryngograph references of the FDA corpus."""

import numpy as np

from readroom._core import Prosody
from readroom.training.extract import read_sound
from testbed.shared_data import DATA

REFERENCE_STEP_S = 0.015
GROSS_ERROR = 0.2  # as a share of the true pitch


def pitch_errors() -> tuple[float, float]:
    """Returns the share of gross errors among frames that both call voiced, and of voicing errors among all."""
    references, estimates = [], []
    for path in sorted((DATA / "sound/pitch").glob("*.flac")):
        references.append(np.loadtxt(path.with_suffix(".f0ref")))
        pitch = Prosody().process(np.pad(read_sound(path), (0, 2 * Prosody.LATENCY_SAMPLES)).astype(np.float32))[:, 0]
        estimates.append(pitch[np.round(np.arange(len(references[-1])) * REFERENCE_STEP_S * 100).astype(int)])
    truth, ours = np.concatenate(references), np.concatenate(estimates)
    both = (truth > 0) & (ours > 0)
    return float(np.mean(abs(ours[both] / truth[both] - 1) > GROSS_ERROR)), float(np.mean((truth > 0) != (ours > 0)))
