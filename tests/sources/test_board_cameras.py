"""GStreamer pipelines, on the real GStreamer; and the cameras of a Pi and of a Mac, whose libraries are stand-ins."""

import re
import signal
import sys
import threading
import traceback
from concurrent.futures import CancelledError
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import readroom
from readroom.core.items import Frame
from readroom.sources import camera, gstreamer, link
from readroom.sources.devices import Devices
from testbed.real_devices import until
from testbed.scenes import begun, portrait

needs_gstreamer = pytest.mark.needs("gst-launch-1.0")
ORANGE = "videotestsrc pattern=solid-color foreground-color=0xffc87828"
SMALL = "video/x-raw,width=64,height=48"


def first_picture(name, **options):
    with closing(Devices(name, None, **options)) as devices:
        return until(lambda: [each for each in devices.take() if isinstance(each, Frame)])[0].bgr


def await_state(devices, state):
    until(lambda: state in [each.state for each in devices.take() if isinstance(each, link.Change)])


@needs_gstreamer
@pytest.mark.parametrize(
    ("rest", "size"),
    [
        ("", (240, 320)),
        (" ! video/x-raw,width=67,height=33,format=RGB", (33, 67)),
        (" is-live=true !video/x-raw,width=64,height=48,format=NV12!appsink", (48, 64)),
        (f" ! '{SMALL}, format=(string)BGRx' ! queue ! appsink name=\"my sink\" drop=true sync=false", (48, 64)),
        (
            " ! video/x-raw, width=(int)64, height=(int)48\n ! tee name=t ! queue ! appsink t. ! queue ! fakesink",
            (48, 64),
        ),
    ],
)
def test_a_pipeline_gives_bgr_however_it_is_written(rest, size):
    assert first_picture(ORANGE + rest) == pytest.approx(np.full((*size, 3), (40, 120, 200)), abs=5)


@needs_gstreamer
def test_the_manuals_pipeline_but_for_nvidias_elements():
    text = re.search(r"--camera '(nvargus.*)'", (Path(__file__).parents[2] / "docs/hardware.md").read_text())[1]
    assert gstreamer.is_pipeline(text)
    text = text.replace("nvarguscamerasrc", "videotestsrc").replace("nvvidconv", "videoconvert")
    assert first_picture(text.replace("(memory:NVMM)", "")).shape == (720, 1280, 3)


@needs_gstreamer
def test_a_room_sees_through_a_pipeline_that_plays_once_at_its_own_pace(tmp_path):
    cv2.imwrite(str(tmp_path / "a face.png"), portrait())
    text = (
        f'filesrc location="{tmp_path}/a face.png" ! pngdec ! imagefreeze num-buffers=30 ! video/x-raw,framerate=15/1'
    )
    events = []
    with readroom.Room(cues=[]) as room:
        room.on()(events.append)
        room.watch(text, None)
    (ended,) = (each for each in events if each.type == "device")
    assert len(begun(events, "presence")) == 1 and ended.state == "ended" and ended.t > 1.9


@needs_gstreamer
@pytest.mark.parametrize(("fault", "state"), [(signal.SIGKILL, "lost"), (signal.SIGSTOP, "stalled")])
def test_a_pipeline_that_dies_or_hangs_is_started_again_and_none_is_left(fault, state, monkeypatch):
    monkeypatch.setattr(gstreamer, "GRACE_S", 0.2)
    with closing(Devices(f"videotestsrc is-live=true pattern=snow ! {SMALL}", None)) as devices:
        first = devices.camera._reader._process
        first.send_signal(fault)
        await_state(devices, state)
        await_state(devices, "connected")
        second = devices.camera._reader._process
    until(lambda: second.poll() is not None)
    assert first.poll() == -signal.SIGKILL


@needs_gstreamer
def test_a_pipeline_whose_pictures_change_size_is_started_again():
    """The first size fills the pipe, so GStreamer waits until some of it is read."""
    text = f"concat name=c ! appsink videotestsrc num-buffers=20 ! {SMALL} ! c. videotestsrc is-live=true ! c."
    with pytest.raises(readroom.DeviceError, match="changed size"):
        for _ in zip(range(1000), gstreamer.Pipeline(text).pictures()):
            pass


@needs_gstreamer
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nvarguscamerasrc ! nvvidconv", 'no element "nvarguscamerasrc"'),
        ("v4l2src device=/dev/video99", "v4l2src0: Cannot identify device '/dev/video99'"),
        ("audiotestsrc", "could not link"),
        ("videotestsrc ! video/x-raw,width=4,height=4", "4x4"),
        ("videotestsrc pattern=rtsp://me:secret@127.0.0.1 ! appsink", "could not set property"),
    ],
)
def test_a_pipeline_that_cannot_run_says_why_without_a_password(text, cause):
    with pytest.raises(readroom.DeviceError, match=cause) as caught:
        Devices(text, None)
    assert "secret" not in "".join(traceback.format_exception(caught.value))


def test_what_is_missing_for_a_pipeline_is_named(monkeypatch):
    with pytest.raises(readroom.InputError, match="quote that is not closed"):
        Devices("videotestsrc name='a ! appsink", None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(readroom.DeviceError, match=r"apt install gstreamer1\.0-tools"):
        Devices("videotestsrc", None)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("rtspsrc location=rtsp://cam user-pw=secret ! decodebin", "rtspsrc ! ..."),
        ("libcamerasrc", "libcamerasrc ! ..."),
        ("rtsp://me:sec!ret@cam/live", "rtsp://cam"),
        ("hello!.mp4", "hello!.mp4"),
        ("picamera:1", "picamera:1"),
    ],
)
def test_names(name, shown):
    assert camera.safe_name(name) == shown


def mode(size, fps, crop):
    return {"size": size, "fps": fps, "crop_limits": (0, 0, *crop)}


IMX219 = [
    mode((640, 480), 103.33, (1280, 960)),
    mode((1640, 1232), 41.85, (3280, 2464)),
    mode((1920, 1080), 47.57, (1920, 1080)),
    mode((3280, 2464), 21.19, (3280, 2464)),
]
IMX477 = [
    mode((1332, 990), 120.05, (2664, 1980)),
    mode((2028, 1080), 50.03, (4056, 2160)),
    mode((2028, 1520), 40.01, (4056, 3040)),
]


@pytest.fixture
def pi(monkeypatch):
    class Picamera2:
        sensor_modes, is_loose, made = IMX219, False, []

        def __init__(self, number):
            if number > 1:
                raise RuntimeError
            self.number, self.calls, self.cancelled = number, [], threading.Event()
            self.made.append(self)
            for name in ("start", "stop", "close"):
                setattr(self, name, lambda name=name: self.calls.append(name))

        def create_video_configuration(self, main, raw=None, buffer_count=6):
            return main, raw

        def configure(self, configuration):
            self.main, self.raw = configuration

        def capture_array(self):
            if self.cancelled.wait(None if Picamera2.is_loose else 0.03):
                raise CancelledError
            width, height = self.main["size"]
            order = {"RGB888": (40, 120, 200), "BGR888": (200, 120, 40)}[self.main["format"]]
            return np.full((height, width + 16, 3), order, np.uint8)[:, :width]

        def cancel_all_and_flush(self):
            self.cancelled.set()

    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=Picamera2))
    return Picamera2


@pytest.mark.parametrize(
    ("modes", "size", "raw"),
    [
        (IMX219, (640, 480), {"size": (1640, 1232)}),
        (IMX219, (1920, 1080), {"size": (1640, 1232)}),
        (IMX477, (640, 480), {"size": (2028, 1520)}),
        (IMX477, (1280, 720), {"size": (2028, 1520)}),
        ([{"format": "MJPEG"}], (640, 480), None),
    ],
)
def test_the_ribbon_camera_gives_bgr_from_the_whole_sensor(pi, modes, size, raw):
    pi.sensor_modes = modes
    picture = first_picture("picamera:1", resolution=size)
    assert picture.shape == (size[1], size[0], 3) and (picture == (40, 120, 200)).all()
    (opened,) = pi.made
    until(lambda: opened.calls == ["start", "stop", "close"])
    assert (opened.number, opened.raw) == (1, raw)


def test_a_ribbon_that_comes_loose_is_opened_again(pi, monkeypatch):
    monkeypatch.setattr("readroom.sources.camera.FROZEN_S", 1e9)  # the stand-in's picture never changes
    with closing(Devices("picamera", None, resolution=(64, 48))) as devices:
        pi.is_loose = True
        await_state(devices, "stalled")
        pi.is_loose = False
        await_state(devices, "connected")
    assert pi.made[0].calls == ["start", "stop", "close"]
    with pytest.raises(readroom.DeviceError, match=r"picamera:2 \(it is missing or busy\).*rpicam-hello"):
        Devices("picamera:2", None)


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        ("import libcamera", "libcamera is not in this environment.*--system-site-packages"),
        ("raise ValueError('numpy.dtype size changed')", "not built for NumPy"),
    ],
)
def test_a_picamera2_that_cannot_be_imported_says_why(module, cause, tmp_path, monkeypatch):
    (tmp_path / "picamera2.py").write_text(module)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "libcamera", None)
    with pytest.raises(readroom.DeviceError, match=cause):
        Devices("picamera", None)


def test_on_macos_the_camera_is_first_opened_on_the_callers_thread(monkeypatch):
    threads, allowed = [], threading.Event()

    class Capture:
        def __init__(self, _):
            threads.append(threading.current_thread())
            self.set, self.isOpened, self.release = lambda *_: None, allowed.is_set, lambda: None

        def read(self):
            threading.Event().wait(0.03)
            return True, portrait()

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    monkeypatch.setattr(camera, "sys", SimpleNamespace(platform="darwin"))
    with pytest.raises(readroom.DeviceError, match="allow it and start again"):
        Devices(0, None)
    assert threads[0] is threading.current_thread()
    threads.clear()
    allowed.set()
    assert first_picture(0).shape == portrait().shape and threads == [threading.current_thread()]
