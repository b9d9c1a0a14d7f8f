"""People who are several, far off, walking or turned away; cuts; and pictures with nobody in them."""

import itertools

import cv2
import numpy as np
import pytest

import readroom
from readroom import InputError, Landmarks
from readroom.core.items import Frame
from readroom.core.options import Options
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.evaluation.mot_scores import count, follow, scores
from readroom.runtime.networks import Networks
from readroom.vision.landmarks import check_pixels
from readroom.vision.scene import Scene
from testbed import tracking_scenes
from testbed.presence import frames_of, runner, stays
from testbed.scenes import HEIGHT, WIDTH, begun, body, face, portrait
from testbed.shared_data import CLIPS, DATA, Runner
from testbed.visitors import BLUE, RED, blinks, figure, wall

FPS = 10


def film(scene, seconds):
    return (Frame.of(scene(index / FPS), index / FPS) for index in range(round(seconds * FPS)))


@pytest.mark.needs("data", "motmetrics")
def test_the_people_of_a_mall_are_followed_from_a_walking_camera():
    plan = Plan.of(Options(cues=[], max_people=12))
    followed = list(follow(itertools.islice(tracking_scenes.frames_of("mall"), 0, 240, 2), plan, Models(plan)))
    truth = {index // 2: boxes for index, boxes in tracking_scenes.truth_of("mall").items() if index % 2 == 0}
    found = scores(count(truth, followed, near_only=True))
    assert found["recall"] >= 0.85 and found["purity"] >= 0.93


@pytest.mark.needs("data")
@pytest.mark.parametrize("max_people", [4, 1])
def test_four_small_seated_people_are_followed_or_counted(max_people):
    people = runner("presence", max_people=max_people).frames(frames_of(DATA / "video/scenes/classroom.mp4", 1.5))[-1][
        1
    ]
    assert (len(people), people.untracked) == (max_people, 4 - max_people)


@pytest.mark.needs("data")
def test_someone_who_is_only_a_box_has_a_distance_and_a_bearing():
    frames = (frame for frame in frames_of(CLIPS / "six_visitors.mp4", 11) if frame.t > 9)
    (person,) = runner().frames(frames)[-1][1]
    assert person.in_view and not person.face and not person.body
    assert 1.5 < person.distance_m < 5 and 0 < person.bearing_deg < 30


@pytest.mark.needs("data")
def test_each_cut_brings_a_new_person_and_nothing_is_measured_across_it():
    events = readroom.replay(DATA / "faults/cuts.mp4", cues=["brow_raise", "nod", "head_shake"]).events
    assert [(who, round(onset)) for who, onset, _ in stays(events)] == [(1, 0), (2, 3), (3, 6), (4, 9)]
    assert not [each for each in begun(events, "brow_raise", "nod", "head_shake") if each.t % 3 < 1]


@pytest.mark.needs("data")
@pytest.mark.parametrize("name", ["pet151.jpg", "pet153.jpg", "103_bedroom.jpg", "218_bathroom.jpg"])
def test_a_pet_or_an_empty_room_is_nobody(name):
    picture = cv2.imread(str(DATA / "photos/nobody" / name))
    assert not runner("presence").events([Frame.of(picture, 0, still=True)])
    assert not runner("presence").events(film(lambda t: picture, 1.5))


def test_a_jump_cut_keeps_the_id_and_the_stay_but_leaves_a_gap_in_the_face():
    frames = runner().frames(film(lambda t: figure(200 if t < 1 else 260, 1.2, blinks(t), RED), 2))
    assert {(person.id, person.since) for _, people in frames for person in people} == {(1, 0)}
    assert [bool(frames[index][1][0].face) for index in (9, 10, 19)] == [True, False, True]


@pytest.mark.parametrize("hair, ids", [(None, [1, 1]), ((20, 20, 20), [1, 2])])
def test_someone_whose_clothes_are_below_the_picture_keeps_their_id(hair, ids):
    back = figure(240, 1.0)
    if hair:
        back[40:95, 185:295] = hair

    def scene(t):
        return (figure(240, 1.0) if t < 1 else wall() if t < 6 else back)[:215]

    assert [who for who, _, _ in stays(runner().events(film(scene, 7.5)))] == ids


def test_someone_who_is_only_remembered_is_not_in_view():
    frames = runner().frames(film(lambda t: figure(clothes=BLUE) if t < 1 else wall(), 2.5))
    (seen,), (remembered,) = frames[9][1], frames[-1][1]
    assert seen.in_view and not remembered.in_view and remembered.distance_m is None


@pytest.mark.parametrize("eyes_px, ids", [(25, {1}), (70, {1, 2})])
def test_a_hidden_visitor_gives_their_place_to_a_neighbour_but_not_to_someone_far_off(eyes_px, ids):
    def frame(t):
        visitor, other = Landmarks(face=face(x=200, eyes_px=80)), Landmarks(face=face(x=1150, eyes_px=eyes_px))
        return Frame(t, WIDTH, HEIGHT, landmarks=(other,) if 1 < t < 2.5 else (visitor, other))

    frames = runner(max_people=1).frames(frame(index / FPS) for index in range(3 * FPS))
    assert {person.id for _, people in frames for person in people} == ids


def test_whoever_has_shown_life_is_never_dropped():
    ((_, _, end_t),) = stays(runner().events(film(lambda t: figure(shut=0.5 <= t < 0.7), 18)))
    assert end_t > 17.8


def test_without_the_person_detector_faces_and_the_bodies_under_them_are_followed(monkeypatch):
    monkeypatch.setattr(Networks, "person_detector", None)
    (person,) = Runner(cues=["presence"]).frames(film(lambda t: portrait(), 1))[-1][1]
    assert person.face and person.body


def test_someone_outside_the_zone_is_counted_with_the_reason():
    zone = readroom.Zone(region=(0.7, 0, 1, 1))
    people = Runner(cues=[], zone=zone).frames(film(lambda t: figure(), 1))[-1][1]
    assert (len(people), people.untracked, [each.reason for each in people.outside]) == (0, 1, ["region"])


@pytest.mark.needs("data")
def test_a_camera_that_walks_is_noticed():
    scene, truth = Scene(1280, 720), tracking_scenes.truth_of("mall")
    for index, frame in enumerate(itertools.islice(tracking_scenes.frames_of("mall"), 45)):
        scene.step(frame.bgr, frame.t, [each.rect for each in truth[index]], wants_flow=False)
    assert scene.is_camera_moving


def test_a_pan_is_measured_and_is_no_cut_and_nor_is_a_lamp():
    wide = cv2.resize(portrait(), (900, 600))
    scene = Scene(480, 360)
    for index in range(10):
        scene.step(wide[100:460, 12 * index :][:, :480], index / FPS, [], wants_flow=False)
        assert not scene.has_jump
    assert scene.warp.shift_at(240, 180) == pytest.approx((-12, 0), abs=0.5) and not scene.is_camera_moving
    scene.step(cv2.convertScaleAbs(wide[100:460, 108:588], alpha=0.6), 1.0, [], wants_flow=False)
    assert not scene.has_jump
    scene.step(np.ascontiguousarray(wide[459:99:-1, 400:880]), 1.1, [], wants_flow=False)
    assert scene.is_cut


@pytest.mark.parametrize(
    "parts, cause",
    [
        ({"face": face() / WIDTH}, "fractions"),
        ({"body": body() / (WIDTH, HEIGHT, WIDTH, 1)}, "fractions"),
        ({"face": np.zeros((468, 3))}, "one place"),
        ({"body": body(), "left_hand": np.zeros((21, 3))}, "left_hand are all in one place"),
    ],
)
def test_landmarks_that_are_not_pixels_are_refused(parts, cause):
    with pytest.raises(InputError, match=cause):
        check_pixels([Landmarks(face=face(), body=body()), Landmarks(**parts)], WIDTH, HEIGHT)


@pytest.mark.parametrize("aspect", ["0.3", float("nan"), -1, [0.3]])
def test_an_eye_aspect_that_is_no_share_is_refused(aspect):
    with pytest.raises(InputError, match="eye_aspect"):
        Landmarks(face=face(), eye_aspect=aspect)


@pytest.mark.needs("data")
def test_a_very_wide_picture_shows_two_people_who_walk_side_by_side():
    frames = itertools.islice(tracking_scenes.frames_of("crossing"), 54, 62)
    people = runner(max_people=12).frames(frames)[-1][1]
    assert sum(each.in_view and each.box.y1 - each.box.y0 > 0.5 for each in people) == 2
