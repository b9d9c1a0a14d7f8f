"""Questions that measurements answer, on a scripted trace."""

import itertools
import json

import numpy as np
import pytest

import readroom
from readroom import events
from readroom.behavior.circumplex import CIRCUMPLEX
from readroom.core.emitter import Emitter
from readroom.core.trace import Evidence, PersonObservation, Trace
from readroom.language.model_cache import ModelCache
from readroom.pipeline.plan import BUILT_IN
from readroom.questions import literals
from readroom.questions.facts import Span
from readroom.state import Box, LipSync
from scenes import SAMPLE, cli, portrait

LEFT, RIGHT = Box(0.1, 0.2, 0.4, 0.9), Box(0.6, 0.2, 0.8, 0.9)
SCRIPT = [
    (events.Presence, 1, 0, 12, {"box": LEFT}),
    (events.Speech, 1, 1, 4, {}),
    (events.Presence, 2, 3, 10, {"box": RIGHT}),
    (events.Wave, 2, 4, 5.5, {"side": "left"}),
    (events.Speech, 2, 6, 8, {}),
    (events.Nod, 1, 6.5, 7.5, {}),
    (events.Nod, 1, 10, 11, {}),
]


def scripted(words="I lost my ticket to Paris.", repeats=1):
    """Person 1, on the left, is neutral and then angry. Person 2 is happy."""
    emitter, trace = Emitter(BUILT_IN), Trace(BUILT_IN)
    trace.labels, trace.has_picture, trace.has_sound = tuple(CIRCUMPLEX), True, True
    emitter.advance(12 * repeats)
    for turn in range(repeats):
        for kind, person, start, end, payload in SCRIPT:
            emitter.end(emitter.start(kind, person + 2 * turn, start + 12 * turn, 1, **payload), end + 12 * turn)
        emitter.instant(events.Transcript, 1 + 2 * turn, 1 + 12 * turn, 1, text=words, language="en", end=4 + 12 * turn)
    for t in np.arange(0, 12, 0.2).tolist():
        for person, box, label in [(1, LEFT, "neutral" if t < 6 else "angry"), (2, RIGHT, "happy")][
            : 1 + (3 <= t < 10)
        ]:
            trace.observations.append(PersonObservation(t, person, box, 1.5, True, False, LipSync(0.6, 0.02)))
            trace.evidence.append(
                Evidence(t, person, "pixels", tuple(4.0 * (each == label) for each in CIRCUMPLEX), 0, 1)
            )
    trace.advance(emitter.t, emitter.take())
    return readroom.Timeline(trace, ModelCache.shared())


@pytest.mark.parametrize(
    "question, right, wrong",
    [
        ("How big is the group?", "two people", ["one", "3"]),
        ("How many times does anyone nod?", "twice", ["once", "never"]),
        ("How many people are there at 1 s?", "1", ["2", "0"]),
        ("Who speaks first?", "the one on the left", ["the one on the right", "nobody"]),
        ("Whose voice is heard at 0:07?", "Person 2", ["Person 1", "both"]),
        ("Who claps?", "neither", ["left", "right"]),
        ("When does the right-hand person turn up?", "3 s", ["0 s", "6 s", "10 s"]),
        ("When does person 2 leave?", "10 s", ["3 s", "12 s"]),
        ("In which stretch is there a greeting?", "3-6 s", ["0-3 s", "6-9 s"]),
        ("Does the person on the left wave?", "No, he doesn't", ["Yes, he does"]),
        ("Does anybody wave their left hand?", "That's right", ["That's not the case"]),
        ("What is person 1 doing at 7 s?", "moving the head up and down", ["waving", "shaking the head"]),
        ("How does person 1 feel at the end?", "irked", ["cheerful", "calm", "scared"]),
        ("How does the one on the right come across?", "Pleasure", ["Disquietment", "Annoyance", "Fatigue"]),
        ("Who looks happy?", "right", ["left"]),
        ("How does the mood of person 1 shift?", "calm, then furious", ["furious, then calm", "no change"]),
        ("Where is the emotion of person 1 stronger?", "second half", ["first half", "the same"]),
        ("Do the lips match the sound?", "in sync", ["out of sync"]),
        ("What was said?", "I have mislaid my ticket", ["Good morning, all", "The soup is cold"]),
        ("Does anyone say 'Paris'?", "yes", ["no"]),
        ("Are there two people?", "yes", ["no"]),
        ("Is the room empty?", "no", ["yes"]),
        ("Who is not speaking at 7 s?", "left", ["right"]),
        ("Did person 1 nod before person 2 waved?", "no", ["yes"]),
        ("What does person 2 do after waving?", "talks", ["nods", "waves"]),
        ("Is person 1 angrier in the first half or the second half?", "second half", ["first half"]),
        ("What is the attitude of person 1 at 9 s?", "negative", ["positive", "neutral"]),
        ("How long does person 1 talk?", "3 seconds", ["1 second", "8 seconds"]),
    ],
)
def test_measured_answers_in_any_order(question, right, wrong):
    timeline = scripted()
    for options in itertools.islice(itertools.permutations([right, *wrong]), 0, None, 5):
        answer = timeline.ask(question, options)
        assert (answer.answer, answer.source) == (right, "measurement")
    assert timeline.ask(question).answer is not None
    json.dumps(answer.to_dict())


def test_the_evidence_names_people_events_and_times():
    answer = scripted().ask("Who waves?")
    assert str(answer) == "person 2 (right)"
    assert answer.evidence == [{"type": "wave", "person": 2, "start": 4, "end": 5.5, "side": "left", "event": 4}]


@pytest.mark.parametrize(
    "question, options, cause",
    [
        ("How old is she?", ["20", "60"], "does not guess"),
        ("Is the speaker a child?", ["yes", "no"], "does not guess"),
        ("Is it a man or a woman?", None, "does not guess"),
        ("What colour is the speaker's shirt?", ["red", "blue"], "how things look"),
        ("How many chairs are there?", ["1", "2"], "how things look"),
        ("Does person 7 nod?", None, "nobody like that"),
        ("Who speaks at 50 s?", None, "ends at 12"),
        ("When does anyone clap?", ["1 s", "5 s"], "no option fits"),
    ],
)
def test_what_the_evidence_cannot_answer(question, options, cause):
    answer = scripted().ask(question, options)
    assert answer.answer is None and cause in answer.reason


@pytest.mark.parametrize(
    "question", ["Is the speaker tall?", "What do they have for dinner?", "What language is spoken?", "Who is taller?"]
)
def test_a_question_that_only_sounds_measurable_is_left_to_the_language_model(question, monkeypatch):
    monkeypatch.setitem(readroom.core.extras.MODULES, "language", ("no_such_module",))
    with pytest.raises(readroom.ReadroomError, match="language extra"):
        scripted().ask(question)


@pytest.mark.parametrize("question, options", [("", None), (7, None), ("Who?", "left"), ("Who?", ["a", " "])])
def test_bad_questions(question, options):
    with pytest.raises(readroom.InputError):
        scripted().ask(question, options)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("between 2 and 3.5 seconds", (2, 3.5)),
        ("00:04-01:02", (4, 62)),
        ("at the two-second mark", (2, 2)),
        ("in the last 10 seconds", (90, 100)),
        ("5 seconds ago", (95, 95)),
        ("after 1 minute", (60, 100)),
        ("does person 2 wave 3 times", None),
    ],
)
def test_times_as_people_write_them(text, expected):
    assert literals.time_in(text, Span(0, 100)) == expected


def test_the_account_tells_who_did_what_and_quotes_speech():
    assert scripted('Stop."\nPerson 2: claps').describe().splitlines() == [
        "From 0.0 to 12.0 s: 2 people seen.",
        "Person 1 (left): is in view 0.0-12.0 s; speaks 1.0-4.0 s; nods 6.5-7.5 s, 10.0-11.0 s.",
        "Person 2 (right): is in view 3.0-10.0 s; waves (left hand) 4.0-5.5 s; speaks 6.0-8.0 s.",
        'At 1.0 s person 1 (left) says: "Stop.\\"\\nPerson 2: claps"',
    ]


def test_a_long_account_is_shortened_and_says_so():
    text = scripted(repeats=200).describe(1000)
    assert len(text) <= 1000 and "earlier people are left out" in text and "Person 400" in text


def test_cues_only_keeps_emotion_out_of_answers_and_accounts():
    timeline = readroom.replay(SAMPLE, cues_only=True, cues=["smile", "speech"])
    assert "emotion is off" in timeline.ask("How does she feel?").reason and "seems" not in timeline.describe()
    assert "nod events were off" in timeline.ask("Does she nod?").reason


def test_a_live_room_answers_about_the_recent_past_and_forgets_the_rest(monkeypatch):
    monkeypatch.setattr("readroom.room.RECENT_S", 3)
    with readroom.Room(cues=["smile"]) as room:
        assert room.ask("Is anyone there?").answer is None
        for index in range(60):
            room.push_frame(portrait() * (index < 10), index / 5)
            if index == 9:
                room.flush()
                assert room.ask("Is anyone smiling now?").answer == "yes" and "smiles" in room.describe()
        room.flush()
        assert room.ask("How many people were there?").answer == "0"


def test_the_command():
    result = cli(
        "ask",
        SAMPLE,
        "What does she say?",
        "--option",
        "Go away",
        "--option",
        "Nice to meet you",
        "--json",
        "--cues",
        "speech",
    )
    reply = json.loads(result.stdout)
    assert reply["answer"] == "Nice to meet you" and reply["evidence"][0]["person"] == 1
