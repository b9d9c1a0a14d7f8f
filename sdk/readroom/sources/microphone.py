"""Reads a microphone, at its own rate, into an audio ring."""

import json
import os
import subprocess
import sys
from typing import IO

import numpy as np

from readroom._core import AudioRing
from readroom.core.errors import DeviceError, InputError
from readroom.core.items import MAX_RATE_HZ, MIN_RATE_HZ, Sound
from readroom.sources import portaudio_process
from readroom.sources.channels import Channels, Downmix
from readroom.sources.drift import SampleClock
from readroom.sources.link import Link
from readroom.sources.portaudio_process import BLOCK_HEADER

BUFFER_S = 15  # perception may be held up for this long before sound is lost


class Microphone(Link):
    """Keeps one microphone open through a PortAudio process, and stamps its sound on `time.monotonic`."""

    def __init__(self, device: int | str, channels: Channels | None = None) -> None:
        if isinstance(device, bool) or not isinstance(device, int | str):
            raise InputError(f"microphone must be a number, a name or None, not {type(device).__name__}")
        if "://" in str(device):
            raise InputError("microphone must be a number or a name, not a URL; push a stream's sound with push_audio")
        super().__init__("microphone", str(device))
        self.overruns = 0
        """How often sound was lost, by the device or because the ring was full."""
        self._device = None if device == "default" else device
        self._process: subprocess.Popen[bytes] | None = None
        self._ring: AudioRing | None = None
        self._rate, self._channels = 0, channels or Channels()

    def _advice(self, cause: str) -> str:
        return (
            f"can't open microphone {self.name} ({cause}). `python -m sounddevice` lists the devices. "
            "To do without sound, use microphone=None or --microphone none."
        )

    def _read(self) -> list[Sound]:
        blocks = iter(self._ring.read, None) if self._ring else ()
        tracks = ((t, samples.T.copy()) for samples, t, _ in blocks)
        return [Sound(t, heard, self._rate, *played) for t, (heard, *played) in tracks]

    def _interrupt(self) -> None:
        if self._process:
            self._process.kill()

    def _connect(self) -> None:
        """Runs a PortAudio process until its device fails or the microphone is closed."""
        command = [sys.executable, portaudio_process.__file__, json.dumps(self._device), str(self._channels.needed)]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env, start_new_session=True
        ) as process:
            try:
                with self._lock:
                    self._process = process
                if process.stdout and not self._stop.is_set():
                    self._copy(process.stdout)
            finally:
                process.kill()

    def _copy(self, output: IO[bytes]) -> None:
        """Copies that process's output into a new ring until it ends. Raises `DeviceError` for an unusable device."""
        opened = json.loads(output.readline() or '{"error": "PortAudio stopped while opening it"}')
        if "error" in opened:
            raise DeviceError(opened["error"])
        rate, channels = opened["rate"], opened["channels"]
        if not MIN_RATE_HZ <= rate <= MAX_RATE_HZ:
            raise DeviceError(f"its rate of {rate} Hz is not from {MIN_RATE_HZ} to {MAX_RATE_HZ}")
        try:
            self._channels.check(channels)
        except InputError as error:
            raise DeviceError(str(error)) from None
        clock, downmix = SampleClock(rate), Downmix(self._channels)
        ring = AudioRing(BUFFER_S * rate, 1 if self._channels.playback is None else 2, rate)
        with self._lock:
            self._ring, self._rate = ring, rate
        while len(head := output.read(BLOCK_HEADER.size)) == BLOCK_HEADER.size:
            arrived, size, is_after_loss = BLOCK_HEADER.unpack(head)
            if len(block := output.read(size)) < size:
                return
            samples = np.frombuffer(block, np.float32).reshape(-1, channels)
            if (t := clock.stamp(len(samples), arrived)) is not None:
                self._delivered()
                sound = downmix(samples, t, rate)
                kept = [sound.samples] if sound.played is None else [sound.samples, sound.played]
                if is_after_loss:
                    self.overruns += 1
                if not ring.write(np.column_stack(kept), t):
                    self.overruns += 1
                self.on_news()
