"""The ROS4HRI topics, as read back from a bag."""

import json
import shutil
import sqlite3
import threading
import time
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

import readroom
from readroom import Landmarks
from readroom.core.items import Frame, Hop
from readroom.core.options import Options
from readroom.core.state import Body, Box, People, Person, Reading
from readroom.ros import BagWriter, bag_writer, messages, points
from readroom.ros.mapping import Humans
from readroom.sinks.attached import Step
from readroom.sources.ros.clock import stamp_ns
from readroom.testing import SAMPLE
from testbed.scenes import HEIGHT, WIDTH, body, cli, face, seen_face

pytestmark = pytest.mark.needs("rosbags", "scipy")
UP = {"elbow": (0.7, 0.4, 0), "wrist": (0.7, 1.2, 0)}
CUES = ["eye_contact", "hand_raised", "engagement"]


def read(path):
    """Returns a bag's messages by topic."""
    from rosbags.highlevel import AnyReader

    topics = defaultdict(list)
    with AnyReader([path]) as reader:  # with the definitions that the bag itself holds
        for connection, _, raw in reader.messages():
            topics[connection.topic].append(reader.deserialize(raw, connection.msgtype))
    return dict(topics)


def push(room, seen, frames, start=0):
    for index in range(start, start + frames):
        room.push_landmarks(seen, 100 + index / 20, width=WIDTH, height=HEIGHT)


def bagged(path, seen, frames=10, **options):
    """Returns the topics that these landmarks give."""
    with readroom.Room(cues=CUES, **options) as room:
        BagWriter(room, path / "bag", keep_stamps=True, wait=True)
        push(room, [seen], frames)
    return read(path / "bag")


def poses(topics):
    """Returns the position and the axes of each of the last TF frames."""
    from scipy.spatial.transform import Rotation

    found = {}
    for each in topics["/tf"][-1].transforms:
        place, turn = each.transform.translation, each.transform.rotation
        assert np.linalg.norm([turn.x, turn.y, turn.z, turn.w]) == pytest.approx(1)
        axes = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix().T
        found[each.child_frame_id] = np.array([place.x, place.y, place.z]), axes
    return found


def test_the_sample_as_a_bag(tmp_path):
    result = cli("replay", SAMPLE, "--json", "--bag", tmp_path / "bag", "--bag-crops", "--bag-sound")
    assert result.returncode == 0, result.stderr
    topics = read(tmp_path / "bag")
    assert [each.data for each in topics["/readroom/events"]] == result.stdout.splitlines()
    for kind in ("faces", "bodies", "voices", "persons"):
        lists = [tuple(each.ids) for each in topics[f"/humans/{kind}/tracked"]]
        assert (f"{kind[0]}1",) in lists and lists[0] == lists[-1] == ()
    assert [each.data for each in topics["/humans/persons/p1/anonymous"]] == [True]
    assert [topics[f"/humans/persons/p1/{name}_id"][0].data for name in ("face", "body", "voice")] == ["f1", "b1", "v1"]
    assert {2, 3} <= {each.level for each in topics["/humans/persons/p1/engagement_status"]}
    assert "happy" in {each.expression for each in topics["/humans/faces/f1/expression"]}
    assert {each.data for each in topics["/humans/voices/v1/is_speaking"]} == {True, False}
    assert {(each.sender, each.receiver) for each in topics["/humans/interactions/gazing"]} == {("p1", "")}
    frame_names = {each.child_frame_id for message in topics["/tf"] for each in message.transforms}
    assert frame_names == {"person_p1", "face_f1", "gaze_f1", "body_b1", "voice_v1"}
    crop = topics["/humans/faces/f1/cropped"][30]
    blue, _, red = crop.data.reshape(crop.height, crop.width, 3)[40:90, 40:90].mean(axis=(0, 1))
    assert (crop.width, crop.encoding) == (128, "bgr8") and red > blue + 20  # skin
    crop, region = topics["/humans/bodies/b1/cropped"][30], topics["/humans/bodies/b1/roi"][30]
    marks = topics["/humans/faces/f1/landmarks"][0]
    shape = (region.xmax - region.xmin) * marks.width / ((region.ymax - region.ymin) * marks.height)
    assert stamp_ns(crop) == stamp_ns(region) and max(crop.width, crop.height) <= 256
    assert crop.width / crop.height == pytest.approx(shape, abs=0.02) and len(crop.data) == crop.height * crop.step
    speech = np.concatenate([each.data.view("<i2") for each in topics["/humans/voices/v1/audio"]])
    assert 1.5 < len(speech) / 16000 < 4 and np.abs(speech).max() > 1000
    stamps = [stamp_ns(each) / 1e9 for each in topics["/humans/faces/f1/roi"]]
    assert abs(stamps[0] - time.time()) < 3600 and np.diff(stamps).min() == pytest.approx(0.04, abs=1e-3)


@pytest.mark.parametrize(("options", "is_private"), [({}, False), ({"crops": True}, True), ({"sound": True}, True)])
def test_a_bag_with_pictures_or_sound_is_private(tmp_path, options, is_private):
    (tmp_path / "usual").mkdir()
    with readroom.Room(cues=[]) as room:
        BagWriter(room, tmp_path / "bag", **options)
        mode, usual_mode = ((tmp_path / name).stat().st_mode & 0o777 for name in ("bag", "usual"))
    assert mode == (0o700 if is_private else usual_mode)


def test_pictures_and_sound_only_on_request(tmp_path):
    with readroom.Room(cues=["speech"]) as room:
        BagWriter(room, tmp_path / "bag", wait=True)
        room.replay(SAMPLE)
    names = {topic.rpartition("/")[2] for topic in read(tmp_path / "bag")}
    assert {"roi", "is_speaking"} <= names and not names & {"cropped", "audio"}


def test_a_face_that_looks_into_the_camera(tmp_path):
    topics = bagged(tmp_path, seen_face(y=360))
    found = poses(topics)
    place, axes = found["face_f1"]
    assert place == pytest.approx([0, 0, 0.15 * 914 / 99], abs=0.04)
    assert axes == pytest.approx(np.array([(0, 0, -1), (1, 0, 0), (0, -1, 0)]), abs=0.03)  # out, their left, up
    assert found["gaze_f1"][1] == pytest.approx(np.array([(-1, 0, 0), (0, 1, 0), (0, 0, -1)]), abs=0.03)
    assert found["gaze_f1"][0] == pytest.approx(place) and found["person_p1"][0] == pytest.approx(place)
    assert stamp_ns(topics["/tf"][-1].transforms[0]) == 100_450_000_000


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    ("pose", "forward"),
    # The mesh understates a turn: one that reads 45 degrees is of a head at 60.
    [({"yaw": 30}, (0.5, 0, -0.866)), ({"yaw": -45}, (-0.866, 0, -0.5)), ({"pitch": 20}, (0, -0.342, -0.94))],
)
def test_the_face_frame_turns_with_the_head(tmp_path, pose, forward, mirrored):
    found = poses(bagged(tmp_path, Landmarks(face=face(y=360, **pose)), mirrored=mirrored))
    assert found["face_f1"][1][0] == pytest.approx(np.multiply(forward, (-1 if mirrored else 1, 1, 1)), abs=0.04)
    assert found["gaze_f1"][1][2] == pytest.approx(found["face_f1"][1][0], abs=1e-6)  # with no irises


def test_the_face_frame_rolls(tmp_path):
    clockwise = np.array([[0.866, -0.5, 0], [0.5, 0.866, 0], [0, 0, 1]])
    found = poses(bagged(tmp_path, Landmarks(face=face(x=0, y=0) @ clockwise.T + (640, 360, 0))))
    assert found["face_f1"][1][2] == pytest.approx((0.5, -0.866, 0), abs=0.04)


@pytest.mark.parametrize("mirrored", [False, True])
def test_eye_contact_from_a_corner_points_at_the_camera(tmp_path, mirrored):
    place, axes = poses(bagged(tmp_path, seen_face(x=1100, y=150), mirrored=mirrored))["gaze_f1"]
    assert place[:2] / place[2] == pytest.approx(((-460 if mirrored else 460) / 914, -210 / 914), abs=0.02)
    assert axes[2] == pytest.approx(-place / np.linalg.norm(place), abs=0.03)


def test_the_gaze_frame_follows_the_irises(tmp_path):
    found = poses(bagged(tmp_path, seen_face(y=360, eyes_right=3)))
    assert found["gaze_f1"][1][2][0] > 0.3 and abs(found["face_f1"][1][0][0]) < 0.03


@pytest.mark.parametrize("mirrored", [False, True])
def test_landmarks_have_the_persons_own_sides(tmp_path, mirrored):
    marks = bagged(tmp_path, seen_face(), mirrored=mirrored)["/humans/faces/f1/landmarks"][-1]
    x, y = np.array([(each.x, each.y) for each in marks.landmarks]).T
    assert (len(x), marks.width, marks.height) == (70, WIDTH, HEIGHT)
    x *= -1 if mirrored else 1
    for from_their_right in ([0, 4, 8, 12, 16], range(17, 27), [36, 68, 39, 42, 69, 45], range(31, 36), range(48, 55)):
        assert (np.diff(x[list(from_their_right)]) > 0).all()
    assert (np.diff(y[[19, 27, 30, 51, 57, 8]]) > 0).all()
    assert y[37] < y[41] and y[43] < y[47] and x[59] < x[55] and x[67] < x[65]
    assert [points.MIRRORED_70[each] for each in points.MIRRORED_70] == list(range(70))


def test_the_skeleton_is_in_the_messages_order(tmp_path):
    joints = body(left=UP)
    joints[[2, 5, 7, 8], 0] += 10, -10, 30, -30
    joints[25:29] = 640, 2000, 0, 1
    skeleton = bagged(tmp_path, Landmarks(body=joints))["/humans/bodies/b1/skeleton2d"][-1].skeleton
    found = np.array([(each.x * WIDTH, each.y * HEIGHT) for each in skeleton])
    seen = {0: 0, 2: 12, 3: 14, 4: 16, 5: 11, 6: 13, 7: 15, 8: 24, 11: 23, 14: 2, 15: 5, 16: 7, 17: 8}
    assert found[list(seen)] == pytest.approx(joints[list(seen.values()), :2], abs=0.5)
    assert found[1] == pytest.approx((640, 332), abs=0.5)
    assert [(skeleton[index].y, skeleton[index].c) for index in (9, 10, 12, 13)] == [(1, 0)] * 4


@pytest.mark.parametrize(
    ("arms", "code"), [({}, 0), ({"left": UP}, 3), ({"right": UP}, 4), ({"left": UP, "right": UP}, 5)]
)
def test_gestures(tmp_path, arms, code):
    topics = bagged(tmp_path, Landmarks(face=face(), body=body(**arms)), frames=40)
    assert topics["/humans/bodies/b1/gesture"][-1].gesture == code


def mapped(humans, item, happened=(), people=()):
    step = Step(item, happened, People(people), None, None, 0.0)
    actions = humans.actions(step, messages.header(0, "camera"), {})
    return {each.topic: each.message.fields for each in actions if isinstance(each, messages.Publish)}


def bag_of_steps(path, *crowds):
    """Returns the topics for pictures that hold these lists of people, one after another."""
    with readroom.Room(cues=[]) as room:
        writer = BagWriter(room, path / "bag", wait=True)
        for index, people in enumerate(crowds):
            writer.step(Step(Frame(index / 10, WIDTH, HEIGHT), [], People(people), None, None, 0.0))
    return read(path / "bag")


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_body_frame_is_between_the_hips_and_faces_the_camera(tmp_path, mirrored):
    joints = body()
    found = poses(bagged(tmp_path, Landmarks(face=face(), body=joints), mirrored=mirrored))
    place, axes = found["body_b1"]
    hips = joints[[23, 24], :2].mean(axis=0)
    assert place[:2] / place[2] == pytest.approx((hips - (WIDTH / 2, HEIGHT / 2)) / 914, abs=0.01)
    assert place[2] == pytest.approx(found["face_f1"][0][2], abs=0.01)
    assert axes == pytest.approx(np.array([(0, 0, -1), (1, 0, 0), (0, -1, 0)]), abs=0.03)  # out, their left, up


def test_the_body_frame_turns_with_the_shoulders_and_guesses_hips_that_are_not_seen(tmp_path):
    joints = body()
    joints[[11, 12], 2] = joints[[11, 12], 0] - joints[[11, 12], 0].mean()  # the left one is farther away
    joints[[23, 24], 3] = 0
    person = Person(1, Box(0, 0, 1, 1), 0, distance_m=2, body=Body(joints[:, :3], joints[:, 3], 100, 0))
    found = poses(bag_of_steps(tmp_path, [person]))
    assert found["body_b1"][1][0] == pytest.approx((0.707, 0, -0.707), abs=0.03)
    assert found["body_b1"][0] - found["person_p1"][0] == pytest.approx((0, 0.68, 0))


def test_someone_who_is_only_a_box_is_a_body_and_then_stays_where_they_were_last_seen(tmp_path):
    seen = Person(1, Box(0.7, 0.2, 0.8, 0.9), 0, distance_m=4, bearing_deg=19)
    topics = bag_of_steps(tmp_path, [seen], [replace(seen, in_view=False, box=Box(0, 0, 0.1, 1))])
    assert [each.ids for each in topics["/humans/bodies/tracked"]] == [["b1"], []]
    assert [each.ids for each in topics["/humans/persons/tracked"]] == [["p1"], ["p1"]]
    assert [each.data for each in topics["/humans/persons/p1/location_confidence"]] == [1, 0.5]
    assert len(topics["/humans/bodies/b1/roi"]) == 1 and "/humans/bodies/b1/skeleton2d" not in topics
    names = [[each.child_frame_id for each in message.transforms] for message in topics["/tf"]]
    assert names == [["person_p1", "body_b1"], ["person_p1"]]
    place = poses(topics)["person_p1"][0]
    assert np.linalg.norm(place) == pytest.approx(4)
    assert np.degrees(np.arctan2(place[0], place[2])) == pytest.approx(19, abs=1)


def test_groups_are_sent_as_they_form_change_and_disperse(tmp_path):
    def crowd(*groups):
        return [Person(number, Box(0, 0, 1, 1), 0, group=group) for number, group in enumerate(groups, 1)]

    topics = bag_of_steps(tmp_path, crowd(None, None), crowd(7, 7), crowd(7, 7, None), crowd(7, 7, 7), crowd(7))
    sent = [(each.group_id, each.members) for each in topics["/humans/interactions/groups"]]
    assert sent == [("g7", ["p1", "p2"]), ("g7", ["p1", "p2", "p3"]), ("g7", [])]


def test_fear_is_scared_until_the_label_lapses(tmp_path):
    with readroom.Room(cues=[]) as room:
        push(room, [seen_face()], 10)
        room.flush()
        seen = room.people[0].face
    person = Person(1, Box(0, 0, 1, 1), 0, face=seen, emotion=Reading("fearful", {"fearful": 0.7}, -0.6, 0.5, None, {}))
    humans, doubt = Humans(Options(), False), replace(person.emotion, label=None)

    def expression(reading):
        sent = mapped(humans, Frame(0, WIDTH, HEIGHT), people=[replace(person, emotion=reading)])
        return list(sent.get("/humans/faces/f1/expression", {}).values())[1:]

    assert expression(doubt) == []
    assert expression(person.emotion) == ["scared", -0.6, 0.5, 0.7]
    assert expression(doubt) == expression(None) == ["neutral", 0, 0, 0]


def test_a_bodys_crop_is_its_region():
    bgr = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    bgr[180:, 320:640] = 200
    crops = points.crops(bgr, [Person(2, Box(0.25, 0.25, 0.5, 1.2), 0), Person(3, Box(1, 0, 1, 1), 0)])
    assert list(crops) == ["b2"] and crops["b2"].shape == (256, 152, 3) and (crops["b2"] == 200).all()


def test_a_voice_with_nobody_in_view():
    humans, common = Humans(Options(), False), {"t": 1, "onset": 1, "person": None, "confidence": 0.9}
    sent = mapped(humans, Hop(1, np.zeros(512)), [readroom.Speech(id=1, phase="start", **common)])
    assert sent["/humans/voices/tracked"]["ids"] == ["v0"] and sent["/humans/voices/v0/is_speaking"]["data"] is True
    said = readroom.Transcript(id=2, phase="instant", text="grüß dich", language="de", end=2, **common)
    sent = mapped(humans, None, [readroom.Speech(id=1, phase="end", **common), said])
    assert sent["/humans/voices/v0/is_speaking"]["data"] is False
    assert [sent["/humans/voices/v0/speech"][name] for name in ("final", "locale")] == ["grüß dich", "de"]


def test_links_are_latched(tmp_path):
    from rosbags.rosbag2 import Reader

    bagged(tmp_path, seen_face())
    with Reader(tmp_path / "bag") as reader:
        durabilities = {each.topic: each.ext.offered_qos_profiles[0].durability.name for each in reader.connections}
    latched = {topic for topic, durability in durabilities.items() if durability == "TRANSIENT_LOCAL"}
    assert latched == {"/humans/persons/p1/anonymous", "/humans/persons/p1/face_id"}


def test_a_stalled_disk_loses_frames_but_no_event_and_holds_up_nothing(tmp_path, monkeypatch, caplog):
    free, send, seen = threading.Event(), bag_writer._BagFolder.send, []
    monkeypatch.setattr(bag_writer, "MAX_BACKLOG_STEPS", 5)
    monkeypatch.setattr(bag_writer._BagFolder, "send", lambda *given: free.wait() and send(*given))
    with readroom.Room(cues=CUES) as room:
        room.on()(seen.append)
        BagWriter(room, tmp_path / "bag")
        push(room, [seen_face()], 60)
        room.flush()
        free.set()
    topics = read(tmp_path / "bag")
    assert [json.loads(each.data)["id"] for each in topics["/readroom/events"]] == [each.id for each in seen]
    assert len(topics["/humans/faces/tracked"]) < 30 and "could not keep up" in caplog.text


def test_a_full_disk_stops_the_bag_and_not_the_room(tmp_path, caplog):
    with readroom.Room(cues=CUES) as room:
        writer = BagWriter(room, tmp_path / "bag", wait=True)
        writer._relay._writer._writer.storage.conn.execute("PRAGMA max_page_count = 12")
        push(room, [seen_face()], 100)
        room.flush()
        assert room.people[0].dwell_s > 4
    assert "disk is full" in caplog.text


def test_a_bag_can_be_read_though_it_was_never_closed(tmp_path, monkeypatch):
    monkeypatch.setattr(bag_writer, "COMMIT_INTERVAL_S", 0)
    with readroom.Room(cues=CUES) as room:
        BagWriter(room, tmp_path / "bag")
        push(room, [seen_face()], 10)
        room.flush()
        reader = sqlite3.connect(tmp_path / "bag/bag.db3", timeout=60)
        query = "SELECT count(*) FROM messages JOIN topics ON topics.id = topic_id WHERE name LIKE '%faces/tracked'"
        give_up = time.monotonic() + 60
        while reader.execute(query).fetchall()[0][0] < 10 and time.monotonic() < give_up:
            time.sleep(0.02)
        reader.close()
        shutil.copy(tmp_path / "bag/bag.db3", tmp_path / "left.db3")
    assert read(tmp_path / "left.db3")["/humans/faces/tracked"][-1].ids == ["f1"]


def test_bad_places_are_refused_and_an_empty_bag_is_not_left(tmp_path):
    (tmp_path / "file").write_text("mine")
    with readroom.Room(cues=[]) as room:
        for name, cause in (("file", "exists already"), ("file/bag", "can't be written"), ("a?b", "can't hold")):
            with pytest.raises(readroom.InputError, match=cause):
                BagWriter(room, tmp_path / name)
        BagWriter(room, tmp_path / "unused")
    assert [each.name for each in tmp_path.iterdir()] == ["file"] and (tmp_path / "file").read_text() == "mine"
