"""Posters, people who hold still, visitors who return, and frames that change their size.

Thresholds were chosen on the talking clips with even numbers, which `--even` measures. The rest are published.
Name parts to run only those: posters, passing, living, returning, resizing.
"""

import itertools
import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from readroom import Landmarks
from readroom.core.items import Frame
from readroom.core.numeric import Image
from readroom.vision.liveness import Liveness, face_of
from readroom.vision.region import Region
from testbed.poster_films import FAULTS, FPS, HEIGHT, WALL, WIDTH, Faults, filmed, hung, in_front
from testbed.presence import frames_of, runner, stays
from testbed.shared_data import CLIPS, DATA, labelled, publish, table

IS_EVEN = "--even" in sys.argv
HEADS_PX = (40, 70, 130)
STILL = ["still.mp4", "webcam_reading.mp4", "mead/*neutral*", "cremad/*NEU*.flv", "grid/*.mpg", "signing/*"]
KEPT_HEAD_PX = 90
KEPT_S = 16


class Shot(NamedTuple):
    t: float
    bgr: Image
    face: Region


@cache
def shots(path: Path) -> list[Shot]:
    """The frames that show a face, cropped around it and no larger than is needed."""
    found: list[Shot] = []
    for frame, _, people in runner().steps(frames_of(path, KEPT_S)):
        faces = [face_of(Landmarks(face=each.face.points)) for each in people if each.face]
        if isinstance(frame, Frame) and frame.bgr is not None and faces:
            face = max(faces, key=lambda each: each.size)
            if not found:
                scale = min(1.0, KEPT_HEAD_PX / face.size)
                left, top = (max(0, int((at - n * face.size) * scale)) for at, n in ((face.x, 2.2), (face.y, 1.4)))
            bgr = cv2.resize(frame.bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)[top:, left:]
            bgr = bgr[: 4 * KEPT_HEAD_PX, : round(4.4 * KEPT_HEAD_PX)].copy()
            found.append(Shot(frame.t, bgr, face.stretched(scale, scale).moved(-left, -top)))
    return found


@cache
def talking() -> list[Path]:
    """Half of the people, none of whom is in the other half."""
    rows = labelled(DATA / "video" / "talking")
    even = {row["subject"] for row in rows[::2]}
    return [DATA / "video" / "talking" / row["path"] for row in rows if (row["subject"] in even) == IS_EVEN]


def long_clips() -> list[list[Shot]]:
    return [each for each in map(shots, talking()) if len(each) > 11 * FPS]


def photos() -> Iterator[Shot]:
    """In turn, a GENKI photo and a frame of a talking clip."""
    rows = labelled(DATA / "faces" / "genki")[not IS_EVEN :: 14]
    for row, clip in zip(rows, itertools.cycle(long_clips())):
        bgr = cv2.imread(str(DATA / "faces" / "genki" / row["path"]))
        assert bgr is not None
        for person in runner().frames([Frame.of(bgr, 0, still=True)])[0][1][:1]:
            if person.face:
                yield Shot(0, bgr, Landmarks(face=person.face.points).head)
        yield clip[len(clip) // 2]


def posters() -> None:
    rows, supply = [], itertools.cycle(list(photos()))
    cases = [(name, faults, (), 12) for name, faults in FAULTS.items()]
    for name, faults, cues, count in [*cases, ("The same, with bodies followed", cases[-1][1], ("presence",), 9)]:
        found, lifelike = [], 0
        for seed, photo in zip(range(count), supply):
            wall = hung(photo.bgr, photo.face, HEADS_PX[seed % 3])
            events, liveness = [], Liveness()
            for frame, new, people in runner(*cues).steps(filmed([wall] * 8 * FPS, faults, seed)):
                events += new
                if isinstance(frame, Frame) and frame.bgr is not None and people and people[0].face:
                    liveness.compare(frame.bgr, face_of(Landmarks(face=people[0].face.points)), frame.t)
            found.append(stays(events))
            lifelike += liveness.has_shown_life
        found = [each for each in found if each]
        in_time = sum(each[0][2] - each[0][1] <= 5 for each in found)
        rows.append((name, len(found), in_time, sum(len(each) > 1 for each in found), lifelike))
    publish(
        "posters",
        table(["Camera", "Posters found", "Dropped within 5 s", "Came back", "Seemed to show life"], rows),
    )


def passing() -> None:
    """From the fifth second on, someone crosses in front of a poster, or stops there for three seconds."""
    rows, clips = [], long_clips()
    ways = {
        "Walks past it": ((5, 8), (-150, 630), 1.5),
        "Stops in front of it, then walks on": ((5, 6, 9, 10), (-150, 240, 240, 630), 1.3),
        "Stops half in front of it, then walks on": ((5, 6, 9, 10), (-150, 170, 170, 630), 1.3),
    }
    for times, places, nearer in ways.values():
        found = back = 0
        for index, (photo, clip) in enumerate(cases := list(zip(photos(), clips[3:15]))):
            wall = hung(photo.bgr, photo.face, 60)
            scenes = (
                in_front(wall, shot.bgr, shot.face, 60 * nearer, float(np.interp(step / FPS, times, places)))
                for step, shot in zip(range(round((times[-1] + 2.5) * FPS)), itertools.cycle(clip))
            )
            later = stays(runner(max_people=1).events(filmed(scenes, Faults(3, 0.5), index)))
            found += any(onset < np.mean(times) < t for who, onset, t in later if who != 1)
            back += sum(who == 1 for who, _, _ in later) > 1 or len({who for who, _, _ in later}) > 2
        rows.append((len(cases), found, back))
    films, found, back = np.sum(rows, axis=0)
    publish("passing", f"Of {films} films, they are found in {found}, and the poster comes back in {back}.")


def until_life(film: Sequence[Shot]) -> tuple[float, bool]:
    """The seconds until its first sign of life, if there is one, and whether it was taken for a poster."""
    liveness, wait_s = Liveness(), math.inf
    for shot in film:
        liveness.compare(shot.bgr, shot.face, shot.t)
        if liveness.has_shown_life:
            wait_s = min(wait_s, shot.t - film[0].t)
        if liveness.is_alive or liveness.flat_picture:
            break
    return wait_s, liveness.flat_picture is not None


def degraded(film: Iterable[Shot], head_px: float, light: float) -> Iterator[Shot]:
    random, scale = np.random.default_rng(0), 0.0
    for t, bgr, face in film:
        scale = scale or min(1.0, head_px / face.size)
        bgr = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        noise = 3 * random.standard_normal(bgr.shape, np.float32)
        yield Shot(t, cv2.add(bgr * np.float32(light), noise, dtype=cv2.CV_8U), face.stretched(scale, scale))


def living() -> None:
    """Each second of each clip is taken as an arrival, so that the quietest stretches are among them."""
    rows, still = [], [path for pattern in STILL for path in sorted(CLIPS.glob(pattern))]
    for name, paths in (("Talking", talking()), ("Still or neutral", still)):
        for view, head_px, light in (("as filmed", 0, 1), ("40 px", 40, 1), ("40 px, dim", 40, 0.35)):
            waits = []
            for film in map(shots, paths):
                film = list(degraded(film, head_px, light)) if head_px else film
                waits += [until_life(film[start:]) for start in range(0, max(1, len(film) - 5 * FPS), FPS)]
            soon = [sum(wait_s <= limit_s for wait_s, _ in waits) for limit_s in (0.5, 1.8)]
            rows.append((f"{name}, {view}", len(waits), sum(is_dropped for _, is_dropped in waits), *soon))
    header = ["People", "Arrivals", "Dropped", "Life shown within 0.5 s", "Within 1.8 s"]
    publish("living", table(header, rows))


def returning() -> None:
    """Two seconds of one person, a gap, and a later stretch of them or of another, on one wall and at one size."""
    rows, clips, wall = [], long_clips(), np.full((HEIGHT, WIDTH, 3), WALL, np.uint8)

    def keeps_id(first: list[Shot], second: list[Shot], gap_s: float, light: float) -> bool:
        def cut_in(film: list[Shot], t: float, light: float) -> Iterator[Frame]:
            for index, shot in enumerate(film):
                y = max(0.3 * HEIGHT, HEIGHT + 2 - (len(shot.bgr) - shot.face.y) * 70 / shot.face.size)
                bgr = in_front(wall, shot.bgr, shot.face, 70, WIDTH / 2, y)
                yield Frame.of(cv2.convertScaleAbs(bgr, alpha=light), t + index / FPS)

        gap = (Frame.of(wall, 2 + index / 5) for index in range(round(5 * gap_s)))
        frames = [*cut_in(first[: 2 * FPS], 0, 1), *gap, *cut_in(second[10 * FPS :][:FPS], 2 + gap_s, light)]
        return {each.id for each in runner().frames(frames)[-1][1] if each.face} == {1}

    for gap_s, light in ((1, 1), (4, 0.8), (10, 1)):
        same = sum(keeps_id(each, each, gap_s, light) for each in clips)
        pairs = [(each, clips[index - gap_s]) for index, each in enumerate(clips)]
        other = sum(keeps_id(*pair, gap_s, light) for pair in pairs)
        name = f"{gap_s} s" + ("" if light == 1 else f", then {1 - light:.0%} darker")
        rows.append((name, f"{same} of {len(clips)}", f"{other} of {len(pairs)}"))
    publish("returning", table(["Hidden for", "The same person keeps the id", "Another person gets it"], rows))


def resizing() -> None:
    """The size changes every second, against the same frames at the middle size throughout."""
    scales, counts = ((1, 1), (0.5, 0.49), (0.75, 0.76)), {"Constant": Counter[str](), "Changing": Counter[str]()}
    cues = ("presence", "proximity", "nod", "head_shake", "shrug", "lean_in", "wave", "brow_raise", "blink")

    def resized(frame: Frame, x: float, y: float) -> Frame:
        assert frame.bgr is not None
        bgr = cv2.resize(frame.bgr, None, fx=x, fy=y, interpolation=cv2.INTER_AREA)
        return replace(frame, width=bgr.shape[1], height=bgr.shape[0], bgr=bgr)

    for path in talking()[:6]:
        frames = list(frames_of(path, 8))
        for name, tally in counts.items():
            film = (resized(each, *scales[int(each.t) % 3 if name == "Changing" else 2]) for each in frames)
            tally.update(each.type for each in runner(*cues).events(film) if each.phase != "end")
    steady, changing = counts.values()
    publish("resizing", ", ".join(f"`{cue}` {changing[cue]} ({steady[cue]})" for cue in cues) + ".")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    parts = [posters, passing, living, returning, resizing]
    for part in [each for each in parts if each.__name__ in sys.argv] or parts:
        part()
