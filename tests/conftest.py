import importlib.util
import os
import shutil
import signal

import cv2
import huggingface_hub.constants  # noqa: F401 (it reads HF_ENDPOINT once, so not first in a test that changes it)
import pytest

import readroom
from readroom.testing import SAMPLE
from testbed.shared_data import DATA

IN_CI = bool(os.environ.get("CI"))
# CI runs these in MediaPipe's own environment: `make test-mediapipe`.
collect_ignore = ["vision/test_mediapipe.py"] if IN_CI and not importlib.util.find_spec("mediapipe") else []
cv2.setNumThreads(1)


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*things): 'data' for ../shared/data, or a program or a module")


def pytest_runtest_setup(item):
    for thing in (thing for marker in item.iter_markers("needs") for thing in marker.args):
        if not (DATA.is_dir() if thing == "data" else shutil.which(thing) or importlib.util.find_spec(thing)):
            (pytest.fail if IN_CI else pytest.skip)(f"needs {DATA if thing == 'data' else thing}")


@pytest.fixture(autouse=True)
def sigterm_as_it_was():
    """Ray installs a handler, and leaves it."""
    before = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, before)


@pytest.fixture(autouse=True)
def no_frame_is_dropped_for_a_slow_machine(monkeypatch):
    monkeypatch.setattr("readroom.drivers.push.MAX_LATE_S", 1e9)


@pytest.fixture(scope="session")
def sample_timeline():
    return readroom.replay(SAMPLE)
