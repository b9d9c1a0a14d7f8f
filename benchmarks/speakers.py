"""Measures who is named as the speaker, and whom they address, on the held-out people of the talking video.

Each picture goes through the engine once. Its meshes are then placed in scenes with one voice or another, and these
go through the engine again, as a host's landmarks.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from readroom import Event, Landmarks, Presence, Turn
from readroom.core.items import Frame, Sound
from readroom.core.numeric import Floats
from readroom.sources.framer import RATE_HZ
from readroom.sources.media_file import MediaFile
from readroom.training.extract import read_sound
from testbed.shared_data import CLIPS, DATA, Runner, is_held_out, labelled, publish, table

FOLDER = DATA / "video/talking"
FULL_HEIGHT_PX = 360
SMALL_HEIGHT_PX = 100  # the outer eye corners are then about 28 pixels apart
PLACE_PX = 800  # the width that each person gets in a scene, and its height
FPS = 30
MAX_LENGTH_S = 14.0
HANDOVER_S = 7.0
LATE_S = 0.2
SILENT_CLIPS = ("nod.mp4", "wave.mp4", "still.mp4")
VOICES_PER_SILENT_CLIP = 4
MIN_TURN_DEG = 25
MAX_TURN_DEG = 60

Meshes = dict[int, Floats | None]
"""A clip's largest face, by the frame's number at `FPS`. It is None where the mesh was only carried along."""


class Span(NamedTuple):
    """Holds a span of speech, and the places of those named by its start and end: 0 is the left, None nobody."""

    start: float
    end: float
    first_place: int | None
    place: int | None


@cache
def runner(*, cues_only: bool = False, with_turns: bool = False) -> Runner:
    """Returns an engine that uses the network, or with `cues_only` the rule."""
    return Runner(cues=["speech", "turn"] if with_turns else ["speech"], cues_only=cues_only)


@cache
def talkers() -> list[Path]:
    """Returns the clips of the people who had no part in training, or in choosing thresholds."""
    paths = (FOLDER / row["path"] for row in labelled(FOLDER) if is_held_out(row["subject"]))
    return [path for path in paths if MediaFile(path).has_sound]


@cache
def voice(path: Path) -> Floats:
    """Returns a clip's sound."""
    return read_sound(path)


@cache
def meshes(path: Path, height_px: int = FULL_HEIGHT_PX) -> Meshes:
    """Returns the meshes that the engine finds in a clip at this size, moved to the middle of one place."""

    def resized() -> Iterator[Frame]:
        for frame in itertools.takewhile(lambda each: each.t < MAX_LENGTH_S, MediaFile(path)):
            if isinstance(frame, Frame) and frame.bgr is not None:
                size = (frame.width * height_px // frame.height, height_px)
                yield Frame.of(np.asarray(cv2.resize(frame.bgr, size, interpolation=cv2.INTER_AREA), np.uint8), frame.t)

    found: Meshes = {}
    for t, people in runner().frames(resized()):
        if faces := [each.face for each in people if each.face]:
            face = max(faces, key=lambda each: each.width_px)
            centred = face.points - face.points.mean(axis=0) + np.array([PLACE_PX / 2, PLACE_PX / 2, 0], np.float32)
            found[round(t * FPS)] = None if face.is_carried else centred
    return found


def scene(faces: Sequence[Meshes], sound: Floats) -> Iterator[Frame | Sound]:
    """Yields the faces side by side, with a sound, for as long as all of them last."""
    for index in range(min(len(sound) * FPS // RATE_HZ, *(max(each, default=0) for each in faces))):
        first, last = index * RATE_HZ // FPS, (index + 1) * RATE_HZ // FPS
        yield Sound(first / RATE_HZ, sound[first:last], RATE_HZ)
        people = tuple(
            Landmarks(face=mesh + np.array([place * PLACE_PX, 0, 0]))
            for place, each in enumerate(faces)
            if (mesh := each.get(index)) is not None
        )
        if people:
            yield Frame(index / FPS, len(faces) * PLACE_PX, PLACE_PX, landmarks=people)


def spans_of(events: Sequence[Event], places: int) -> list[Span]:
    """Returns the spans of speech in a scene with this many places."""
    seen = {each.person: int((each.box.x0 + each.box.x1) / 2 * places) for each in events if isinstance(each, Presence)}
    starts = {each.id: each for each in events if each.phase == "start"}
    ends = (each for each in events if each.type == "speech" and each.phase == "end")
    return [Span(starts[x.id].onset, x.onset, seen.get(starts[x.id].person), seen.get(x.person)) for x in ends]


class Trial(NamedTuple):
    """Holds a scene, and the place of its speaker before `HANDOVER_S` and after."""

    faces: Sequence[Meshes]
    sound: Floats
    place: int | None
    later_place: int | None

    def judged(self, engine: Runner) -> Iterator[tuple[Span, int | None]]:
        """Yields each span with its true place. A span across a handover counts as two."""
        for span in spans_of(engine.events(scene(self.faces, self.sound)), len(self.faces)):
            if self.place == self.later_place or span.end <= HANDOVER_S:
                yield span, self.place
            elif span.start >= HANDOVER_S:
                yield span, self.later_place
            else:
                yield span._replace(end=HANDOVER_S), self.place
                yield span._replace(start=HANDOVER_S, first_place=None), self.later_place


def off_screen(name: str) -> list[Trial]:
    """Returns scenes of a silent face under other people's voices."""
    return [Trial([meshes(CLIPS / name)], voice(each), None, None) for each in talkers()[:VOICES_PER_SILENT_CLIP]]


def cases() -> dict[str, list[Trial]]:
    """Returns the trials of each case."""
    pairs = list(itertools.pairwise([*talkers(), talkers()[0]]))
    both, handed, cut = [], [], round(HANDOVER_S * RATE_HZ)
    for index, (heard, other) in enumerate(pairs):
        place, faces = index % 2, [meshes(heard, SMALL_HEIGHT_PX), meshes(other, SMALL_HEIGHT_PX)]
        both.append(Trial(faces[::-1] if place else faces, voice(heard), place, place))
        if place and min(len(voice(heard)), len(voice(other))) >= MAX_LENGTH_S * RATE_HZ:
            handed.append(Trial(faces, np.concatenate([voice(heard)[:cut], voice(other)[cut:]]), 0, 1))
    late = [each._replace(sound=np.pad(each.sound, (round(LATE_S * RATE_HZ), 0))) for each in both]
    return {
        "A lone speaker": [Trial([meshes(heard)], voice(heard), 0, 0) for heard, _ in pairs],
        "Two small faces talk, one is heard": both,
        "Off screen, over someone who talks unheard": [Trial([meshes(x)], voice(y), None, None) for y, x in pairs],
        **{f"Off screen, over `{name}`": off_screen(name) for name in SILENT_CLIPS},
        "Two small faces talk, and the voice changes halfway": handed,
        f"Two small faces talk, and the sound is {LATE_S} s late": late,
    }


def scores(trials: Sequence[Trial], engine: Runner) -> list[str]:
    """Returns the share of spans and of time that is right, and how many spans named the wrong person at all."""
    judged = [each for trial in trials for each in trial.judged(engine)]
    right = [span.place == truth for span, truth in judged]
    wrong = sum(bool({span.first_place, span.place} - {None, truth}) for span, truth in judged)
    time = np.average(right, weights=[span.end - span.start for span, _ in judged])
    return [f"{np.mean(right):.0%} of {len(right)}", f"{time:.0%}", str(wrong)]


def speakers() -> str:
    """Returns the table of who speaks, for the network and for the rule."""
    rows = [
        [title, len(trials), *scores(trials, runner()), *scores(trials, runner(cues_only=True))]
        for title, trials in cases().items()
    ]
    columns = [f"{name}: {what}" for name in ("Network", "Rule") for what in ("spans right", "time right", "misnamed")]
    return table(["Case", "Clips", *columns], rows)


def in_company(path: Path, degrees: float) -> Iterator[Frame | Sound]:
    """Yields a talker's mesh, turned by this toward a still copy of it on the picture's right."""
    turn, middle = cv2.Rodrigues(np.radians([0.0, -degrees, 0]))[0], np.array([PLACE_PX / 2, PLACE_PX / 2, 0])
    seen = {index: mesh for index, mesh in meshes(path).items() if mesh is not None}
    talker: Meshes = {index: (mesh - middle) @ turn.T + middle for index, mesh in seen.items()}
    listener: Meshes = dict.fromkeys(seen, next(iter(seen.values())))
    return scene([talker, listener], voice(path))


def addressed() -> str:
    """Returns the table of whether turns were said to the device."""
    paths, turns_deg = talkers(), np.linspace(MIN_TURN_DEG, MAX_TURN_DEG, len(talkers()))
    silent = [scene(each.faces, each.sound) for name in SILENT_CLIPS for each in off_screen(name)]
    scenes: dict[tuple[str, bool], Sequence[Iterable[Frame | Sound]]] = {
        ("Talks to the camera", True): [MediaFile(path) for path in paths],
        ("The same mesh, beside a listener", True): [in_company(path, 0) for path in paths],
        (f"That mesh turned {MIN_TURN_DEG}° to {MAX_TURN_DEG}° to the listener", False): [
            in_company(path, degrees) for path, degrees in zip(paths, turns_deg)
        ],
        ("A voice off screen, over a silent face", False): silent,
        ("`two_people.mp4`", False): [MediaFile(CLIPS / "two_people.mp4")],
        ("`interview.mp4`, where both face the camera", False): [MediaFile(CLIPS / "interview.mp4")],
    }
    rows, truths, values = [], list[bool](), list[float]()
    for (title, truth), runs in scenes.items():
        events = (event for pieces in runs for event in runner(with_turns=True).events(pieces))
        found = [each.addressed for each in events if isinstance(each, Turn)]
        right = sum((each >= 0.5) == truth for each in found)
        rows.append([title, "yes" if truth else "no", f"{right} of {len(found)}", f"{np.median(found):.2f}"])
        truths += [truth] * len(found)
        values += found
    text = table(["Case", "Addressed", "Turns on the right side of 0.5", "Median"], rows)
    return f"{text}\n\nThe AUC over all of these turns is {roc_auc_score(truths, values):.2f}."


if __name__ == "__main__":
    publish("speakers", speakers())
    publish("addressed", addressed())
