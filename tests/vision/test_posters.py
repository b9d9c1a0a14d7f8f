"""A poster is not a visitor."""

import itertools

import pytest

from readroom import Landmarks
from readroom.runtime.networks import Networks
from testbed.poster_films import FAULTS, FPS, Faults, filmed
from testbed.presence import frames_of, runner, stays
from testbed.scenes import act, face
from testbed.shared_data import CLIPS
from testbed.visitors import BLUE, blinks, figure

PLAIN = Faults(noise_levels=3, tremble_px=0.5)


def film(scene, seconds, faults=PLAIN):
    return filmed((scene(index / FPS) for index in range(round(seconds * FPS))), faults)


@pytest.mark.parametrize("scale, cues", [(0.45, ()), (0.8, ("presence",)), (1.4, ())])
def test_a_poster_is_dropped_and_stays_dropped(scale, cues):
    poster = figure(scale=scale)
    ((_, _, end_t),) = stays(runner(*cues).events(film(lambda t: poster, 7, FAULTS["All of them, milder"])))
    assert 4 < end_t < 5


def test_a_dropped_poster_costs_next_to_no_network(monkeypatch):
    poster, calls, get = figure(), [], Networks.__getitem__
    steps = runner("wave", "blink").steps(film(lambda t: poster, 13, Faults()))
    assert any(people for _, _, people in list(itertools.islice(steps, 8 * FPS)))
    monkeypatch.setattr(Networks, "__getitem__", lambda self, name: (calls.append(name), get(self, name))[1])
    assert not any(people for _, _, people in steps) and len(calls) < 5


def test_someone_who_only_blinks_is_kept():
    ((_, _, end_t),) = stays(runner().events(film(lambda t: figure(shut=blinks(t)), 6)))
    assert end_t > 5.9


def test_someone_who_was_taken_for_a_poster_is_back_with_their_first_blink_and_stays():
    _, (who, onset, end_t) = stays(runner().events(film(lambda t: figure(shut=5.5 <= t < 5.65), 11)))
    assert who == 1 and 5.5 <= onset < 5.8 and end_t > 10.9


def test_a_poster_gives_up_the_only_place():
    poster = figure(130, 1.0)
    frames = runner(max_people=1).frames(film(lambda t: figure(380, 0.6, blinks(t), BLUE, poster), 5.5))
    (before,), (after,) = frames[2 * FPS][1], frames[-1][1]
    assert before.bearing_deg < 0 < after.bearing_deg and before.id != after.id and frames[-1][1].untracked == 0


def test_someone_who_steps_in_front_of_a_poster_is_found_and_it_does_not_come_back():
    poster = figure()[:, ::-1].copy()  # her mirror image, which is another picture

    def scene(t):
        return figure(245, 0.9, blinks(t + 0.5), BLUE, poster) if 5 < t < 7.5 else poster

    _, (who, onset, end_t) = stays(runner(max_people=1).events(film(scene, 10.5)))
    assert who == 2 and onset < 5.5 and 9 < end_t < 10


@pytest.mark.parametrize("axis", [0, 1])
def test_something_that_passes_over_a_poster_does_not_bring_it_back(axis):
    def scene(t):
        picture, edge = figure(), max(0, round(400 - 150 * (t - 4.6)))
        picture.swapaxes(0, axis)[edge : edge + 90] = 60 if t > 4.6 else picture.swapaxes(0, axis)[edge : edge + 90]
        return picture

    assert len(stays(runner().events(film(scene, 8)))) == 1


def test_a_hosts_landmarks_are_never_a_poster():
    ((_, _, end_t),) = stays(act(lambda t: Landmarks(face=face()), 20, fps=5, cues=[]))
    assert end_t > 19


@pytest.mark.needs("data")
@pytest.mark.parametrize("name", ["still.mp4", "webcam_reading.mp4"])
def test_a_real_person_who_holds_still_is_kept(name):
    ((_, _, end_t),) = stays(runner().events(frames_of(CLIPS / name, 8)))
    assert end_t > 7.5
