"""From the postures in a few takes to the template of a gesture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from readroom.core.numeric import Floats
from readroom.gestures.gesture import Gesture, Kind, Sides
from readroom.gestures.posture import KINDS, PARTS, REST, SPREAD, TICK_S, columns, mirrored
from readroom.gestures.template import STRIDE, GestureTemplate
from readroom.training.teach_clips import AWAY, LIMBS, departure, held_posture, is_led_by_left, is_repeated, stroke

# Speeds are in shoulder widths a second. Distances are in the spreads of `posture`, or where it says so in limits.
MOSTLY = 0.7  # a part counts if it is seen in this share of the examples
OWN_SPREAD = 2.0  # how much the examples' own differences count, beside those between people
POSE_SPEED, SPEED_SPREAD, SLOWEST = 1.5, 0.7, 0.25  # the spread of speeds in a pose; in a movement, a share of its own
ACTIVITY, REPEATED_ACTIVITY = 2.0, 2.5  # the weight of how much a part moves, beside that of where to
BUSY = 0.4  # a part that moves at this share of the busiest's speed belongs to the gesture
IDLE_PART, IDLE_IN_STROKE = 0.5, 0.75  # weights of a part that does not
ARM_OF_SIGN, HAND_OF_POSE, HAND_OF_MOVEMENT = 0.2, 0.25, 0.4
SIGN_OUT, SIGN_UP = 1.3, 0.8  # in shoulder widths: within this, a hand is shown for its shape
UNSEEN_IDLE, UNSEEN_LIMB, UNSEEN_SIGN = 0.5, 2.0, 3.0  # the distance for each column that is out of sight
POSE_LIMIT, MOVEMENT_LIMIT = 2.7, 7.0
FROM_REST = {"pose": 0.55, "movement": 0.8}  # the limit is also within this share of the way to standing at rest
LEAST_LIMIT = 1.0
STILL_MARGIN, REPEATED_STILL_MARGIN = 0.76, 0.88
TWIN, RIVAL = 0.7, 2.0  # in limits: so near that it is the same gesture, and so near that it is worth keeping
MOST_OTHERS, MOST_SEEDS = 40, 8
EMPTY, ODD = 0.35, 3.0  # an example is left out if it is so much nearer to rest, or further from its like, than most


class _Found(NamedTuple):
    distance: float
    frames: Floats
    is_mirrored: bool


def fit(name: str, examples: Sequence[Floats], others: Sequence[Floats], kind: Kind) -> Gesture:
    """Each example and each other is the rows of one person in one take; a photo has one row."""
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

    rivals = [[_find(template, rows, flag, 1 + round(len(rows) * TICK_S)) for flag in (False, True)] for rows in others]
    sides: Sides = "either"
    is_left = found[0].is_mirrored
    if all(each.is_mirrored == is_left for each in found) and any(
        pair[not is_left][0].distance < TWIN and pair[is_left][0].distance > 1 for pair in rivals
    ):
        sides, rivals = "left" if is_left else "right", [[pair[is_left]] for pair in rivals]
    elif template.match(mirrored(_as_seen(template)).repeat(STRIDE, axis=0)).distance.min() < TWIN:
        sides = "both"
    near = sorted((each for pair in rivals for half in pair for each in half), key=lambda each: each.distance)
    kept = np.array([each.frames for each in near if each.distance < RIVAL][:MOST_OTHERS], np.float32)
    kept = kept.reshape(-1, *template.mean.shape)
    return Gesture(name, template.against(np.where(np.isnan(kept), template.mean, kept)), sides)


def is_distinct(template: GestureTemplate) -> bool:
    """Whether it can be told from someone at rest."""
    return template.limit >= LEAST_LIMIT


def _without_strays(found: list[_Found], template: GestureTemplate) -> list[_Found]:
    """One example that has missed the gesture, or shows another, would let much else in."""
    away = np.array([_from_rest(each.frames, template.weights, template.unseen) for each in found])
    weighted = np.array([each.frames for each in found]) * template.weights
    apart = np.array([np.sqrt(np.nansum((weighted - each) ** 2, axis=2).mean(axis=1)) for each in weighted])
    nearest = np.sort(apart, axis=1)[:, min(1, len(found) - 1)]
    is_kept = (away >= EMPTY * np.median(away)) & (nearest <= max(template.limit, ODD * np.median(nearest)))
    return [each for each, keep in zip(found, is_kept) if keep] or found


def _as_seen(template: GestureTemplate) -> Floats:
    """Its mean, with a hand that plays no part out of sight."""
    return np.where((template.weights == 0) & np.isnan(REST), np.nan, template.mean)


def _template(aligned: Sequence[Floats], repeats: bool) -> GestureTemplate:
    """With no others. Each of `aligned` is frames x columns."""
    given = np.array(aligned)
    is_seen, is_pose = ~np.isnan(given), given.shape[1] == 1
    sums, counts = np.nansum(given, axis=0), is_seen.sum(axis=0)
    overall = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    examples = np.where(is_seen, given, np.where(counts, sums / np.maximum(counts, 1), overall)).astype(np.float32)
    weights, unseen = _weights(examples, is_seen.mean(axis=(0, 1)) >= MOSTLY, repeats)
    from_rest = FROM_REST["pose" if is_pose else "movement"] * _from_rest(examples.mean(axis=0), weights, unseen)
    limit = max(min(POSE_LIMIT if is_pose else MOVEMENT_LIMIT, from_rest), 1e-3)
    return GestureTemplate(
        examples, examples[:0], weights, unseen, limit, REPEATED_STILL_MARGIN if repeats else STILL_MARGIN
    )


def _weights(examples: Floats, is_known: Floats, repeats: bool) -> tuple[Floats, Floats]:
    """How much each column counts, and what it costs when it is out of sight."""
    mean, is_pose = examples.mean(axis=0), examples.shape[1] == 1
    paces = {
        part: float(np.sqrt((examples[..., moving] ** 2).sum(axis=-1).mean())) * is_known[moving[0]]
        for part in set(PARTS)
        for moving in [columns(part, kind="velocity")]
    }
    pace = max(SLOWEST, *paces.values())
    spread = np.where(KINDS == "value", SPREAD, POSE_SPEED if is_pose else SPEED_SPREAD * pace)
    spread[KINDS == "activity"] *= np.inf if is_pose else 1 / (REPEATED_ACTIVITY if repeats else ACTIVITY)
    weights = is_known / np.sqrt(spread**2 + OWN_SPREAD * examples.var(axis=0).mean(axis=0))
    unseen = np.full(len(spread), UNSEEN_IDLE)

    def is_busy(part: str) -> bool:
        return not is_pose and paces[part] >= BUSY * pace

    def takes_part(part: str) -> bool:
        is_seen = part in LIMBS and is_known[columns(part)].all()
        return is_busy(part) or bool(is_seen and departure(mean, part).max() >= AWAY)

    for part in (*LIMBS, "place"):
        weights[part == PARTS] *= 1 if takes_part(part) else IDLE_PART if is_pose or repeats else IDLE_IN_STROKE
        unseen[part == PARTS] = UNSEEN_LIMB if takes_part(part) else UNSEEN_IDLE
    out, up = mean[0, columns("arm")[3:5]]
    is_shown = not is_known[columns("arm")[0]] or (abs(out) < SIGN_OUT and up < SIGN_UP and not takes_part("other_arm"))
    if is_pose and is_shown and is_known[columns("hand")[0]]:
        weights[PARTS != "hand"] *= ARM_OF_SIGN
        weights[PARTS == "other_hand"] = 0
        unseen = np.where(PARTS == "hand", UNSEEN_SIGN, UNSEEN_IDLE * ARM_OF_SIGN)
    else:
        for hand, arm in (("hand", "arm"), ("other_hand", "other_arm")):
            if is_busy(hand) and paces[hand] >= paces[arm]:  # the fingers make the movement
                unseen[hand == PARTS] = UNSEEN_SIGN
            else:
                share = (HAND_OF_POSE if is_pose else HAND_OF_MOVEMENT) * takes_part(arm)
                weights[hand == PARTS] *= share
                unseen[hand == PARTS] = share
    return weights.astype(np.float32), (unseen * (weights > 0)).astype(np.float32)


def _from_rest(frames: Floats, weights: Floats, unseen: Floats) -> float:
    apart = np.where(np.isnan(REST), unseen, (frames - REST) * weights)
    return float(np.sqrt(np.nansum(np.where(np.isnan(frames), 0, apart) ** 2, axis=1).mean()))


def _find(template: GestureTemplate, rows: Floats, is_mirrored: bool, most: int = 1) -> list[_Found]:
    """The best matches in a take that are a second or more apart."""
    rows = mirrored(rows) if is_mirrored else rows
    distance, _, paths = template.match(rows)
    found: list[_Found] = []
    while len(found) < most and np.isfinite(distance[end := int(distance.argmin())]):
        found.append(_Found(float(distance[end]), rows[paths[end]], is_mirrored))
        distance[np.abs(np.arange(len(rows)) - end) * TICK_S < 1] = np.inf
    return found


def _align(template: GestureTemplate, examples: Sequence[Floats]) -> list[_Found]:
    sides = ([_find(template, rows, flag)[0] for flag in (False, True)] for rows in examples)
    return [min(both, key=lambda each: each.distance) for both in sides]
