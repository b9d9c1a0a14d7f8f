"""Measures transcripts, the adapter and the language stage's cost. It needs the train and language extras.

Name sections to run only those: python -m benchmarks.language meld cost
"""

import re
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from sklearn.metrics import f1_score

import readroom
from benchmarks.conversation import GRID
from benchmarks.emotion_data import CACHE, FOLDS, as_labelled
from readroom._core import Prosody
from readroom.core.items import Frame, Item, Wakeup
from readroom.core.numeric import Floats
from readroom.drivers.transcribe import transcribe
from readroom.engine.engine import Engine
from readroom.language.adapter import WORDS_ADAPTER, Adapter
from readroom.language.model_cache import Backbone, ModelCache
from readroom.language.understanding import Understanding
from readroom.questions.literals import NUMBERS
from readroom.runtime import processor
from readroom.sources.media_file import MediaFile
from readroom.training.adapter_data import AdapterRecipe, descriptors_of
from readroom.training.adapter_trainer import AdapterTrainer, tasks_of
from readroom.training.extract import read_sound
from readroom.training.lines import Line
from testbed.question_scenes import SENTENCES
from testbed.shared_data import CLIPS, DATA, ROOT, publish, table

RECIPE = AdapterRecipe.load(ROOT / "models/words.recipe.json")
BACKBONES: dict[str, list[Backbone]] = {"SmolLM2": ["llm"], "MiniLM": ["minilm"], "Both": ["llm", "minilm"]}
STATEMENTS = {"01": "Kids are talking by the door.", "02": "Dogs are sitting by the door."}


def words_of(text: str) -> list[str]:
    """Returns the text's words in lower case, with digits spelled out."""
    pieces = re.findall(r"\d|[a-z']+", text.lower())
    return [NUMBERS[int(each)] if each.isdecimal() else each for each in pieces]


def word_errors(truth: Sequence[str], heard: Sequence[str]) -> int:
    """Returns the edit distance between two lists of words."""
    row = list(range(len(heard) + 1))
    for index, word in enumerate(truth):
        above, row = row, [index + 1]
        for column, other in enumerate(heard):
            row.append(min(row[-1] + 1, above[column + 1] + 1, above[column] + (word != other)))
    return row[-1]


def transcripts() -> None:
    """Publishes the word error rate, and how many noises give text."""

    def heard(path: Path) -> list[str]:
        return words_of(" ".join(each.text for each in transcribe(MediaFile(path))))

    ravdess = sorted(DATA.glob("speech/ravdess/**/*.opus"))[::11]
    sets = {
        "GRID": {path: SENTENCES[path.stem] for path in GRID},
        "RAVDESS, every 11th clip": {path: STATEMENTS[path.stem.split("-")[4]] for path in ravdess},
    }
    rows = []
    for name, truths in sets.items():
        errors = sum(word_errors(words_of(text), heard(path)) for path, text in truths.items())
        rows.append([name, len(truths), f"{errors / sum(len(words_of(text)) for text in truths.values()):.1%}"])
    noises = sorted(DATA.glob("sound/noise/*.opus"))
    text = f"\n\nOf the {len(noises)} noises in ESC-10, {sum(bool(heard(path)) for path in noises)} gave any text."
    publish("transcripts", table(["Speech", "Clips", "Word error rate"], rows) + text)


def weighted_accuracy(logits: Floats, truth: Sequence[int]) -> float:
    """Returns the mean over classes of (TP/P + TN/N) / 2."""
    pairs = [(logits.argmax(axis=1) == each, np.equal(truth, each)) for each in set(truth)]
    return float(np.mean([(said[real].mean() + (~said[~real]).mean()) / 2 for said, real in pairs]))


def sign_f1(logits: Floats, truth: Sequence[int]) -> float:
    """Returns the F1 of positive against negative, from logits for negative, neutral and positive.

    Rows whose truth is neutral are dropped.
    """
    signed = np.not_equal(truth, 1)
    return float(f1_score(np.equal(truth, 2)[signed], (logits[:, 2] > logits[:, 0])[signed], average="weighted"))


def meld() -> None:
    """Publishes each backbone's scores on MELD and MUStARD."""
    lines, rows = RECIPE.lines(DATA), []
    tested = [each for each in lines if each.corpus == "MELD" and each.split == "test"]
    sarcasm = [each for each in lines if each.corpus == "MUStARD"]
    for name, backbones in BACKBONES.items():
        trainer, is_shipped = AdapterTrainer(backbones, CACHE, RECIPE.settings), backbones == RECIPE.backbones
        adapter = Adapter.load(WORDS_ADAPTER) if is_shipped else trainer.train(lines, {})
        alone = trainer.fit([each for each in sarcasm if each.split != "test"], tasks_of(sarcasm))
        logits, truth = trainer.predict(alone, [each for each in sarcasm if each.split == "test"], "sarcasm")
        figures = [
            weighted_accuracy(*trainer.predict(adapter, tested, "emotion")),
            sign_f1(*trainer.predict(adapter, tested, "sentiment")),
            np.mean(logits.argmax(axis=1) == truth),
        ]
        rows.append([f"{name} (shipped)" if is_shipped else name, *(f"{each:.3f}" for each in figures)])
    signs = [each.labels["sentiment"] for each in tested if each.labels["sentiment"] != "neutral"]
    constant = f1_score(signs, ["negative"] * len(signs), average="weighted")
    rows.append(["The commonest answer", "0.500", f"{constant:.3f}", f"{np.bincount(truth).max() / len(truth):.3f}"])
    header = ["Backbone", "MELD emotion, mean weighted accuracy", "MELD sentiment, binary F1", "MUStARD, accuracy"]
    publish("meld", table(header, rows))


def fold_of(take: str) -> int:
    """Returns a RAVDESS take's fold, from the number of the actor that ends its name."""
    return (int(take[-2:]) - 1) // 4


def descriptors() -> None:
    """Publishes what face and voice add to the words, on RAVDESS actors who were left out of training."""
    faces = {each.name[3:]: descriptors_of(each) for each in as_labelled("faces/ravdess")}
    lines = [
        Line(
            STATEMENTS[each.name.split("-")[4]],
            {"emotion": each.label},
            each.name,
            descriptors=descriptors_of(each) | faces.get(each.name[3:], {}),
        )
        for each in as_labelled("speech/ravdess")
        if not each.degraded
    ]
    trainer, results = AdapterTrainer(["llm"], CACHE), dict[str, list[bool]]()
    kinds = {"Words": [], "Words and face": ["points"], "Words and voice": ["voice"], "All three": ["points", "voice"]}
    for fold in range(FOLDS):
        adapter = trainer.fit([each for each in lines if fold_of(each.subject) != fold], tasks_of(lines))
        for name, kept in kinds.items():
            tested = [
                replace(each, descriptors={key: x for key, x in each.descriptors.items() if key in kept})
                for each in lines
                if fold_of(each.subject) == fold
            ]
            logits, truth = trainer.predict(adapter, tested, "emotion")
            results.setdefault(name, []).extend(logits.argmax(axis=1) == truth)
    publish("descriptors", table(list(results), [[f"{np.mean(each):.1%}" for each in results.values()]]))


def resident_mb() -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def latencies_s(is_busy: bool) -> list[float]:
    """Returns the time from each frame's push to the end of its perception, at the pace of the recording."""
    pieces, pushed, found, step = list(MediaFile(CLIPS / "webcam_reading.mp4")), dict[int, float](), [], Engine.step
    stop = threading.Event()

    def timed(self: Engine, item: Item | Wakeup) -> list[readroom.Event]:
        events = step(self, item)
        if isinstance(item, Frame):
            found.append(time.perf_counter() - pushed[id(item.bgr)])
        return events

    def keep_asking() -> None:
        while not stop.wait(0.01):
            room.ask("Why does he speak about the planks?", ["to test the microphone", "to sell them"])

    Engine.step = timed  # type: ignore[method-assign]
    with readroom.Room(language=is_busy) as room:
        asker, start = threading.Thread(target=keep_asking if is_busy else None), time.perf_counter()
        asker.start()
        for piece in pieces:
            time.sleep(max(0.0, start + piece.t - time.perf_counter()))
            if isinstance(piece, Frame):
                pushed[id(piece.bgr)] = time.perf_counter()
            room._push(piece)  # not push_frame, whose copy would have another id
        stop.set()
        asker.join()
    Engine.step = step  # type: ignore[method-assign]
    return found


def seconds(work: Callable[[int], object]) -> str:
    """Returns the median CPU time of three runs, as text. Each run is given its number."""
    times = []
    for turn in range(3):
        start = time.process_time()
        work(turn)
        times.append(time.process_time() - start)
    return f"{np.median(times):.2f} s"


def cost() -> None:
    """Publishes the stage's time and memory. The memory is right only if this section runs first."""
    timeline, model_cache = readroom.replay(CLIPS / "webcam_reading.mp4"), ModelCache.shared()
    mel, before_mb = Prosody().process(read_sound(GRID[0]))[:, 8:], resident_mb()
    understand, options = (
        Understanding(model_cache, [Adapter.load(WORDS_ADAPTER)]),
        ["to test the microphone", "to sell them"],
    )
    rows = [
        ["Transcribing a 3 s utterance", seconds(lambda _: model_cache.transcriber(mel))],
        ["The adapter on it", seconds(lambda n: understand(f"Kids are talking by door {n}.", "en", {}, 0, 1))],
        [
            "A measured question",
            seconds(lambda n: timeline.ask(["Who is speaking?", "Does he ever nod?", "How many people are there?"][n])),
        ],
        [
            "A question for the language model, on an 18 s clip",
            seconds(lambda _: timeline.ask("Why does he speak about the planks?", options)),
        ],
        ["Memory, above a room without the language stage", f"{resident_mb() - before_mb:.0f} MB"],
    ]
    runs = [[latencies_s(is_busy) for is_busy in (False, True)] for _ in range(3)]
    idle, busy = (1000 * np.percentile(np.concatenate(each), 95) for each in zip(*runs))
    rows.append(
        [
            "p95 latency of a live frame: language stage off, then never idle",
            f"{idle:.0f} ms, {busy:.0f} ms ({busy / idle:.2f} times)",
        ]
    )
    publish("language-cost", table(["What", "Cost"], rows) + f"\n\nProcessor: two cores of {processor.name()}.")


if __name__ == "__main__":
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    for section in (cost, transcripts, meld, descriptors):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            section()
