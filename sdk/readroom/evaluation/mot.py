"""Scores how well people are followed, on a folder in MOTChallenge's layout."""

import configparser
import csv
import json
import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from readroom.core import extras
from readroom.core.errors import InputError
from readroom.core.items import Frame
from readroom.core.options import Options, Precision
from readroom.core.outputs import FileKind, Output, begins_with
from readroom.datasets.text import open_text
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.evaluation.mot_scores import TrueBox, count, follow, scores
from readroom.sources.photo import read_photo
from readroom.vision.rect import Rect

MAX_PEOPLE = 32
PEDESTRIAN_CLASSES = (1, -1)  # MOT15 has no classes
PERSON_CLASSES = (*PEDESTRIAN_CLASSES, 2, 7, 8, 12)  # on a vehicle, sitting, a distractor and a reflection
MOT15_COLUMNS = 10  # its last three are a place in the world, and no class or visibility
REPORT = FileKind("a report of `readroom eval mot`", begins_with(rb'\{\s*"v": \d+,\s*"benchmark": "mot"'))
COLUMNS = {"recall": "Recall", "idf1": "IDF1", "purity": "One person", "false_share": "False"}


class MotSequence(NamedTuple):
    """One scene: its pictures in order, their rate, and the labelled boxes by frame, counted from 0."""

    name: str
    pictures: list[Path]
    fps: float
    truth: dict[int, list[TrueBox]]

    def frames(self) -> Iterator[Frame]:
        """Yields the pictures as frames, with nothing of their names."""
        for index, path in enumerate(tqdm(self.pictures, self.name, unit="frame", disable=None, leave=False)):
            yield Frame.of(read_photo(path)[0], index / self.fps)


def evaluate_tracking(
    path: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    sequences: Sequence[str] = (),
    precision: Precision = "auto",
) -> dict[str, Any]:
    """Replays each sequence under a folder, and returns the report that it also writes to `out`/report.json.

    Raises:
        InputError: The folder holds no labelled sequence, or a file in it can't be read.
    """
    extras.require("mot", "readroom eval mot")
    found = [read_sequence(folder) for folder in _folders(Path(path), sequences)]
    output = Output(Path(out or "eval-mot") / "report.json", REPORT, force=force)
    plan = Plan.of(Options(cues=["presence"], max_people=MAX_PEOPLE, precision=precision))
    models = Models(plan)
    models.prepare(plan)
    counts: dict[str, dict[str, Counter[str]]] = {}
    for sequence in found:
        followed = list(follow(sequence.frames(), plan, models))
        counts[sequence.name] = {who: count(sequence.truth, followed, who == "near") for who in ("near", "everyone")}
    report = {
        "v": 1,
        "benchmark": "mot",
        "sequences": {name: {who: scores(each[who]) for who in each} for name, each in counts.items()},
        "overall": {
            who: scores(sum((each[who] for each in counts.values()), Counter())) for who in ("near", "everyone")
        },
    }
    output.write(json.dumps(report, indent=1).encode())
    return report


def report_text(report: dict[str, Any]) -> str:
    """Returns a report as a table for the terminal."""
    rows = {**report["sequences"], "All": report["overall"]}
    width = max(map(len, rows))
    lines = []
    for who, title in (("near", "People a third of the picture high and 60% in view"), ("everyone", "Everyone")):
        lines += [title, " " * width + "".join(f"{heading:>12}" for heading in COLUMNS.values())]
        for name, row in rows.items():
            cells = ("-" if row[who][key] is None else f"{row[who][key]:.1%}" for key in COLUMNS)
            lines.append(name.ljust(width) + "".join(f"{cell:>12}" for cell in cells))
        lines.append("")
    return "\n".join(lines).rstrip()


def read_sequence(folder: Path) -> MotSequence:
    """Reads a sequence's seqinfo.ini and gt/gt.txt, and lists its pictures."""
    info, settings = folder / "seqinfo.ini", configparser.ConfigParser(interpolation=None)
    try:
        with open_text(info) as text:
            settings.read_file(text)
        section = settings["Sequence"]
        fps = float(section["frameRate"])
    except (OSError, configparser.Error, KeyError, ValueError):
        fps = math.nan
    if not 0 < fps < math.inf:
        raise InputError(f"{info}: expected a [Sequence] section with a frameRate above 0")
    pictures_folder = folder / Path(section.get("imDir", "img1")).name
    numbered = {int(each.stem): each for each in pictures_folder.glob("*.*") if each.stem.isdecimal()}
    truth = _read_truth(folder / "gt" / "gt.txt")
    wanted = range(1, max(len(numbered), max(truth, default=0) + 1) + 1)
    if (missing := next((number for number in wanted if number not in numbered), None)) is not None:
        raise InputError(f"{pictures_folder} has no picture of frame {missing}")
    return MotSequence(folder.name, [numbered[number] for number in wanted], fps, truth)


def _folders(root: Path, names: Sequence[str]) -> list[Path]:
    """Returns the labelled sequences: the folder itself, those in it, or those in its `train`."""
    patterns = ("gt/gt.txt", "*/gt/gt.txt", "train/*/gt/gt.txt")
    folders = sorted(file.parents[1] for pattern in patterns for file in root.resolve().glob(pattern))
    if not folders:
        raise InputError(f"{root} holds no sequence: expected folders that each have gt/gt.txt, img1/ and seqinfo.ini")
    if unknown := sorted(set(names) - {each.name for each in folders}):
        raise InputError(f"there is no sequence {unknown[0]!r}. There are: {', '.join(each.name for each in folders)}")
    return [each for each in folders if not names or each.name in names]


def _read_truth(path: Path) -> dict[int, list[TrueBox]]:
    truth = defaultdict(list)
    with open_text(path, errors="replace") as text:
        for line, row in enumerate(csv.reader(text), 1):
            try:
                numbers = [float(cell) for cell in row if cell.strip()]
            except ValueError:
                numbers = [math.nan]
            if not numbers:
                continue
            if len(numbers) < 6 or not all(map(math.isfinite, numbers)) or numbers[0] < 1:
                raise InputError(f"{path}, line {line}: expected frame (from 1), id, left, top, width and height")
            frame, person, left, top, width, height, *rest = numbers
            rest = rest[:1] if len(numbers) >= MOT15_COLUMNS else rest
            is_considered, kind, visibility = (*rest, 1, 1, 1)[:3]
            if kind in PERSON_CLASSES:
                rect = Rect(left - 1, top - 1, left - 1 + width, top - 1 + height)  # its pixels count from 1
                is_scored = bool(is_considered) and kind in PEDESTRIAN_CLASSES
                truth[int(frame) - 1].append(TrueBox(int(person), rect, 1 if visibility < 0 else visibility, is_scored))
    return dict(truth)
