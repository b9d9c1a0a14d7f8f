"""Loads BQA, which asks what emotion a silent clip's body language shows.

We have not seen its files, so the user can name the columns.
"""

import json
import re
import string
from collections.abc import Iterator
from contextlib import suppress

from readroom.core.errors import InputError
from readroom.datasets.tables import Row, key, numbered_rows, plain
from readroom.evaluation.items import Ask, Benchmark, Data, Item, named_options

FIELDS = ("id", "video", "question", "options", "answer", "difficulty", "gender", "age", "ethnicity")
PERSON_FIELDS = {"sex": "gender", "age": "age", "ethnicity": "ethnicity"}


def items(data: Data) -> Iterator[Item | str]:
    if unknown := sorted(data.columns.keys() - set(FIELDS)):
        raise InputError(f"--column: BQA has no field {unknown[0]!r}. Its fields are {', '.join(FIELDS)}.")
    column = dict(zip(FIELDS, FIELDS)) | dict(data.columns)
    offered = column["options"].split(",")
    patterns = [f"{start}.{end}" for start in ("*test*", "*") for end in ("csv", "jsonl", "parquet", "json")]
    paths = data.files("a CSV, JSON Lines or parquet file", *patterns)
    try:
        for number, row in numbered_rows(paths, [column["video"], *offered, column["answer"]]):
            options = _options(row, offered)
            answer = row.text(column["answer"])
            if not (truth := named_options(answer, options, False)):
                yield f"{row.place}: the answer {answer!r} is neither the text nor the letter of an option"
                continue
            video = row.cells.get(key(column["video"]))
            video = video.get("bytes") or video.get("path") if isinstance(video, dict) else video
            media, refusal = (
                ((video,), None)
                if isinstance(video, bytes)
                else data.clips(str(video).strip(), under=[data.folder / "videos"])
            )
            ask = Ask("emotion", row.text(column["question"]) or "What emotion does the person show?", options)
            person = {name: plain(row.text(column[field])) for name, field in PERSON_FIELDS.items()}
            task = row.text(column["difficulty"]).capitalize() or "Unrated"
            yield Item(row.text(column["id"]) or str(number), task, ask, truth, media, "BoLD", (), person, refusal)
    except InputError as error:
        raise InputError(f"{error}. Name your columns with --column FIELD=NAME.") from None


def _options(row: Row, columns: list[str]) -> tuple[str, ...]:
    """Returns a row's options, from a column for each or from one column that holds a list."""
    listed = [row.text(each) for each in columns] if len(columns) > 1 else row.cells.get(key(columns[0])) or []
    if isinstance(listed, str):
        with suppress(ValueError, RecursionError):
            listed = json.loads(listed)
    if not isinstance(listed, list | dict):
        listed = re.split(r"[,;|\n]", str(listed).strip("[] "))
    values = listed.values() if isinstance(listed, dict) else listed
    texts = (str(each).strip(string.whitespace + "'\"") for each in values)
    return tuple(re.sub(r"^\(?[A-Da-d][.):] +", "", each) for each in texts if each)


BENCHMARK = Benchmark(
    "BQA",
    items,
    groups={"All": ["Easy", "Hard", "Unrated"]},
    pools=True,
    published={"All": {"GPT-4o": 0.60, "Gemini": 0.61, "people": 0.85}},
    notes=["The published scores are second-hand."],
    hears_words=False,
)
