"""What is drawn on a video for people without landmarks."""

import numpy as np

from readroom.core.state import Box, People, Person
from readroom.sinks.overlay import draw

BLACK = np.zeros((200, 400, 3), np.uint8)


def test_a_box_is_drawn_for_someone_seen_and_only_a_label_for_someone_remembered():
    seen, remembered = (
        draw(BLACK, [Person(1, Box(0.5, 0.1, 0.9, 0.8), 0, in_view=in_view)], [], 0) for in_view in (True, False)
    )
    assert seen[160, 200:360].all() and not remembered[160].any()
    assert remembered[20:34, 200:260].any()


def test_those_who_are_not_followed_are_counted():
    nobody, others = (draw(BLACK, People((), untracked), [], 0) for untracked in (0, 3))
    assert others.any(axis=2).sum() > 2 * nobody.any(axis=2).sum()
