"""Copies a microphone to standard output, as a program of its own. It imports nothing of readroom, to start fast.

PortAudio gets a process of its own because it can hang or abort when a device or a sound server goes, and lists the
devices only when it starts. Starting it again in the host's process would close the host's own streams.

The output is a line of JSON, with `rate` and `channels` or with `error`. Blocks follow, each a `BLOCK_HEADER` and
float32 samples.
"""

import json
import os
import queue
import signal
import struct
import sys
import threading
import time
from contextlib import suppress
from typing import Any

BLOCK_HEADER = struct.Struct("<dI?")
"""When a block arrived on `time.monotonic`, its size in bytes, and whether sound was lost before it."""
BLOCK_S = 0.032
DEVICE_BUFFER_S = 0.2
MAX_WAITING_BLOCKS = 1000
MAX_REAL_CHANNELS = 18  # sound servers offer 32 or more, which only repeat the first two


def _print_json(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def _end_with_the_parent() -> None:
    """Exits when standard input closes, which it does however the parent dies."""
    os.read(0, 1)
    os._exit(0)


def _copy(sounddevice: Any, device: int | str | None, needed: int) -> None:
    """Opens the device with at least `needed` channels if it has them, and writes its blocks until it ends."""
    blocks: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def on_sound(samples: Any, _frames: int, _times: Any, status: Any) -> None:
        if blocks.qsize() < MAX_WAITING_BLOCKS:
            blocks.put(BLOCK_HEADER.pack(time.monotonic(), len(samples), status.input_overflow) + bytes(samples))

    offered = sounddevice.query_devices(device, "input")
    rate, channels = round(offered["default_samplerate"]), offered["max_input_channels"]
    if channels > MAX_REAL_CHANNELS:
        with suppress(sounddevice.PortAudioError):  # an array that gives all of its channels or none
            fewer = min(channels, max(2, needed))
            sounddevice.check_input_settings(device, fewer, "float32", samplerate=rate)
            channels = fewer
    stream = sounddevice.RawInputStream(
        rate,
        round(BLOCK_S * rate),
        device,
        channels,
        "float32",
        DEVICE_BUFFER_S,
        callback=on_sound,
        finished_callback=lambda: blocks.put(b""),
    )
    stream.start()
    _print_json(rate=rate, channels=channels)
    while block := blocks.get():
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()


def main() -> None:
    """Copies the device that the arguments name: its name or number as JSON, and the channels needed."""
    for stop in (signal.SIGINT, signal.SIGTERM):  # sent to a whole group, they are the parent's to act on
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    try:
        import sounddevice
    except OSError:
        _print_json(error="it needs PortAudio; on Debian and Ubuntu: apt install libportaudio2")
        return
    try:
        _copy(sounddevice, json.loads(sys.argv[1]), int(sys.argv[2]))
    except (sounddevice.PortAudioError, ValueError) as error:
        _print_json(error=" ".join(str(error).split()))


if __name__ == "__main__":
    try:
        main()
    finally:
        os._exit(0)  # PortAudio's own clean-up can hang
