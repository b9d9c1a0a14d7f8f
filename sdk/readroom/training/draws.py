"""Picks what a vector network sees of each example in one epoch."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from readroom.behavior.face_motion import SHAPE_SIZE, TRUST_AFTER_S, WINDOW_S
from readroom.behavior.observer import Modality
from readroom.core.numeric import Floats
from readroom.training.examples import Example, Views
from readroom.training.fit_vectors import Draw

NO_BASELINE, SAME_BASELINE, CALM_BASELINE = 0.35, 0.12, 0.18  # shares; the rest is a mix of their clips
OTHER_FACE = 0.6  # how much of the difference between two people's faces is added


def any_view(examples: Sequence[Example], modality: Modality) -> Draw:
    """One observation of each, the longer ones more often."""
    views = [each.views[modality] for each in examples]
    ends = np.cumsum([len(each.weights) for each in views])
    features = np.concatenate([each.features for each in views])
    odds = np.concatenate([np.cumsum(np.sqrt(each.weights)) / np.sqrt(each.weights).sum() for each in views])
    ladder = odds + np.repeat(np.arange(len(views)), np.diff(ends, prepend=0))
    return lambda random: features[
        np.minimum(np.searchsorted(ladder, np.arange(len(ends)) + random.random(len(ends))), ends - 1)
    ]


def summary_of(views: Views) -> Floats:
    """A clip's typical face summary, without the baseline's part."""
    return np.average(views.features[:, : views.features.shape[1] // 2], axis=0, weights=views.weights)


def faces_with_baselines(examples: Sequence[Example]) -> Draw:
    """Clips are too short to learn a baseline in, so each gets one made of that person's other clips.

    Some get none, as on arrival. Some get their own expression as the baseline, so that someone who keeps smiling
    stays happy. Each face also borrows another's proportions, so that twenty actors' builds are not learned by heart.
    """
    pick, summaries = any_view(examples, "points"), np.array([summary_of(each.views["points"]) for each in examples])
    labels = np.array([each.label for each in examples])
    by_subject = defaultdict(list)
    for index, each in enumerate(examples):
        by_subject[each.corpus, each.subject].append(index)
    groups = [np.array(indices) for indices in by_subject.values()]
    builds = np.array([summaries[group, :SHAPE_SIZE].mean(axis=0) for group in groups])

    def draw(random: np.random.Generator) -> Floats:
        summary, baseline = pick(random)[:, : summaries.shape[1]], np.zeros_like(summaries)
        clips = np.zeros((len(examples), 1))
        for group in groups:
            kind = random.random((len(group), 1)) - NO_BASELINE
            allowed = np.where(kind < SAME_BASELINE, labels[group, None] == labels[group], True)
            calm = (kind >= SAME_BASELINE) & (kind < SAME_BASELINE + CALM_BASELINE)
            allowed &= ~calm | (labels[group] == "neutral")
            share = np.exp(random.uniform(-3, 0, (len(group), 1)))
            chosen = allowed & (kind >= 0) & (random.random(allowed.shape) < np.where(kind < 0.3, share**0.3, share))
            np.fill_diagonal(chosen, False)
            clips[group] = chosen.sum(axis=1, keepdims=True)
            baseline[group] = chosen @ summaries[group] / np.maximum(clips[group], 1)
        trust = clips * WINDOW_S / (clips * WINDOW_S + TRUST_AFTER_S)
        departure = trust * (summary - baseline)
        one, other = random.integers(len(builds), size=(2, len(examples)))
        summary[:, :SHAPE_SIZE] += OTHER_FACE * random.random((len(examples), 1)) * (builds[one] - builds[other])
        return np.concatenate([summary, departure, trust], axis=1, dtype=np.float32)

    return draw
