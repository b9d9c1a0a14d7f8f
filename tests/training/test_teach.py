"""Tests teaching a gesture, from takes to its events."""

import gzip
import json
import math
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import readroom
from readroom import InputError, Landmarks
from readroom.cli import main
from readroom.core.items import Frame
from readroom.core.options import Options
from readroom.gestures.gesture import Gesture
from readroom.sources.media_file import MediaFile
from readroom.training.teach import learn, review
from readroom.training.teach_takes import Watcher
from testbed.scenes import HEIGHT, STANDING, WIDTH, act, begun, body, ffmpeg, hand
from testbed.shared_data import CLIPS, DATA

STORED = Path(__file__).parents[1] / "stored" / "v1.gesture"
SALUTE = {"elbow": (1.2, 0.1, 0), "wrist": (0.55, 0.6, 0.1)}
OUT = {"elbow": (1.3, 0, 0), "wrist": (2.0, 0, 0)}
UP = {"elbow": (0.7, 0.7, 0), "wrist": (0.7, 1.5, 0)}
SHOWING = {"elbow": (0.7, -0.8, 0.1), "wrist": (0.7, -0.1, 0.4)}
ACROSS = {"elbow": (0.3, -0.5, 0.5), "wrist": (-0.5, -0.1, 0.7)}
ASIDE = {"elbow": (1.0, -0.5, 0.3), "wrist": (1.5, -0.1, 0.5)}


def through(*poses, side="right", pace=1.0, shift=0.0):
    """An arm that rests until 1 s, passes through the poses half a second apart, and rests again."""

    def scene(t):
        keys = [STANDING, *poses, STANDING]
        times = 1 + np.arange(len(keys)) * 0.5 / pace
        arm = {
            joint: [np.interp(t, times, [key[joint][axis] for key in keys]) + shift for axis in range(3)]
            for joint in STANDING
        }
        return Landmarks(body=body(**{side: arm}))

    return scene


def holding(pose, **options):
    """From 1.5 s to 3 s."""
    return through(*[pose] * 4, **options)


def signing(arm=SHOWING, **shape):
    return lambda t: Landmarks(body=body(right=arm), right_hand=hand(**shape))


@cache
def watcher():
    return Watcher(Options())


def take(scene, name="take", seconds=4.5):
    times = np.arange(0, seconds, 1 / 15)
    return watcher().watch(name, [Frame(float(t), WIDTH, HEIGHT, landmarks=(scene(t),)) for t in times])


def photo(landmarks, name="photo"):
    return watcher().watch(name, [Frame(0.0, WIDTH, HEIGHT, landmarks=(landmarks,), still=True)])


def five(make, *poses):
    return [take(make(*poses, pace=1 + 0.05 * n, shift=0.02 * n), f"{n}") for n in range(-2, 3)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my gestures")
    signs = [photo(signing(forefinger=True)(0))] * 5
    lessons = {"salute": five(holding, SALUTE), "swipe": five(through, ACROSS, ASIDE), "one": signs}
    for name, examples in lessons.items():
        learn(name, examples).save(folder / f"{name}.gesture")
    return {name: folder / f"{name}.gesture" for name in lessons}


def taught(scene, files, **options):
    events = act(scene, 5, cues=[], gestures=list(files.values()), **options)
    return [event for event in events if event.type in files]


@pytest.mark.parametrize("fps", [10, 30])
@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        (holding(SALUTE), [("salute", "right")]),
        (holding(SALUTE, side="left", shift=0.1), [("salute", "left")]),
        (through(SALUTE), []),
        (holding(OUT), []),
        (holding(UP), []),
        (through(), []),
        (through(ACROSS, ASIDE), [("swipe", "right")]),
        (through(ACROSS, ASIDE, side="left", pace=1.4), [("swipe", "left")]),
        (through(ACROSS, ASIDE, pace=0.7, shift=0.1), [("swipe", "right")]),
        (through(ASIDE, ACROSS), []),
        (holding(ASIDE), []),
        (signing(forefinger=True), [("one", "right")]),
        (signing(ASIDE, forefinger=True), [("one", "right")]),
        (signing(spread=True), []),
        (lambda t: Landmarks(body=body(right=SHOWING)), []),
    ],
)
def test_poses_movements_and_signs_are_told_apart_on_either_side(files, scene, expected, fps):
    assert [(event.type, event.side) for event in begun(taught(scene, files, fps=fps), *files)] == expected


def test_an_event_spans_the_gesture(files):
    assert [event.onset for event in taught(holding(SALUTE), files)] == pytest.approx([1.6, 3.1], abs=0.25)
    assert [event.onset for event in taught(through(ACROSS, ASIDE), files)] == pytest.approx([1.2, 2.6], abs=0.45)


def test_a_moving_camera_makes_no_movement(files):
    assert not taught(through(ACROSS, ASIDE), files, before=lambda room: room.set_moving(True))


def test_others_narrow_it(tmp_path):
    lower = {"elbow": (1.2, -0.05, 0), "wrist": (0.6, 0.25, 0.1)}
    examples, like = five(holding, SALUTE), take(holding(lower))
    assert like.sets_off(learn("salute", examples))
    assert not like.sets_off(narrowed := learn("salute", examples, [like]))
    assert take(holding(SALUTE, side="left")).sets_off(narrowed)


def test_its_mirror_image_among_the_others_keeps_it_to_one_side():
    left = take(holding(OUT, side="left"))
    gesture = learn("turn_right", five(holding, OUT), [left])
    assert gesture.sides == "right" and take(holding(OUT)).sets_off(gesture) and not left.sets_off(gesture)


def test_a_gesture_of_both_arms_has_no_side(tmp_path):
    both = Landmarks(body=body(OUT, OUT))
    learn("wings", [photo(both)] * 3).save(tmp_path / "wings")
    (start,) = begun(taught(lambda t: both, {"wings": tmp_path / "wings"}), "wings")
    assert "side" not in start.to_dict()
    assert not taught(holding(OUT), {"wings": tmp_path / "wings"})


def test_the_report_is_of_takes_left_out_and_names_the_shipped_cue():
    examples = [*five(holding, UP)[:4], take(holding(OUT), "wrong"), watcher().watch("empty", [])]
    others = [take(holding(SALUTE), "salute"), take(holding(UP), "the same")]
    report = review(learn("reach", examples, others[:1]), examples, others[:1])
    assert (len(report.found), report.missed, report.false, report.rejected) == (4, ["wrong"], [], ["salute"])
    assert next(iter(report.confusable.items())) == ("hand_raised", 4)
    assert list(report.skipped) == ["empty"]
    assert review(learn("reach", examples, others), examples, others).false == ["the same"]


def test_an_example_that_missed_the_gesture_does_not_teach_rest():
    at_rest = take(through())
    assert not at_rest.sets_off(learn("salute", [*five(holding, SALUTE)[:4], at_rest]))


@pytest.mark.parametrize(
    ("name", "scenes", "message"),
    [
        ("wave", [holding(UP)] * 2, "already an event type"),
        ("Big Salute", [holding(UP)] * 2, "must be like"),
        ("salute", [holding(UP)], "1 of 1 examples"),
        ("salute", [through()] * 3, "too like someone at rest"),
    ],
)
def test_what_cannot_be_taught_is_refused(name, scenes, message):
    with pytest.raises(InputError, match=message):
        learn(name, [take(scene) for scene in scenes])


def changed(**fields):
    return gzip.compress(json.dumps(json.loads(gzip.decompress(STORED.read_bytes())) | fields).encode())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "not a file from"),
        (lambda: b"salute", "not a file from"),
        (lambda: STORED.read_bytes()[:-9], "cut off"),
        (lambda: STORED.read_bytes()[:99] + b"???" + STORED.read_bytes()[102:], "damaged"),
        (lambda: gzip.compress(b"[" * 100_000), "not a file from"),
        (lambda: changed(v=2, examples=None), "version 2; upgrade"),
        (lambda: changed(examples=[]), "damaged"),
        (lambda: changed(weights=[1]), "damaged"),
        (lambda: changed(limit=0), "damaged"),
        (lambda: changed(limit=math.nan), "damaged"),
        (lambda: changed(others=json.loads(gzip.decompress(STORED.read_bytes()))["examples"][0]), "damaged"),
        (lambda: changed(name="<b>"), "must be like"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, content, message):
    (path := tmp_path / "bad.gesture").write_bytes(content())
    with pytest.raises(InputError, match=f"bad.gesture.*{message}"):
        readroom.Room(gestures=[path])


@pytest.mark.parametrize(
    ("gestures", "message"),
    [(str(STORED), "must be a list"), (["absent.gesture"], "absent.gesture.*No such"), ([STORED] * 2, "each once")],
)
def test_a_bad_option_is_refused(gestures, message):
    with pytest.raises(InputError, match=message):
        readroom.Room(gestures=gestures)


def test_a_file_of_version_1_still_works():
    assert [event.phase for event in taught(through(ACROSS, ASIDE), {"swipe": STORED})] == ["start", "end"]


def test_it_is_tuned_like_any_cue(files):
    assert not taught(holding(SALUTE), files, tuning={"salute": {"on_after_s": 2}})


def test_settings_recordings_and_logs_carry_it(files, tmp_path):
    shutil.copy(files["salute"], tmp_path)
    (tmp_path / "room.toml").write_text('gestures = ["salute.gesture"]\ncues = ["salute"]\ncues_only = true')
    heard = []

    def before(room):
        room.on("salute")(heard.append)
        room.record(tmp_path / "run.readroom", lossless=True)

    live = act(holding(SALUTE), 5, before=before, **readroom.load_options(tmp_path / "room.toml"))
    assert heard == begun(live, "salute") and len(heard) == 1
    assert begun(readroom.replay(tmp_path / "run.readroom").events, "salute") == heard
    assert not begun(readroom.replay(tmp_path / "run.readroom", gestures=[]).events, "salute")
    (tmp_path / "log.jsonl").write_text("".join(json.dumps(event.to_dict()) + "\n" for event in live))
    assert begun(readroom.replay(tmp_path / "log.jsonl").events, "salute") == heard


def test_teaching_imports_no_heavy_library():
    program = "import sys, readroom.cli.teach; sys.exit(bool({'torch', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_the_command_names_what_is_wrong_and_loses_nothing(tmp_path, capsys):
    (folder := tmp_path / "examples").mkdir()
    (notes := tmp_path / "notes.txt").write_text("mine")

    def error(examples, out=tmp_path / "x.gesture"):
        assert main(["teach", "salute", "--examples", str(examples), "--out", str(out)]) == 2
        return capsys.readouterr().err

    assert "no such folder" in error(tmp_path / "absent")
    assert "is empty" in error(folder)
    assert "--force" in error(folder, notes)
    shutil.copy(notes, folder)
    assert "notes.txt: not a media file" in error(folder)
    assert notes.read_text() == "mine" and not (tmp_path / "x.gesture").exists()


@pytest.mark.needs("data")
def test_from_real_photos_of_which_some_are_close_ups(tmp_path, capsys):
    photos = {label: sorted((DATA / "photos/hagrid").glob(f"{label}_[0-9]*")) for label in ("like", "fist", "palm")}
    for name, paths in (("examples", photos["like"][:5]), ("others", photos["fist"][:2])):
        (tmp_path / name).mkdir()
        for path in paths:
            shutil.copy(path, tmp_path / name)
    out, folders = tmp_path / "good.gesture", [f"--{name}={tmp_path / name}" for name in ("examples", "others")]
    assert main(["teach", "good", *folders, "--out", str(out), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert len(report["found"]) >= 4 and not report["false"] and "thumbs_up" in report["confusable"]
    with readroom.Room(gestures=[out], cues_only=True, cues=[]) as room:
        found = {label: sum(bool(begun(room.replay(x), "good")) for x in each[5:]) for label, each in photos.items()}
    assert found["like"] >= 5 and found["fist"] == found["palm"] == 0


@pytest.mark.needs("data", "ffmpeg")
def test_from_real_clips_with_no_others(tmp_path, capsys):
    (folder := tmp_path / "examples").mkdir()
    for number, start_s in enumerate((1.5, 2.5, 3.5)):
        ffmpeg("-ss", start_s, "-t", 2.5, "-i", CLIPS / "wave.mp4", "-vf", "scale=480:-2", folder / f"{number}.mp4")
    ffmpeg("-i", CLIPS / "wave.mp4", "-vf", "scale=400:-2,hflip", tmp_path / "flipped.mp4")
    assert main(["teach", "hello", "--examples", str(folder), "--out", str(out := tmp_path / "hello.gesture")]) == 0
    assert "confused with wave" in capsys.readouterr().out
    assert Gesture.load(out).kind == "movement"
    assert main(["replay", str(tmp_path / "flipped.mp4"), "--gestures", str(out), "--cues", "hello", "--json"]) == 0
    events = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert {event["side"] for event in events if event["type"] == "hello"} == {"left"}
    assert not watcher().watch("", MediaFile(CLIPS / "still.mp4")).sets_off(Gesture.load(out))
