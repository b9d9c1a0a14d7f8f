"""Tests who is named as the speaker, by the network, the rule and the direction of sound, and what is said of them."""

import math
from dataclasses import replace

import msgspec
import numpy as np
import pytest

import readroom
from readroom import Landmarks
from readroom.behavior.overall import overall_logits
from readroom.conversation.addressing import Attention
from readroom.conversation.lip_match import SPEAKER_MODEL, SpeakerModel
from readroom.conversation.turn_taking import Floor
from readroom.core.items import Frame, Sound
from readroom.core.state import Reading
from readroom.core.trace import Evidence, Trace
from readroom.engine.turn_context import context_of
from readroom.sources.media_file import MediaFile
from readroom.training.extract import read_sound
from testbed.scenes import HEIGHT, SAMPLE, WIDTH, assert_well_formed, begun, face
from testbed.shared_data import CLIPS, Runner

FPS = 25
BLOCK = 640  # samples of sound in a frame
LEFT_DEG = -20.0  # the bearing of the first face
RIGHT_DEG = 16.0
RULE_IS_FOOLED = pytest.mark.xfail(reason="a mouth at the pace of syllables correlates with them at some delay")


@pytest.fixture(scope="module")
def sound():
    return np.pad(np.tile(read_sound(SAMPLE)[round(3.1 * 16000) : round(4.3 * 16000)], 3), (16000, 20000))


def events_of(sound, mouths, direction=None, eyes_px=60, late_s=0.0, **options):
    """Returns the events of faces whose jaws are `mouths(t, level)`, where `level` follows the sound."""
    levels = sound[: len(sound) // BLOCK * BLOCK].reshape(-1, BLOCK).std(axis=1)
    levels, events = 0.12 * np.roll(levels, -1 - round(late_s * FPS)) / levels.max(), []
    with readroom.Room(cues=["speech", "turn", "interruption"], **options) as room:
        room.on()(events.append)
        for index, level in enumerate(levels):
            t = index / FPS
            jaws = enumerate(mouths(t, level))
            seen = [Landmarks(face=face(x=300 + 600 * place, jaw=jaw, eyes_px=eyes_px)) for place, jaw in jaws]
            if direction is not None and index % 5 == 0:
                room.push_direction(direction, t)
            room.push_audio(sound[index * BLOCK :][:BLOCK], 16000, t)
            room.push_landmarks(seen, t, width=WIDTH, height=HEIGHT)
            room.flush()
    assert_well_formed(events)
    return events


def named(events):
    """Returns everyone who got any event but `presence`."""
    return {each.person for each in events if each.type != "presence"} - {None}


def unrelated(t):
    return 0.05 + 0.05 * math.sin(2 * math.pi * 2.9 * t)


@pytest.mark.parametrize(
    "mouths, late_s, people, cues_only",
    [
        pytest.param(lambda t, level: [unrelated(t), level], 0.2, {2}, False, id="late sound"),
        pytest.param(lambda t, level: [unrelated(t), level], 0.2, {2}, True, id="late sound, rule"),
        pytest.param(lambda t, level: [level, level], 0, set(), False, id="two alike"),
        pytest.param(lambda t, level: [level, level], 0, set(), True, id="two alike, rule"),
        pytest.param(lambda t, level: [unrelated(t)], 0, set(), False, id="talks unheard"),
        pytest.param(lambda t, level: [unrelated(t)], 0, set(), True, id="talks unheard, rule", marks=RULE_IS_FOOLED),
    ],
)
def test_only_a_mouth_that_clearly_makes_the_sound_is_named(mouths, late_s, people, cues_only, sound):
    assert named(events_of(sound, mouths, late_s=late_s, cues_only=cues_only)) == people


@pytest.mark.parametrize(
    "mouths, direction, people",
    [
        (lambda t, level: [level, level], LEFT_DEG, {1}),
        (lambda t, level: [level, level], RIGHT_DEG + 8, {2}),
        (lambda t, level: [0, 0], LEFT_DEG, set()),
    ],
    ids=["left", "a little off to the right", "behind a still mouth"],
)
def test_the_direction_of_sound_counts_beside_the_lips(mouths, direction, people, sound):
    assert named(events_of(sound, mouths, direction)) == people


@pytest.mark.parametrize(
    "direction, context",
    [(None, "Someone spoke,"), (LEFT_DEG, "Person 1 spoke"), (170, "Someone out of view spoke")],
)
def test_lips_that_are_too_small_to_read_are_not_out_of_view(direction, context, sound):
    (turn,) = begun(events_of(sound, lambda t, level: [0], direction, eyes_px=11), "turn")
    assert turn.context.startswith(context) and turn.person == (1 if direction == LEFT_DEG else None)


def test_a_listener_gets_no_emotion_from_the_voice_before_their_own(sound, monkeypatch):
    heard = []
    monkeypatch.setattr("readroom.behavior.reader.BehaviorReader.add", lambda _, each: heard.append(each))
    both = np.concatenate([sound[16000:54400], np.zeros(7200, np.float32), sound[16000:]])
    levels = both[: len(both) // BLOCK * BLOCK].reshape(-1, BLOCK).std(axis=1)
    pieces = []
    for index, level in enumerate(0.12 * np.roll(levels, -1) / levels.max()):
        seen = (Landmarks(face=face(jaw=level if index / FPS > 2.7 else 0)),)
        pieces += [Sound(index / FPS, both[index * BLOCK :][:BLOCK], 16000)]
        pieces += [Frame(index / FPS, WIDTH, HEIGHT, landmarks=seen)]
    Runner(cues=["emotion"]).events(pieces)
    starts = [each.t - each.span_s for each in heard if each.modality == "voice" and each.person == 1]
    assert starts and min(starts) > 2.3


def test_a_voice_that_was_given_to_nobody_is_not_a_faceless_persons_emotion():
    trace = Trace(frozenset())
    trace.evidence.append(Evidence(2.0, None, "voice", (1.0, -1.0), 2.0, 1.0))
    assert overall_logits(trace, 1) is None and overall_logits(trace, None).tolist() == [1, -1]


SURE = Floor(0, 60, speaker=1, named_s=2, is_speaker_sure=True)
AWAY = Attention(0, 0, 0, 0, is_gaze_known=True)


def angry(score, face_score):
    face_scores = {"angry": face_score, "neutral": 1 - face_score}
    return Reading("angry", {"angry": score, "neutral": 1 - score}, None, None, None, {"face": face_scores})


@pytest.mark.parametrize(
    "floor, attention, reading, context",
    [
        (SURE, AWAY, angry(0.9, 0.8), "Person 1 spoke, probably not to you. They looked away and seemed angry."),
        (SURE, AWAY._replace(at_end=0.4), angry(0.55, 0.8), "Person 1 spoke, probably not to you."),
        (SURE, AWAY._replace(is_gaze_known=False), angry(0.9, 0.3), "Person 1 spoke, perhaps to you."),
        (replace(SURE, is_speaker_sure=False), AWAY, angry(0.9, 0.8), "Someone spoke, perhaps to you."),
    ],
    ids=["well supported", "weak look and emotion", "head unseen, face disagrees", "speaker in doubt"],
)
def test_the_context_states_only_what_is_well_supported(floor, attention, reading, context):
    assert context_of(floor, attention, True, 0.2, reading, ()) == context


@pytest.mark.parametrize("options, opens", [({}, True), ({"cues_only": True}, False), ({"commercial": True}, False)])
def test_the_shipped_network_is_opened_only_where_research_data_may_be_used(options, opens, monkeypatch):
    opened = []
    monkeypatch.setattr(SpeakerModel, "load", opened.append)
    Runner(cues=["speech"], **options)
    assert opened == ([SPEAKER_MODEL] if opens else [])


def test_a_given_network_is_used_in_commercial_mode_unless_its_card_forbids_that(sound, tmp_path):
    shipped, path = SpeakerModel.load(SPEAKER_MODEL), tmp_path / "own.model"
    path.write_bytes(shipped.to_bytes())
    with pytest.raises(readroom.InputError, match="commercial=True"):
        Runner(cues=["speech"], commercial=True, speaker_model=path)
    path.write_bytes(replace(shipped, bias=-5.0, card={}).to_bytes())  # it believes no mouth
    assert named(events_of(sound, lambda t, level: [level], commercial=True, speaker_model=path)) == set()


@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda stored: b"", "damaged"),
        (lambda stored: (SPEAKER_MODEL.parent / "laughter.model").read_bytes(), "not a model from"),
        (lambda stored: msgspec.msgpack.encode(stored)[:-200], "damaged"),
        (lambda stored: msgspec.msgpack.encode(stored | {"lips": stored["sound"]}), "damaged"),
        (lambda stored: msgspec.msgpack.encode(stored | {"gain": math.nan}), "damaged"),
        (lambda stored: msgspec.msgpack.encode(stored | {"v": 99}), "newer readroom"),
    ],
    ids=["empty", "another kind", "cut off", "wrong shapes", "not a number", "newer"],
)
def test_a_bad_network_file_is_refused(change, cause, tmp_path):
    (tmp_path / "bad.model").write_bytes(change(msgspec.msgpack.decode(SPEAKER_MODEL.read_bytes())))
    with pytest.raises(readroom.ModelError, match=cause):
        SpeakerModel.load(tmp_path / "bad.model")


@pytest.mark.needs("data")
def test_a_real_talker_gets_their_own_voice_and_not_the_same_voice_from_another_moment():
    clip, runner = CLIPS / "webcam_reading.mp4", Runner(cues=["speech", "interruption"])
    frames = [each for each in MediaFile(clip) if isinstance(each, Frame) and each.t < 6]
    for start_s, person in ((0, 1), (7, None)):
        voice = Sound(0.0, read_sound(clip)[start_s * 16000 :][: 6 * 16000], 16000)
        ends = [each for each in runner.events([voice, *frames]) if each.type == "speech" and each.phase == "end"]
        assert ends[-1].person == person
