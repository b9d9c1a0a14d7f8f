"""Checks `readroom doctor`."""

import itertools
import json
import os
import socket

import numpy as np
import pytest

import readroom
from readroom.core.items import Frame, Sound
from readroom.core.options import Options
from readroom.diagnostics.doctor import devices, models, orientation, packages
from readroom.engine.plan import Plan
from readroom.runtime import providers
from readroom.runtime.store import Store
from readroom.sources.media_file import MediaFile
from readroom.testing import SAMPLE
from testbed.scenes import cli, ffmpeg, portrait
from testbed.shared_data import CLIPS

NOISE = np.random.default_rng(0).normal(size=16000).astype(np.float32)
TALK = NOISE * np.where(np.arange(16000) < 8000, 0.001, 0.1)


def doctor(*words, **options):
    result = cli("doctor", "--json", *words, **options)
    report = json.loads(result.stdout)
    assert result.returncode == (0 if report["ok"] else 1)
    assert all(bool(each["fix"]) == (each["status"] != "ok") for each in report["checks"])
    return {each["name"]: each for each in report["checks"]}, result


def test_a_device_that_is_well(tmp_path):
    readroom.Room().close()
    (tmp_path / "room.toml").write_text(f"camera = '{SAMPLE}'\nmicrophone = 'none'\nserve = true")
    checks, result = doctor("--config", tmp_path / "room.toml", "--seconds", 4)
    assert result.returncode == 0 and list(checks) == [
        "packages",
        "models",
        "provider",
        "camera",
        "light",
        "microphone",
    ]
    assert checks["camera"]["values"]["width"] == 480 and checks["light"]["status"] == "ok"


def test_a_bare_machine_gets_fixes_and_nothing_is_fetched(tmp_path):
    env = os.environ | {"READROOM_MODELS": str(tmp_path / "models")}
    checks, result = doctor("--camera", "/dev/video99", "--microphone", "no such microphone", env=env)
    assert result.returncode == 1 and not list(tmp_path.iterdir())
    assert [checks[name]["status"] for name in ("models", "camera", "microphone")] == ["problem"] * 3
    assert "readroom models pull" in checks["models"]["fix"] and "video group" in checks["camera"]["fix"]


def test_no_password_is_shown():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"rtsp://admin:hunter2@127.0.0.1:{closed.getsockname()[1]}/live?key=hunter2"
        result = cli("doctor", "--camera", url, "--microphone", "none")
    assert result.returncode == 1 and "problem  camera" in result.stdout and "127.0.0.1" in result.stdout
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize("options", [{}, {"cues": ["smile"]}, {"cues_only": True}])
def test_it_asks_for_the_networks_that_a_room_loads(options):
    with readroom.Room(**options) as room:
        assert set(models.needed(Plan.of(Options(**options)))) == set(room._models.networks._loaded)


def test_a_store_that_lacks_only_the_turn_detector_still_works(monkeypatch):
    monkeypatch.setattr(Store, "state", lambda _, name, *__: "missing" if name == "turn_detector" else "ready")
    (finding,) = models.check_store(Options(cues=["turn_end"], precision="fp32"))
    assert finding.status == "warning" and "fixed pause" in finding.detail


def test_a_users_own_opencv_is_named_where_ours_overwrites_it():
    (finding,) = packages.check(Options(), {"opencv-python": "4.9", "opencv-python-headless": "4.8"})
    assert "cv2.imshow" in finding.detail and "pip install opencv-python==4.9" in finding.fix


@pytest.mark.parametrize(("order", "status"), [("venv system", "warning"), ("system venv", "ok"), ("venv", "ok")])
def test_a_systems_opencv_is_named_where_ours_hides_it(order, status, tmp_path, monkeypatch):
    for path in (
        "venv/cv2/__init__.py",
        "venv/opencv_python_headless-4.8.dist-info/METADATA",
        "system/cv2/__init__.py",
    ):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).touch()
    with monkeypatch.context() as patch:
        patch.setattr("sys.path", [str(tmp_path / name) for name in order.split()])
        (finding,) = packages.check(Options(), {"opencv-python-headless": "4.8"})
    assert finding.status == status and (status == "ok" or str(tmp_path / "system") in finding.detail)


def test_a_damaged_network(tmp_path, monkeypatch):
    monkeypatch.setenv("READROOM_MODELS", str(tmp_path))
    Store().path("face_mesh", "fp32").write_bytes(b"cut off")
    damaged, missing = models.check_store(Options(cues=[], precision="fp32"))
    assert damaged.detail == f"damaged in {tmp_path}: face_mesh" and "face_detector" in missing.detail


def test_providers(monkeypatch):
    monkeypatch.setattr(providers, "why_not", lambda provider: "Install onnxruntime-gpu.")
    monkeypatch.setattr(providers, "gpu", lambda: providers.Gpu("Orin", "8.7", "12.6"))
    found = [next(models.check_providers(Options(device=device))) for device in ("cpu", "auto", "cuda")]
    assert [each.status for each in found] == ["ok", "warning", "problem"]
    assert found[1].fix == found[2].fix == "Install onnxruntime-gpu."


@pytest.mark.parametrize(
    ("versions", "backend", "status", "fix"),
    [
        ({"onnxruntime": "1.20", "opencv-python": "4.9"}, "onnx", "ok", None),
        ({"onnxruntime": "1.20", "onnxruntime-gpu": "1.19"}, "onnx", "problem", "install onnxruntime-gpu==1.19"),
        ({"opencv-python": "4.9", "opencv-python-headless": "4.8"}, "onnx", "warning", "uninstall opencv-python open"),
        ({"mediapipe": "0.10.21", "numpy": "2.1"}, "onnx", "warning", "environment of its own"),
        ({"mediapipe": "0.10.21", "numpy": "1.26", "protobuf": "5.1"}, "mediapipe", "problem", "environment"),
        ({"mediapipe": "0.10.21", "numpy": "1.26", "protobuf": "4.25"}, "mediapipe", "ok", None),
        ({"mediapipe": "0.10.31"}, "mediapipe", "problem", ".[mediapipe]"),
    ],
)
def test_clashes(versions, backend, status, fix):
    (finding,) = packages.check(Options(backend=backend), versions)
    assert finding.status == status and (finding.fix is None if fix is None else fix in finding.fix)


@pytest.mark.parametrize(
    ("gain", "status", "word"),
    [(1, "ok", "bright"), (0.2, "warning", "dim"), (0.02, "problem", "black"), (5, "warning", "glare")],
)
def test_light(gain, status, word):
    finding = devices.judge_light((portrait() * float(gain)).clip(0, 255).astype(np.uint8))
    assert finding.status == status and finding.detail.startswith(word)


@pytest.mark.parametrize(
    ("samples", "status", "word"),
    [
        (TALK, "ok", "-60 dB at its quietest"),
        (TALK * 0 + 0.01, "problem", "silence"),
        (TALK / 1000, "warning", "faint"),
        ((TALK * 10).clip(-1, 1), "warning", "clipped"),
        (NOISE / 10, "warning", "noisy"),
    ],
)
def test_sound(monkeypatch, samples, status, word):
    monkeypatch.setattr(devices, "Devices", lambda *_: None)
    monkeypatch.setattr(devices, "_sampled", lambda *_: [Sound(0, samples, 16000)])
    microphone, sound = devices.check_microphone("default", 1)
    assert microphone.status == "ok" and sound.status == status and word in sound.detail


@pytest.mark.parametrize(
    ("quarters", "rotate", "wanted"),
    [(0, 0, None), (1, 0, 90), (2, 0, 180), (3, 0, 270), (2, 180, None), (0, 180, 0), (1, 270, 90)],
)
def test_a_turned_camera_is_told_which_way_to_turn(quarters, rotate, wanted):
    readroom.Room(cues=[]).close()
    findings = orientation.check_orientation([np.ascontiguousarray(np.rot90(portrait(), quarters))], rotate)
    assert [each.values["rotate"] for each in findings] == ([] if wanted is None else [wanted])


@pytest.mark.needs("data")
@pytest.mark.parametrize("name", ["wave.mp4", "interview.mp4"])
def test_a_made_up_face_does_not_hide_a_camera_on_its_side(name):
    readroom.Room(cues=[]).close()
    frames = itertools.islice((each for each in MediaFile(CLIPS / name) if isinstance(each, Frame)), 15, 31, 15)
    findings = orientation.check_orientation([np.ascontiguousarray(np.rot90(each.bgr, -1)) for each in frames], 0)
    assert [each.values["rotate"] for each in findings] == [270]


def test_nothing_is_fetched_to_check_the_rotation(tmp_path, monkeypatch):
    monkeypatch.setenv("READROOM_MODELS", str(tmp_path))
    assert not list(orientation.check_orientation([portrait()[::-1].copy()], 0)) and not list(tmp_path.iterdir())


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize(
    ("change", "check", "cause"),
    [("hflip,vflip", "rotation", "upside down"), ("colorchannelmixer=rr=.12:gg=.12:bb=.12", "light", "too dark")],
)
def test_it_names_why_faces_are_not_read(change, check, cause, tmp_path):
    readroom.Room(cues=[]).close()
    ffmpeg("-ss", 1, "-i", SAMPLE, "-t", 1, "-an", "-vf", change, "-pix_fmt", "yuv420p", tmp_path / "a.mp4")
    checks, _ = doctor("--camera", tmp_path / "a.mp4", "--microphone", "none", "--seconds", 5)
    assert checks[check]["status"] != "ok" and cause in checks[check]["detail"]
