"""A program that copies a microphone to its standard output. It imports nothing of readroom, so that it starts fast.

PortAudio gets a process of its own because it can hang or abort when a device or a sound server goes, and lists the
devices only when it starts. Starting it again in the host's process would close the host's own streams.

The output is a line of JSON, with `rate` and `channels` or with `error`, and then blocks: `HEAD` and float32 samples.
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

HEAD = struct.Struct("<dI?")  # when it arrived on `time.monotonic`, its bytes, and whether sound was lost before it
BLOCK_S, DEVICE_BUFFER_S = 0.032, 0.2
MOST_WAITING = 1000
MOST_REAL_CHANNELS = 18  # sound servers offer 32 or more, which only repeat the first two


def _say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def _end_with_the_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def _copy(sounddevice: Any, device: int | str | None, needed: int) -> None:
    blocks: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def on_sound(samples: Any, _frames: int, _times: Any, status: Any) -> None:
        if blocks.qsize() < MOST_WAITING:
            blocks.put(HEAD.pack(time.monotonic(), len(samples), status.input_overflow) + bytes(samples))

    offered = sounddevice.query_devices(device, "input")
    rate, channels = round(offered["default_samplerate"]), offered["max_input_channels"]
    if channels > MOST_REAL_CHANNELS:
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
    _say(rate=rate, channels=channels)
    while block := blocks.get():
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()


def main() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # sent to a whole group, they are the parent's to act on
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    try:
        import sounddevice
    except OSError:
        _say(error="it needs PortAudio; on Debian and Ubuntu: apt install libportaudio2")
        return
    try:
        _copy(sounddevice, json.loads(sys.argv[1]), int(sys.argv[2]))
    except (sounddevice.PortAudioError, ValueError) as error:
        _say(error=" ".join(str(error).split()))


if __name__ == "__main__":
    try:
        main()
    finally:
        os._exit(0)  # PortAudio's own clean-up can hang
