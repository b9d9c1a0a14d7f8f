"""Measures what a long run depends on: how soon it stops, what rooms leak, a full disk, and a recording's cost.

It needs Linux with glibc, and `unshare` with user namespaces for the full disk.
"""

import ctypes
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import wave
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

import readroom
from readroom.core.items import Frame
from readroom.recording.entries import Packer
from readroom.runtime import processor
from readroom.sources.media_file import MediaFile
from readroom.testing import SAMPLE
from testbed.real_devices import SoundServer, StreamServer, until
from testbed.shared_data import DATA, publish, table

ROOMS = 200
WARM_UP_ROOMS = 20
STOPS_PER_CASE = 3
WATCH = [sys.executable, "-m", "readroom", "watch", "--json"]
PROGRAM = """
import json, signal, sys, readroom
signal.signal(signal.SIGINT, signal.default_int_handler)
room = readroom.Room(language="--language" in sys.argv)
room.on()(lambda event: print(json.dumps(event.to_dict()), flush=True))
room.watch(sys.argv[sys.argv.index("--camera") + 1])
"""


def stop_s(command: list[str], stop: signal.Signals, talks: bool, folder: Path) -> tuple[float, float]:
    """Returns the seconds from a signal to the last event, and to the exit, of a program whose camera has stalled."""
    with closing(StreamServer()) as stream, closing(SoundServer(Path(tempfile.mkdtemp(dir=folder)))) as pulse:
        stream.start()
        pulse.start()
        command = [*command, "--camera", stream.url, *["--language"] * talks]
        with subprocess.Popen(command, env=pulse.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as program:
            assert program.stdout
            lines = [program.stdout.readline()]
            with pulse.play(folder / "voice.wav") as player:
                while (b'"turn_end"' if talks else b'"speech"') not in lines[-1]:
                    lines.append(program.stdout.readline())
                    assert lines[-1]
                stream.mode = "stalled"
                if pulse.process and not talks:
                    pulse.process.send_signal(signal.SIGSTOP)
                time.sleep(0.1)
                program.send_signal(stop)
                sent = last = time.monotonic()
                for line in program.stdout:
                    lines.append(line)
                    last = time.monotonic()
                code, exited = program.wait(), time.monotonic()
                player.kill()
    starts, ends = ({e["id"] for e in map(json.loads, lines) if e["phase"] == phase} for phase in ("start", "end"))
    assert starts == ends and code in (0, -signal.SIGINT), (starts, ends, code)
    return last - sent, exited - sent


def stopping(folder: Path) -> None:
    """Publishes the longest time that the command and a user's program take to stop."""
    sounds = list(MediaFile(SAMPLE).sounds())
    with wave.open(str(folder / "voice.wav"), "wb") as file:
        file.setparams((1, 2, sounds[0].rate, 0, "NONE", ""))
        file.writeframes((np.concatenate([each.samples for each in sounds] * 5) * 30000).astype("<i2").tobytes())
    times = []
    for command, talks in itertools.product((WATCH, [sys.executable, "-c", PROGRAM]), (False, True)):
        signals = itertools.islice(itertools.cycle([signal.SIGTERM, signal.SIGINT]), STOPS_PER_CASE)
        times += [stop_s(command, stop, talks, folder) for stop in signals]
    end_s, exit_s = np.max(times, axis=0)
    text = f"At worst of {len(times)} runs, {end_s:.2f} s to the last `end` and {exit_s:.2f} s to the exit"
    publish("stopping", f"{text}, on {processor.name()}.")


class HeapInfo(ctypes.Structure):
    """Mirrors glibc's mallinfo2."""

    _fields_ = [("sizes", ctypes.c_size_t * 10)]


def heap_mb() -> str:
    """Returns the heap in use, without what the allocator keeps of freed memory."""
    info = ctypes.CDLL(None).mallinfo2
    info.restype = HeapInfo
    sizes = info().sizes
    return f"{(sizes[4] + sizes[7]) / 1e6:.1f}"


def holdings() -> list[int]:
    """Returns this process's threads, file descriptors and resident megabytes."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return [int(status["Threads"]), len(os.listdir("/proc/self/fd")), int(status["VmRSS"].split()[0]) >> 10]


def leaks(folder: Path) -> None:
    """Publishes what the process holds after a few rooms, and after many."""
    pieces, held = list(itertools.takewhile(lambda piece: piece.t < 0.7, MediaFile(SAMPLE))), []
    with closing(StreamServer()) as stream, closing(SoundServer(folder)) as pulse:
        stream.start()
        pulse.start()
        os.environ.update(pulse.env)
        for index in range(ROOMS):
            with readroom.Room(cues=["smile", "speech"]) as room:
                room.on()(lambda _: None)
                room.record(folder)
                if index % 2:
                    room.watch(stream.url, "default", background=True)
                    until(lambda: room.stats.frames > 2)
                for piece in () if index % 2 else pieces:
                    if isinstance(piece, Frame) and piece.bgr is not None:
                        room.push_frame(piece.bgr, piece.t)
                    elif not isinstance(piece, Frame):
                        room.push_audio(piece.samples, piece.rate, piece.t)
            if index + 1 in (WARM_UP_ROOMS, ROOMS):
                time.sleep(0.5)  # for the stream server's own threads
                held.append([index + 1, *holdings(), heap_mb()])
    names = "rooms", "threads", "descriptors", "MB resident", "MB of heap in use"
    publish("leaks", "From " + ", ".join(f"{a} to {b} {name}" for a, b, name in zip(*held, names)) + ".")


def full_disk(folder: Path) -> None:
    """Checks that perception goes on when a recording fills the disk, and when it starts on a full one."""
    script = 'mount -t tmpfs -o size=1m tmpfs "$0" && "$@" --record "$0/first" && "$@" --record "$0/second"'
    flags = ["--camera", str(SAMPLE), "--microphone", "none", "--cues", "head_shake", "--lossless"]
    output = subprocess.check_output(["unshare", "-rm", "sh", "-c", script, str(folder), *WATCH, *flags])
    events = [each for each in map(json.loads, output.splitlines()) if each["phase"] != "end"]
    told = [each.get("state", each["type"]) for each in events if each["type"] != "presence"]
    print("a disk of 1 MB that fills, then a start with it full:", told)
    assert told == ["disk_full", "head_shake", "ended"] * 2


def recording_cost(_: Path) -> None:
    """Publishes the CPU time and the disk space that recording takes."""
    clip = MediaFile(DATA / "clips" / "webcam_reading.mp4")
    pictures = [each.bgr for each in itertools.islice((p for p in clip if isinstance(p, Frame)), 120)]
    noise = np.random.default_rng(0).integers(0, 5, (7, 720, 1280, 3), np.uint8)  # which the clip's codec took out
    rows = []
    for (width, height), lossless in itertools.product([(640, 480), (1280, 720)], (False, True)):
        packer, size, cpu_s = Packer(lossless), 0, 0.0
        for index, bgr in enumerate(pictures):
            frame = Frame.of(cv2.add(cv2.resize(bgr, (width, height)), noise[index % 7, :height, :width]), 0)
            started = time.process_time()
            size += len(packer.record_of(frame).packed())
            cpu_s += time.process_time() - started
        hour_gb = (30 * size / len(pictures) + 16000 * (4 if lossless else 2)) * 3600 / 1e9
        mode = "lossless" if lossless else "compact"
        rows.append([f"{width}x{height}", mode, f"{1000 * cpu_s / len(pictures):.0f}", f"{hour_gb:.1f}"])
    text = table(["Picture", "Mode", "CPU ms a frame", "GB an hour at 30 fps, with sound"], rows)
    publish("recording-cost", f"{text}\n\nOn {processor.name()}.")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for part in (recording_cost, stopping, full_disk, leaks):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
