"""Finds the gesture in an example, which may also show the wait before it and after it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from readroom.core.numeric import Floats
from readroom.gestures.gesture import Kind
from readroom.gestures.posture import KINDS, REST, SPREAD, TICK_S, columns, mirrored
from readroom.gestures.template import MOST_FRAMES, STRIDE

LIMBS = ("arm", "other_arm", "leg", "other_leg", "trunk")
AWAY = 2.5  # in the spreads of `posture`: a part that is so far from rest belongs to the gesture
STILL = 0.6  # shoulder widths a second
NEAR_PEAK, HELD_S, HELD_SHARE = 0.75, 0.5, 0.55  # a pose is held for this share of the time near its furthest from rest
STIRRING, PAUSE_S = 0.2, 0.6  # a movement lasts while its speed is this share of its highest, but for such pauses
REPEATED_S = 2.0  # a shorter clip is taken whole
DRIFT, STEADY = 0.3, 0.4  # between the thirds of a repeated one: the share of its variance, and the ratio of speeds
FEWEST_FRAMES, REPEATED_FRAMES = 4, 10


def departure(rows: Floats, *parts: str) -> Floats:
    """How far each row is from standing at rest."""
    used = columns(*parts)
    return np.sqrt(np.nansum(((rows[:, used] - REST[used]) / SPREAD[used]) ** 2, axis=1))


def kind_of(examples: Sequence[Floats]) -> Kind:
    return "pose" if 2 * sum(len(rows) == 1 or _hold(rows)[1] for rows in examples) >= len(examples) else "movement"


def held_posture(rows: Floats) -> Floats:
    held = _hold(rows)[0]
    is_seen = np.isnan(held).mean(axis=0) <= 0.5
    return np.where(is_seen, np.nanmedian(np.where(is_seen, held, 0), axis=0), np.nan).astype(np.float32)


def is_repeated(rows: Floats) -> bool:
    """Whether it goes on and on, so that any stretch of it will do."""
    if len(rows) * TICK_S < REPEATED_S:
        return False
    used = columns(*LIMBS)
    scaled = np.nan_to_num((rows[:, used] - REST[used]) / SPREAD[used])
    drift = np.var([part.mean(axis=0) for part in np.array_split(scaled, 3)], axis=0).sum()
    speeds = [part.mean() for part in np.array_split(_speed(rows), 3)]
    return bool(drift <= DRIFT * scaled.var(axis=0).sum() and min(speeds) >= STEADY * max(speeds))


def stroke(rows: Floats, repeats: bool) -> Floats:
    """The frames of the clip's main movement, or of its middle if it is long."""
    run = _main_run(rows)
    frames = int(np.clip((run.stop - run.start) // STRIDE, FEWEST_FRAMES, REPEATED_FRAMES if repeats else MOST_FRAMES))
    first = (run.start + run.stop - frames * STRIDE) // 2
    return rows[(first + STRIDE * np.arange(frames)).clip(0, len(rows) - 1)]


def is_led_by_left(frames: Floats) -> bool:
    def share(rows: Floats) -> float:
        moving = np.nansum(rows[:, columns("arm", "leg", kind="activity")], axis=1)
        return float((departure(rows, "arm", "leg") + _lifted(rows, "hand") + moving).mean())

    return share(mirrored(frames)) > share(frames)


def _speed(rows: Floats) -> Floats:
    return np.sqrt(np.nansum(rows[:, KINDS == "velocity"] ** 2, axis=1))


def _peak(values: Floats) -> float:
    return float(np.percentile(values, 95))


def _lifted(rows: Floats, hand: str) -> Floats:
    return AWAY * ~np.isnan(rows[:, columns(hand)[0]])


def _runs(is_on: NDArray[np.bool_], bridged: int) -> list[slice]:
    on = np.flatnonzero(is_on)
    runs = np.split(on, np.flatnonzero(np.diff(on) > bridged + 1) + 1)
    return [slice(run[0], run[-1] + 1) for run in runs if len(run)]


def _main_run(rows: Floats) -> slice:
    speeds = _speed(rows)
    return max(_runs(speeds >= STIRRING * _peak(speeds), round(PAUSE_S / TICK_S)), key=lambda run: speeds[run].sum())


def _hold(rows: Floats) -> tuple[Floats, bool]:
    """The rows in which a pose is held, or else those furthest from rest; and whether the clip is mostly that."""
    shown = departure(rows, *LIMBS) + _lifted(rows, "hand") + _lifted(rows, "other_hand")
    is_far = shown >= NEAR_PEAK * _peak(shown)
    run = max(_runs(is_far & (_speed(rows) < STILL), 2), key=lambda run: run.stop - run.start, default=None)
    if run is None:
        return rows[is_far], False
    ticks, far = run.stop - run.start, np.flatnonzero(is_far)
    is_held = ticks >= min(HELD_S / TICK_S, len(rows)) and ticks >= HELD_SHARE * (far[-1] - far[0])
    return rows[run], bool(is_held and shown[run].mean() >= AWAY)
