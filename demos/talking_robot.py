"""Holds a whole conversation on the device: it waits for its turn, answers aloud, and stops when it is interrupted.

It needs a loudspeaker, the echo extra, and Piper (GPL-3.0): pip install ".[echo]" piper-tts
"""

import argparse
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

import readroom

Samples = NDArray[np.float32]
VOICES = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
BLOCK_S = 0.04
MIN_ADDRESSED = 0.5  # a turn that is less likely than this to be meant for the robot gets no answer


def reply_to(turn: readroom.Turn) -> str:
    """Returns what the robot says. Put your language model here, with `turn.context` and `turn.text` in its prompt."""
    if not turn.text:
        return "Sorry, I didn't catch that."
    return f"You said: {turn.text} I could go on about that for a long time, so please do stop me whenever you like."


class Talker:
    """Answers each turn, and hands the answer to the loudspeaker and to the room a block at a time."""

    def __init__(self, room: readroom.Room, synthesize: Callable[[str], Samples], rate: int) -> None:
        self._room, self._synthesize, self._rate = room, synthesize, rate
        self._unsaid: Samples = np.zeros(0, np.float32)
        self._lock = threading.Lock()
        room.on("turn")(self.answer)
        room.on("interruption")(self.give_way)

    def answer(self, turn: readroom.Turn) -> None:
        print(f"Seen: {turn.context}\nHeard: {turn.text}", flush=True)
        if turn.addressed >= MIN_ADDRESSED and self._room.speaker is None:
            print(f"Robot: {(reply := reply_to(turn))}", flush=True)
            speech = self._synthesize(reply)
            with self._lock:
                self._unsaid = speech

    def give_way(self, _: readroom.Interruption) -> None:
        with self._lock:
            was_talking, self._unsaid = len(self._unsaid) > 0, self._unsaid[:0]
        if was_talking:
            print("(stops talking)", flush=True)

    def next_block(self, t: float) -> Samples:
        """Returns what the loudspeaker plays from `t`. Silence goes the same way, so the echo's delay stays steady."""
        size = round(BLOCK_S * self._rate)
        with self._lock:
            block, self._unsaid = self._unsaid[:size], self._unsaid[size:]
        block = np.pad(block, (0, size - len(block)))
        self._room.push_playback(block, self._rate, t)
        return block


def load_voice() -> tuple[Callable[[str], Samples], int]:
    """Returns a function from text to speech, and the rate of its samples."""
    from piper import PiperVoice

    voice = PiperVoice.load(hf_hub_download(VOICES, VOICE), hf_hub_download(VOICES, f"{VOICE}.json"))

    def synthesize(text: str) -> Samples:
        return 0.5 * np.concatenate([each.audio_float_array for each in voice.synthesize(text)])

    return synthesize, voice.config.sample_rate


def main() -> None:
    import sounddevice

    def device(text: str) -> Any:
        return None if text == "none" else int(text) if text.isdigit() else text

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--camera", type=device, default=0, help="a number, a path or none")
    parser.add_argument("--microphone", type=device, default="default")
    parser.add_argument("--loudspeaker", type=device, help="`python -m sounddevice` lists them")
    arguments = parser.parse_args()
    synthesize, rate = load_voice()
    try:
        with readroom.Room(cues_only=True) as room, suppress(KeyboardInterrupt):
            room.on("transcript")(lambda _: None)  # turns the words on
            talker = Talker(room, synthesize, rate)
            loudspeaker = sounddevice.OutputStream(rate, device=arguments.loudspeaker, channels=1, latency=0.1)
            with room.watch(arguments.camera, arguments.microphone, background=True), loudspeaker:
                print("Listening.", flush=True)
                while True:
                    loudspeaker.write(talker.next_block(time.monotonic()))
    except (readroom.ReadroomError, sounddevice.PortAudioError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
