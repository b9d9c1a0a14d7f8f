"""Makes scenes in which a host speaks into a measured room, and someone speaks over it."""

import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import fftconvolve

import readroom
from readroom.core.items import Sound
from readroom.core.numeric import Floats
from readroom.sources.framer import RATE_HZ
from readroom.training.extract import read_sound
from testbed.shared_data import DATA, labelled

HELD_OUT_ROOMS = ("lecture", "meeting", "kitchen", "corridor")
ECHO_LOUDER_DB = (10, 5, 0, -5)
ECHO_RMS = 0.05
SAID_S = 3.0
BLOCK = 800  # in samples
sound_of = cache(read_sound)


class Scene(NamedTuple):
    """Holds one scene's sounds at 16 kHz, and when the person begins to speak."""

    room: str
    played: Floats
    echo: Floats
    """What the microphone hears of the host, with the room's hiss."""
    said: Floats
    """What the microphone hears of the person."""
    onsets: tuple[float, ...]
    echo_louder_db: float


def onset_of(speech: Floats) -> int:
    """Returns the sample at which speech begins: the first 10 ms that are within 20 dB of the loudest."""
    levels = speech[: len(speech) // 160 * 160].reshape(-1, 160).std(axis=1)
    return 160 * int(np.argmax(levels > 0.1 * levels.max()))


def _by_subject(folder: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for row in labelled(folder):
        found.setdefault(row["subject"], []).append(folder / row["path"])
    return found


def scenes(count: int, held_out: bool, seconds: float = 24.0) -> Iterator[Scene]:
    """Yields scenes in which the host speaks throughout. The person speaks 2 to 6 s in, and in the second half."""
    readers = [
        clips
        for reader, clips in _by_subject(DATA / "speech/librispeech").items()
        if zlib.crc32(reader.encode()) % 2 == held_out
    ]
    rooms = [each for each in _by_subject(DATA / "sound/rooms").items() if (each[0] in HELD_OUT_ROOMS) == held_out]
    size = round(seconds * RATE_HZ)
    for index in range(count):
        random = np.random.default_rng([index, held_out])
        room, responses = rooms[index % len(rooms)]
        host, person = (readers[each] for each in random.choice(len(readers), 2, replace=False))
        loudspeaker, mouth = (sound_of(responses[each]) for each in random.choice(len(responses), 2, replace=False))
        sentences = [sound_of(host[each]) for each in random.permutation(len(host))]
        played = np.concatenate([each[onset_of(each) :] for each in sentences])[:size]
        echo = fftconvolve(np.pad(played, (round(random.uniform(0, 0.2) * RATE_HZ), 0)), loudspeaker)[:size]
        echo *= ECHO_RMS / echo.std()
        said, louder_db = np.zeros(size), ECHO_LOUDER_DB[index // len(rooms) % len(ECHO_LOUDER_DB)]
        onsets = (random.uniform(2, 6), random.uniform(seconds / 2, seconds - SAID_S - 1))
        for onset in onsets:
            words = sound_of(person[random.integers(len(person))])
            words = words[onset_of(words) :][: round(SAID_S * RATE_HZ)]
            heard = fftconvolve(words, mouth[max(0, int(np.abs(mouth).argmax()) - 40) :])
            heard *= ECHO_RMS / heard[: len(words)].std() * 10 ** (-louder_db / 20)
            part = said[round(onset * RATE_HZ) :][: len(heard)]
            part += heard[: len(part)]
        echo += random.normal(0, ECHO_RMS * 10 ** (-random.uniform(30, 45) / 20), size)
        yield Scene(room, played, echo.astype(np.float32), said.astype(np.float32), onsets, louder_db)


def blocks(heard: Floats, played: Floats | None = None) -> Iterator[Sound]:
    """Yields the sound in blocks of 0.1 s, with any playback as a channel of the same device."""
    for start in range(0, len(heard) if played is None else min(len(heard), len(played)) - 1600, 1600):
        part = slice(start, start + 1600)
        yield Sound(start / RATE_HZ, heard[part], RATE_HZ, None if played is None else played[part])


def with_slip(echo: Floats, at_s: float, by_s: float) -> Floats:
    """Returns the echo with all from `at_s` on later by `by_s`, as after an underrun. Below 0, sound is lost."""
    at, by = round(at_s * RATE_HZ), round(by_s * RATE_HZ)
    gap = np.random.default_rng(0).normal(0, 3e-4, max(by, 0))
    return np.concatenate([echo[:at], gap, echo[at + max(-by, 0) :], np.zeros(max(-by, 0))])[: len(echo)]


def events_of(heard: Floats, played: Floats, clock_error_s: float = 0.0, **options: object) -> list[readroom.Event]:
    """Returns a room's events for a second of quiet and then `heard`. The playback is pushed whole, as it begins."""
    events: list[readroom.Event] = []
    quiet = np.random.default_rng(0).normal(0, 3e-4, RATE_HZ)
    with readroom.Room(cues=["speech", "interruption", "turn"], **options) as room:  # type: ignore[arg-type]
        room.on()(events.append)
        for index, block in enumerate(np.concatenate([quiet, heard]).reshape(-1, BLOCK)):
            if index * BLOCK == len(quiet):
                room.push_playback(played, RATE_HZ, 1.0 + clock_error_s)
            room.push_audio(block, RATE_HZ, index * BLOCK / RATE_HZ)
    return events
