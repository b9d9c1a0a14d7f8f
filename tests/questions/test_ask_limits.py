"""Tests that `ask` is not misled by other people, the present moment, shares or forgotten time."""

import pytest

import readroom
from readroom import Query
from readroom.core.emitter import Emitter
from readroom.core.events import custom_class
from readroom.core.trace import PersonObservation, Trace
from readroom.engine.plan import BUILT_IN
from readroom.language.model_cache import ModelCache
from testbed.scripts import visit, write_log
from tests.questions.test_ask import LEFT, staged, stays


def level(person, t, name):
    return readroom.Engagement, person, t, t, {"level": name, "previous": None, "dwell_s": 0}


ALONE = (
    20,
    *stays((0, 20)),
    level(1, 0.3, "engaging"),
    level(1, 2, "engaged"),
    (readroom.Speech, 1, 2, 6, {}),
    (readroom.Wave, 1, 3, 5, {"side": "right"}),
    (readroom.Nod, 1, 10, 14, {"count": 4}),
    (readroom.Smile, 1, 15, 20, {}),
    (custom_class("not_smiling", readroom.Event), 1, 0, 15, {}),
)
KIOSK = (
    60,
    *stays((2, 12), (15, 20), (25, 30), (40, 45)),
    level(1, 4, "engaged"),
    level(1, 9, "disengaging"),
    (readroom.Wave, 2, 16, 18, {"side": "left"}),
)
GLIMPSED = (20, *stays((0, 20), (5, 8)), (readroom.Speech, 1, 2, 6, {}), (readroom.Wave, 2, 6, 7, {"side": "left"}))


@pytest.fixture(autouse=True)
def no_language_model(monkeypatch):
    monkeypatch.setitem(readroom.core.extras.MODULES, "language", ())
    monkeypatch.setattr("readroom.questions.ask.reason", lambda *_: readroom.Answer.unknown("it has no idea"))


@pytest.mark.parametrize(
    "scene, question, expected",
    [
        (ALONE, "Does anyone else speak?", "no"),
        (ALONE, "When does the other person wave?", None),
        (ALONE, "Do different people speak?", "no, 1"),
        (GLIMPSED, "How long does the other person speak?", "0.0 s"),
        (GLIMPSED, "Does anyone else wave?", "yes"),
        (ALONE, "Is he currently waving?", "no"),
        (ALONE, "Is he still waving?", "no"),
        (ALONE, "Is he still waving at 4 s?", "yes"),
        (ALONE, "Is he still smiling?", "yes"),
        (ALONE, "Is his right hand still?", None),
        (KIOSK, "Is anyone still here?", "no"),
        (KIOSK, "How many people are currently in view?", "0"),
        (KIOSK, "What percentage of visitors were engaged?", "25%"),
        (KIOSK, "What fraction of people did not wave?", "75%"),
        (KIOSK, "What percentage of visitors left?", "100%"),
        (KIOSK, "How many visitors have we had today?", "4"),
        (KIOSK, "What is the minimum number of people in view?", None),
        (KIOSK, "What is the average number of people in view?", None),
        (ALONE, "Is he distracted?", "no"),
        (KIOSK, "When does anyone lose interest?", "9.0-12.0 s"),
        (ALONE, "When does he smile?", "15.0-20.0 s"),
        (ALONE, "How many nods a minute?", "12.0 a minute"),
        (ALONE, "When is the second nod?", "11.0-12.0 s"),
        (ALONE, Query("count", "distance", between=True), None),
        (KIOSK, Query("what", "engagement", at_once=1), "nothing that readroom can tell"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_question_is_not_taken_for_a_simpler_one(scene, question, expected):
    assert staged(*scene).ask(question).answer == expected


@pytest.fixture(scope="module")
def forgetful():
    """At 200 s of a live room. Person 1 came at 5 s, waved, and is still engaged. Person 2 came and went early."""
    emitter, trace = Emitter(BUILT_IN), Trace(BUILT_IN, keep_s=120)
    trace.has_picture = True
    for t in range(201):
        emitter.advance(t)
        if t == 5:
            emitter.start(readroom.Presence, 1, t, 1, box=LEFT)
        if t == 10:
            emitter.instant(readroom.Engagement, 1, t, 1, level="engaged", previous=None, dwell_s=5)
            emitter.end(emitter.start(readroom.Wave, 1, 8, 1, side="left"), t)
            emitter.end(emitter.start(readroom.Presence, 2, 6, 1, box=LEFT), t)
        if t == 150:
            emitter.end(emitter.start(readroom.Smile, 1, 148, 1), t)
        trace.observations += [PersonObservation(t, 1, LEFT, 1.5, True, False, None)] * (t >= 5)
        trace.advance(t, emitter.take())
    return readroom.Timeline(trace, ModelCache.shared())


@pytest.mark.parametrize(
    "question, expected",
    [
        ("Is she engaged now?", "yes"),
        ("How long has she been engaged?", "190.0 s"),
        ("When did she arrive?", "5.0 s"),
        ("Has anyone waved in the last minute?", "no"),
        ("Has anyone waved in the last 5 minutes?", None),
        ("Has anyone smiled in the last 5 minutes?", "yes"),
        ("Did anyone wave in the first 10 seconds?", None),
        ("How many visitors have we had today?", "at least 1"),
    ],
)
def test_a_live_room_keeps_what_still_holds_and_does_not_answer_for_what_it_has_forgotten(
    forgetful, question, expected
):
    assert forgetful.ask(question).answer == expected


def test_a_time_of_day_is_not_taken_for_minutes_and_seconds(tmp_path):
    log = readroom.Timeline.load(write_log(tmp_path / "log", visit(1, 1800, 1830, "2026-03-01T09:00:00")))
    assert "time of day" in log.ask("Was anyone there at 9:30?").reason
    assert log.ask("Was anyone there at 1810 s?").answer == "yes"


def test_a_summary_counts_as_a_question_does():
    timeline = staged(20, *stays((0, 19.9), (0, 19.9)))
    assert "2 people seen" in timeline.describe(since_s=25)
    timeline._trace.crowds.append((3.0, 12))
    assert "at least 12 people seen" in timeline.describe()
