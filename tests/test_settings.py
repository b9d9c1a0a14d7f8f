"""Settings files, for the commands and for Python."""

import json
import re
import shlex
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

import pytest

import readroom
from readroom.cli import _parsers, config
from readroom.cli.room_options import room_options
from readroom.core.options import SPECS, Options
from readroom.settings import COMMAND_SETTINGS, load_options
from readroom.testing import SAMPLE
from testbed.scenes import cli

DEPLOY = Path(__file__).parents[1] / "deploy"
CALIBRATION = {"matrix": [700, 0, 640, 0, 700, 360, 0, 0, 1], "coefficients": [], "width": 1280, "height": 720}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "room.toml"


def parsed(file, text, command="watch", *words):
    """Returns a command's arguments, with `text` as its settings file."""
    file.write_text(text, "utf-8")
    parser, commands = _parsers()
    words = [*words, "--config", str(file)]
    arguments = parser.parse_args([command, *words])
    config.fill_in(arguments, words, commands[command], commands.values())
    return arguments


def test_the_example_serves_python_and_the_command(file):
    options = load_options(DEPLOY / "readroom.toml")
    zone = readroom.Zone(region=(0.1, 0, 0.9, 1), max_distance_m=2.5)
    assert options == {"fov_deg": 70, "target_m": (0, 0), "cues_only": True, "max_people": 2, "zone": zone}
    arguments = parsed(file, (DEPLOY / "readroom.toml").read_text())
    assert Options(**options) == Options(**room_options(arguments))
    assert (arguments.camera, arguments.serve, arguments.dashboard) == (0, True, False)


def test_flags_win_even_when_they_give_the_default(file):
    text = 'max_people = 2\nmirrored = true\nfov-deg = 90\nallow_origin = ["http://a.test"]\ncamera = "none"'
    arguments = parsed(file, text, "watch", "--max-people", "4", "--no-mirrored", "--allow-origin", "http://b.test")
    assert (arguments.max_people, arguments.mirrored, arguments.allow_origin) == (4, False, ["http://b.test"])
    assert (arguments.fov_deg, arguments.camera) == (90, None)
    assert parsed(file, "cues_only = false", "watch", "--cues-only").cues_only


def test_paths_are_from_the_file(file):
    (file.parent / "clip.mp4").touch()
    text = 'bag = "out/run"\nmodel = "my.model"\ncamera = "clip.mp4"\nlanguage_model = "owner/repository/m.gguf"'
    arguments = parsed(file, text)
    assert arguments.bag == file.parent / "out/run" and arguments.camera == str(file.parent / "clip.mp4")
    assert load_options(file) == {"model": str(file.parent / "my.model"), "language_model": "owner/repository/m.gguf"}
    assert parsed(file, 'video = "drawn.mp4"', "replay", "clip").video == str(file.parent / "drawn.mp4")
    assert parsed(file, 'record = "runs/"').record == f"{file.parent}/runs/"
    assert parsed(file, 'bag = "~/run"').bag == Path.home() / "run"


@pytest.mark.parametrize("written", ['"640x480"', "[640, 480]"])
def test_a_size(file, written):
    assert parsed(file, f"resolution = {written}", "doctor").resolution == (640, 480)


def test_a_calibration_may_be_a_table(file):
    file.write_text("[calibration]\n" + "\n".join(f"{name} = {value}" for name, value in CALIBRATION.items()))
    assert Options(**load_options(file)).calibration.matrix[0] == 700


def test_a_new_flag_needs_no_listing(file):
    parser = ArgumentParser()
    parser.add_argument("--config")
    parser.add_argument("--beep-hz", type=float)
    file.write_text("\ufeffbeep_hz = 440\r\n", "utf-8")  # as Notepad saves it
    arguments = parser.parse_args(["--config", str(file)])
    config.fill_in(arguments, [], parser, [])
    assert arguments.beep_hz == 440


def test_python_knows_every_flag_that_a_file_may_hold():
    assert set(COMMAND_SETTINGS) == config.flags_of(_parsers()[1].values()).keys() - SPECS.keys()


def test_every_option_can_be_set(file):
    usual = vars(Options())
    others = {"cues": ["nod"], "cpu_budget": 0.5, "target_m": [0, 0], "tuning": {}, "channel": 0, "playback_channel": 5}
    others |= {"spoken_language": "pl", "calibration": "camera.json"}
    (file.parent / "camera.json").write_text(json.dumps(CALIBRATION))
    values = {name: value for name, value in (usual | others).items() if value is not None}
    values |= dict.fromkeys(("model", "speaker_model", "language_model", "projector", "adapter"), "file") | {
        "gestures": ["file"]
    }
    file.write_text("\n".join(f"{name} = {json.dumps(value)}" for name, value in values.items()) + "\n[zone]")
    assert load_options(file).keys() == SPECS.keys()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_peple = 2", "no setting 'max_peple'. Did you mean 'max_people'?"),
        ("Camera = 1", "Did you mean 'camera'?"),
        ("xyzzy = 1", "The settings are: adapter,"),
        ('max_people = "2"', "must be a whole number from 1 to 32, not text in quotes. Did you mean max_people = 2?"),
        ("max_people = true", "must be a whole number from 1 to 32, not true"),
        ("max_people = 99", "from 1 to 32"),
        ("port = 80.5", "port must be a whole number, not 80.5"),
        ('dashboard = "yes"', "Did you mean dashboard = true?"),
        ("mirrored = 0", "Did you mean mirrored = false?"),
        ('precision = "int-8"', 'Did you mean precision = "int8"?'),
        ('cues = "nod, wave"', 'Did you mean cues = ["nod", "wave"]?'),
        ('cues = ["waev"]', "Did you mean 'wave'?"),
        ("cues = [1]", "cues must be a list of event types"),
        ("target_m = [1]", "(right, up) in metres"),
        ("zone = 3", "zone must be a table"),
        ("[zone]\nmax_distance = 2", "Did you mean 'max_distance_m'?"),
        ("[zone]\nregion = [0, 0, 2, 1]", "fractions of the picture"),
        ("[zone]\ncamera = 1", "Move it above the line [zone]"),
        ("max_distance_m = 2", "Move it under [zone]"),
        ("[room]\nmax_people = 2", "Remove the line [room]"),
        ("fov_deg = 60\nfov-deg = 70", "set twice"),
        ('image = ["/a"]', "image must be text"),
        ("mirrored = True", "line 1"),
        ("resolution = 720", "resolution: expected width and height"),
        ("v = 2", "upgrade readroom"),
        ('camera = ["rtsp://me:secret@camera.test/"]', "camera must be text in quotes or a number, not a list"),
        ("camera = rtsp://me:secret@camera.test/", "Text goes in quotes"),
    ],
)
def test_mistakes(file, text, message):
    with pytest.raises(readroom.InputError) as caught:
        parsed(file, text)
    assert str(caught.value).startswith(f"{file}: ") and message in str(caught.value)
    assert "secret" not in str(caught.value)


def test_python_notices_a_wrong_key_too(file):
    with pytest.raises(readroom.InputError, match="can't be read"):
        load_options(file)
    file.write_text("camera = 1\ncue_only = true")
    with pytest.raises(readroom.InputError, match="Did you mean 'cues_only'"):
        load_options(file)


def test_a_replay_with_a_file(file):
    file.write_text('camera = 3\njson = true\ncues = ["speech"]\ncsv = "events.csv"\n[zone]\nmin_distance_m = 3')
    result = cli("replay", SAMPLE, "--config", file)
    assert {(each["type"], each["person"]) for each in map(json.loads, result.stdout.splitlines())} == {
        ("speech", None)
    }
    assert (file.parent / "events.csv").exists()
    file.write_text("cuse = []")
    result = cli("replay", SAMPLE, "--config", file)
    assert (result.returncode, result.stderr) == (
        2,
        f"readroom: {file}: there is no setting 'cuse'. Did you mean 'cues'?\n",
    )


def test_the_units_command_is_one_that_we_take():
    words = shlex.split(re.search("ExecStart=(.*)", (DEPLOY / "readroom.service").read_text())[1])
    assert _parsers()[0].parse_args(words[1:]).wait


@pytest.mark.needs("systemd-analyze")
def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "readroom.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("/opt/readroom/bin/readroom", sys.executable))
    result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0 and unit.name not in result.stderr, result.stderr
