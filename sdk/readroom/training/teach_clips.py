"""Finds the gesture in an example, which may also show the wait before it and after it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from readroom.core.numeric import Floats
from readroom.gestures.gesture import Kind
from readroom.gestures.posture import KINDS, REST, SPREAD, TICK_S, columns, mirrored
from readroom.gestures.template import MOST_FRAMES, STRIDE

LIMBS = ("arm", "other_arm", "leg", "other_leg", "trunk")
MIN_DEPARTURE = 2.5  # in the spreads of `posture`: a part that is so far from rest belongs to the gesture
MAX_HELD_SPEED = 0.6  # in shoulder widths a second
NEAR_PEAK_SHARE = 0.75  # of the clip's greatest departure from rest
MIN_HELD_S = 0.5
MIN_HELD_SHARE = 0.55  # of the time that is spent near that peak
MOVING_SPEED_SHARE = 0.2  # of its highest speed: a movement lasts while it is faster than this
MAX_PAUSE_S = 0.6  # within one movement
MIN_REPEATED_S = 2.0  # a shorter clip is taken whole
MAX_REPEATED_DRIFT = 0.3  # the share of a repeated movement's variance that may lie between its thirds
MIN_REPEATED_SPEED_RATIO = 0.4  # of its slowest third to its fastest
MIN_FRAMES = 4
MOST_REPEATED_FRAMES = 10


def departure(rows: Floats, *parts: str) -> Floats:
    """Returns how far these parts of the body are from standing at rest, in each row."""
    used = columns(*parts)
    return np.sqrt(np.nansum(((rows[:, used] - REST[used]) / SPREAD[used]) ** 2, axis=1))


def kind_of(examples: Sequence[Floats]) -> Kind:
    """Returns `pose` if at least half of the examples are photos or hold still, and otherwise `movement`."""
    return "pose" if 2 * sum(len(rows) == 1 or _hold(rows)[1] for rows in examples) >= len(examples) else "movement"


def held_posture(rows: Floats) -> Floats:
    """Returns the median posture while a pose is held, with NaN for what was mostly out of sight."""
    held = _hold(rows)[0]
    is_seen = np.isnan(held).mean(axis=0) <= 0.5
    return np.where(is_seen, np.nanmedian(np.where(is_seen, held, 0), axis=0), np.nan).astype(np.float32)


def is_repeated(rows: Floats) -> bool:
    """Returns whether the movement goes on throughout the clip, so that any stretch of it will do."""
    if len(rows) * TICK_S < MIN_REPEATED_S:
        return False
    used = columns(*LIMBS)
    scaled = np.nan_to_num((rows[:, used] - REST[used]) / SPREAD[used])
    drift = np.var([part.mean(axis=0) for part in np.array_split(scaled, 3)], axis=0).sum()
    speeds = [part.mean() for part in np.array_split(_speed(rows), 3)]
    return bool(
        drift <= MAX_REPEATED_DRIFT * scaled.var(axis=0).sum() and min(speeds) >= MIN_REPEATED_SPEED_RATIO * max(speeds)
    )


def stroke(rows: Floats, repeats: bool) -> Floats:
    """Returns the frames of the clip's main movement, or of its middle if it is long."""
    run = _main_run(rows)
    frames = int(
        np.clip((run.stop - run.start) // STRIDE, MIN_FRAMES, MOST_REPEATED_FRAMES if repeats else MOST_FRAMES)
    )
    first = (run.start + run.stop - frames * STRIDE) // 2
    return rows[(first + STRIDE * np.arange(frames)).clip(0, len(rows) - 1)]


def is_led_by_left(frames: Floats) -> bool:
    """Returns whether the left side does more of the gesture than the right."""

    def share(rows: Floats) -> float:
        moving = np.nansum(rows[:, columns("arm", "leg", kind="activity")], axis=1)
        return float((departure(rows, "arm", "leg") + _lifted(rows, "hand") + moving).mean())

    return share(mirrored(frames)) > share(frames)


def _speed(rows: Floats) -> Floats:
    return np.sqrt(np.nansum(rows[:, KINDS == "velocity"] ** 2, axis=1))


def _peak(values: Floats) -> float:
    return float(np.percentile(values, 95))


def _lifted(rows: Floats, hand: str) -> Floats:
    """Returns a departure from rest for the rows in which a hand is measured, which it is only while lifted."""
    return np.where(np.isnan(rows[:, columns(hand)[0]]), 0.0, MIN_DEPARTURE)


def _runs(is_on: NDArray[np.bool_], bridged: int) -> list[slice]:
    """Returns the runs of true values, joined across gaps of up to `bridged` rows."""
    on = np.flatnonzero(is_on)
    runs = np.split(on, np.flatnonzero(np.diff(on) > bridged + 1) + 1)
    return [slice(run[0], run[-1] + 1) for run in runs if len(run)]


def _main_run(rows: Floats) -> slice:
    """Returns the run of rows that holds the most movement."""
    speeds = _speed(rows)
    return max(
        _runs(speeds >= MOVING_SPEED_SHARE * _peak(speeds), round(MAX_PAUSE_S / TICK_S)),
        key=lambda run: speeds[run].sum(),
    )


def _hold(rows: Floats) -> tuple[Floats, bool]:
    """Returns the rows in which a pose is held, or else those furthest from rest, and whether it is truly held."""
    shown = departure(rows, *LIMBS) + _lifted(rows, "hand") + _lifted(rows, "other_hand")
    is_far = shown >= NEAR_PEAK_SHARE * _peak(shown)
    run = max(_runs(is_far & (_speed(rows) < MAX_HELD_SPEED), 2), key=lambda run: run.stop - run.start, default=None)
    if run is None:
        return rows[is_far], False
    ticks, far = run.stop - run.start, np.flatnonzero(is_far)
    is_held = ticks >= min(MIN_HELD_S / TICK_S, len(rows)) and ticks >= MIN_HELD_SHARE * (far[-1] - far[0])
    return rows[run], bool(is_held and shown[run].mean() >= MIN_DEPARTURE)
