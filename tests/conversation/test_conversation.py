"""Tests speech, turns and interruptions, on made-up faces with the sample's voice."""

import json
import math
import threading

import numpy as np
import pytest

import readroom
from readroom import Landmarks
from readroom.conversation.turn_taking import Ending, TurnEndTuning
from readroom.core.events import event_of
from readroom.core.items import Sound
from readroom.language.transcriber import Heard
from readroom.sources.media_file import MediaFile
from readroom.testing import ScriptedRoom
from readroom.training.extract import read_sound
from testbed.scenes import HEIGHT, SAMPLE, WIDTH, assert_well_formed, begun, face, push
from testbed.shared_data import DATA, Runner, labelled
from testbed.speech_detection import speech_detection

FPS = 25
BLOCK = 640  # samples of sound in a frame


@pytest.fixture(scope="module")
def words():
    """Returns the sample's second sentence, over and over with no pause."""
    return np.tile(read_sound(SAMPLE)[round(3.1 * 16000) : round(4.3 * 16000)], 10)


def talk(sound, mouths, host=lambda t: False, cues=("speech", "turn_end", "interruption"), yaw=0, **options):
    """Returns the events and speakers of a scene. `mouths(t, level)` gives each jaw; `level` follows the sound."""
    levels = sound[: len(sound) // BLOCK * BLOCK].reshape(-1, BLOCK).std(axis=1)
    events, speakers = [], set()
    with readroom.Room(cues=cues, **options) as room:
        room.on()(events.append)
        for index, level in enumerate(0.12 * np.roll(levels, -1) / max(levels.max(), 1e-6)):
            t = index / FPS
            room.set_speaking(host(t))
            seen = [
                Landmarks(face=face(yaw * (1 - place), x=300 + 600 * place, jaw=jaw))
                for place, jaw in enumerate(mouths(t, level))
            ]
            room.push_audio(sound[index * BLOCK :][:BLOCK], 16000, t)
            room.push_landmarks(seen, t, width=WIDTH, height=HEIGHT)
            room.flush()
            speakers.add(room.speaker and room.speaker.id)
            assert [each for each in room.people if "speech" in each.active] == [room.speaker] * bool(room.speaker)
    assert_well_formed(events)
    return events, speakers


def spoken_by(events):
    return [event.person for event in events if event.type == "speech" and event.phase == "end"]


def chewing(t):
    return 0.04 + 0.04 * math.sin(2 * math.pi * 1.3 * t)


@pytest.mark.parametrize(
    "mouths, speaker",
    [(lambda t, level: (0, level), 2), (lambda t, level: (level, chewing(t)), 1), (lambda t, level: (0, 0), None)],
    ids=["one moves", "both move", "off screen"],
)
def test_speech_goes_to_the_mouth_that_matches_and_its_turn_ends(mouths, speaker, words):
    events, speakers = talk(np.pad(words[:48000], (16000, 32000)), mouths)
    assert spoken_by(events) == [speaker] and speaker in speakers
    (turn_end,) = begun(events, "turn_end")
    assert turn_end.person == speaker and 4.3 < turn_end.t < 5.3 and not begun(events, "interruption")


def test_taking_over_without_a_pause_is_an_interruption(words):
    events, _ = talk(np.pad(words[: 8 * 16000], 8000), lambda t, level: (level, 0) if t < 4 else (0, level))
    (interruption,) = begun(events, "interruption")
    assert spoken_by(events) == [1, 2] and interruption.person == 2 and 4 < interruption.t < 6


@pytest.mark.parametrize(
    "lips_move, host_gain, own_gain",
    [(False, 0.4, 0), (True, 0.4, 0.8), (True, 0.4, 0), (True, 0, 0), (False, 0.4, 0.8)],
    ids=["host alone", "lips and a voice", "lips alone", "lips in silence", "a voice alone"],
)
def test_the_host_does_not_hear_itself_and_lips_need_a_voice_to_interrupt(lips_move, host_gain, own_gain, words):
    barges_in = lips_move and own_gain > 0
    events, _ = talk(
        host_gain * np.pad(words[:64000], (16000, 16000)) + own_gain * np.pad(words[5000:29000], (48000, 24000)),
        lambda t, level: [np.interp(t * 7 % 2, [0, 1, 2], [0, 0.1, 0]) * (lips_move and 3 < t < 4.5)],
        host=lambda t: 0.9 < t < 5.1,
    )
    assert not begun(events, "speech", "turn_end")
    assert [(each.person, round(each.onset)) for each in begun(events, "interruption")] == [(1, 3)] * barges_in


def test_speech_ends_when_its_speaker_leaves(words):
    events, _ = talk(words[: 7 * 16000], lambda t, level: [level] if t < 3 else [])
    assert spoken_by(events) == [1, None]
    assert [event.type for event in events if event.person == 1][-1] == "presence"


@pytest.mark.parametrize("seen, person", [(1, 1), (0, None)], ids=["a face", "no face"])
def test_a_microphone_that_cancels_echo_is_heard_while_the_host_speaks(seen, person, words):
    sound = np.pad(words[:32000], (24000, 24000))
    events, _ = talk(sound, lambda t, level: [level] * seen, host=lambda t: t > 0.5, echo_cancelled=True)
    (interruption,) = begun(events, "interruption")
    assert spoken_by(events) == [person] and interruption.person == person and interruption.t < 2.1


def test_a_prompt_answer_is_no_interruption(words):
    sound = np.pad(words[:16000], (24000, 8000))
    events, _ = talk(sound, lambda t, level: [level], host=lambda t: t < 1.3, echo_cancelled=True)
    assert spoken_by(events) == [1] and not begun(events, "interruption")


def test_a_mouth_that_was_already_moving_is_no_first_guess(words):
    def mouths(t, level):
        return (3 * chewing(2 * t) if t < 1.2 else 0), (level if t > 1.3 else 0)

    events, _ = talk(np.pad(words[:48000], 16000), mouths, cues=["speech", "turn", "interruption"])
    assert [each.person for each in begun(events, "speech")] == [None] and spoken_by(events) == [2]
    assert [each.person for each in begun(events, "turn", "interruption")] == [2]


def test_a_wrong_first_guess_ends_its_span_and_starts_another(words):
    events, _ = talk(np.pad(words[:48000], 16000), lambda t, level: [level if t < 1.4 else 0], cues=["speech", "turn"])
    assert [each.person for each in begun(events, "speech")] == [1, None] and spoken_by(events) == [None, None]
    assert [each.person for each in begun(events, "turn")] == [None]


@pytest.mark.parametrize(
    "mouths, yaw, after_host, low, high, context",
    [
        (lambda t, level: [level], 0, False, 0.9, 1, "Person 1 spoke to you. They looked at you."),
        (lambda t, level: [level, 0], 0, False, 0.7, 0.9, "Person 1 spoke to you, with 1 other person in view."),
        (lambda t, level: [level, 0], 40, False, 0, 0.1, "Person 1 spoke, probably to someone else"),
        (lambda t, level: [0], 0, False, 0, 0.3, "Someone out of view spoke, probably not to you."),
        (lambda t, level: [0], 0, True, 0.5, 0.6, "Someone out of view spoke, perhaps to you."),
    ],
    ids=["alone", "in company", "to the other", "off screen", "off screen, as an answer"],
)
def test_a_turn_says_whom_it_was_for(mouths, yaw, after_host, low, high, context, words):
    sound, cues = np.pad(words[:24000], (16000, 24000)), ["speech", "turn"]
    (turn,) = begun(talk(sound, mouths, lambda t: after_host and t < 0.5, cues, yaw)[0], "turn")
    assert low <= turn.addressed <= high and turn.context.startswith(context)
    assert turn.text is None and turn.emotion is None and 0.9 < turn.onset < 1.3 and 2.3 < turn.end < 2.8


def test_each_speaker_gets_a_turn_even_if_cut_off_or_at_the_end_of_the_stream(words):
    events, _ = talk(words[:96000], lambda t, level: (level, 0) if t < 3 else (0, level), cues=["speech", "turn"])
    first, second = begun(events, "turn")
    assert (first.person, second.person) == (1, 2) and first.end == second.onset
    assert "were cut off" in first.context and "interrupted someone else" in second.context


def test_a_live_turn_waits_for_its_words_and_replays_the_same(tmp_path):
    events = []
    with readroom.Room(cues=["turn", "turn_end", "transcript", "smile"]) as room:
        room.on()(events.append)
        room.record(tmp_path / "run.readroom", lossless=True)
        push(room, (each for each in MediaFile(SAMPLE) if 1.2 < each.t < 6))
        room.flush()
        (turn,), said = begun(events, "turn"), begun(events, "transcript")
        assert turn.text == " ".join(each.text for each in said) and "meet you" in turn.text
        assert turn.person == 1 and turn.cues == ("smile",) and "smiled" in turn.context
        assert events.index(turn) > max(map(events.index, [*said, *begun(events, "turn_end")]))
        assert "meet you" in room.describe(80) and "meet you" not in room.describe(since_s=turn.end + 0.1)
    assert readroom.replay(tmp_path / "run.readroom").events == events
    assert event_of(json.loads(json.dumps(turn.to_dict()))) == turn


def test_a_phrase_that_fails_does_not_hold_its_turn_back(words, monkeypatch):
    monkeypatch.setattr("readroom.language.transcriber.Transcriber.__call__", lambda *_: 1 / 0)
    turns = []
    with readroom.Room(cues=["turn", "transcript"]) as room:
        room.on("turn")(turns.append)
        room.push_audio(np.pad(words[:16000], (8000, 24000)), 16000, 0)
        room.flush()
        assert [each.text for each in turns] == [""]


def test_a_users_own_cue_named_turn_takes_the_place_of_ours():
    with readroom.Room(cues=["speech", "turn"]) as room:
        kind = room.cue("turn")(lambda person: True)
        timeline = room.replay(SAMPLE)
    assert {type(each) for each in timeline if each.type == "turn"} == {kind} and "turn " in timeline.describe()


def test_a_scripted_turn_has_plain_values():
    with ScriptedRoom() as room:
        room.start("smile", ann := room.arrive())
        room.push_playback(np.zeros(160), 16000, 0)
        turn = room.emit("turn", ann, text="Hello")
    assert (turn.text, turn.addressed, turn.cues) == ("Hello", 1, ("smile",))


def test_the_wait_falls_smoothly_with_finality_and_gaze_shortens_it():
    wait_s = TurnEndTuning().pause_needed_s
    assert [wait_s(each) for each in (0, 0.5, 1)] == pytest.approx([1.0, 0.8, 0.6]) and wait_s(0.5, 1) < 0.75


def test_only_a_pause_that_could_end_the_turn_is_judged_and_live_on_the_second_thread(words, monkeypatch):
    judge, threads = Ending._judge, []
    monkeypatch.setattr(Ending, "_judge", lambda self: threads.append(threading.current_thread().name) or judge(self))
    monkeypatch.setattr("readroom.drivers.driver.usable_cores", lambda: 2)
    sound = np.concatenate([np.pad(words[:19200], (0, quiet)) for quiet in (7200, 7200, 24000)])
    replayed = Runner(cues=["speech", "turn_end"]).events([Sound(0, sound, 16000)])
    assert len(begun(replayed, "speech")) == 3 and len(threads) == 1
    live = []
    with readroom.Room(cues=["speech", "turn_end"]) as room:
        room.on()(live.append)
        room.push_audio(sound, 16000, 0)
        room.flush()
    assert begun(live, "turn_end") == begun(replayed, "turn_end") != []
    assert threads[1:] and all(each.startswith("readroom networks") for each in threads[1:])


@pytest.mark.needs("data")
def test_a_finished_turn_gets_a_shorter_wait_than_one_that_is_broken_off():
    runner, waits_s = Runner(cues=["turn_end"]), {"hold": [], "eot": []}
    for row in [row for row in labelled(DATA / "sound/pauses") if row["path"].startswith("en")][:14]:
        sound = read_sound(DATA / "sound/pauses" / row["path"])[: round((float(row["pause_start"]) + 0.15) * 16000)]
        last = runner.events([Sound(0, np.pad(sound[-64000:], (0, 24000)), 16000)])[-1]
        waits_s[row["label"]].append(last.t - last.onset)
    assert np.mean(waits_s["eot"]) < np.mean(waits_s["hold"]) - 0.075


@pytest.mark.parametrize("is_first", [True, False])
def test_a_voice_off_screen_and_someone_in_view_have_a_turn_each(is_first, words, monkeypatch):
    """Each is transcribed apart and whole. The text here is the phrase's length, since Whisper loops on a repeat."""
    hear = "readroom.language.transcriber.Transcriber.__call__"
    monkeypatch.setattr(hear, lambda _, mel, __: Heard(f"{len(mel) / 100:.1f} s", "en", 1.0))
    sound = np.concatenate([np.zeros(8000), words[:38400], np.zeros(7200), words[:38400], np.zeros(24000)])
    events, _ = talk(sound, lambda t, level: [level * ((t > 3.1) == is_first)], cues=["speech", "turn", "transcript"])
    first, second = begun(events, "turn")
    assert (first.person, second.person) == ((None, 1) if is_first else (1, None)) and first.end < 3.1 < second.onset
    assert [each.person for each in begun(events, "transcript")] == [first.person, second.person]
    assert first.text == second.text == "2.8 s"


def test_a_listener_whose_mouth_moves_for_a_while_gets_no_speech_or_turn(words):
    events, _ = talk(
        np.pad(words[:96000], 16000), lambda t, level: [chewing(t) * (3 < t < 4.5)], cues=["speech", "turn"]
    )
    assert spoken_by(events) == [None] and [each.person for each in begun(events, "turn")] == [None]


@pytest.mark.parametrize(
    "pose, cues",
    [
        (lambda t: {"pitch": 10 * math.sin(4 * math.pi * (t - 3.3)) * (3.3 < t < 4.3)}, ("nod",)),
        (lambda t: {"yaw": 15 * math.sin(4 * math.pi * t) * (1.5 < t < 3)}, ()),
    ],
    ids=["a nod that is decided after it", "a head shake that had ended before it"],
)
def test_a_short_answer_has_the_cues_that_went_with_it(pose, cues, words):
    sound, turns = np.pad(words[:8000], (51200, 32000)), []
    levels = sound[: len(sound) // BLOCK * BLOCK].reshape(-1, BLOCK).std(axis=1)
    with readroom.Room(cues=["turn", "nod", "head_shake"]) as room:
        room.on("turn")(turns.append)
        for index, jaw in enumerate(0.12 * np.roll(levels, -1) / levels.max()):
            room.push_audio(sound[index * BLOCK :][:BLOCK], 16000, t := index / FPS)
            room.push_landmarks([Landmarks(face=face(jaw=jaw, **pose(t)))], t, width=WIDTH, height=HEIGHT)
            room.flush()
    assert [(each.person, each.cues) for each in turns] == [(1, cues)]


def test_the_longest_pause_is_never_exceeded():
    assert {TurnEndTuning(longest_pause_s=0.35).pause_needed_s(each) for each in (0, 0.5, 1)} == {0.35}


def test_a_host_that_warms_to_its_subject_is_not_interrupted_by_silent_lips(words):
    sound = np.concatenate([0.3 * words[:16000], 0.4 * words[16000:64000]])
    events, _ = talk(sound, lambda t, level: [np.interp(t * 7 % 2, [0, 1, 2], [0, 0.1, 0])], host=lambda t: True)
    assert not begun(events, "interruption")


@pytest.mark.needs("data")
def test_speech_detection():
    assert speech_detection().f1 >= 0.9


def test_the_turn_detector_gets_its_whole_window(words, monkeypatch):
    frames = []
    monkeypatch.setattr(Ending, "_judge", lambda self: frames.append(len(self._frames)) or 1.0)
    Runner(cues=["turn_end"]).events([Sound(0, np.pad(words[: 9 * 16000], (0, 20000)), 16000)])
    assert frames == [800]
