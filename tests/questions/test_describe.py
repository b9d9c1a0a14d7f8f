"""Tests the summaries that `describe` gives."""

import json

import pytest

import readroom
from readroom.testing import ScriptedRoom


@pytest.fixture(scope="module")
def timeline(tmp_path_factory):
    path, lines = tmp_path_factory.mktemp("log") / "events.jsonl", []
    with ScriptedRoom(cues=["wave", "nod", "smile", "transcript", "turn"]) as room:
        room.on()(lambda event: lines.append(json.dumps(event.to_dict())))
        ann, bob = room.arrive(), room.arrive()
        for person, gesture, text in [
            (ann, "wave", "Good morning."),
            (bob, "nod", "Hello."),
            (ann, "smile", "Is it far?"),
        ]:
            room.wait(5)
            room.emit(gesture, person)
            room.emit("transcript", person, text=text, end=room.t + 1)
            room.emit("turn", person, text=text)
        room.wait(5)
    path.write_text("\n".join(lines))
    return readroom.Timeline.load(path)


@pytest.mark.parametrize(
    "arguments, told, untold",
    [
        ({}, ["morning", "Hello", "far", "waves"], ["turn"]),
        ({"since_s": 9}, ["From 9.0 to 20.0", "in view 9.0-20.0", "Hello", "far"], ["morning", "waves"]),
        ({"since_s": -6}, ["From 14.0 to 20.0", "far", "smiles"], ["Hello", "nods"]),
        ({"since_s": 99}, ["From 20.0 to 20.0"], ["says"]),
        ({"person": 2}, ["Hello", "nods"], ["Person 1", "far"]),
        ({"person": 1, "since_s": 9}, ["far"], ["Hello", "morning"]),
        ({"person": 7}, ["but not person 7"], ["says"]),
    ],
)
def test_it_tells_of_a_time_or_a_person(arguments, told, untold, timeline):
    text = timeline.describe(**arguments)
    assert all(each in text for each in told) and not any(each in text for each in untold)


def test_the_newest_words_stay_at_every_length_and_presence_goes_first(timeline):
    for max_chars in range(80, 400, 7):
        text = timeline.describe(max_chars)
        assert len(text) <= max_chars and text.endswith('"Is it far?"')
        assert "is in view" not in text or all(each in text for each in ("waves", "nods", "smiles"))


def test_a_remark_that_is_too_long_keeps_its_end(tmp_path):
    with ScriptedRoom(cues=["transcript"]) as room:
        event = room.emit("transcript", text="well " * 50 + "where is it?")
    (tmp_path / "log.jsonl").write_text(json.dumps(event.to_dict()))
    text = readroom.Timeline.load(tmp_path / "log.jsonl").describe(80)
    assert 70 < len(text) <= 80 and '"... well' in text and text.endswith('where is it?"')


@pytest.mark.parametrize("arguments", [{"since_s": "now"}, {"since_s": float("nan")}, {"person": "Ann"}])
def test_bad_arguments_are_named(arguments, timeline):
    with pytest.raises(readroom.InputError, match=next(iter(arguments))):
        timeline.describe(**arguments)


def test_the_focus_is_not_told_as_something_that_anyone_did(tmp_path):
    with ScriptedRoom() as room:
        events = []
        room.on(phase="all")(events.append)
        room.emit("engagement", ann := room.arrive(), level="engaged")
        room.wait(3)
        room.leave(ann)
    assert [each.person for each in events if each.type == "focus"] == [ann, None]
    (tmp_path / "log.jsonl").write_text("\n".join(json.dumps(each.to_dict()) for each in events))
    text = readroom.Timeline.load(tmp_path / "log.jsonl").describe()
    assert "is engaged" in text and "focus" not in text and "voice" not in text
