"""Measures the brows' movements from the person's own baseline, since brows sit at another height on every face."""

from readroom.core.numeric import Baseline, Ramp
from readroom.core.state import Face, Head
from readroom.vision.face_shape import brow_heights

BASELINE_S = 30.0
RAISED_SPANS = Ramp(zero=0.0, one=0.06)  # in distances between the outer eye corners
LOWERED_SPANS = Ramp(zero=0.0, one=0.084)
SPANS_PER_EYE_ASPECT = 0.2  # the mesh's eye corners sink as the lids close, so that the brows seem to rise
MAX_FROM_NARROWING_SPANS = 0.02
# Perspective moves the brows too, so they are trusted only while the head is near its usual pose.
TRUSTED_PITCH_DEG = Ramp(zero=18.0, one=8.0)
TRUSTED_YAW_DEG = Ramp(zero=28.0, one=12.0)


class Brows:
    """Learns where one person's brows rest, together with their usual lids and pose."""

    def __init__(self) -> None:
        self._baselines = [Baseline(BASELINE_S) for _ in range(5)]  # one for each of `values` below

    def movements(self, face: Face, head: Head, t: float) -> dict[str, float]:
        """Returns `brow_raise` and `brow_lower`, from 0 to 1. Both are 0 until there is a baseline."""
        values = (*brow_heights(face.shape), face.eye_aspect, head.pitch, head.yaw)
        resting = [baseline.update(t, value) for baseline, value in zip(self._baselines, values)]
        whole, inner, aspect, pitch, yaw = (0.0 if rest is None else now - rest for now, rest in zip(values, resting))
        trust = min(TRUSTED_PITCH_DEG.score(abs(pitch)), TRUSTED_YAW_DEG.score(abs(yaw)))
        from_lids = SPANS_PER_EYE_ASPECT * aspect
        return {
            "brow_raise": trust * RAISED_SPANS.score(whole + min(from_lids, 0)),
            "brow_lower": trust * LOWERED_SPANS.score(-inner - max(from_lids, -MAX_FROM_NARROWING_SPANS)),
        }
