"""Finds a taught gesture in a person's postures: by time warping to its mean, then by the nearest example."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from readroom.core.numeric import Floats
from readroom.gestures.posture import KINDS

STRIDE = 2  # ticks between a template's frames, at the pace of the examples
STEPS = np.array([1, 2, 3, 4])  # the ticks that a frame may take: from twice as fast as the examples to half
STEP_COSTS = np.array([1.0, 0.0, 0.5, 1.5], np.float32)  # added to the squared distance, for each of those
MOST_FRAMES = 20
RIVAL_MARGIN = 0.9  # a match must be nearer to the examples than this share of its distance to anything else
MIN_SPEED_SHARE = 0.5  # of the speed of the examples, for a row to count as moving
Indices = NDArray[np.intp]


class Matches(NamedTuple):
    """Holds, for each of some rows, the best match that ends there."""

    distance: Floats
    """The distance to the nearest example, divided by the template's limit."""
    rivalry: Floats
    """That distance, divided by the most that the nearest thing which is not the gesture allows."""
    paths: Indices
    """The row that each frame of the template was matched to."""


@dataclass(frozen=True, eq=False)
class GestureTemplate:
    """Holds a gesture's examples and counter-examples, and measures how near a series of postures comes to them."""

    examples: Floats
    """An array of examples x frames x posture columns, aligned in time. A pose has one frame."""
    others: Floats
    """A like array of what comes nearest to the gesture without being it."""
    weights: Floats
    """Each column's difference is multiplied by this."""
    unseen: Floats
    """The weighted difference that a column counts for when it is not seen."""
    limit: float
    """The furthest that a match may be from the examples."""
    still_margin: float
    """What `RIVAL_MARGIN` is for a movement's distance to its own postures without their motion."""

    @property
    def frames(self) -> int:
        """The number of frames in each example."""
        return int(self.examples.shape[1])

    @cached_property
    def mean(self) -> Floats:
        """The mean of the examples, to which rows are aligned in time."""
        return self.examples.mean(axis=0)

    def against(self, others: Floats) -> "GestureTemplate":
        """Returns the template with other counter-examples."""
        return replace(self, others=others)

    @property
    def ticks(self) -> int:
        """The most rows that a match can span."""
        return (self.frames - 1) * int(STEPS[-1]) + 1

    @cached_property
    def _used(self) -> Indices:
        return np.flatnonzero(self.weights)

    @cached_property
    def _known(self) -> tuple[Floats, Floats]:
        """The weighted vectors of the mean, the examples, the others and the motionless mean, and their squares."""
        motionless = np.where(KINDS == "value", self.mean, 0)
        known = np.concatenate([self.mean[None], self.examples, self.others, motionless[None]])
        vectors = (known * self.weights)[..., self._used].reshape(len(known), -1)
        return vectors, vectors**2

    @cached_property
    def _motion(self) -> Floats:
        """The weights for squared rows, under which the examples' own velocities sum to 1 in a mean frame."""
        squares = np.where(KINDS == "velocity", self.weights**2, 0)
        return squares / max(float((self.mean**2 @ squares).mean()), 1e-6)

    def moving(self, rows: Floats) -> Indices:
        """Returns the indices of the rows in which the parts that make a movement are on the move."""
        return np.flatnonzero(np.fmax(rows**2, 0) @ self._motion >= MIN_SPEED_SHARE**2)

    def match(self, rows: Floats, ends: Indices | None = None) -> Matches:
        """Returns the best match that ends at each row, or at each of `ends`.

        Squared distances are expanded as a² - 2ab + b², so that matrix products give all of them at once.
        """
        weighted = rows[:, self._used] * self.weights[self._used]
        is_seen = ~np.isnan(weighted)
        values, seen = np.where(is_seen, weighted, 0), is_seen.astype(np.float32)
        own = (values**2).sum(axis=1) + (1 - seen) @ self.unseen[self._used] ** 2
        ends = np.arange(len(rows)) if ends is None else ends
        known, squared = self._known
        if self.frames == 1:
            paths, effort = ends[:, None], np.zeros(len(ends), np.float32)
        else:
            mean = known[0].reshape(self.frames, -1)
            paths, effort = _warp(own - 2 * mean @ values.T + mean**2 @ seen.T, ends)
        squares = seen[paths].reshape(len(ends), -1) @ squared.T - 2 * values[paths].reshape(len(ends), -1) @ known.T
        apart = np.sqrt(np.maximum(squares + (own[paths].sum(axis=1) + effort)[:, None], 1e-6) / self.frames)
        nearest = apart[:, : 1 + len(self.examples)].min(axis=1)
        rival = RIVAL_MARGIN * apart[:, 1 + len(self.examples) : -1].min(axis=1, initial=np.inf)
        if self.frames > 1:
            rival = np.minimum(rival, self.still_margin * apart[:, -1])
        return Matches(nearest / self.limit, nearest / rival, paths)


def _warp(costs: Floats, ends: Indices) -> tuple[Indices, Floats]:
    """Returns the cheapest path through frames x rows to each of `ends`, and what its changes of pace cost.

    A path that reaches back before the first row stays on that row.
    """
    frames, longest = len(costs), int(STEPS[-1])
    before = np.maximum(np.arange(costs.shape[1]) - STEPS[:, None], 0)
    options = np.empty((frames - 1, longest, costs.shape[1]), np.float32)
    total = costs[0]
    for frame, option in enumerate(options, 1):
        np.add(total[before], STEP_COSTS[:, None], out=option)
        total = option.min(axis=0) + costs[frame]
    choices, path, taken = options.argmin(axis=1), [ends], []
    for choice in choices[::-1]:
        taken.append(choice[path[-1]])
        path.append(before[taken[-1], path[-1]])
    return np.array(path[::-1]).T, STEP_COSTS[np.array(taken)].sum(axis=0)
