"""Who speaks, and to whom, on the talking video and on composites of it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.conversation import FPS, composite
from readroom import Landmarks
from readroom.core.items import Frame, Sound
from readroom.core.numeric import Floats, Image
from readroom.events import Event, Presence, Turn
from readroom.sources.framer import RATE_HZ
from readroom.sources.media_file import MediaFile
from readroom.training.extract import read_sound
from testbed.shared_data import CLIPS, DATA, Runner, is_held_out, labelled, publish, table

FOLDER = DATA / "video/talking"
HEIGHT_PX, SECONDS, HANDOVER_S = 360, 14, 7.0
SILENT_CLIPS, VOICES_EACH = ("wave.mp4", "still.mp4", "nod.mp4"), 4
TURNED_DEG = (25, 60)


class Said(NamedTuple):
    start: float
    end: float
    side: int | None
    """0 for the picture's left half, 1 for its right, and None for nobody."""


@cache
def runner() -> Runner:
    return Runner(cues=["speech", "turn"])


def talkers(held_out: bool) -> list[Path]:
    paths = (FOLDER / row["path"] for row in labelled(FOLDER) if is_held_out(row["subject"]) == held_out)
    return [path for path in paths if MediaFile(path).has_sound]


@lru_cache(2)
def pictures(path: Path) -> list[Image]:
    """At one height and one rate."""
    shown: list[Image] = []
    for frame in (each for each in MediaFile(path) if isinstance(each, Frame)):
        while frame.bgr is not None and len(shown) < min(SECONDS * FPS, frame.t * FPS + 0.5):
            size = (frame.width * HEIGHT_PX // frame.height, HEIGHT_PX)
            shown.append(np.asarray(cv2.resize(frame.bgr, size, interpolation=cv2.INTER_AREA), np.uint8))
    return shown


def side_by_side(left: Path, right: Path, sound: Floats) -> Iterator[Frame | Sound]:
    width = max(pictures(each)[0].shape[1] for each in (left, right))
    widened = [
        [np.pad(each, ((0, 0), (0, width - each.shape[1]), (0, 0))) for each in pictures(path)]
        for path in (left, right)
    ]
    return composite(widened, sound)


def said(events: Sequence[Event]) -> list[Said]:
    """By each span's `end`."""
    sides = {each.person: int(each.box.x0 + each.box.x1 > 1) for each in events if isinstance(each, Presence)}
    onsets = {each.id: each.onset for each in events if each.phase == "start"}
    ends = (each for each in events if each.type == "speech" and each.phase == "end")
    return [Said(onsets[each.id], each.onset, sides.get(each.person)) for each in ends]


def row(title: str, clips: int, judged: Iterable[tuple[Said, bool]]) -> list[object]:
    lengths, right = np.array([(span.end - span.start, is_right) for span, is_right in judged]).T
    return [title, clips, f"{right.mean():.0%} of {len(right)}", f"{np.average(right, weights=lengths):.0%}"]


@cache
def alone(path: Path) -> tuple[list[Event], list[Frame | Sound]]:
    """The events, and the clip with its pictures cut down to the face's mesh."""
    events, meshes = [], list[Frame | Sound](MediaFile(path).sounds())
    for item, found, people in runner().steps(MediaFile(path)):
        events += found
        if isinstance(item, Frame) and people and people[0].face:
            meshes.append(Frame(item.t, item.width, item.height, landmarks=(Landmarks(face=people[0].face.points),)))
    return events, sorted(meshes, key=lambda each: each.t)


@cache
def off_screen(name: str) -> list[list[Event]]:
    voices = talkers(True)[:VOICES_EACH]
    return [runner().events(composite([pictures(CLIPS / name)], read_sound(each))) for each in voices]


def speakers() -> Iterator[list[object]]:
    paths = talkers(held_out=True)
    judged = ((span, span.side is not None) for path in paths for span in said(alone(path)[0]))
    yield row("Alone, and given the voice", len(paths), judged)
    both, handed = [], []
    for index, (first, second) in enumerate(itertools.pairwise([*paths, paths[0]])):
        side, cut = index % 2, round(HANDOVER_S * RATE_HZ)
        left, right = (second, first) if side else (first, second)
        heard = said(runner().events(side_by_side(left, right, read_sound(first))))
        both += [(span, span.side == side) for span in heard]
        if index % 2 and min(len(pictures(each)) for each in (first, second)) == SECONDS * FPS:
            sound = np.concatenate([read_sound(first)[:cut], read_sound(second)[cut:]])
            handed.append(list(_judged_around_handover(said(runner().events(side_by_side(left, right, sound))), side)))
    yield row("Both mouths move, one is heard", len(paths), both)
    yield row("Both move, and the voice changes halfway", len(handed), itertools.chain(*handed))
    for name in SILENT_CLIPS:
        judged = ((span, span.side is None) for events in off_screen(name) for span in said(events))
        yield row(f"A voice off screen over `{name}`, given to nobody", VOICES_EACH, judged)


def _judged_around_handover(heard: Sequence[Said], first_side: int) -> Iterator[tuple[Said, bool]]:
    for span in heard:
        if span.start < HANDOVER_S:
            yield span._replace(end=min(span.end, HANDOVER_S)), span.side == first_side
        if span.end > HANDOVER_S:
            yield span._replace(start=max(span.start, HANDOVER_S)), span.side == 1 - first_side


def in_company(pieces: Iterable[Frame | Sound], degrees: float) -> Iterator[Frame | Sound]:
    """Their mesh, turned by this toward a still copy of it on the picture's right."""
    turn, listener = cv2.Rodrigues(np.radians([0.0, -degrees, 0]))[0], None
    for piece in pieces:
        if isinstance(piece, Frame):
            mesh = piece.landmarks[0].face
            mesh, centre = mesh - mesh.mean(axis=0), (1.5 * piece.width, piece.height / 2, 0)
            listener = listener or Landmarks(face=mesh + centre + (piece.width, 0, 0))
            people = (Landmarks(face=mesh @ turn.T + centre), listener)
            piece = Frame(piece.t, 3 * piece.width, piece.height, landmarks=people)
        yield piece


def addressed() -> str:
    paths, turned = talkers(held_out=True), np.linspace(*TURNED_DEG, len(talkers(held_out=True)))
    cases = {
        ("Talks to the camera", True): [alone(path)[0] for path in paths],
        ("The same mesh, beside a listener", True): [runner().events(in_company(alone(x)[1], 0)) for x in paths],
        (f"That mesh turned {TURNED_DEG[0]}° to {TURNED_DEG[1]}° to the listener", False): [
            runner().events(in_company(alone(path)[1], degrees)) for path, degrees in zip(paths, turned)
        ],
        ("A voice off screen, over a silent face", False): [x for name in SILENT_CLIPS for x in off_screen(name)],
        ("`two_people.mp4`", False): [runner().events(MediaFile(CLIPS / "two_people.mp4"))],
        ("`interview.mp4`, where both face the camera", False): [runner().events(MediaFile(CLIPS / "interview.mp4"))],
    }
    rows, truths, scores = [], list[bool](), list[float]()
    for (title, truth), runs in cases.items():
        found = [each.addressed for events in runs for each in events if isinstance(each, Turn)]
        right = sum((each >= 0.5) == truth for each in found)
        rows.append([title, "yes" if truth else "no", f"{right} of {len(found)}", f"{np.median(found):.2f}"])
        truths, scores = truths + [truth] * len(found), scores + found
    text = table(["Case", "Addressed", "Turns on the right side of 0.5", "Median"], rows)
    return f"{text}\n\nThe AUC over all of these turns is {roc_auc_score(truths, scores):.2f}."


if __name__ == "__main__":
    publish("speakers", table(["Case", "Clips", "Spans right", "Time right"], speakers()))
    publish("addressed", addressed())
