"""Saving the zone and the tuning into a settings file."""

import json
import os

import pytest

from readroom import Zone, load_options
from readroom.testing import ScriptedRoom
from readroom.web import Server
from testbed.web_clients import post

ZONE = Zone(region=(0.2, 0, 0.8, 1), exclude=((0, 0, 0.1, 0.1), (0.5, 0.5, 0.6, 0.6)))
TUNING = {"wave": {"sensitivity": 0.8}, "nod": {"sensitivity": 0.3}}
BEFORE = """\
# The lobby's kiosk.
camera = "rtsp://me:secret@camera.test/"   # by the door

[zone]
max-distance-m = 2.5  # the carpet's edge
exclude = [
  [0, 0, 0.1, 0.1], # television
  [0.2, 0.2, 0.3, 0.3], # plant
  [0.5, 0.5, 0.6, 0.6], # window
]

# People wave shyly here.
[tuning.wave]
sensitivity = 0.6  # was 0.5
"""
AFTER = """\
# The lobby's kiosk.
camera = "rtsp://me:secret@camera.test/"   # by the door

[zone]
max-distance-m = inf  # the carpet's edge
exclude = [
  [0, 0, 0.1, 0.1], # television
  [0.5, 0.5, 0.6, 0.6], # window
]
region = [0.2, 0.0, 0.8, 1.0]

# People wave shyly here.
[tuning.wave]
sensitivity = 0.8  # was 0.5

[tuning.nod]
sensitivity = 0.3
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "room.toml"


def save(file, **headers):
    with ScriptedRoom(zone=ZONE, tuning=TUNING) as room:
        response = post(Server(room, port=0, dashboard=True, settings=file), {}, "/save", **headers)
    return json.loads(response.text) if response.status == 200 else response.status


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_only_the_changed_values_are_rewritten(file, encoding, newline):
    real = file.with_name("real.toml")
    real.write_bytes(BEFORE.replace("\n", newline).encode(encoding))
    real.chmod(0o600)
    file.symlink_to(real)
    for _ in range(2):
        assert save(file) == {"download": None, "problem": None}
        assert real.read_bytes() == AFTER.replace("\n", newline).encode(encoding)
    assert file.is_symlink() and real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "text",
    [
        "",
        "serve = true # kept",
        "zone.region = [0, 0, 1, 1] # kept\ntuning.wave.sensitivity = 0.1\nserve = true\n",
        "zone = {region = [0, 0, 1, 1]} # kept\ntuning = {wave = {sensitivity = 0.1}}\nserve = true\n",
        "[tuning]\nwave.sensitivity = 0.1 # kept\n[zone]\nexclude = [[0.3, 0.3, 0.4, 0.4]]",
        "[tuning.wave]\n# kept\n[zone]\n[tuning.nod]\nsensitivity = 1\n",
    ],
)
def test_any_layout_reads_back_the_same(file, text):
    file.write_text(text)
    assert save(file)["problem"] is None
    assert load_options(file) == {"zone": ZONE, "tuning": TUNING}
    assert file.read_text().count("# kept") == text.count("# kept")


def test_without_a_file_one_is_offered(file):
    file.write_text(save(None)["download"])
    assert load_options(file) == {"zone": ZONE, "tuning": TUNING}


@pytest.mark.parametrize(
    "text, cause",
    [(None, "No such file"), ("serve = ", "no longer a valid"), ("zone = 3", "not a table"), (BEFORE, "read-only")],
)
def test_a_file_that_cannot_be_saved_is_left_alone_and_a_download_offered(file, monkeypatch, text, cause):
    if text:
        file.write_text(text)
    if cause == "read-only":
        monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anything
    result = save(file)
    assert cause in result["problem"] and "sensitivity = 0.8" in result["download"] and "secret" not in str(result)
    assert (file.read_text() if file.exists() else None) == text


def test_only_the_dashboard_may_save(file):
    file.write_text(BEFORE)
    assert save(file, Authorization="") == 401 and save(file, Origin="http://localhost:3000") == 403
    assert file.read_text() == BEFORE
