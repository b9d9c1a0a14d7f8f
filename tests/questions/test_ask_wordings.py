"""Tests the ways in which strangers word their questions and options, a few of each kind."""

import numpy as np
import pytest
from scipy.io import wavfile

import readroom
from readroom import Query
from testbed.scenes import SAMPLE
from tests.questions.test_ask import LEFT, READER, RIGHT, VISITS, scripted, staged, stays

SPEAKER = (
    20,
    *stays((0, 20)),
    (readroom.Speech, 1, 2, 6, {}),
    (readroom.Speech, 1, 7, 10, {}),
    (readroom.Speech, 1, 13, 17, {}),
    (readroom.Transcript, 1, 2, 1, {"text": "Lay red with P9 again", "language": "en", "end": 6}),
    (readroom.Smile, 1, 3, 4, {}),
    (readroom.Smile, 1, 8, 14, {}),
    (readroom.HandRaised, 1, 15, 18, {"side": "left"}),
)
PAIR = (
    20,
    (readroom.Presence, 1, 0, 20, {"box": LEFT}),
    (readroom.Presence, 2, 2, 20, {"box": RIGHT}),
    (readroom.Speech, 1, 0, 4, {}),
    (readroom.Speech, 2, 4, 18, {}),
    (readroom.Smile, 1, 1, 3, {}),
    (readroom.Smile, 2, 6, 9, {}),
    (readroom.HandRaised, 1, 10, 12, {"side": "left"}),
    (readroom.Nod, 2, 12, 13, {}),
)


def name(value):
    return value if isinstance(value, str) else ""


@pytest.mark.parametrize(
    "scene, question, expected",
    [
        # Asides, tags, and questions in the order of a statement.
        (SPEAKER, "I want to trim it, so where is the speech?", "2.0-6.0 s, 7.0-10.0 s, 13.0-17.0 s"),
        (READER, "When does he wave? I need it for my thesis.", "2.0-20.0 s"),
        (READER, "He's waving, isn't he?", "yes"),
        (READER, "He doesn't shrug, does he?", "no"),
        (SPEAKER, "what the lady is saying", "Lay red with P9 again"),
        (SPEAKER, "Onset of the speech, in seconds?", "2.0 s"),
        (SPEAKER, "What's the onset of the second smile?", "8.0 s"),
        # Phrases that other words split.
        (SPEAKER, "When does his hand first come up?", "15.0 s"),
        (SPEAKER, "Is his right hand ever raised?", "no"),
        (SPEAKER, "Which hand is he holding up?", "the left hand"),
        (READER, "Is he waving with both arms?", "no"),
        # Times.
        (VISITS, "Did the last visitor leave before the video ended?", "yes"),
        (VISITS, "When's the next arrival after 10 seconds?", "20.0 s"),
        (VISITS, "Who showed up at roughly 50 seconds?", "person 3 (left)"),
        (SPEAKER, "Does the smiling continue past 15 seconds?", "no"),
        (SPEAKER, "Has he smiled in the past 15 seconds?", "yes"),
        (SPEAKER, "Does she speak again after 12 seconds?", "yes"),
        (SPEAKER, "Does he start talking again after going quiet at 10 seconds?", "yes"),
        (SPEAKER, "There's a pause in his speech. When does it begin?", "6.0 s"),
        (SPEAKER, "There's a gap of about three seconds in his speech. When does it begin?", "10.0 s"),
        (SPEAKER, "How long is his longest mid-speech pause?", "3.0 s"),
        (VISITS, "Is anyone there right at the beginning?", "no"),
        (VISITS, "How long after the start does the first visitor appear?", "5.0 s"),
        (VISITS, "How many seconds in total is the frame occupied?", "39.0 s"),
        (VISITS, "Is anyone there around second 30?", "yes"),
        (VISITS, "How many people had already left when the third arrived?", "2"),
        (VISITS, "Is the room empty at the start and at the end?", "yes"),
        (SPEAKER, "Does she start talking immediately?", "no"),
        (SPEAKER, "Does she finish speaking before 12 s?", "no"),
        (SPEAKER, "Is the first smile after 5 s?", "no"),
        (SPEAKER, "Is he smiling and talking at 11.5 s?", "no"),
        (READER, "Has he started waving by 3 seconds?", "yes"),
        # Lengths of spans, and the time between them.
        (SPEAKER, "How many pauses longer than two seconds?", "1"),
        (SPEAKER, "When does he smile for 3 seconds or longer?", "8.0-14.0 s"),
        (SPEAKER, "Is there ever a pause shorter than two seconds?", "yes"),
        (SPEAKER, "When does the longest smile begin?", "8.0 s"),
        (SPEAKER, "How long is the gap between the two smiles?", "4.0 s"),
        (SPEAKER, "Is her speech continuous?", "no, 3"),
        (VISITS, "What's the longest gap between two visitors?", "5.0 s"),
        (VISITS, "What's the time between the second and the third arrival?", "30.0 s"),
        (VISITS, "What's the delay between the first person leaving and the second coming in?", "5.0 s"),
        (VISITS, "What's the shortest time anybody stayed?", "4.0 s"),
        (VISITS, "For how many seconds is at least one person visible?", "39.0 s"),
        # Negation.
        (VISITS, "When is no person visible?", "0.0-5.0 s, 15.0-20.0 s, 45.0-50.0 s, 54.0-60.0 s"),
        (VISITS, "How many empty periods are there?", "4"),
        (VISITS, "How many visitors did not stay 8 seconds?", "1"),
        (PAIR, "Is there someone who doesn't nod?", "yes"),
        (PAIR, "Is there anyone who doesn't smile?", "no"),
        (SPEAKER, "Is there any silence?", "yes"),
        (SPEAKER, "Is there more speech than silence?", "yes"),
        # Several people.
        (VISITS, "Give me the arrival time of each visitor.", "5.0 s, 20.0 s, 50.0 s"),
        (VISITS, "How much longer did the second visitor stay than the first?", "15.0 s"),
        (VISITS, "Does anyone arrive while someone else is still there?", "no"),
        (PAIR, "How many other people are there?", "1"),
        (PAIR, "Does the one with his hand up nod?", "no"),
        (PAIR, "Does the nodding man raise his hand?", "no"),
        (PAIR, "How many people smile and nod?", "1"),
        (PAIR, "Is there a point where they're both smiling?", "no"),
        (PAIR, "Is there more than one speaker?", "yes, 2"),
        (PAIR, "Who starts the conversation?", "person 1 (left)"),
        (PAIR, "Who is the listener?", "person 1 (left)"),
        (PAIR, "When does the second speaker start?", "4.0 s"),
        (PAIR, "When does the speaker change?", "4.0 s"),
        (PAIR, "How many turns does each person take?", "person 1: 1; person 2: 1"),
        # A hand that waves is up.
        (READER, "Is the waving hand the left or the right?", "the right hand"),
        (READER, "Which hand does he raise?", "the right hand"),
        (READER, "Does he ever put his hand down?", "no"),
        # Requests.
        (SPEAKER, "Show me any moments where she puts her hand up.", "15.0-18.0 s"),
        (SPEAKER, "Jump to where she raises her hand.", "15.0-18.0 s"),
        (SPEAKER, "Can I get a transcript?", "Lay red with P9 again"),
        (SPEAKER, "Type out what she says.", "Lay red with P9 again"),
        (SPEAKER, "Is she smiling at about 8.5 to 9 seconds?", "yes"),
        (SPEAKER, "Does she smile after the 15th second?", "no"),
        (SPEAKER, "Where does the longest pause fall?", "10.0-13.0 s"),
        (SPEAKER, "Apart from her, how many people are in the shot?", "0"),
        # Quoted words.
        (SPEAKER, 'When does she say "red"?', "2.8-3.3 s"),
        (SPEAKER, 'Does she say "again" before "red"?', "no"),
        (SPEAKER, 'Does her sentence end with "again"?', "yes"),
        (SPEAKER, 'Is the first word "red"?', "no"),
        (SPEAKER, "Does she say the number nine?", "yes"),
        (READER, "What does she say about the rice?", "Rice is cheap. I like the rice."),
    ],
    ids=name,
)
def test_a_wording_and_its_query_give_the_answer(scene, question, expected):
    timeline = staged(*scene)
    answer = timeline.ask(question)
    assert (answer.answer, answer.source) == (expected, "measurement")
    assert timeline.ask(answer.understood.to_dict()) == answer


@pytest.mark.parametrize(
    "scene, question, right, wrong",
    [
        # Shares, and loose amounts.
        (VISITS, "What share of the recording has a person in it?", "two thirds", ["a tenth", "half", "all of it"]),
        (READER, "How long does the wave last?", "almost the whole clip", ["about 12 seconds", "a second"]),
        (VISITS, "What is the typical gap between visitors?", "a few seconds", ["several minutes"]),
        (READER, "Is the wave a short one or a long one?", "long, over 10 seconds", ["short, under 3 seconds"]),
        (SPEAKER, "Does he smile?", "yes, twice", ["yes, once", "no"]),
        # Times.
        (VISITS, "The second visitor arrives at about:", "20 s", ["1 s", "40 s"]),
        (SPEAKER, "When is the longest smile?", "in the middle", ["at the start", "at the end"]),
        (SPEAKER, "In which half does he smile more?", "second half", ["first half"]),
        (READER, "Does he shrug at the start or the end?", "he never shrugs", ["start", "end"]),
        # Statements.
        (VISITS, "What happens at around 44.4 seconds?", "someone leaves", ["someone arrives"]),
        (VISITS, "How does the clip end?", "with an empty room", ["with someone in view"]),
        ((60, *stays((5, 15))), "Is the room more often empty or occupied?", "empty", ["occupied"]),
        (READER, "Which statement is false?", "He shrugs", ["He waves", "He smiles"]),
        (READER, "At 7 s, is he waving, smiling, or both?", "both", ["waving", "smiling"]),
        (READER, "Where's his attention at 11 seconds?", "down, away from the camera", ["on the camera"]),
        (PAIR, "In what order do they speak?", "left then right", ["right then left"]),
        (SPEAKER, "Where is her gaze in the first two seconds?", "away from the camera", ["on the camera"]),
        ((5, *stays((0, 5), (0, 5), (0, 5))), "How many are in view?", "all three", ["none", "one", "two"]),
        (PAIR, "Who smiles?", "all two", ["the left one", "nobody"]),
        # Words.
        (SPEAKER, "Which colour is mentioned?", "red", ["green", "blue"]),
        (SPEAKER, 'Which word comes earlier, "again" or "red"?', "red", ["again"]),
    ],
    ids=name,
)
def test_options(scene, question, right, wrong):
    answer = staged(*scene).ask(question, [*wrong, right])
    assert (answer.answer, answer.source) == (right, "measurement")


def test_emotions_are_compared_and_negated():
    timeline = scripted()
    assert timeline.ask("Does person 2 look more happy than sad?").answer == "yes"
    assert timeline.ask("Which emotion does person 2 not show?", ["happiness", "sadness"]).answer == "sadness"
    assert timeline.ask("How does person 2 feel?", ["sad", "not sad"]).answer == "not sad"


@pytest.mark.parametrize(
    "scene, question, options",
    [
        (READER, "Does he wave a flag?", None),
        (READER, "Is the camera moving?", None),
        (READER, "Does he lower his head?", None),
        (READER, "Is he standing still with his arms folded?", None),
        (READER, "Does she read well?", None),
        (READER, "Is there a teacher?", None),
        (READER, "Does he raise his hand?", None),
        (READER, "What doesn't he do?", None),
        (READER, "I mean the man in red. Does he buy it?", None),
        (READER, "What does she say about the weather?", None),
        (VISITS, "How many people like it?", None),
        (VISITS, "Did I miss anybody?", None),
        ((20, *stays((0, 20), (0, 20))), "Who uses their hands more?", None),
        ((20, *stays((0, 20), (0, 20))), "Which of the two uses his hands more?", None),
        (PAIR, "One of them goes quiet and just listens between 11 and 15 s. Which one?", None),
        (READER, "When do both his hands come up into view?", None),
        (READER, "Does he nod once a second?", None),
        (PAIR, "Are most of them smiling?", None),
        (SPEAKER, "Which colour is mentioned?", ["green", "blue"]),
    ],
    ids=name,
)
def test_no_answer_is_better_than_a_guess(scene, question, options, monkeypatch):
    monkeypatch.setitem(readroom.core.extras.MODULES, "language", ())
    monkeypatch.setattr("readroom.questions.ask.reason", lambda *_: readroom.Answer.unknown("it has no idea"))
    assert staged(*scene).ask(question, options).answer is None


def test_someone_who_spoke_did_not_say_nothing():
    assert "no words were made out" in scripted().ask("What does person 2 say?").reason


def test_lengths_that_no_span_can_have():
    with pytest.raises(readroom.InputError, match="min_s must be"):
        scripted().ask(Query("when", "wave", min_s=3, max_s=1))


@pytest.mark.parametrize("name", ["handover", "pause"])
def test_a_users_cue_goes_before_a_topic_of_its_name(name, tmp_path):
    wavfile.write(tmp_path / "sound.wav", 16000, np.zeros(16000, np.int16))
    with readroom.Room(cues=["speech"]) as room:
        room.cue(name)(lambda person: 1 < person.dwell_s < 2)
        timeline = room.replay(SAMPLE)
        unseen = room.replay(tmp_path / "sound.wav")
    assert unseen.ask(f"Is there a {name}?").reason == "there is no picture"
    start, end = (each.onset for each in timeline if each.type == name)
    assert timeline.ask(f"When is there a {name}?").answer == f"{start:.1f}-{end:.1f} s"
