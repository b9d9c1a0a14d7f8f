"""How good a set of predictions is."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from readroom.behavior.model import probabilities
from readroom.core.numeric import Floats

BINS = 10
FAMILIAR_PERCENTILE, UNFAMILIAR_FACTOR = 95, 1.5


def score(logits: Sequence[Floats | None], targets: Sequence[int]) -> dict[str, float]:
    """A clip with no prediction counts as wrong."""
    truth = np.array(targets)
    answered = np.array([each is not None for each in logits])
    chances = [probabilities(each) for each in logits if each is not None]
    right = np.zeros(len(truth), bool)
    right[answered] = [each.argmax() for each in chances] == truth[answered]
    figures = {
        "accuracy": right.mean(),
        "balanced_accuracy": np.mean([right[truth == each].mean() for each in set(targets)]),
        "calibration_error": calibration_error(np.array([each.max() for each in chances]), right[answered]),
        "answered": answered.mean(),
    }
    return {"clips": len(truth)} | {name: round(float(value), 3) for name, value in figures.items()}


def calibration_error(confidence: Floats, right: NDArray[np.bool_]) -> float:
    """The expected gap between confidence and accuracy, over bins of equal width."""
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / max(len(bins), 1))


def best_scale(logits: Floats, targets: Sequence[int], balanced: bool = False) -> float:
    """The factor on the logits that makes the truth likeliest. Near zero for a modality that has learned nothing."""
    weights = 1 / np.bincount(targets)[list(targets)] if balanced else None

    def surprise(scale: float) -> float:
        chances = probabilities(scale * logits)[np.arange(len(targets)), targets]
        return -np.average(np.log(chances + 1e-3), weights=weights)

    return round(float(minimize_scalar(surprise, bounds=(0, 2.5), method="bounded").x), 3)


def familiar_range(held_out: Sequence[Floats]) -> list[float] | None:
    """The novelties between which scores flatten: from that of the oddest strangers on whom they were calibrated."""
    if not held_out:
        return None
    oddest = float(np.percentile(held_out, FAMILIAR_PERCENTILE))
    return [round(oddest, 4), round(UNFAMILIAR_FACTOR * oddest, 4)]
