"""Tests that the public names explain themselves to `help`, editors and mypy."""

import inspect
import pickle
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import get_type_hints

import pytest

import readroom
from readroom.core.events import BUILT_IN
from readroom.core.keywords import OptionKeywords
from readroom.core.options import SPECS, Options
from readroom.testing import ScriptedRoom
from testbed.scenes import act, face

TESTS = Path(__file__).parent
PACKAGES = ["readroom", "readroom.evaluation", "readroom.web", "readroom.ros", "readroom.testing"]


def public_objects():
    for module in map(import_module, PACKAGES):
        yield from (getattr(module, name) for name in module.__all__)


def methods(kind):
    for name, member in inspect.getmembers(kind):
        function = getattr(member, "fget", member)
        if name[0] != "_" and callable(function) and str(getattr(function, "__module__", "")).startswith("readroom"):
            yield name, member


def test_every_public_class_and_method_has_a_docstring():
    classes = {value for value in public_objects() if inspect.isclass(value)}
    bare = [each.__name__ for each in classes if not each.__doc__ or each.__doc__.startswith(f"{each.__name__}(")]
    bare += [f"{each.__name__}.{name}" for each in classes for name, one in methods(each) if not inspect.getdoc(one)]
    assert bare == []


def test_every_event_is_exported():
    assert [kind for kind in BUILT_IN.values() if getattr(readroom, kind.__name__, None) is not kind] == []


@pytest.mark.parametrize("function", [readroom.Room, ScriptedRoom, readroom.replay])
def test_the_options_show_in_the_signature(function):
    assert SPECS.keys() <= inspect.signature(function).parameters.keys()


def test_replay_shows_its_own_keywords_too():
    assert {"path", "audio_track", "video_track"} <= inspect.signature(readroom.replay).parameters.keys()


def test_the_typed_keywords_are_the_options():
    hints = get_type_hints(Options)
    assert get_type_hints(OptionKeywords) == hints and list(hints) == list(SPECS)


@pytest.mark.needs("mypy")
def test_mypy_checks_the_options(tmp_path):
    lines = [
        "Room(max_people=2)",
        'replay("a.mp4", cues=[Wave], audio_track="en").events',
        'Room(max_people="2")',
        'replay("a", cuse=[])',
    ]
    (tmp_path / "use.py").write_text("\n".join(["from readroom import Room, Wave, replay", *lines]))
    command = [sys.executable, "-m", "mypy", tmp_path / "use.py"]
    output = subprocess.run(command, capture_output=True, text=True, cwd=TESTS.parent).stdout
    assert [line.split(":")[1] for line in output.splitlines() if ": error:" in line] == ["4", "5"], output


def test_a_custom_cues_event_pickles_to_another_process():
    def add(room):
        room.cue("head_tilt")(lambda person: True)

    events = act(lambda t: readroom.Landmarks(face=face()), 1, cues=[], before=add)
    echo = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer), sys.stdout.buffer)"
    back = subprocess.run([sys.executable, "-c", echo], input=pickle.dumps(events), capture_output=True, check=True)
    assert "head_tilt" in {event.type for event in events} and pickle.loads(back.stdout) == events
