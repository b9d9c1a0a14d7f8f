"""Computes scores from counts of how often each truth met each answer. A missing answer is empty, and wrong."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Labels = tuple[str, ...]
Counts = Mapping[tuple[Labels, Labels], float]
Weights = NDArray[np.float64]
BOOTSTRAP_SAMPLES = 1000


@dataclass(frozen=True)
class Metric:
    """Holds a named way of scoring. Calling it with counts returns the score."""

    name: str
    measure: Callable[[list[Labels], list[Labels], Weights], Weights]
    """Takes the pairs' truths, their answers and rows of counts for the pairs, and scores each row."""

    def __call__(self, counts: Counts) -> float:
        return float(self._scores(counts, np.array([[counts[pair] for pair in sorted(counts)]], float))[0])

    def draws(self, counts: Counts, seed: int) -> Weights:
        """Returns the score of each bootstrap sample of the items."""
        sizes = np.array([counts[pair] for pair in sorted(counts)], float)
        samples = np.random.default_rng(seed).multinomial(round(sizes.sum()), sizes / sizes.sum(), BOOTSTRAP_SAMPLES)
        return self._scores(counts, samples.astype(float))

    def _scores(self, counts: Counts, weights: Weights) -> Weights:
        truths, answers = map(list, zip(*sorted(counts)))
        return self.measure(truths, answers, weights)


def _mean_of(name: str, worth: Callable[[set[str], set[str]], float]) -> Metric:
    """Returns a metric that averages what `worth` gives each item's truth and answer."""

    def measure(truths: list[Labels], answers: list[Labels], weights: Weights) -> Weights:
        return _share(weights @ [worth(set(a), set(b)) for a, b in zip(truths, answers)], weights.sum(axis=1))

    return Metric(name, measure)


def _share(part: Weights, whole: Weights) -> Weights:
    return part / np.maximum(whole, 1e-12)


def _by_class(truths: list[Labels], answers: list[Labels], weights: Weights) -> tuple[Weights, Weights, Weights]:
    """Returns, for each class, how many items truly were of it, how many were called it, and how many both."""
    classes = sorted(set(truths))
    real, called = (np.array([[each == label for label in classes] for each in column]) for column in (truths, answers))
    return weights @ real, weights @ called, weights @ (real & called)


def _weighted_accuracy(truths: list[Labels], answers: list[Labels], weights: Weights) -> Weights:
    """Returns the mean over classes of (TP/P + TN/N) / 2.

    An item with no answer is a miss of its own class, and no true negative of any other.
    """
    real, called, both = _by_class(truths, answers, weights)
    answered = weights * [bool(each) for each in answers]
    others = answered.sum(axis=1, keepdims=True) - _by_class(truths, answers, answered)[0]
    each = (_share(both, real) + _share(others - (called - both), weights.sum(axis=1, keepdims=True) - real)) / 2
    return _share((each * (real > 0)).sum(axis=1), (real > 0).sum(axis=1))


def _weighted_f1(truths: list[Labels], answers: list[Labels], weights: Weights) -> Weights:
    real, called, both = _by_class(truths, answers, weights)
    return _share((real * _share(2 * both, real + called)).sum(axis=1), real.sum(axis=1))


def sign(labels: Labels) -> Labels:
    """Reduces sentiment labels, such as `weakly negative`, to `negative` or `positive`. Neutral ones become empty."""
    return tuple(word for word in ("negative", "positive") if word in " ".join(labels))


def _sign_f1(truths: list[Labels], answers: list[Labels], weights: Weights) -> Weights:
    """Returns the weighted F1 of the sentiment's sign, over the items whose truth is not neutral."""
    signs = [sign(each) for each in truths]
    return _weighted_f1(signs, [sign(each) for each in answers], weights * [bool(each) for each in signs])


ACCURACY = _mean_of("accuracy", lambda truth, answer: truth == answer)
RECALL = _mean_of("recall", lambda truth, answer: len(truth & answer) / len(truth))
LABEL_F1 = _mean_of("F1", lambda truth, answer: 2 * len(truth & answer) / (len(truth) + len(answer)))
WEIGHTED_ACCURACY = Metric("mean weighted accuracy", _weighted_accuracy)
WEIGHTED_F1 = Metric("weighted F1", _weighted_f1)
SIGN_F1 = Metric("weighted F1 on the sign", _sign_f1)

Offers = Mapping[tuple[str, Labels, Labels], int]
"""How many items there are of each source, set of choices and truth."""


def chance(metric: Metric, offers: Offers) -> float | None:
    """Returns the expected score of taking one choice at random, or None for open questions."""
    counts: dict[tuple[Labels, Labels], float] = defaultdict(float)
    for (_, choices, truth), count in offers.items():
        for choice in choices:
            counts[truth, (choice,)] += count / len(choices)
    return metric(counts) if counts else None


def best_constant(metric: Metric, offers: Offers) -> float | None:
    """Returns the score of giving all items of a source the one answer that does best on them."""
    counts: dict[tuple[Labels, Labels], float] = defaultdict(float)
    for source in {source for source, _, _ in offers}:
        truths: dict[Labels, int] = defaultdict(int)
        for (_, _, truth), count in (pair for pair in offers.items() if pair[0][0] == source):
            truths[truth] += count
        choices = sorted({choice for name, each, _ in offers if name == source for choice in each})
        tried: Iterator[Counts] = ({(truth, (choice,)): count for truth, count in truths.items()} for choice in choices)
        for pair, size in max(tried, key=metric, default={}).items():
            counts[pair] += size
    return metric(counts) if counts else None
