"""Runs `readroom eval` on the real items that the shared data holds, and measures how it scales.

Name sections to run only those: python -m benchmarks.evaluation scores
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
from platformdirs import user_cache_path

from readroom.evaluation import evaluate
from readroom.evaluation.page import percent
from readroom.training.lines import read_corpus
from readroom.training.recipe import unpacked
from testbed.shared_data import CLIPS, DATA, publish, table

ATLAS_SPELLING = {"angry": "anger", "disgusted": "disgust", "fearful": "fear", "surprised": "surprise"}
ATLAS_SPELLING |= {"sincere": "not sarcasm"}
ATLAS_NAMES = {"emotion": "meld_emotion", "sentiment": "meld_senti", "sarcasm": "mmsd"}
Runs = dict[str, tuple[str, Path, dict[str, Any]]]


def write_lines(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def as_atlas(path: Path) -> Path:
    """Writes MELD's and MUStARD's test lines in Atlas's form, which has no context."""
    lines = [
        each for name in ("meld", "mustard") for each in read_corpus(name, DATA / "text" / name) if each.split == "test"
    ]
    rows = (
        {
            "problem": f"{each.text}\nWhat is the {task}?",
            "answer": ATLAS_SPELLING.get(label, label),
            "dataset": ATLAS_NAMES[task],
        }
        for each in lines
        for task, label in each.labels.items()
    )
    return write_lines(path, rows)


def meld_transcripts(path: Path) -> Path:
    rows = []
    for split in ("train", "dev", "test"):
        with (DATA / f"text/meld/{split}_sent_emo.csv").open(newline="", encoding="utf-8") as file:
            name = f"MELD/video/{split}_dia{{Dialogue_ID}}_utt{{Utterance_ID}}.mp4"
            rows += [{"id": name.format_map(row), "text": row["Utterance"]} for row in csv.DictReader(file)]
    return write_lines(path, rows)


def scores(_: Path) -> None:
    fer = unpacked(DATA, "faces/fer2013.tar.xz/validation", user_cache_path("readroom") / "training")
    runs: Runs = {
        "FER2013 `validation`, as `hemm`": ("hemm", fer, {}),
        "CREMA-D's samples, voices **trained on**": ("cremad", CLIPS / "cremad", {}),
        "RAVDESS, sound, **trained on**": ("ravdess", DATA / "speech/ravdess", {"limit": 200}),
    }
    publish("scores", table_of(runs))


def words(scratch: Path) -> None:
    from_words = {"tasks": ["MELD"], "words_only": True, "transcripts": meld_transcripts(scratch / "meld.jsonl")}
    runs: Runs = {
        "MELD test and MUStARD's Friends, as `atlas`": ("atlas", as_atlas(scratch / "test.jsonl"), {}),
        "MME-Emotion's MELD items": ("mme-emotion", DATA / "benchmarks/mme-emotion", from_words),
    }
    publish("words", table_of(runs))


def table_of(runs: Runs) -> str:
    rows = []
    for title, (name, path, options) in runs.items():
        report = evaluate(name, path, out=user_cache_path("readroom") / "benchmarks" / name, **options)
        for task, each in report["tasks"].items():
            score = f"{percent(each['score'])} ({' to '.join(map(percent, each['interval']))})"
            counts = [each["items"], each["coverage"]["answered"]]
            rows.append(
                [
                    title,
                    f"`{task}`",
                    *counts,
                    each["metric"],
                    score,
                    percent(each["chance"]),
                    percent(each["best_constant"]),
                ]
            )
    header = ["Data", "Task", "Items", "Answered", "Metric", "Score (95% interval)", "Chance", "Best constant"]
    return table(header, rows)


def measured(scratch: Path, *arguments: object) -> tuple[float, float]:
    """Returns the seconds on the clock and peak megabytes of one command, with nothing cached."""
    folder, start = tempfile.mkdtemp(dir=scratch), time.perf_counter()
    command = [sys.executable, "-m", "readroom", "eval", *map(str, arguments), "--out", folder, "--cache", folder]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def scale(scratch: Path) -> None:
    one, two = (
        measured(scratch, "ravdess", DATA / "speech/ravdess", "--limit", 300, "--workers", n)[0] for n in (1, 2)
    )
    fer = unpacked(DATA, "faces/fer2013.tar.xz/validation", user_cache_path("readroom") / "training")
    few, many = (measured(scratch, "hemm", fer, "--limit", limit)[1] for limit in (100, 1000))
    text = f"- On 300 clips of RAVDESS, two workers are {one / two:.2f} times as fast as one "
    text += f"({two:.0f} s against {one:.0f} s), "
    text += f"on a machine with {os.cpu_count()} cores.\n"
    text += f"- Peak memory is {few:.0f} MB for 100 pictures of FER2013, and {many:.0f} MB for 1,000."
    publish("scale", text)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as temporary:
        for section in (scores, words, scale):
            if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
                section(Path(temporary))
