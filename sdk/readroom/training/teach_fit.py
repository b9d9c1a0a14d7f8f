"""Fits the template of a gesture to the postures in a few takes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from readroom.core.numeric import Floats
from readroom.gestures.gesture import Gesture, Kind, Sides
from readroom.gestures.posture import KINDS, PARTS, REST, SPREAD, TICK_S, columns, mirrored
from readroom.gestures.template import STRIDE, GestureTemplate
from readroom.training.teach_clips import (
    LIMBS,
    MIN_DEPARTURE,
    departure,
    held_posture,
    is_led_by_left,
    is_repeated,
    stroke,
)

# Speeds are in shoulder widths a second. Distances are in the spreads of `posture`, or where it says so in limits.
MIN_SEEN_SHARE = 0.7  # of the examples must show a part for it to count
OWN_VARIANCE_WEIGHT = 2.0  # of the differences between the examples, beside those expected between people
POSE_SPEED_SPREAD = 1.5
MOVEMENT_SPEED_SPREAD_SHARE = 0.7  # of the movement's own speed
MIN_MOVEMENT_SPEED = 0.25
ACTIVITY_WEIGHT = 2.0  # of how much a part moves, beside the direction in which it does
REPEATED_ACTIVITY_WEIGHT = 2.5
MIN_BUSY_SPEED_SHARE = 0.4  # of the fastest part's speed, for a part to belong to the gesture

# The weights of parts that matter less.
IDLE_PART_WEIGHT = 0.5
IDLE_PART_WEIGHT_IN_STROKE = 0.75
BODY_WEIGHT_IN_HAND_SIGN = 0.2
HAND_WEIGHT_IN_POSE = 0.25
HAND_WEIGHT_IN_MOVEMENT = 0.4

# A hand that is held within these, in shoulder widths, is shown for its shape.
MAX_HAND_SIGN_OUT = 1.3
MAX_HAND_SIGN_UP = 0.8

# The distance that is added for each column that is out of sight.
UNSEEN_IDLE_COST = 0.5
UNSEEN_LIMB_COST = 2.0
UNSEEN_HAND_SIGN_COST = 3.0

# A template's limit is the distance within which it matches.
MAX_POSE_LIMIT = 2.7
MAX_MOVEMENT_LIMIT = 7.0
MAX_LIMIT_TOWARD_REST = {"pose": 0.55, "movement": 0.8}  # as a share of the distance to standing at rest
MIN_LIMIT = 1.0
STILL_MARGIN = 0.76  # a movement must be nearer than this share of its distance from the same postures held still
REPEATED_STILL_MARGIN = 0.88
SAME_GESTURE_DISTANCE = 0.7  # in limits
MAX_KEPT_OTHER_DISTANCE = 2.0  # in limits: a counter-example that is further away could never match
MOST_OTHERS = 40
MOST_SEEDS = 8  # examples that are tried as the one that sets the timing

# An example is left out as a stray if it is beyond either of these multiples of the examples' median.
MIN_RELATIVE_DEPARTURE = 0.35  # of its distance from rest
MAX_RELATIVE_ISOLATION = 3.0  # of its distance from the nearest other example


class _Alignment(NamedTuple):
    """Holds the frames of a take that best match a template."""

    distance: float
    frames: Floats
    is_mirrored: bool


def fit(name: str, examples: Sequence[Floats], others: Sequence[Floats], kind: Kind) -> Gesture:
    """Returns the gesture that the examples show.

    Each example, and each counter-example in `others`, is the rows of one person in one take; a photo has one row.
    """
    repeats = kind == "movement" and 2 * sum(map(is_repeated, examples)) > len(examples)
    if kind == "pose":
        examples = seeds = [held_posture(rows)[None] for rows in examples]
    else:
        seeds = [stroke(rows, repeats) for rows in examples]
    seeds = [mirrored(seed) if is_led_by_left(seed) else seed for seed in seeds]
    if kind == "movement":  # the example that the rest are most like sets the timing
        trials = (_align(_template([seed], repeats), examples) for seed in seeds[:MOST_SEEDS])
        seeds = [each.frames for each in min(trials, key=lambda trial: sum(each.distance for each in trial))]
    found = _align(first := _template(seeds, repeats), examples)
    found = _without_strays(found, first)
    template = _template([each.frames for each in found], repeats)

    # The gesture is one-sided if the examples all use one side, and a counter-example is its mirror image.
    rivals = [[_find(template, rows, flag, 1 + round(len(rows) * TICK_S)) for flag in (False, True)] for rows in others]
    sides: Sides = "either"
    is_left = found[0].is_mirrored
    if all(each.is_mirrored == is_left for each in found) and any(
        pair[not is_left][0].distance < SAME_GESTURE_DISTANCE and pair[is_left][0].distance > 1 for pair in rivals
    ):
        sides, rivals = "left" if is_left else "right", [[pair[is_left]] for pair in rivals]
    elif template.match(mirrored(_as_seen(template)).repeat(STRIDE, axis=0)).distance.min() < SAME_GESTURE_DISTANCE:
        sides = "both"
    near = sorted((each for pair in rivals for half in pair for each in half), key=lambda each: each.distance)
    kept = np.array([each.frames for each in near if each.distance < MAX_KEPT_OTHER_DISTANCE][:MOST_OTHERS], np.float32)
    kept = kept.reshape(-1, *template.mean.shape)
    return Gesture(name, template.against(np.where(np.isnan(kept), template.mean, kept)), sides)


def is_distinct(template: GestureTemplate) -> bool:
    """Returns whether the template can be told from someone at rest."""
    return template.limit >= MIN_LIMIT


def _without_strays(found: list[_Alignment], template: GestureTemplate) -> list[_Alignment]:
    """Leaves out any example that has missed the gesture or shows another, since it would let much else in."""
    away = np.array([_from_rest(each.frames, template.weights, template.unseen) for each in found])
    weighted = np.array([each.frames for each in found]) * template.weights
    apart = np.array([np.sqrt(np.nansum((weighted - each) ** 2, axis=2).mean(axis=1)) for each in weighted])
    nearest = np.sort(apart, axis=1)[:, min(1, len(found) - 1)]
    is_kept = (away >= MIN_RELATIVE_DEPARTURE * np.median(away)) & (
        nearest <= max(template.limit, MAX_RELATIVE_ISOLATION * np.median(nearest))
    )
    return [each for each, keep in zip(found, is_kept) if keep] or found


def _as_seen(template: GestureTemplate) -> Floats:
    """Returns the template's mean as the camera would see it, with an unused hand out of sight."""
    return np.where((template.weights == 0) & np.isnan(REST), np.nan, template.mean)


def _template(aligned: Sequence[Floats], repeats: bool) -> GestureTemplate:
    """Returns a template with no counter-examples. Each of `aligned` is frames x columns."""
    given = np.array(aligned)
    is_seen, is_pose = ~np.isnan(given), given.shape[1] == 1
    sums, counts = np.nansum(given, axis=0), is_seen.sum(axis=0)
    overall = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    examples = np.where(is_seen, given, np.where(counts, sums / np.maximum(counts, 1), overall)).astype(np.float32)
    weights, unseen = _weights(examples, is_seen.mean(axis=(0, 1)) >= MIN_SEEN_SHARE, repeats)
    from_rest = MAX_LIMIT_TOWARD_REST["pose" if is_pose else "movement"] * _from_rest(
        examples.mean(axis=0), weights, unseen
    )
    limit = max(min(MAX_POSE_LIMIT if is_pose else MAX_MOVEMENT_LIMIT, from_rest), 1e-3)
    return GestureTemplate(
        examples, examples[:0], weights, unseen, limit, REPEATED_STILL_MARGIN if repeats else STILL_MARGIN
    )


def _weights(examples: Floats, is_known: Floats, repeats: bool) -> tuple[Floats, Floats]:
    """Returns how much each column counts, and what it costs when it is out of sight."""
    mean, is_pose = examples.mean(axis=0), examples.shape[1] == 1
    paces = {
        part: float(np.sqrt((examples[..., moving] ** 2).sum(axis=-1).mean())) * is_known[moving[0]]
        for part in set(PARTS)
        for moving in [columns(part, kind="velocity")]
    }
    pace = max(MIN_MOVEMENT_SPEED, *paces.values())
    spread = np.where(KINDS == "value", SPREAD, POSE_SPEED_SPREAD if is_pose else MOVEMENT_SPEED_SPREAD_SHARE * pace)
    spread[KINDS == "activity"] *= np.inf if is_pose else 1 / (REPEATED_ACTIVITY_WEIGHT if repeats else ACTIVITY_WEIGHT)
    weights = is_known / np.sqrt(spread**2 + OWN_VARIANCE_WEIGHT * examples.var(axis=0).mean(axis=0))
    unseen = np.full(len(spread), UNSEEN_IDLE_COST)

    def is_busy(part: str) -> bool:
        return not is_pose and paces[part] >= MIN_BUSY_SPEED_SHARE * pace

    def takes_part(part: str) -> bool:
        is_seen = part in LIMBS and is_known[columns(part)].all()
        return is_busy(part) or bool(is_seen and departure(mean, part).max() >= MIN_DEPARTURE)

    for part in (*LIMBS, "place"):
        weights[part == PARTS] *= (
            1 if takes_part(part) else IDLE_PART_WEIGHT if is_pose or repeats else IDLE_PART_WEIGHT_IN_STROKE
        )
        unseen[part == PARTS] = UNSEEN_LIMB_COST if takes_part(part) else UNSEEN_IDLE_COST
    out, up = mean[0, columns("arm")[3:5]]
    is_shown = not is_known[columns("arm")[0]] or (
        abs(out) < MAX_HAND_SIGN_OUT and up < MAX_HAND_SIGN_UP and not takes_part("other_arm")
    )
    if is_pose and is_shown and is_known[columns("hand")[0]]:
        weights[PARTS != "hand"] *= BODY_WEIGHT_IN_HAND_SIGN
        weights[PARTS == "other_hand"] = 0
        unseen = np.where(PARTS == "hand", UNSEEN_HAND_SIGN_COST, UNSEEN_IDLE_COST * BODY_WEIGHT_IN_HAND_SIGN)
    else:
        for hand, arm in (("hand", "arm"), ("other_hand", "other_arm")):
            if is_busy(hand) and paces[hand] >= paces[arm]:  # the fingers make the movement
                unseen[hand == PARTS] = UNSEEN_HAND_SIGN_COST
            else:
                share = 0.0
                if takes_part(arm):
                    share = HAND_WEIGHT_IN_POSE if is_pose else HAND_WEIGHT_IN_MOVEMENT
                weights[hand == PARTS] *= share
                unseen[hand == PARTS] = share
    return weights.astype(np.float32), (unseen * (weights > 0)).astype(np.float32)


def _from_rest(frames: Floats, weights: Floats, unseen: Floats) -> float:
    """Returns the weighted distance of some frames from standing at rest."""
    apart = np.where(np.isnan(REST), unseen, (frames - REST) * weights)
    return float(np.sqrt(np.nansum(np.where(np.isnan(frames), 0, apart) ** 2, axis=1).mean()))


def _find(template: GestureTemplate, rows: Floats, is_mirrored: bool, most: int = 1) -> list[_Alignment]:
    """Returns the best matches in a take that are a second or more apart."""
    rows = mirrored(rows) if is_mirrored else rows
    distance, _, paths = template.match(rows)
    found: list[_Alignment] = []
    while len(found) < most and np.isfinite(distance[end := int(distance.argmin())]):
        found.append(_Alignment(float(distance[end]), rows[paths[end]], is_mirrored))
        distance[np.abs(np.arange(len(rows)) - end) * TICK_S < 1] = np.inf
    return found


def _align(template: GestureTemplate, examples: Sequence[Floats]) -> list[_Alignment]:
    """Returns each example's best match with the template, mirrored if that is nearer."""
    sides = ([_find(template, rows, flag)[0] for flag in (False, True)] for rows in examples)
    return [min(both, key=lambda each: each.distance) for both in sides]
