"""Tests who shares a `person.group`, on made-up walks and on a filmed group."""

import math

import pytest

from readroom.core.state import Box, Person
from readroom.engine.groups import Groups
from readroom.sources.media_file import MediaFile
from testbed.shared_data import DATA, Runner


def walks(start, end, arrives=0.0, takes_s=3.0, hidden=(0, 0)):
    """Returns where someone is at each time, in metres right of and before the camera. They stop at `end`."""

    def place(t):
        share = min(1.0, (t - arrives) / takes_s)
        if share >= 0 and not hidden[0] <= t < hidden[1]:
            return arrives if t < hidden[1] else max(arrives, hidden[1]), *(
                a + share * (b - a) for a, b in zip(start, end)
            )

    return place


def groups_over_time(*walkers, seconds=10, fps=10):
    finder, found = Groups(), []
    for t in (index / fps for index in range(seconds * fps)):
        places = {id: place for id, walker in enumerate(walkers, 1) if (place := walker(t))}
        people = [
            Person(id, Box(0, 0, 1, 1), since, math.hypot(x, z), math.degrees(math.atan2(x, z)))
            for id, (since, x, z) in places.items()
        ]
        groups = finder.update(people, t)
        found.append(tuple(groups.get(id) for id in range(1, len(walkers) + 1)))
    return [now for before, now in zip([None, *found], found) if now != before]


ANN = walks((-0.4, 5), (-0.4, 1.2))
N = None


@pytest.mark.parametrize("fps", [5, 30])
@pytest.mark.parametrize(
    "others, expected",
    [
        pytest.param([walks((0.4, 5.4), (0.4, 1.2), 0.4)], [(N, N), (1, 1)], id="side by side"),
        pytest.param([walks((0.4, 5), (0.4, 1.2), 4)], [(N, N)], id="arrives later"),
        pytest.param([walks((5, 2), (0.4, 1.2), 0, 5)], [(N, N)], id="from another side"),
        pytest.param([walks((-2, 2.5), (9, 2.5), 0.5, 8)], [(N, N)], id="crosses her path"),
        pytest.param([walks((0.3, 1.5), (0.3, 9), 0, 10)], [(N, N)], id="passes her head-on"),
        pytest.param([walks((0.4, 5), (0.4, 1.2), hidden=(4, 7))], [(N, N), (1, 1)] * 2, id="hidden for a while"),
        pytest.param([lambda t: (0, 0.4 + max(0, t - 3), ANN(t)[2])], [(N, N), (1, 1), (N, N)], id="walks off"),
        pytest.param(
            [walks((x, 5), (x, 1.2)) for x in (0.3, 1.0, 4, 4.7)], [(N,) * 5, (1, 1, 1, 2, 2)], id="two groups"
        ),
    ],
)
def test_who_is_grouped_with_ann(others, expected, fps):
    assert groups_over_time(ANN, *others, fps=fps) == expected


@pytest.mark.needs("data")
def test_the_three_who_stop_are_one_group():
    _, people = Runner(cues=[]).frames(MediaFile(DATA / "video/scenes/three_stop.mp4"))[-1]
    assert [person.group for person in people] == [1, 1, 1]
