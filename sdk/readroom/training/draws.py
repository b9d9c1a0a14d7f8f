"""Picks what a vector network sees of each example in one epoch."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from readroom.behavior.face_motion import SHAPE_SIZE, TRUST_AFTER_S, WINDOW_S
from readroom.behavior.observer import Modality
from readroom.core.numeric import Floats
from readroom.training.examples import Example, Views
from readroom.training.fit_vectors import Draw

# The shares of examples that get each kind of baseline. The rest get a mix of that person's clips.
NO_BASELINE_SHARE = 0.35
SAME_LABEL_BASELINE_SHARE = 0.12
CALM_BASELINE_SHARE = 0.18
MOST_OTHER_FACE = 0.6  # at most this much of the difference between two people's faces is added


def any_view(examples: Sequence[Example], modality: Modality) -> Draw:
    """Returns a function that draws one observation of each example, the longer ones more often."""
    views = [each.views[modality] for each in examples]
    ends = np.cumsum([len(each.weights) for each in views])
    features = np.concatenate([each.features for each in views])
    odds = np.concatenate([np.cumsum(np.sqrt(each.weights)) / np.sqrt(each.weights).sum() for each in views])
    # Example n's cumulative odds run from n to n + 1, so one search draws a view of every example.
    ladder = odds + np.repeat(np.arange(len(views)), np.diff(ends, prepend=0))
    return lambda random: features[
        np.minimum(np.searchsorted(ladder, np.arange(len(ends)) + random.random(len(ends))), ends - 1)
    ]


def summary_of(views: Views) -> Floats:
    """Returns a clip's mean face summary, without the part that depends on a baseline."""
    return np.average(views.features[:, : views.features.shape[1] // 2], axis=0, weights=views.weights)


def faces_with_baselines(examples: Sequence[Example]) -> Draw:
    """Returns a function that draws each example's face points beside a made-up baseline.

    Clips are too short to learn a baseline in, so each gets one made of that person's other clips. Some get none, as
    on arrival. Some get their own expression as the baseline, so that someone who keeps smiling stays happy. Each face
    also borrows another's proportions, so that twenty actors' builds are not learned by heart.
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
            kind = random.random((len(group), 1)) - NO_BASELINE_SHARE
            allowed = np.where(kind < SAME_LABEL_BASELINE_SHARE, labels[group, None] == labels[group], True)
            calm = (kind >= SAME_LABEL_BASELINE_SHARE) & (kind < SAME_LABEL_BASELINE_SHARE + CALM_BASELINE_SHARE)
            allowed &= ~calm | (labels[group] == "neutral")
            share = np.exp(random.uniform(-3, 0, (len(group), 1)))
            chosen = allowed & (kind >= 0) & (random.random(allowed.shape) < np.where(kind < 0.3, share**0.3, share))
            np.fill_diagonal(chosen, False)
            clips[group] = chosen.sum(axis=1, keepdims=True)
            baseline[group] = chosen @ summaries[group] / np.maximum(clips[group], 1)
        trust = clips * WINDOW_S / (clips * WINDOW_S + TRUST_AFTER_S)
        departure = trust * (summary - baseline)
        one, other = random.integers(len(builds), size=(2, len(examples)))
        summary[:, :SHAPE_SIZE] += MOST_OTHER_FACE * random.random((len(examples), 1)) * (builds[one] - builds[other])
        return np.concatenate([summary, departure, trust], axis=1, dtype=np.float32)

    return draw
