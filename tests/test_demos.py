"""Runs each demo on the sample, and the kiosk's and the robot's logic on scripts. tests/web covers page.html."""

import csv
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY, Mock

import pytest

import readroom
from readroom.testing import SAMPLE, ScriptedRoom

DEMOS = Path(__file__).parents[1] / "demos"
HELLO = "Hello!"
APPOINTMENT = "Are you here for an appointment?"
MAP = "Would you like a printed map?"
THANKS = "Thank you. Take a seat."
BELL = "Ring the bell if you need me."


def run(name, *arguments):
    return subprocess.run([sys.executable, DEMOS / name, *arguments], capture_output=True, text=True, timeout=600)


@pytest.fixture
def room(monkeypatch):
    monkeypatch.syspath_prepend(DEMOS)
    with ScriptedRoom() as room:
        yield room


@pytest.fixture
def screen(room):
    lines = []
    runpy.run_path(DEMOS / "kiosk.py")["open_kiosk"](room, lambda line: lines.append(line.split(" Nod")[0]))
    return lines


@pytest.fixture
def head(room):
    return runpy.run_path(DEMOS / "robot_head.py")["RobotHead"](room, Mock())


@pytest.mark.parametrize(
    "name, phrases",
    [
        ("kiosk.py", ["Hello!", APPOINTMENT, "Yes.", MAP, "No.", THANKS]),
        ("robot_head.py", ["Robot: I see, person 1."]),
        ("with_asyncio.py", ["Hello, person 1.", "Good."]),
    ],
)
def test_a_demo_on_the_sample(name, phrases):
    result = run(name, SAMPLE, "--fast")
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(".*".join(map(re.escape, phrases)), result.stdout, re.DOTALL), result.stdout


def test_without_a_camera_the_callbacks_get_the_sample(monkeypatch, capsys):
    monkeypatch.syspath_prepend(DEMOS)
    monkeypatch.setattr(sys, "argv", ["callbacks.py", "--fast"])
    monkeypatch.setattr(readroom.Room, "watch", Mock(side_effect=readroom.DeviceError("no camera")))
    runpy.run_path(DEMOS / "callbacks.py", run_name="__main__")
    out, err = capsys.readouterr()
    assert "No camera found" in err and re.search("arrived.*smile.*nod.*head_shake.*left", out, re.DOTALL)


def test_scoring_a_folder_goes_on_past_a_bad_file(tmp_path):
    (tmp_path / "a broken.mp4").write_text("no video")
    shutil.copy(SAMPLE, tmp_path / "b, good.mp4")
    result = run("score_folder.py", tmp_path)
    (row,) = csv.DictReader(result.stdout.splitlines())
    assert [row[name] for name in ("clip", "people", "nods", "emotion")] == ["b, good.mp4", "1", "1", "happy"]
    assert result.returncode == 0 and "a broken.mp4" in result.stderr


def test_the_example_in_the_readme_passes(room):
    (example,) = re.findall("```python\n(.*?)```", (DEMOS / "README.md").read_text(), re.DOTALL)
    exec(example, names := {})
    names["test_a_nod_is_a_yes"]()


def engaged(room, **state):
    person = room.arrive(**state)
    room.emit("engagement", person, level="engaged")
    return person


def test_the_kiosk_serves_one_at_a_time(room, screen):
    ann, bob = engaged(room), engaged(room)
    room.emit("yes_no", bob, value="yes", by="nod")
    room.emit("nod", ann)  # as people do while they talk
    room.emit("yes_no", ann, value="no", by="head_shake")
    room.leave(ann)
    room.emit("yes_no", bob, value="yes", by="nod")
    assert screen == [HELLO, APPOINTMENT, "No.", MAP, HELLO, APPOINTMENT, "Yes.", MAP]


def test_the_kiosk_gives_up_on_someone_silent_and_greets_nobody_twice(room, screen):
    ann, bob = engaged(room), engaged(room)
    room.wait(20)
    for level in ("disengaged", "engaging", "engaged"):
        room.emit("engagement", ann, level=level)
    assert screen == [HELLO, APPOINTMENT, BELL] * 2 and room.focus is None and room.people.get(bob)


def test_the_kiosk_serves_a_group_once(room, screen):
    ann, *_ = (engaged(room, group=1) for _ in range(3))
    engaged(room)
    for value, by in (("yes", "nod"), ("no", "head_shake")):
        room.emit("yes_no", ann, value=value, by=by)
    assert screen == [HELLO, APPOINTMENT, "Yes.", MAP, "No.", THANKS, HELLO, APPOINTMENT] and room.focus.id == 4


def test_the_kiosk_starts_again_with_someone_who_is_back(room, screen):
    ann = engaged(room)
    room.leave(ann)
    room.come_back(ann)
    assert room.people[0].engagement is None
    room.emit("engagement", ann, level="engaged")
    assert screen == [HELLO, APPOINTMENT] * 2


def test_the_robot_looks_at_the_speaker_and_stays_with_them(room, head):
    near, far = room.arrive(distance_m=1, bearing_deg=-20), room.arrive(distance_m=2, bearing_deg=25)
    script = [
        lambda: None,
        lambda: room.update(near, bearing_deg=-22),
        lambda: room.start("speech", far),
        lambda: room.update(far, bearing_deg=10),
        lambda: room.leave(far),
        lambda: room.leave(near),
    ]
    for act in script:
        act()
        head.look()
    assert [call.args[0] for call in head.motors.turn.call_args_list] == [-20, 25, 10, -22, 0]


def test_the_robot_waits_for_its_turn_and_gives_way(room, head):
    ann, bob = room.arrive(), room.arrive()
    room.emit("turn_end")
    speech = room.start("speech", bob)
    room.emit("turn_end", ann)
    room.end(speech)
    head.motors.say.assert_not_called()
    room.emit("turn_end", bob)
    head.motors.say.assert_called_once_with("I see, person 2. Tell me more.", ANY)
    assert room.is_speaking
    room.emit("interruption", ann)
    assert head.motors.stop_talking.call_count == 1 and not room.is_speaking
    room.emit("turn_end", ann)
    head.motors.say.call_args.args[1]()
    assert head.motors.say.call_count == 2 and not room.is_speaking
