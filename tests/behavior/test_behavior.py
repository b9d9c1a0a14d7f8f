import csv
import json
import subprocess
import sys
import zipfile

import cv2
import numpy as np
import pytest
from platformdirs import user_cache_path

import readroom
from readroom.behavior.emotion_tracker import EmotionTracker
from readroom.behavior.model import (
    CIRCUMPLEX,
    COMMERCIAL_MODEL,
    EMOTION_MODEL,
    FORMAT_VERSION,
    LAUGHTER_MODEL,
    LiveRules,
    Model,
)
from readroom.behavior.observer import Observation
from readroom.core.emitter import Emitter
from readroom.core.items import Frame
from readroom.training.recipe import unpacked
from testbed.scenes import SAMPLE, begun, portrait
from testbed.shared_data import CLIPS, DATA, Runner, labelled

LABELS = list(CIRCUMPLEX)


def tracker_events(evidence, seconds=20, talking=False, rules=None):
    """`evidence(t)` maps modalities to a label and the strength of its logit."""
    emitter = Emitter(frozenset({"emotion", "incongruence"}))
    tracker = EmotionTracker(LABELS, emitter, 1, rules or LiveRules())
    for t in np.arange(0, seconds, 0.2):
        emitter.advance(t)
        for modality, (label, strength) in evidence(t).items():
            logits = np.array([strength * (each == label) for each in LABELS], float)
            tracker.add(Observation(t, 1, modality, np.array([1.5, 0.0]), 1), logits)
        tracker.tick(t, talking, False)
    return emitter.take(), tracker.reading


def labels(events):
    return [event.label for event in begun(events, "emotion")]


@pytest.mark.parametrize(
    "evidence, expected",
    [
        (lambda t: {"pixels": ("angry", 0.8)} if t < 2 else {}, []),
        (lambda t: {"pixels": ("happy", 4)}, ["happy"]),
        (lambda t: {"pixels": ("happy", 4)} if t < 5 else {}, ["happy", None]),
        (lambda t: {"voice": ("angry", 4)}, ["angry"]),
        (lambda t: {"pixels": ("surprised", 4) if 5 < t < 5.3 else ("neutral", 3)}, ["neutral"]),
        (lambda t: {"pixels": ("sad", 2)}, ["neutral"]),
        (lambda t: {"pixels": ("sad", 2 if t < 15 else 6)}, ["neutral", "sad"]),
        (lambda t: {"body": ("angry", 9)}, []),
    ],
    ids=[
        "weak",
        "keeps smiling",
        "evidence goes",
        "voice",
        "twitch",
        "sad at rest",
        "sadder than at rest",
        "body alone",
    ],
)
def test_readings(evidence, expected):
    assert labels(tracker_events(evidence)[0]) == expected


def test_a_clear_change_is_reported_within_a_second():
    events, _ = tracker_events(lambda t: {"pixels": ("neutral" if t < 10 else "happy", 4)})
    assert labels(events) == ["neutral", "happy"] and 10 < events[1].t <= 11 and events[1].valence > 0.4


@pytest.mark.parametrize("lasts_s, expected", [(1, ["neutral"]), (2, ["neutral", "angry", "neutral"])])
def test_a_models_rules_can_make_one_label_wait(lasts_s, expected):
    def evidence(t):
        return {"voice": ("angry" if 5 < t < 5 + lasts_s else "neutral", 4)}

    assert labels(tracker_events(evidence, rules=LiveRules(after_s={"angry": 1.5}))[0]) == expected


def test_a_face_that_rests_deep_in_neutral_needs_less_to_leave_it():
    def evidence(t):
        return {"pixels": ("neutral", 5) if t < 5 else ("sad", 1.5)}

    assert "sad" not in labels(tracker_events(evidence, 8)[0])
    assert "sad" in labels(tracker_events(evidence, 8, rules=LiveRules(resting_face_lift=0.6))[0])


def test_the_sample_is_congruent_and_never_negative(sample_timeline):
    assert not begun(sample_timeline, "incongruence")
    assert set(labels(sample_timeline)) - {None, "neutral"} == {"happy"}


def test_a_talking_face_needs_more_evidence():
    def evidence(t):
        return {"pixels": ("neutral", 2) if t < 15 else ("surprised", 3)}

    assert "surprised" in labels(tracker_events(evidence)[0])
    assert "surprised" not in labels(tracker_events(evidence, talking=True)[0])


@pytest.mark.parametrize("face, voice, count", [("happy", "angry", 1), ("happy", "happy", 0), ("neutral", "angry", 0)])
def test_incongruence(face, voice, count):
    events, _ = tracker_events(lambda t: {"pixels": (face, 5), "voice": (voice, 5)})
    assert [(each.face, each.voice) for each in begun(events, "incongruence")] == [(face, voice)] * count


def test_a_body_alone_gives_arousal_and_openness_but_no_label():
    _, reading = tracker_events(lambda t: {"body": ("angry", 1)})
    assert (reading.label, reading.valence, reading.arousal, reading.openness) == (None, None, 1, -1)


def test_the_shipped_model_keeps_a_lasting_smile_happy(monkeypatch):
    monkeypatch.setattr("readroom.vision.liveness.POSTER_AFTER_S", 60)  # a frozen face would be dropped
    events = Runner(cues=["emotion"]).events(Frame.of(portrait(), index / 10) for index in range(300))
    assert labels(events) == ["happy"] and events[1].t < 1


@pytest.mark.parametrize(
    "path, names",
    [(EMOTION_MODEL, {"voice", "pixels", "points", "body"}), (COMMERCIAL_MODEL, {"voice", "mesh"})],
)
def test_the_shipped_weights_are_small_and_int8(path, names):
    assert path.stat().st_size + LAUGHTER_MODEL.stat().st_size < 5e6
    parts = Model.load(path).parts
    assert set(parts) == names
    assert all(b"MatMulInteger" in part.graph for part in parts.values())


def test_a_model_from_a_newer_release_is_refused_clearly(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.model", "w") as archive:
        archive.writestr("model.json", json.dumps({"v": FORMAT_VERSION + 1}))
    with pytest.raises(readroom.ModelError, match="newer readroom"):
        readroom.Room(model=tmp_path / "new.model")


@pytest.mark.parametrize("cues_only", [True, False])
def test_cues_only_opens_none_of_our_weights(cues_only):
    code = f"""
import sys, readroom
sys.addaudithook(lambda event, arguments: event == "open" and print(arguments[0]))
print(readroom.replay({str(SAMPLE)!r}, cues_only={cues_only}).emotion() is None)
"""
    *opened, no_emotion = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    ours = {str(EMOTION_MODEL), str(LAUGHTER_MODEL)}
    assert ours & set(opened) == (set() if cues_only else ours) and no_emotion == str(cues_only)


@pytest.mark.needs("data")
def test_real_strangers():
    with readroom.Room() as room:
        for name in ("cremad/1001_DFA_HAP_XX.flv", "mead/M030_front_happy_level3_001.mp4"):
            scores = room.replay(CLIPS / name).emotion()
            assert max(scores, key=scores.get) == "happy"


@pytest.mark.needs("data")
def test_the_faces_of_strangers_are_mostly_read_rightly():
    """FER2013's validation pictures, where nine of ten voters agree. benchmarks/emotion.py scores them all."""
    folder = unpacked(DATA, "faces/fer2013.tar.xz/validation", user_cache_path("readroom") / "training").parent
    with (DATA / "faces/ferplus_votes.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["path"].startswith("validation")]
    names = {"neutral": "neutral", "happiness": "happy", "sadness": "sad", "anger": "angry", "surprise": "surprised"}
    recalls = []
    with readroom.Room(cues=["emotion"]) as room:
        for name, label in names.items():
            answers = [
                room.replay(folder / row["path"]).emotion() for row in [r for r in rows if int(r[name]) >= 9][:12]
            ]
            recalls.append(np.mean([bool(each) and max(each, key=each.get) == label for each in answers]))
    assert min(recalls) >= 0.5 and np.mean(recalls) > 0.7


@pytest.mark.needs("data")
def test_the_voices_of_strangers_are_mostly_read_rightly():
    """The commercial model never heard RAVDESS. The default one was trained on every labelled voice that we have."""
    names, folder = {"neutral": "neutral", "angry": "angry", "fearful": "fearful"}, DATA / "speech/ravdess"
    with readroom.Room(cues=["emotion"], commercial=True) as room:
        answers = [
            (room.replay(folder / row["path"]).emotion() or {None: 1}, label)
            for name, label in names.items()
            for row in [row for row in labelled(folder) if row["label"] == name][::7][:11]
        ]
    assert np.mean([max(scores, key=scores.get) == label for scores, label in answers]) > 0.5  # chance is 1 in 7


def test_a_tight_48_pixel_face_is_read(tmp_path):
    cv2.imwrite(
        str(tmp_path / "a.png"), cv2.resize(portrait()[72:168, 192:288, 1], (48, 48), interpolation=cv2.INTER_AREA)
    )
    assert labels(readroom.replay(tmp_path / "a.png")) == ["happy"]


@pytest.mark.needs("data")
def test_laughter_reaches_the_events_and_speech_does_not():
    """These laughs were trained on: this checks the path, and benchmarks/emotion.py the accuracy."""
    with readroom.Room(cues=["laughter"]) as room:
        heard = [bool(begun(room.replay(path), "laughter")) for path in sorted(DATA.glob("sound/vocal/laughing/*"))]
        assert np.mean(heard) > 0.7 and not begun(room.replay(CLIPS / "webcam_reading.mp4"), "laughter")
