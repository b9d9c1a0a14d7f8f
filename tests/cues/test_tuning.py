"""Adjusting cues, and seeing why one fires or does not."""

import json
import pickle

import pytest

import readroom
from readroom import InputError, Joint, Landmarks
from readroom.cues.catalog import CUES
from readroom.engine.plan import TUNINGS
from readroom.testing import SAMPLE
from testbed.scenes import HEIGHT, WIDTH, act, begun, body, cli, face, sine

RAISED = {"elbow": (0.7, 0.7, 0), "wrist": (0.7, 1.4, 0)}


def waving(size):
    def scene(t):
        return Landmarks(body=body(right={"elbow": (0.9, -0.3, 0), "wrist": (0.9 + size * sine(t, 2), 0.4, 0)}))

    return scene


@pytest.mark.parametrize(
    "size, sensitivity, expected", [(0.1, 0.5, 0), (0.1, 0.9, 1), (0.13, 0.5, 1), (0.13, 0, 0), (0.4, 0, 1)]
)
def test_sensitivity_decides_how_plain_a_wave_must_be(size, sensitivity, expected):
    events = act(waving(size), cues=["wave"], tuning={"wave": {"sensitivity": sensitivity}})
    assert len(begun(events, "wave")) == expected


def test_hold_times():
    tuning = {"smile": {"on_after_s": 1, "off_after_s": 0.8}}
    events = act(lambda t: Landmarks(face=face(smiling=1 <= t < 3)), 5, cues=["smile"], tuning=tuning)
    assert [each.t for each in events if each.type == "smile"] == pytest.approx([2, 3.8], abs=0.1)


def test_presence_waits_as_long_as_it_is_told():
    tuning = {"presence": {"lost_after_s": 5, "on_after_s": 0.6}}
    events = act(lambda t: t < 1 and Landmarks(face=face()), 8, cues=[], tuning=tuning)
    assert [each.t for each in events] == pytest.approx([0.6, 6], abs=0.1)


def test_engagement_has_its_delays():
    tuning = {"engagement": {"engaged_after_s": 3, "disengaging_after_s": 0, "disengaged_after_s": 0.5}}
    events = act(lambda t: Landmarks(face=face(yaw=50 * (t > 5))), 8, cues=["engagement"], tuning=tuning)
    assert [each.t for each in begun(events, "engagement")] == pytest.approx([0.3, 3.3, 5.8, 6.3], abs=0.15)


def test_speech_and_turn_ends_are_tuned_too():
    def times(tuning):
        events = readroom.replay(SAMPLE, cues=["speech", "turn_end"], tuning=tuning).events
        return [begun(events, kind)[0].t for kind in ("speech", "turn_end")]

    later = times({"speech": {"on_after_s": 0.42}, "turn_end": {"shortest_pause_s": 2, "longest_pause_s": 2}})
    usual = times(None)
    assert later[0] == pytest.approx(usual[0] + 0.3, abs=0.05) and later[1] >= usual[1] + 1


def test_every_cue_takes_a_sensitivity():
    assert {cue.event.type for cue in CUES} | {"presence", "speech", "turn_end", "interruption"} <= TUNINGS.keys()
    assert begun(act(waving(0.4), tuning={name: {"sensitivity": 0.6} for name in TUNINGS}), "wave")


@pytest.mark.parametrize(
    "options, message",
    [
        ({"tuning": {"waev": {"sensitivity": 1}}}, r"no cue 'waev'.*arms_crossed, blink.*wave"),
        (
            {"tuning": {"wave": {"sensitive": 1}}},
            "no setting 'sensitive'. It has: sensitivity, on_after_s, off_after_s",
        ),
        ({"tuning": {"wave": {"sensitivity": 2}}}, "wave.sensitivity must be a number from 0 to 1, not 2"),
        ({"tuning": {"wave": {"sensitivity": float("nan")}}}, "from 0 to 1"),
        ({"tuning": {"nod": {"on_after_s": -1}}}, "nod.on_after_s must be a number of seconds"),
        ({"tuning": {"wave": 0.8}}, "a table of settings for each cue"),
        ({"cues": {"wave": {"sensitivity": 0.8}}}, "not a dict; settings go in `tuning`.*wave"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(InputError, match=message):
        readroom.Room(**options)


def test_the_file_and_the_flag_add_up(tmp_path):
    file = tmp_path / "room.toml"
    file.write_text('cues = ["nod"]\n[tuning.presence]\non_after_s = 1\n[tuning.nod]\non_after_s = 0')
    assert readroom.load_options(file)["tuning"]["presence"] == {"on_after_s": 1}
    result = cli("replay", SAMPLE, "--json", "--config", file, "--tune", "nod.on_after_s=60")
    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert {each["type"] for each in events} == {"presence"} and events[0]["t"] - events[0]["onset"] >= 1
    for text, cause in [("wave=1", "wave.sensitivity=0.8"), ("wave.speed=1", "It has: sensitivity")]:
        result = cli("replay", SAMPLE, "--tune", text)
        assert result.returncode == 2 and cause in result.stderr


def test_a_recording_keeps_its_tuning(tmp_path):
    path, tuning = tmp_path / "run.readroom", {"wave": {"sensitivity": 0.9}}
    live = act(waving(0.1), cues=["wave"], tuning=tuning, before=lambda room: room.record(path, lossless=True))
    assert begun(live, "wave") and readroom.replay(path).events == live
    assert readroom.replay(path, tuning={"clap": {"sensitivity": 1}}).events == live
    assert not begun(readroom.replay(path, tuning={"wave": {"sensitivity": 0.5}}).events, "wave")


@pytest.mark.parametrize(
    "pose, reason",
    [
        ({"left": RAISED}, None),
        ({"hidden": [Joint.LEFT_WRIST, Joint.RIGHT_WRIST]}, "wrist not seen"),
        ({"hidden": [Joint.LEFT_SHOULDER]}, "shoulders not seen"),
        ({"left": {"elbow": (0.7, -0.6, 0), "wrist": (0.7, 0.2, 0)}}, "the wrist is too low"),
    ],
)
def test_a_signal_says_what_holds_it_back(pose, reason):
    with readroom.Room(cues=["hand_raised"], tuning={"hand_raised": {"sensitivity": 0.6}}) as room:
        for index in range(45):
            room.push_landmarks([Landmarks(face=face(), body=body(**pose))], index / 30, width=WIDTH, height=HEIGHT)
        room.flush()
        signal = pickle.loads(pickle.dumps(room.people[0].signals["hand_raised"]))
    assert (signal.reason, signal.threshold, signal >= 0.43) == (reason, 0.43, reason is None)


def test_every_cue_has_a_signal():
    with readroom.Room(cues_only=True) as room:
        room.cue("mine")(lambda person: 0.25)
        for index in range(15):
            room.push_landmarks([Landmarks(face=face())], index / 30, width=WIDTH, height=HEIGHT)
        room.flush()
        signals = json.loads(json.dumps(room.people[0].signals))
    assert signals.keys() == {cue.event.type for cue in CUES} | {"presence", "speech", "mine"}
    assert signals["smile"] > 0.5 and (signals["mine"], signals["wave"]) == (0.25, 0)
