"""Tests the live path with real parts that really fail: a stream served on loopback, and a PulseAudio null sink."""

import json
import logging
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import closing, contextmanager

import av
import cv2
import pytest

import readroom
from readroom.core.events import event_of
from readroom.sources import camera, link
from testbed.real_devices import SoundServer, StreamServer, until
from testbed.scenes import SAMPLE, assert_well_formed, begun, cli, ffmpeg, portrait


@pytest.fixture
def stream():
    with closing(StreamServer()) as server:
        yield server


@pytest.fixture
def pulse(tmp_path_factory, monkeypatch):
    with closing(SoundServer(tmp_path_factory.mktemp("pulse"))) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def voice(tmp_path):
    ffmpeg("-i", SAMPLE, "-vn", "-af", "silenceremove=1:0:0.02", "-t", 4, tmp_path / "voice.wav")
    return tmp_path / "voice.wav"


class Seen(list):
    """Collects events. `then` waits for the next one of a kind."""

    place = 0

    def then(self, kind, phase="start", **fields):
        wanted = ({"type": kind, "phase": phase} | fields).items()
        places = until(lambda: [i for i in range(self.place, len(self)) if wanted <= self[i].to_dict().items()])
        self.place = places[0] + 1
        return self[places[0]]

    def device(self, name, state):
        return self.then("device", "instant", name=name, state=state)


@contextmanager
def watched(*devices, cues=("smile",), **options):
    seen = Seen()
    with readroom.Room(cues=cues) as room:
        room.on()(seen.append)
        room.watch(*devices, background=True, **options)
        yield room, seen
    assert_well_formed(seen)


@contextmanager
def running(*arguments):
    """Runs a program that prints its events as JSON, and collects them."""
    seen, pipe = Seen(), subprocess.PIPE
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=pipe, stderr=pipe, text=True) as program:
        reader = threading.Thread(target=lambda: [seen.append(event_of(json.loads(line))) for line in program.stdout])
        reader.start()
        try:
            yield program, seen
            program.wait(60)
        finally:
            program.kill()
            reader.join()
        program.errors = program.stderr.read()


def test_watch_in_a_with_statement_runs_in_the_background_and_a_plain_one_blocks(stream):
    stream.start()
    events = []
    with readroom.Room(cues=["smile"]) as room:
        room.on()(events.append)
        for expected_id in (1, 2):
            smiles = room.events("smile")
            with room.watch(camera=stream.url, microphone=None):
                assert next(smiles).person == room.people[0].id == expected_id
            assert_well_formed(events)
        room.on("smile")(lambda _: room.close())
        room.watch(camera=stream.url, microphone=None)
    assert_well_formed(events)
    assert len(begun(events, "smile")) == 3 and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_pause_and_a_new_tuning_last_across_watches_and_are_recorded(stream, tmp_path):
    stream.start()
    seen = Seen()
    with readroom.Room(cues=["smile"], tuning={"smile": {"on_after_s": 3600}}) as room:
        room.on()(seen.append)
        recording = room.record(tmp_path, lossless=True)
        with room.watch(stream.url, None):
            seen.then("presence")
            room.pause()
            seen.device("perception", "paused")
        room.configure(tuning={"smile": {"on_after_s": 0.1}})
        with room.watch(stream.url, None):
            seen.device("perception", "paused")
            assert room.people == ()
            room.resume()
            resumed = seen.device("perception", "resumed")
            assert seen.then("smile").onset >= resumed.t
    assert readroom.replay(recording.path).events == seen


def test_a_camera_that_comes_late_goes_freezes_and_stalls(stream, monkeypatch, caplog, capfd, tmp_path):
    monkeypatch.setattr(camera, "FROZEN_S", 0.5)
    monkeypatch.setattr(link, "LONGEST_PAUSE_S", 0.5)
    caplog.set_level(logging.DEBUG)
    seen = Seen()
    with readroom.Room(cues=["smile"]) as room:
        room.on()(seen.append)
        recording = room.record(tmp_path, lossless=True)
        av.logging.set_level(av.logging.DEBUG)  # as a host may
        try:
            with room.watch(stream.url, None, wait=True):
                seen.device("camera", "waiting")
                stream.start()
                for fault in ("lost", "frozen", "stalled"):
                    seen.device("camera", "connected")
                    seen.then("smile")
                    requests = stream.requests
                    stream.stop() if fault == "lost" else setattr(stream, "mode", fault)
                    seen.device("camera", fault)
                    seen.then("presence", "end")
                    if fault == "lost":
                        stream.start()
                    elif fault == "frozen":
                        until(lambda: stream.requests > requests)  # noqa: B023
                    stream.mode = "live"
                seen.device("camera", "connected")
                seen.then("smile")
        finally:
            av.logging.set_level(None)
    assert_well_formed(seen)
    assert readroom.replay(recording.path).events == seen
    told = caplog.text + "".join(capfd.readouterr()) + repr(seen)
    assert f"127.0.0.1:{stream.port}" in told and "secret" not in told
    assert b"secret" not in recording.path.read_bytes()


def test_attempts_to_reopen_back_off():
    class Absent(link.Link):
        def _connect(self):
            raise OSError

        def _advice(self, cause):
            return cause

    class Stop(threading.Event):
        def wait(self, pause_s):
            pauses.append(pause_s)
            if len(pauses) == 7:
                self.set()

    pauses, absent = [], Absent("camera", "0")
    absent._stop = Stop()
    absent._run()
    assert pauses == [0.25, 0.5, 1, 2, 4, 5, 5] and [each.state for each in absent._changes] == ["waiting"]


@pytest.mark.needs("pulseaudio", "paplay", "ffmpeg")
def test_a_sound_server_that_comes_late_dies_and_hangs_while_the_camera_goes_on(stream, pulse, voice, monkeypatch):
    monkeypatch.setattr(link, "LONGEST_PAUSE_S", 1)
    stream.start()
    with watched(stream.url, "default", cues=["speech"]) as (room, seen):
        seen.device("microphone", "waiting")
        for fault, state in ((signal.SIGKILL, "lost"), (signal.SIGSTOP, "stalled")):
            pulse.start()
            seen.device("microphone", "connected")
            with pulse.play(voice) as player:
                speech = seen.then("speech")
                pulse.process.send_signal(fault)
                player.kill()
            seen.device("microphone", state)
            until(lambda: any(e.id == speech.id and e.phase == "end" for e in seen))  # noqa: B023
            frames = room.stats.frames
            until(lambda: room.stats.frames > frames + 3)  # noqa: B023
            if fault == signal.SIGKILL:
                pulse.close()
    assert len(begun(seen, "presence")) == 1


@pytest.mark.needs("pulseaudio", "paplay", "ffmpeg")
def test_the_command_hears_on_without_its_camera_and_ends_its_events_on_sigterm(stream, pulse, voice):
    stream.start()
    pulse.start()
    with running("-m", "readroom", "watch", "--camera", stream.url, "--json") as (watch, seen):
        seen.then("smile")
        stream.stop()
        seen.device("camera", "lost")
        with pulse.play(voice) as player:
            seen.then("speech")
            watch.terminate()
            player.kill()
    assert watch.returncode == 0 and "secret" not in watch.errors and "Traceback" not in watch.errors
    assert_well_formed(seen)


PROGRAM = """
import json, signal, sys, readroom
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts a background job with it ignored
room = readroom.Room(cues=["smile"])
room.on()(lambda event: print(json.dumps(event.to_dict()), flush=True))
room.watch(sys.argv[1], None)
sys.exit("it went on")
"""


@pytest.mark.parametrize("stop, code", [(signal.SIGINT, -signal.SIGINT), (signal.SIGTERM, 0)])
def test_a_program_blocked_on_a_stalled_stream_ends_its_events_on_a_signal(stop, code, stream):
    stream.start()
    with running("-c", PROGRAM, stream.url) as (program, seen):
        seen.then("smile")
        stream.mode = "stalled"
        program.send_signal(stop)
    assert program.returncode == code, program.errors
    assert_well_formed(seen)


def test_stopping_does_not_wait_out_a_backlog_of_phrases(stream):
    stream.start()
    release, done = threading.Event(), []
    with watched(stream.url, None, cues=["transcript"]) as (room, _):
        worker = room._live.driver._engine.language_stage.worker
        for _ in range(5):
            worker.submit(lambda: done.append(release.wait(60)))
    assert not done and room.dropped.phrases == 4
    release.set()
    worker.join()
    assert done == [True]


def test_a_killed_recorder_leaves_what_replays_to_its_events(stream, tmp_path):
    stream.start()
    flags = ["--camera", stream.url, "--microphone", "none", "--cues", "smile", "--json", "--lossless"]
    path = tmp_path / "run.readroom"
    with running("-m", "readroom", "watch", *flags, "--record", path) as (watch, seen):
        seen.then("smile")
        until(lambda: path.read_bytes().count(b'"kind":"picture"') > 40)
        watch.kill()
    with pytest.warns(readroom.MediaWarning, match="cut off"):
        replayed = readroom.replay(path).events
    assert replayed[:2] == seen[:2]
    assert_well_formed(replayed)


@pytest.mark.needs("ffmpeg")
def test_a_file_as_the_camera_plays_once(tmp_path):
    ffmpeg("-ss", 1.4, "-i", SAMPLE, "-t", 1.5, "-an", tmp_path / "clip.mp4")
    events = []
    with readroom.Room(cues=[]) as room:
        room.on("device")(events.append)
        room.watch(tmp_path / "clip.mp4", None)
    assert [(each.name, each.state) for each in events] == [("camera", "ended")] and events[0].t > 1.3


def test_a_local_camera_is_asked_for_a_mode_and_reopened_when_it_is_unplugged(monkeypatch):
    """OpenCV's capture is a stand-in here."""
    asked, plugged, pictures = {}, threading.Event(), [portrait(), portrait() ^ 1]

    class Capture:
        def __init__(self, _):
            self.set, self.isOpened, self.release = asked.__setitem__, plugged.is_set, lambda: None

        def read(self):
            threading.Event().wait(0.04)
            pictures.reverse()
            return (True, pictures[0]) if plugged.is_set() else (False, None)

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    plugged.set()
    with watched(0, None, resolution=(800, 600)) as (_, seen):
        seen.then("presence")
        plugged.clear()
        seen.device("camera", "lost")
        plugged.set()
        seen.device("camera", "connected")
        assert seen.then("presence").person == 2
    assert (asked[cv2.CAP_PROP_FRAME_WIDTH], asked[cv2.CAP_PROP_BUFFERSIZE]) == (800, 2)


def test_a_camera_that_cannot_be_opened_gets_one_message_without_its_password(stream):
    result = cli("watch", "--camera", stream.url, "--microphone", "none", "--cues", "smile")
    (message,) = result.stderr.splitlines()
    assert result.returncode == 2 and "Connection refused" in message and "secret" not in message

    stream.mode = "refusing"
    stream.start()
    with readroom.Room(cues=[]) as room:
        for name, cause in ((stream.url, "401"), (99, "missing or busy"), ("frnot", "no number"), (__file__, "open")):
            with pytest.raises(readroom.DeviceError, match=cause) as caught:
                room.watch(name, None)
            assert "secret" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "address, shown",
    [
        ("rtsp://me:secret@cam.local:554/live", "rtsp://cam.local:554"),
        ("rtsp://me:se@cret@[::1]:554", "rtsp://[::1]:554"),
        ("rtsp://cam/user=me&password=secret", "rtsp://cam"),
        ("http://cam?password=secret", "http://cam"),
        ("http://cam/?password=se@cret", "http://..."),
        ("rtsp://me:se/cret@cam/", "rtsp://..."),
        ("rtsp://me:secret", "rtsp://..."),
        ("me:secret@cam/live", "..."),
        ("/dev/video0", "/dev/video0"),
    ],
)
def test_a_cameras_name_holds_no_password(address, shown):
    assert camera.safe_name(address) == shown


@pytest.mark.parametrize(
    "module, cause",
    [
        ("raise OSError('PortAudio library not found')", "apt install libportaudio2"),
        ("__import__('os').abort()", "stop"),
    ],
)
def test_portaudio_that_is_missing_or_aborts_is_an_error_of_ours(module, cause, tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text(module)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    with readroom.Room(cues=[]) as room, pytest.raises(readroom.DeviceError, match=cause):
        room.watch(None, "default")
