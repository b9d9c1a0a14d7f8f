"""Brows sit at a different height on every face, so their movements are measured from the person's own baseline."""

from readroom._core import Means
from readroom.core.baseline import Baseline
from readroom.core.numeric import ramp
from readroom.core.state import Face, Head
from readroom.vision.face_shape import BROWS, INNER_BROWS

BASELINE_S = 30.0
RAISED, LOWERED = 0.06, 0.084  # the changes that are a full movement, in distances between the outer eye corners
# The mesh's eye corners sink as the lids close, so that the brows seem to rise by this share of the eyes' aspect.
PER_EYE_ASPECT, MOST_FROM_NARROWING = 0.2, 0.02
# From the baseline's pose. Further, perspective moves the brows: where trust is 0 and where it is 1.
PITCH_DEG, YAW_DEG = (18.0, 8.0), (28.0, 12.0)
_BROWS = Means(BROWS, INNER_BROWS)


class Brows:
    def __init__(self) -> None:
        self._baselines = [Baseline(BASELINE_S) for _ in range(5)]

    def movements(self, face: Face, head: Head, t: float) -> dict[str, float]:
        """Both are 0 until there is a baseline."""
        (_, whole_y, _), (_, inner_y, _) = _BROWS(face.shape)
        values = (-whole_y, -inner_y, face.eye_aspect, head.pitch, head.yaw)
        resting = [baseline.update(t, value) for baseline, value in zip(self._baselines, values)]
        whole, inner, aspect, pitch, yaw = (0.0 if rest is None else now - rest for now, rest in zip(values, resting))
        trust, lids = min(ramp(abs(pitch), *PITCH_DEG), ramp(abs(yaw), *YAW_DEG)), PER_EYE_ASPECT * aspect
        return {
            "brow_raise": trust * ramp(whole + min(lids, 0), 0, RAISED),
            "brow_lower": trust * ramp(-inner - max(lids, -MOST_FROM_NARROWING), 0, LOWERED),
        }
