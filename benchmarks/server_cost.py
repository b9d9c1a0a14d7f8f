"""Measures what the server costs, with the sample scaled to 720 lines and shown to it at 30 frames a second."""

import itertools
import subprocess
import sys
import time

import cv2

from readroom import Room
from readroom.core.items import Frame
from readroom.sinks.attached import Step
from readroom.sources.media_file import MediaFile
from readroom.testing import SAMPLE
from readroom.web import Server
from testbed.shared_data import Runner, publish, table

FRAME_COUNT = 200
FPS = 30
SIZE_PX = (1280, 720)
CLIENT = "import sys, urllib.request; r = urllib.request.urlopen(sys.argv[1]); print(flush=True); print(len(r.read()))"


def perceived() -> list[Step]:
    """Returns the engine's steps for the sample, so that perception is not part of what is measured."""
    pictures = (piece.bgr for piece in MediaFile(SAMPLE) if isinstance(piece, Frame) and piece.bgr is not None)
    resized = (cv2.resize(bgr, SIZE_PX) for bgr in itertools.islice(pictures, FRAME_COUNT))
    frames = (Frame.of(bgr, index / FPS) for index, bgr in enumerate(resized))
    return [Step(item, events, people, None, None, 0.0) for item, events, people in Runner().steps(frames) if item]


def measure(steps: list[Step], path: str | None) -> list[str]:
    """Returns one row of the table, with a client in another process reading `path`, or with none."""
    with Room(cues=[]) as room, Server(room, port=0, dashboard=True) as server:
        command = [sys.executable, "-c", CLIENT, f"{server.base_url}{path}?token={server.token}"]
        client = subprocess.Popen(command, stdout=subprocess.PIPE) if path else None
        if client and client.stdout:
            client.stdout.readline()
        own_s, others_s = 0.0, time.thread_time() - time.process_time()
        for step in steps:
            time.sleep(1 / FPS)
            before = time.thread_time()
            server.step(step)
            own_s += time.thread_time() - before
        others_s += time.process_time() - time.thread_time()
        closing_at = time.monotonic()
        server.close()
        closing_s = time.monotonic() - closing_at
    sent, seconds = int(client.communicate()[0]) if client else 0, len(steps) / FPS
    share, rate = f"{max(0, others_s) / seconds:.1%}", f"{8e-6 * sent / seconds:.2f}"
    return [f"{1000 * own_s / len(steps):.2f}", share, rate, f"{1000 * closing_s:.0f}"]


def main() -> None:
    cv2.setNumThreads(1)
    steps, clients = perceived(), {"None": None, "One of `/events`": "/events", "One dashboard": "/view"}
    header = ["Clients", "Perception thread, CPU ms a frame", "Its own threads, of a core", "Mbit/s", "Closing, ms"]
    publish("server-cost", table(header, ([name, *measure(steps, clients[name])] for name in clients)))


if __name__ == "__main__":
    main()
