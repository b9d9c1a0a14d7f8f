"""Compares the events of two replays of one clip."""

from collections.abc import Sequence

from readroom import Event

WITHIN_S = 0.2
NAMING = ("type", "phase", "person", "side", "label", "level", "zone", "direction")


def unmatched(reference: Sequence[Event], found: Sequence[Event]) -> tuple[list[Event], list[Event]]:
    """Returns the events that are lost and those that are added. A match says the same of one person, close in time."""
    lost, added = [], list(found)
    for event in reference:
        same = [each for each in added if all(getattr(each, k, None) == getattr(event, k, None) for k in NAMING)]
        nearest = min(same, key=lambda each: abs(each.t - event.t), default=None)
        if nearest and abs(nearest.t - event.t) <= WITHIN_S + 1e-6:
            added.remove(nearest)
        else:
            lost.append(event)
    return lost, added
