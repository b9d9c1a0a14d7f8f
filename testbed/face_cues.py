"""Scores the face's cues on labelled data: GENKI, Pointing'04, CEW and EyeBlink8."""

import csv
import gzip
import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from readroom import Event
from readroom.core.emitter import Emitter
from readroom.core.options import Options
from readroom.core.state import Box, Face, Gaze, Head, Person
from readroom.cues.cue import Cue, Moment
from readroom.cues.eyelids import BlinkCue
from readroom.sources.media_file import MediaFile
from testbed.shared_data import DATA, Runner, Tally, labelled

BLINK_FPS = 30
BLINK_SLACK_S = 0.15
LAST_FITTED_POSE_SUBJECT = 7


def genki(every: int = 2) -> tuple[Tally, float, float, int]:
    """Returns the tally of smiles, their accuracy, the mean error of yaw in degrees, and the number of photos.

    It uses the odd rows, since the thresholds were set on the even ones.
    """
    runner, smiles, errors = Runner(cues=["smile"]), Tally(), []
    rows = labelled(DATA / "faces/genki")[1::every]
    for row in rows:
        ((_, people),) = runner.frames(MediaFile(DATA / "faces/genki" / row["path"]))
        main = min(people, key=lambda person: person.distance_m or np.inf, default=None)
        smiles.add(row["smile"] == "1", main is not None and "smile" in main.active)
        if main and main.head:
            errors.append(abs(main.head.yaw - np.degrees(float(row["yaw"]))))
    return smiles, 1 - (smiles.false + smiles.missed) / len(rows), float(np.mean(errors)), len(rows)


def head_poses() -> list[tuple[float, float | None]]:
    """Returns the true and the measured yaw of each photo of the people that the yaw's curve was not fitted to."""
    runner, folder, poses = Runner(cues=[]), DATA / "faces/head_poses", []
    for row in labelled(folder):
        if int(row["subject"]) > LAST_FITTED_POSE_SUBJECT:
            ((_, people),) = runner.frames(MediaFile(folder / row["path"]))
            found = next((person.head.yaw for person in people if person.head), None)
            poses.append((-float(row["pan_deg"]), found))  # their pan is positive to the picture's left
    return poses


def closed_eyes() -> Tally:
    """Scores `eyes_closed` on CEW. GENKI's photos stand for open eyes, though a few of its smiles shut them."""
    runner, tally = Runner(cues=["eyes_closed"]), Tally()
    for truth, folder, every in ((True, "closed_eyes", 1), (False, "genki", 8)):
        for path in sorted((DATA / "faces" / folder).glob("*.jpg"))[::every]:
            tally.add(truth, any(event.type == "eyes_closed" for event in runner.events(MediaFile(path))))
    return tally


def run_cue(cue: type[Cue[Any]], states: Iterable[tuple[float, Person]]) -> list[Event]:
    """Returns the events of one cue over a person's states, for data that holds measurements and no pictures."""
    emitter = Emitter(frozenset({cue.event.type}))
    watcher = cue(emitter, 1, Options(), {})
    for t, person in states:
        emitter.advance(t)
        watcher.step(person, Moment(t))
    return emitter.take()


def blinks(files: slice = slice(1, None)) -> Tally:
    """Scores `blink` on dlib's eye aspect ratio, which tests the cue and not our eye network.

    The first series is left out by default, since the thresholds were set on it.
    """
    tally, nobody = Tally(), Person(1, Box(0, 0, 1, 1), 0)
    for path in sorted((DATA / "faces/blinks").glob("*.csv.gz"))[files]:
        with gzip.open(path, "rt") as file:
            rows = [(int(r["frame"]) / BLINK_FPS, float(r["ear"] or 0), r["tag"] != "0") for r in csv.DictReader(file)]
        faces = (Face(np.zeros(0), np.zeros(0), {}, aspect, 100, Gaze(0, 0)) for _, aspect, _ in rows)
        people = (Person(1, nobody.box, 0, head=Head(0, 0, 0), face=f) if f.eye_aspect else nobody for f in faces)
        found = [event.onset for event in run_cue(BlinkCue, zip((t for t, _, _ in rows), people))]
        for closed, run in itertools.groupby(rows, key=lambda row: row[2]):
            if closed:
                times = [t for t, _, _ in run]
                match = [t for t in found if times[0] - BLINK_SLACK_S <= t <= times[-1] + BLINK_SLACK_S][:1]
                tally.add(True, bool(match))
                found = [t for t in found if t not in match]
        tally.false += len(found)
        tally.minutes += len(rows) / BLINK_FPS / 60
    return tally
