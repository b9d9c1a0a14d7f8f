"""Speech detection, who speaks, lip sync and turn ends."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from readroom.core.arrays import Floats, Image
from readroom.core.items import Frame, Sound
from readroom.events import Event, Presence
from readroom.sources.media_file import MediaFile
from readroom.training.extract import read_sound
from shared_data import CLIPS, DATA, Runner, Tally, publish, spans, table

GRID = sorted((CLIPS / "grid").glob("*.mpg"))
FPS, SILENT_FRAMES = 25, 6  # nobody in GRID has begun to speak by then
TIMEOUTS_S = (0.4, 0.6, 0.8, 1.0, 1.2)


def speech_detection() -> Tally:
    """Every 10 ms, from the onsets of `speech` events."""
    runner, tally = Runner(cues=["speech"]), Tally()
    for path in sorted((DATA / "sound/vad").glob("*.flac")):
        segments = np.array(path.with_suffix(".scv").read_text().strip().split(",")[1:], float).reshape(-1, 3)
        heard = spans(runner.events(MediaFile(path)), "speech")
        for start, end, is_speech in segments.tolist():
            for t in np.arange(start, end, 0.01):
                tally.add(bool(is_speech), any(a <= t < b for a, b in heard), 0.01)
    return tally


@cache
def take(path: Path) -> tuple[list[Image], Floats]:
    return [piece.bgr for piece in MediaFile(path) if isinstance(piece, Frame) and piece.bgr is not None], read_sound(
        path
    )


def composite(columns: Sequence[Sequence[Image]], sound: Floats, shift_s: float = 0) -> Iterator[Frame | Sound]:
    """Takes side by side, with the sound late by `shift_s`."""
    sound, block = np.roll(sound, round(shift_s * 16000)), 16000 // FPS
    for index, pictures in enumerate(zip(*columns)):
        yield Sound(index / FPS, sound[index * block : (index + 1) * block], 16000)
        yield Frame.of(np.hstack(pictures), index / FPS)


def silent(path: Path) -> list[Image]:
    """The moments before they speak, to and fro."""
    first = take(path)[0][:SILENT_FRAMES]
    return (first + first[::-1]) * 7


def side_of_speaker(events: Sequence[Event]) -> int | None:
    """0 for left and 1 for right, by the `end` of the longest speech."""
    ends = [event for event in events if event.type == "speech" and event.phase == "end"]
    lengths = [end - start for start, end in spans(events, "speech")]
    speaker = ends[int(np.argmax(lengths))].person if ends else None
    boxes = [event.box for event in events if isinstance(event, Presence) and event.person == speaker]
    return int(boxes[0].x0 + boxes[0].x1 > 1) if boxes else None


def active_speaker() -> list[tuple[str, int, str]]:
    runner = Runner(cues=["speech"])
    results: dict[str, list[bool]] = {}
    for index, (heard, other) in enumerate(itertools.permutations(GRID, 2)):
        (pictures, sound), side = take(heard), index % 2
        for case, beside in (("One mouth moves", silent(other)), ("Both move, one is heard", take(other)[0])):
            events = runner.events(composite([pictures, beside][:: 1 - 2 * side], sound))
            results.setdefault(case, []).append(side_of_speaker(events) == side)
        off_screen = side_of_speaker(runner.events(composite([silent(other)], sound))) is None
        results.setdefault("A voice off screen is given to nobody", []).append(off_screen)
    for path, shift_s in itertools.product(GRID, (0.4, -0.4, 0)):
        states = runner.frames(composite([take(path)[0]], take(path)[1], shift_s))
        sync = states[-1][1][0].lip_sync
        case = "Sound shifted by 400 ms is told as out of sync" if shift_s else "Sound in sync is told as in sync"
        results.setdefault(case, []).append(sync is not None and (abs(sync.offset_s) > 0.2) == bool(shift_s))
    return [(case, len(each), f"{np.mean(each):.0%}") for case, each in results.items()]


def turn_ends() -> list[tuple[str, int, str, str]]:
    """Both methods work on the same detected speech."""
    runner, turns = Runner(cues=["speech", "turn_end"]), dict[str, list[tuple[float, float, str]]]()
    for fields in map(str.split, (DATA / "sound/turns/turns.rttm").read_text().splitlines()):
        turns.setdefault(fields[1], []).append((float(fields[3]), float(fields[3]) + float(fields[4]), fields[7]))
    results: dict[str, tuple[list[float], list[float]]] = {}
    minutes = 0.0
    for name, labelled in turns.items():
        events = runner.events(MediaFile(DATA / "sound/turns" / f"{name}.opus"))
        heard, minutes = spans(events, "speech"), minutes + 0.5
        cuts = {"`turn_end`": [(event.onset, event.t) for event in events if event.type == "turn_end"]}
        for wait_s in TIMEOUTS_S:
            pauses = itertools.pairwise([*heard, (30.0, 30.0)])
            cuts[f"silence of {wait_s} s"] = [(a[1], a[1] + wait_s) for a, b in pauses if b[0] - a[1] >= wait_s]
        for method, found in cuts.items():
            delays, false = results.setdefault(method, ([], []))
            for onset, t in found:
                (delays if _ends_a_turn(labelled, onset) else false).append(t - onset)
    return [
        (method, len(delays), f"{np.mean(delays):.2f} s", f"{len(false) / minutes:.1f}")
        for method, (delays, false) in results.items()
    ]


def _ends_a_turn(labelled: list[tuple[float, float, str]], t: float) -> bool:
    """Unless the same person goes on, before anyone else and within two seconds."""
    _, end, speaker = max((turn for turn in labelled if turn[0] < t), key=lambda turn: turn[1], default=(0, 0, ""))
    start, _, following = min((turn for turn in labelled if turn[0] >= t), default=(np.inf, 0, ""))
    return end < t + 0.5 and (following != speaker or start - t > 2)


if __name__ == "__main__":
    publish("accuracy.md", "speaker", table(["Case", "Clips", "Right"], active_speaker()))
    publish(
        "accuracy.md", "turns", table(["Method", "Turn ends found", "Mean delay", "False cuts a minute"], turn_ends())
    )
