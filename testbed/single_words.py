"""Makes a test set of single words, and of sounds that are no words.

The words come from Piper, from espeak-ng and from LibriSpeech. No voice is in both the tuning and the held-out part.
"""

import json
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from platformdirs import user_cache_path
from scipy.signal import fftconvolve, resample_poly

from readroom.core.numeric import Floats
from readroom.sources.framer import RATE_HZ
from readroom.training.extract import read_sound
from testbed.shared_data import DATA, labelled

WORDS = ("yes", "no", "okay", "stop", "continue", "hello", "thank you", "help", "next", "cancel", "coffee", "three")
PIPER_VOICES = {
    False: ("en_US/ljspeech/medium/en_US-ljspeech-medium", "en_US/john/medium/en_US-john-medium"),
    True: (
        "en_GB/cori/high/en_GB-cori-high",
        "en_US/kristin/medium/en_US-kristin-medium",
        "en_US/norman/medium/en_US-norman-medium",
    ),
}
"""By whether they are held out."""
ESPEAK_VOICES = {False: ("en-us", "en-gb+f3"), True: ("en-gb-x-rp+m3", "en-us+f2")}
"""By whether they are held out."""
ALIGNER = "facebook/wav2vec2-base-960h"
ALIGNER_STEP_S = 0.02
CLIPS_PER_READER = 1
WORDS_PER_READER = 4
MIN_WORD_S = 0.3
MIN_GAP_S = 0.1  # between a word and its neighbours, so that a cut takes it whole
SPEECH_RMS = 0.06
HISS_RMS = 3e-4
ROOM_NOISE_RMS = 0.006  # 20 dB below the speech
QUIET_AROUND_S = 0.8
CACHE = user_cache_path("readroom") / "single_words"


class Example(NamedTuple):
    """Holds one sound at 16 kHz, with quiet before and after it. `word` is None for a sound that is no word."""

    source: str
    voice: str
    word: str | None
    samples: Floats


def words(held_out: bool) -> Iterator[Example]:
    """Yields every word of one part. Piper's come twice: clean, and in a measured room with noise."""
    rooms = [DATA / "sound/rooms" / row["path"] for row in labelled(DATA / "sound/rooms")][held_out::2]
    for voice in PIPER_VOICES[held_out]:
        name = voice.split("/")[1]
        for index, word in enumerate(WORDS):
            said = _cached(f"{name} {word}", partial(_piper, voice, word))
            yield Example("Piper", name, word, in_quiet(said))
            heard = fftconvolve(said, read_sound(rooms[index % len(rooms)]))[: len(said) + RATE_HZ // 3]
            yield Example("Piper in a room", name, word, in_quiet(heard, ROOM_NOISE_RMS))
    for voice in ESPEAK_VOICES[held_out]:
        for word in WORDS:
            yield Example("espeak-ng", voice, word, in_quiet(espeak(word, voice)))
    yield from _real_words(held_out)


def other_sounds(held_out: bool) -> Iterator[Example]:
    """Yields the coughs, sneezes and other vocal sounds, and the ESC-10 noises, of one part."""
    for folder in (DATA / "sound/vocal", DATA / "sound/noise"):
        for row in labelled(folder):
            if _is_held_out(row["subject"]) == held_out:
                source = row["label"] if folder.name == "vocal" else "ESC-10"
                yield Example(source, row["path"], None, read_sound(folder / row["path"]))


def espeak(text: str, voice: str = "en-us") -> Floats:
    """Returns the text as espeak-ng speaks it, at 16 kHz."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", f"{folder}/said.wav", text], check=True)
        return read_sound(Path(folder, "said.wav"))


def in_quiet(said: Floats, noise_rms: float = HISS_RMS) -> Floats:
    """Returns the sound at a usual level, with a microphone's hiss before, under and after it."""
    loud = said[np.abs(said) > 0.02 * np.abs(said).max()]
    padded = np.pad(said * SPEECH_RMS / loud.std(), round(QUIET_AROUND_S * RATE_HZ))
    return (padded + np.random.default_rng(len(said)).normal(0, noise_rms, len(padded))).astype(np.float32)


def _is_held_out(subject: str) -> bool:
    return zlib.crc32(subject.encode()) % 2 == 1


def _cached(name: str, make: Callable[[], Any]) -> Any:
    """Returns the stored array, and makes it first if need be. Piper says a word differently each time."""
    path = CACHE / f"{name}.npy"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path, make())
    return np.load(path)


@cache
def _piper_voice(voice: str) -> Any:
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession, SessionOptions
    from piper import PiperConfig, PiperVoice

    model, config = (hf_hub_download("rhasspy/piper-voices", f"en/{voice}.{kind}") for kind in ("onnx", "onnx.json"))
    options = SessionOptions()
    options.intra_op_num_threads = 1  # more would only spin on a busy machine
    return PiperVoice(InferenceSession(model, options), PiperConfig.from_dict(json.loads(Path(config).read_text())))


def _piper(voice: str, word: str) -> Floats:
    speaker = _piper_voice(voice)
    said = np.concatenate([each.audio_float_array for each in speaker.synthesize(f"{word.capitalize()}.")])
    return resample_poly(said, RATE_HZ, speaker.config.sample_rate)


def _real_words(held_out: bool) -> Iterator[Example]:
    """Yields words that are cut from read sentences. Their spelling and their times are model-labelled."""
    folder, by_reader = DATA / "speech/librispeech", dict[str, list[str]]()
    for row in labelled(folder):
        if _is_held_out(row["subject"]) == held_out:
            by_reader.setdefault(row["subject"], []).append(row["path"])
    for reader, names in by_reader.items():
        found = []
        for name in names[:CLIPS_PER_READER]:
            sound = read_sound(folder / name)
            timed = [(word, float(start), float(end)) for word, start, end in _cached(name, partial(_align, sound))]
            for before, (word, start_s, end_s), after in zip(timed, timed[1:], timed[2:]):
                if end_s - start_s >= MIN_WORD_S and min(start_s - before[2], after[1] - end_s) >= MIN_GAP_S:
                    cut = sound[round((start_s - MIN_GAP_S * 0.7) * RATE_HZ) : round((end_s + MIN_GAP_S) * RATE_HZ)]
                    faded = np.minimum(1, np.minimum(np.arange(len(cut)), np.arange(len(cut))[::-1]) / 160)
                    found.append(Example("Cut from LibriSpeech", reader, word, in_quiet(cut * faded)))
        yield from found[:WORDS_PER_READER]


@cache
def _aligner() -> Any:
    from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

    return Wav2Vec2Processor.from_pretrained(ALIGNER), Wav2Vec2ForCTC.from_pretrained(ALIGNER)


def _align(sound: Floats) -> list[tuple[str, float, float]]:
    """Returns each word with its start and end in seconds, by wav2vec 2.0."""
    import torch

    processor, model = _aligner()
    with torch.no_grad():
        letters = model(**processor(sound, sampling_rate=RATE_HZ, return_tensors="pt")).logits[0].argmax(dim=-1)
    return [
        (each["word"].lower(), each["start_offset"] * ALIGNER_STEP_S, each["end_offset"] * ALIGNER_STEP_S)
        for each in processor.tokenizer.decode(letters, output_word_offsets=True).word_offsets
    ]
