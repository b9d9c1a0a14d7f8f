"""Reads someone's emotion over a stretch of a stream, from the evidence in its trace."""

import math

import numpy as np

from readroom.behavior.model import by_source
from readroom.core.numeric import Floats
from readroom.core.trace import Evidence, Trace

MIN_SHARE_INSIDE = 0.5  # of an observation's span, that must lie in the stretch


def overall_logits(trace: Trace, person: int | None, start: float = -math.inf, end: float = math.inf) -> Floats | None:
    """Returns the fused logits, or None without evidence. A voice that was given to nobody counts only for None."""
    found = _within([each for each in trace.evidence if each.person == person], start, end)
    by_modality: dict[str, list[tuple[tuple[float, ...], float]]] = {}
    for each, inside in found:
        by_modality.setdefault(each.modality, []).append((each.logits, each.weight * inside**4))
    means = {name: np.average([a for a, _ in pairs], 0, [b for _, b in pairs]) for name, pairs in by_modality.items()}
    return np.sum(list(by_source(means).values()), axis=0) if means else None


def _within(evidence: list[Evidence], start: float, end: float) -> list[tuple[Evidence, float]]:
    """Returns the evidence in a stretch, each with the share of it that is inside.

    A stretch too short to hold any takes the evidence that covers most of it.
    """
    shares = [(each, _share_inside(each, start, end)) for each in evidence]
    return [(each, share) for each, share in shares if share >= MIN_SHARE_INSIDE] or [
        (each, share) for each, share in shares if share * each.span_s > MIN_SHARE_INSIDE * (end - start) > 0
    ]


def _share_inside(evidence: Evidence, start: float, end: float) -> float:
    if not evidence.span_s:
        return float(start <= evidence.t <= end)
    return (min(end, evidence.t) - max(start, evidence.t - evidence.span_s)) / evidence.span_s
