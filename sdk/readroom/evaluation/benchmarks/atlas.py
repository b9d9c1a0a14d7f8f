"""Loads Human Behavior Atlas: thirteen labelled data sets and three of open questions, as JSON Lines or parquet."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from readroom.core.errors import MediaWarning
from readroom.datasets.tables import Row, numbered_rows, plain
from readroom.datasets.text import open_text
from readroom.evaluation.items import Ask, Benchmark, Data, Item, unwrapped
from readroom.evaluation.metrics import ACCURACY, SIGN_F1, WEIGHTED_ACCURACY, WEIGHTED_F1

COMMON_EMOTIONS = ("anger", "disgust", "fear", "happy", "sad")
SENTIMENT_SCALE = ("highly negative", "weakly negative", "weakly positive", "highly positive")
# The kind of each data set, its labels and its source. A neutral sentiment is never right here, so it is not offered.
DATASETS: dict[str, tuple[str, tuple[str, ...], str]] = {
    "cremad": ("emotion", (*COMMON_EMOTIONS, "neutral"), "CREMA-D"),
    "meld_emotion": ("emotion", (*COMMON_EMOTIONS, "neutral", "surprise"), "MELD"),
    "mosei_emotion": ("emotion", (*COMMON_EMOTIONS, "surprise"), "CMU-MOSEI"),
    "tess": ("emotion", (*COMMON_EMOTIONS, "neutral", "surprise"), "TESS"),
    "mosei_senti": ("sentiment", (*SENTIMENT_SCALE, "negative", "positive"), "CMU-MOSEI"),
    "chsimsv2": ("sentiment", SENTIMENT_SCALE, "CH-SIMS v2"),
    "meld_senti": ("sentiment", ("negative", "positive"), "MELD"),
    "urfunny": ("humour", ("humour", "not humour"), "UR-FUNNY"),
    "mmsd": ("sarcasm", ("sarcasm", "not sarcasm"), "MUStARD"),
    "mmpsy_anxiety": ("anxiety", ("anxiety", "no anxiety"), "MMPsy"),
    "mmpsy_depression": ("depression", ("depression", "no depression"), "MMPsy"),
    "daicwoz": ("depression", ("depression", "no depression"), "DAIC-WOZ"),
    "ptsd_in_the_wild": ("ptsd", ("ptsd", "no ptsd"), "PTSD in the wild"),
    "siq2": ("question", (), "Social-IQ 2"),
    "intentqa": ("question", (), "IntentQA"),
    "mimeqa": ("question", (), "MimeQA"),
}
GROUPS = {"Emotion": ["emotion"], "Sentiment": ["sentiment"], "Humour": ["humour"], "Sarcasm": ["sarcasm"]}
GROUPS |= {"Clinical": ["anxiety", "depression", "ptsd"], "Open questions": ["question"]}
METRICS = {"emotion": WEIGHTED_ACCURACY, "sentiment": SIGN_F1, "question": ACCURACY}  # for the rest, weighted F1
MEDIA_COLUMNS = ("videos", "images", "audios")
INSTRUCTION = re.compile(
    r"(?i)\b(the )?above is\b|\bhow would you describe\b|\bwhat is the sentiment\b|\bbased on the participant"
)


def items(data: Data) -> Iterator[Item | str]:
    patterns = ("*test*.jsonl", "test-*.parquet", "*/test-*.parquet", "*.jsonl", "*.parquet")
    paths = data.files("final_v8_test_cleaned.jsonl, or test-00000-of-NNNNN.parquet shards", *patterns)
    paths = [each for each in paths if each.stem.endswith("cleaned")] or paths
    unread = []
    for number, row in numbered_rows(paths, ("problem", "answer", "dataset"), () if data.with_bytes else MEDIA_COLUMNS):
        task = plain(row.text("dataset"))
        if task not in DATASETS or not row.text("answer"):
            yield f"{row.place}: no answer, or the dataset {task!r} is not one of Atlas's"
            continue
        kind, options, source = DATASETS[task]
        media, refusal = _files([each for name in MEDIA_COLUMNS for each in _listed(row, name)[:1]], data)
        texts, outside = _files(_listed(row, "texts"), replace(data, media=None), [data.media] if data.media else [])
        if outside:
            unread.append(f"{row.place}: its transcript {outside}")
        try:
            transcript = " ".join(map(_words, texts))
        except OSError as error:
            transcript = ""
            unread.append(f"{row.place}: its transcript {error.filename} can't be read ({error.strerror})")
        ask, truth = _ask(row, kind, options, transcript), (plain(row.text("answer")),)
        yield Item(str(number), task, ask, truth, media, source, refusal=refusal)
    if unread:
        warnings.warn(f"{unread[0]}; {len(unread)} in all go without theirs", MediaWarning, stacklevel=1)


def _ask(row: Row, kind: str, options: tuple[str, ...], transcript: str) -> Ask:
    """Splits a row's `problem`, which holds tags, then the transcript unless that is a file, then the question."""
    problem = re.sub(r"<(audio|video|image|text)>", "", row.text("problem")).strip()
    found = INSTRUCTION.search(problem)
    start = found.start() if found else problem.rfind("\n") + 1
    words = " ".join(transcript.split() or problem[:start].split())
    return Ask(kind, problem[start:], options, words=words or None)


def _listed(row: Row, column: str) -> list[object]:
    """Returns the files in a cell, each as a path or as its bytes."""
    cell = row.cells.get(column) or []
    listed = cell if isinstance(cell, list) else [cell]
    return [each.get("bytes") or each.get("path") if isinstance(each, dict) else each for each in listed]


def _files(listed: list[object], data: Data, under: Sequence[Path] = ()) -> tuple[tuple[Path | bytes, ...], str | None]:
    """Locates the listed files, and returns them with the reason if any is refused."""
    paths, refusal = data.clips(*(each for each in listed if isinstance(each, str) and each), under=under)
    return (*(each for each in listed if isinstance(each, bytes)), *paths), refusal


def _words(text: Path | bytes) -> str:
    if isinstance(text, bytes):
        return text.decode("utf-8-sig", "replace")
    with open_text(text, errors="replace") as file:
        return file.read()


BENCHMARK = Benchmark(
    "Human Behavior Atlas",
    items,
    metrics=lambda task: [METRICS.get(DATASETS[task][0], WEIGHTED_F1)],
    parse=lambda reply, item: (unwrapped(reply),),
    groups={name: [task for task, each in DATASETS.items() if each[0] in kinds] for name, kinds in GROUPS.items()},
    published={
        name: {"Qwen2.5-Omni-7B": qwen, "OmniSapiens-7B BAM": bam}
        for name, qwen, bam in zip(GROUPS, (0.583, 0.672, 0.543, 0.656), (0.645, 0.786, 0.644, 0.795))
    },
    unofficial=lambda task: DATASETS[task][0] == "question",
    notes=["The published scores are second-hand."],
)
