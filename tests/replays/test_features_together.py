"""Where features meet: turns, logs, tables, tracks, channels and taught gestures."""

import json
import shutil
import wave
from pathlib import Path

import numpy as np
import pytest

import readroom
from readroom.cli import main
from readroom.core.errors import InputError
from readroom.core.options import Options
from readroom.engine.plan import Plan
from readroom.recording.settings import options_of, stored_options
from readroom.sinks.event_table import details
from readroom.training.teach import check_gesture_name
from readroom.web.schema import event_schema
from testbed.scenes import portrait

OWN_TURN = {"v": 1, "id": 1, "type": "turn", "phase": "instant", "t": 4.5, "onset": 1.0, "person": 1, "confidence": 1.0}
TURN = OWN_TURN | {
    "end": 4.0,
    "text": None,
    "addressed": 0.9,
    "emotion": None,
    "cues": [],
    "context": "Person 1 spoke.",
}


def log_of(folder, *events):
    (folder / "log.jsonl").write_text("".join(json.dumps(each) + "\n" for each in events))
    return folder / "log.jsonl"


def test_a_turn_is_counted_and_has_a_length(sample_timeline):
    (turn,) = [each for each in sample_timeline.events if each.type == "turn"]
    answer = sample_timeline.ask(readroom.Query("count", "turn"))
    assert answer.answer == "1" and answer.evidence[0]["end"] == pytest.approx(turn.end, abs=0.01)
    assert "turn" not in sample_timeline.describe()


def test_the_second_run_of_a_log_names_its_own_people(tmp_path):
    turns = readroom.replay(log_of(tmp_path, TURN, TURN)).events
    assert [(each.person, each.context) for each in turns] == [(1, "Person 1 spoke."), (2, "Person 2 spoke.")]


def test_the_second_run_of_a_log_passes_the_focus_among_its_own_people(tmp_path):
    focus = OWN_TURN | {"type": "focus", "person": 2, "previous": 1}
    events = readroom.Timeline.load(log_of(tmp_path, focus, focus)).events
    assert [details(each) for each in events] == ["person 2, after person 1", "person 4, after person 3"]


@pytest.mark.needs("jsonschema")
def test_a_users_own_turn_is_not_taken_for_ours(tmp_path):
    import jsonschema

    jsonschema.validate(OWN_TURN, event_schema())
    assert len(readroom.replay(log_of(tmp_path, OWN_TURN), cues=["smile"]).events) == 1
    assert not readroom.replay(log_of(tmp_path, TURN), cues=["smile"]).events


def test_a_log_has_no_tracks(tmp_path):
    with pytest.raises(InputError, match="has tracks to choose from"):
        readroom.replay(log_of(tmp_path, TURN), audio_track=0)


@pytest.mark.parametrize("name", ["turn", "pause", "face"])
def test_a_gesture_cannot_take_a_word_that_questions_use(name):
    with pytest.raises(InputError, match="choose another name"):
        check_gesture_name(name)


def test_tables_are_written_again_for_another_channel(tmp_path, capsys):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, 2, 16000, 0, "NONE", ""))
        file.writeframes(np.int16(np.sin(np.arange(8000) / 10)[:, None] * [9000, 0]).tobytes())
    (tmp_path / "room.toml").write_text('out = "tables"\naudio_track = 0\ncues = []')
    tables = []
    for channel in "01":
        assert not main(
            ["features", str(tmp_path / "a.wav"), "--config", str(tmp_path / "room.toml"), "--channel", channel]
        )
        tables.append((tmp_path / "tables/a.wav.sound.csv").read_text())
    assert tables[0] != tables[1]


def test_a_recording_opens_without_its_gestures_file(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "stored/v1.gesture", tmp_path)
    (gesture,) = Plan.of(Options(gestures=[path])).gestures
    tuning = {gesture.name: {"sensitivity": 0.7}, "smile": {"sensitivity": 0.6}}
    stored = stored_options(Plan.of(Options(gestures=[path], tuning=tuning)))
    assert options_of(stored, {})["tuning"].keys() == tuning.keys()
    Path(path).unlink()
    with pytest.warns(readroom.MediaWarning, match="gesture is missing"):
        plan = Plan.of(Options.of(options_of(stored, {})))
    assert not plan.gestures and list(plan.options.tuning) == ["smile"]


def test_someone_who_was_there_before_the_recording_has_a_time_of_day(tmp_path):
    picture = portrait()
    with readroom.Room(cues=[]) as room:
        for index in range(20):
            if index == 10:
                room.flush()
                room.record(tmp_path / "r")
            room.push_frame(picture, index / 10)
    assert [bool(each.at) for each in readroom.replay(tmp_path / "r").events] == [True, True]
