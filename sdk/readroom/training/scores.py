"""Scores and calibrates predictions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from readroom.behavior.model import probabilities
from readroom.core.numeric import Floats

CALIBRATION_BINS = 10
FAMILIAR_PERCENTILE = 95  # of held-out voices' novelty, up to which scores are kept whole
UNFAMILIAR_FACTOR = 1.5  # times that novelty, from which scores are flat


def score(logits: Sequence[Floats | None], targets: Sequence[int]) -> dict[str, float]:
    """Returns accuracy, balanced accuracy, calibration error and the share answered. No prediction counts as wrong."""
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
    """Returns the expected gap between confidence and accuracy, over bins of equal width."""
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / max(len(bins), 1))


def best_scale(logits: Floats, targets: Sequence[int], balanced: bool = False) -> float:
    """Returns the factor on the logits that makes the truth likeliest. It is near 0 if nothing was learned."""
    weights = 1 / np.bincount(targets)[list(targets)] if balanced else None

    def surprise(scale: float) -> float:
        chances = probabilities(scale * logits)[np.arange(len(targets)), targets]
        return -np.average(np.log(chances + 1e-3), weights=weights)

    return round(float(minimize_scalar(surprise, bounds=(0, 2.5), method="bounded").x), 3)


def familiar_range(held_out: Sequence[Floats]) -> list[float] | None:
    """Returns the two novelties between which scores flatten, given those of held-out voices."""
    if not held_out:
        return None
    oddest = float(np.percentile(held_out, FAMILIAR_PERCENTILE))
    return [round(oddest, 4), round(UNFAMILIAR_FACTOR * oddest, 4)]
