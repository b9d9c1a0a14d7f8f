"""Emotion over a stretch of a stream, from the evidence in its trace."""

import math

import numpy as np

from readroom.behavior.model import by_source
from readroom.core.arrays import Floats
from readroom.core.trace import Evidence, Trace

MIN_INSIDE = 0.5  # of an observation's span


def overall_logits(trace: Trace, person: int | None, start: float = -math.inf, end: float = math.inf) -> Floats | None:
    """None without evidence. A voice that belongs to nobody stands in for someone with no face or voice."""
    found = [each for each in trace.evidence if each.person == person]
    if person is not None and all(each.modality == "body" for each in found):
        found += [each for each in trace.evidence if each.person is None]
    by_modality: dict[str, list[tuple[tuple[float, ...], float]]] = {}
    for each in found:
        if (inside := _share_inside(each, start, end)) >= MIN_INSIDE:
            by_modality.setdefault(each.modality, []).append((each.logits, each.weight * inside**4))
    means = {name: np.average([a for a, _ in pairs], 0, [b for _, b in pairs]) for name, pairs in by_modality.items()}
    return np.sum(list(by_source(means).values()), axis=0) if means else None


def _share_inside(evidence: Evidence, start: float, end: float) -> float:
    if not evidence.span_s:
        return float(start <= evidence.t <= end)
    return (min(end, evidence.t) - max(start, evidence.t - evidence.span_s)) / evidence.span_s
