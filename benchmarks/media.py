"""What the guard against dark and inverted pictures withholds."""

import itertools
import logging
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import cv2

from readroom.core.items import Frame
from readroom.core.state import People
from readroom.sources.media_file import MediaFile
from readroom.vision.image_quality import QualityGate
from testbed.shared_data import CLIPS, DATA, Runner, is_held_out, labelled, publish, table

SECONDS = 6
DARKEN = "lutyuv=y=16+(val-16)*0.12:u=128+(val-128)*0.12:v=128+(val-128)*0.12"
STATES = {"presence", "proximity", "engagement", "neutral", None}
TALKING = DATA / "video/talking"


def start_of(path: Path) -> Iterator[Frame]:
    pieces = itertools.takewhile(lambda piece: piece.t < SECONDS, MediaFile(path))
    return (piece for piece in pieces if isinstance(piece, Frame))


def listed(folder: str) -> list[Path]:
    return [DATA / folder / row["path"] for row in labelled(DATA / folder)]


def ordinary() -> None:
    counts: Counter[str] = Counter()
    vet = QualityGate.vet

    def counted(self: QualityGate, people: People, frame: Frame) -> People:
        kept = vet(self, people, frame)
        for before, after in zip(people, kept):
            counts.update(faces=bool(before.face), faces_lost=before.face is not after.face)
            counts.update(bodies=bool(before.body), bodies_lost=before.body is not after.body)
        return kept

    whole, face_alone = (Runner(cues=cues, cues_only=True) for cues in (["smile", "arms_crossed"], ["smile"]))
    clips = sorted(each for each in CLIPS.rglob("*") if each.suffix in (".mp4", ".mpg", ".flv"))
    sets = {
        "People who talk": (whole, listed("video/talking")),
        "The same, with no body network": (face_alone, listed("video/talking")),
        "Other clips": (whole, clips),
        "Film clips (J-HMDB)": (whole, listed("video/actions")),
        "Photos (GENKI), with no body network": (face_alone, listed("faces/genki")),
        "Photos (HaGRID, drone)": (whole, listed("photos/hagrid") + listed("photos/drone")[::4]),
    }
    rows = []
    with patch.object(QualityGate, "vet", counted):
        for name, (runner, paths) in sets.items():
            counts.clear()
            for path in paths:
                before = counts["faces_lost"] + counts["bodies_lost"]
                runner.events(start_of(path))
                if lost := counts["faces_lost"] + counts["bodies_lost"] - before:
                    print(f"{path}: {lost} withheld", file=sys.stderr)
            parts = (part for part in ("faces", "bodies") if counts[part])
            rows.append(f"- {name}: " + ", ".join(f"{counts[f'{x}_lost']} of {counts[x]:,} {x}" for x in parts))
    publish("ordinary", "\n".join(rows))


def spoiled() -> None:
    def kinds(path: Path, is_guarded: bool = True) -> set[str]:
        with nullcontext() if is_guarded else patch.object(QualityGate, "vet", lambda _, people, frame: people):
            return {getattr(each, "label", each.type) for each in runner.events(start_of(path))} - STATES

    runner, counts = Runner(), Counter[tuple[str, str]]()
    paths = [TALKING / row["path"] for row in labelled(TALKING) if is_held_out(row["subject"])]
    changes = {"12% brightness": DARKEN, "Upside down": "hflip,vflip"}
    with tempfile.TemporaryDirectory() as folder:
        for path in paths:
            true, copy = kinds(path), Path(folder) / "copy.mp4"
            for name, change in changes.items():
                coding = f"-t {SECONDS} -an -vf {change} -threads 1 -preset veryfast".split()
                subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", path, *coding, copy], check=True)
                counts[name, "without"] += len(kinds(copy, is_guarded=False) - true)
                counts[name, "with"] += len(left := kinds(copy) - true)
                if left:
                    print(f"{path}, {name}: {left}", file=sys.stderr)
    rows = [[name, len(paths), counts[name, "without"], counts[name, "with"]] for name in changes]
    publish("spoiled", table(["", "Clips", "Made up without the guard", "With it"], rows))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    logging.getLogger("readroom").setLevel(logging.ERROR)
    for part in (ordinary, spoiled):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
