"""Scores `ask` on real clips, with questions that a model wrote and labelled without sight of the product.

    python -m benchmarks.questions [development]

Each question has one truth: an `option`, `yes`, a `number` or `moment` as a range, `spans`, a `person` by side or by
order of arrival, any of some `label`s or `words`, or `unanswerable`.
Timelines are cached until perception's code changes.
"""

import json
import pickle
import re
import sys
import zlib
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

import readroom
from testbed.shared_data import DATA, ROOT, publish, table

LEAST_OVERLAP = 0.5  # of the two sets of spans together
TIME = re.compile(r"(\d+\.\d)(?:-(\d+\.\d))? s")


@cache
def timeline(clip: str) -> readroom.Timeline:
    code = sorted(
        each for each in (ROOT / "sdk").rglob("*.py") if each.parent.name not in ("questions", "evaluation", "cli")
    )
    key = zlib.crc32(b"".join(map(Path.read_bytes, [*code, *sorted(ROOT.glob("models/*.model")), DATA / clip])))
    path = user_cache_path("readroom") / "benchmarks" / "questions" / f"{key}.pickle"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(readroom.replay(DATA / clip)))
    return pickle.loads(path.read_bytes())


def is_right(item: dict[str, Any], text: str, arrivals: list[int | None]) -> bool:
    """Judges an answer from its text alone."""
    spans = [(float(start), float(end or start)) for start, end in TIME.findall(text)]
    if "option" in item:
        return text == item["option"]
    if "yes" in item:
        return text.split(",")[0] == ("yes" if item["yes"] else "no")
    if "number" in item:
        number = re.fullmatch(r"(?:at least )?(\d+(?:\.\d+)?)(?: s|%| m| a minute)?", text)
        return number is not None and item["number"][0] <= float(number[1]) <= item["number"][1]
    if "moment" in item:
        return len(spans) == 1 and item["moment"][0] <= spans[0][0] <= item["moment"][1]
    if "spans" in item:
        shared = sum(max(0, min(a[1], b[1]) - max(a[0], b[0])) for a in spans for b in item["spans"])
        together = sum(end - start for start, end in [*spans, *item["spans"]]) - shared
        return shared >= LEAST_OVERLAP * together if item["spans"] else text == "never"
    if "person" in item:
        side, named = item["person"].get("side"), re.findall(r"person (\d+)", text)
        if side:
            return re.findall(r"left|middle|right", text) == [side]
        return [int(each) for each in named] == arrivals[item["person"]["arrival"] - 1 :][:1]
    return any(re.search(rf"(?i)\b{re.escape(each)}", text) for each in item.get("label") or item.get("words") or ())


def outcome(item: dict[str, Any]) -> str:
    clip = timeline(item["clip"])
    answer = clip.ask(item["question"], item.get("options"))
    arrivals = list(dict.fromkeys(each.person for each in clip.events if each.type == "presence"))
    if answer.answer is None:
        result = "right" if "unanswerable" in item else "unanswered"
    else:
        result = "right" if is_right(item, answer.answer, arrivals) else "wrong"
    if result != "right":
        print(f"{result}: {json.dumps(item)}\n    {answer}\n    {answer.understood}", file=sys.stderr)
    return result


def main(name: str) -> None:
    items = json.loads(Path(__file__).with_name(f"questions_{name}.json").read_bytes())
    groups = {
        title: Counter[str]() for title in ("With options", "Without options", "Unanswerable, so to be declined", "All")
    }
    for item in items:
        result = outcome(item)
        groups[list(groups)[2 if "unanswerable" in item else "options" not in item]][result] += 1
        groups["All"][result] += 1
    rows = [
        [
            title,
            counts.total(),
            *(f"{counts[each]} ({counts[each] / counts.total():.0%})" for each in ("right", "wrong", "unanswered")),
        ]
        for title, counts in groups.items()
    ]
    text = table(["Questions", "Count", "Right", "Wrong", "No answer"], rows)
    publish("questions", text) if name == "held_out" else print(text)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "held_out")
