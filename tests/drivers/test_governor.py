"""Tests the governor on a made-up clock, and what its levels do to the engine."""

import pytest

import readroom
from readroom.core.rates import LEVELS
from readroom.drivers.governor import Governor, Spent
from readroom.sinks import event_table
from readroom.sources.media_file import MediaFile
from testbed.scenes import SAMPLE, assert_well_formed, begun, push

NAMES = [each.name for each in LEVELS]


def levels(cores_needed, seconds, budget=None):
    """Returns the level in each second, on a machine that needs `cores_needed(t, level)` and has one core."""
    governor, spent, found = Governor(budget), Spent(0, 0, 0, 0), []
    governor.update(spent)
    for t in range(1, seconds + 1):
        needed = cores_needed(t, governor.level)
        used = min(needed, 1)
        spent = Spent(t, spent.busy_s + used, spent.cpu_s + used, spent.dropped + round(30 * (1 - used / needed)))
        before = governor.level
        assert governor.update(spent) == (governor.level != before)
        found.append(governor.level)
    return found


def test_nothing_is_given_up_while_it_keeps_up():
    assert set(levels(lambda *_: 0.95, 60)) == {0}
    assert set(levels(lambda t, _: 3 if t % 10 == 0 else 0.4, 60, budget=0.5)) == {0}


@pytest.mark.parametrize("budget, limit", [(None, 1), (0.5, 0.5)])
def test_it_settles_on_the_first_level_that_fits(budget, limit):
    found = levels(lambda _, level: limit * (1.5 - 0.2 * level), 60, budget)
    assert found == sorted(found) and set(found[6:]) == {3}


def test_it_stops_at_the_last_level_and_comes_all_the_way_back():
    found = levels(lambda t, _: 5 if t < 20 else 0.1, 80)
    assert (found[18], found[-1]) == (len(LEVELS) - 1, 0)


def test_a_level_that_keeps_failing_is_tried_less_and_less():
    found = levels(lambda _, level: 0.3 if level else 1.3, 300)
    tries = [t for t in range(1, 300) if found[t] < found[t - 1]]
    assert 3 <= len(tries) <= 8 and tries[-1] - tries[-2] > 4 * (tries[1] - tries[0])


def test_a_tight_budget_is_reported_and_costs_no_sound():
    with readroom.Room(cues=["smile", "speech"], cpu_budget=0.001) as room:
        events = []
        room.on()(events.append)
        for piece in MediaFile(SAMPLE):
            push(room, [piece])
            room.flush()
        stats, dropped = room.stats, room.dropped
        assert "device" not in room.describe()
    assert_well_formed(events)
    assert event_table.row(begun(events, "device")[-1]).endswith("processor 5_fps")
    told = [NAMES.index(event.state) for event in begun(events, "device") if event.name == "processor"]
    assert told == sorted(told) and NAMES[told[-1]] == stats.effort == "5_fps"
    assert stats.frames < 0.6 * sum(hasattr(piece, "bgr") for piece in MediaFile(SAMPLE))
    assert begun(events, "speech") and not dropped.audio_blocks


@pytest.mark.parametrize("budget", [0, -1, float("nan"), "half"])
def test_a_bad_budget(budget):
    with pytest.raises(readroom.InputError, match="cpu_budget"):
        readroom.Room(cpu_budget=budget)
