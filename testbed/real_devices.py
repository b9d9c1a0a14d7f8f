# mypy: allow-untyped-defs, no-check-untyped-defs
"""Runs a network camera on loopback and a private sound server, each of which can be made to fail."""

import os
import socket
import subprocess
import threading
import time
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np

from testbed.scenes import portrait


def until(condition, patience_s=90):
    """Waits for the condition to be true, and returns its value."""
    deadline = time.monotonic() + patience_s
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.02)
    return found


@cache
def noisy_jpegs():
    noise = np.random.default_rng(0).integers(0, 3, (5, *portrait().shape), np.uint8)
    return [cv2.imencode(".jpg", cv2.add(portrait(), each))[1].tobytes() for each in noise]


class StreamServer:
    """Serves the portrait as MJPEG, with a sensor's noise. `mode` is "live", "frozen", "stalled" or "refusing"."""

    def __init__(self):
        self.mode, self.requests, self._server = "live", 0, None
        self._reserved = socket.socket()  # so that nobody else gets the port while the server is down
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self._reserved.bind(("127.0.0.1", 0))
        self.port = self._reserved.getsockname()[1]
        self.url = f"http://me:secret@127.0.0.1:{self.port}/password=secret?token=secret"

    def start(self):
        camera, jpegs = self, noisy_jpegs()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                camera.requests += 1
                self.send_response(401 if camera.mode == "refusing" else 200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                index = 0
                with suppress(OSError):  # the client hangs up
                    while camera._server is self.server and camera.mode != "refusing":
                        index = (index + 1) % len(jpegs) if camera.mode == "live" else 0
                        if camera.mode != "stalled":
                            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                            self.wfile.write(head % len(jpegs[index]) + jpegs[index] + b"\r\n")
                        time.sleep(0.05)

            def log_message(self, *_):
                pass

        self._server = server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler, bind_and_activate=False)
        server.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        server.server_bind()
        server.server_activate()
        threading.Thread(target=server.serve_forever, args=[0.02]).start()

    def stop(self):
        server, self._server = self._server, None
        if server:
            server.shutdown()
            server.server_close()

    def close(self):
        self.stop()
        self._reserved.close()


class SoundServer:
    """Runs PulseAudio with a null sink. In `env`, the default microphone hears all that is played."""

    def __init__(self, home):
        (home / ".asoundrc").write_text("pcm.!default { type pulse }\nctl.!default { type pulse }\n")
        cache = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
        private = {"HOME": str(home), "XDG_RUNTIME_DIR": str(home), "PULSE_SERVER": f"unix:{home}/socket"}
        self.env, self.process, self._home = os.environ | private | {"XDG_CACHE_HOME": cache}, None, home

    def start(self):
        modules = [
            "module-null-sink rate=44100 norewinds=1",
            f"module-native-protocol-unix socket={self._home}/socket auth-anonymous=1",
        ]
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"]
        command += [f"--load={each}" for each in modules]
        self.process = subprocess.Popen(command, env=self.env, stderr=subprocess.DEVNULL)
        choose = ["pactl", "set-default-source", "null.monitor"]
        until(lambda: not subprocess.run(choose, env=self.env, capture_output=True).returncode)

    def play(self, path):
        return subprocess.Popen(["paplay", path], env=self.env, stderr=subprocess.DEVNULL)

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()
