"""`ask` on clips whose answers are known by construction, in wordings that were kept out of its development."""

import itertools
import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import readroom
from question_scenes import GRID, SCENES, SENTENCES, STAGED, emotions
from readroom.language.model_cache import ModelCache
from readroom.questions.reasoned import likeliest
from shared_data import publish, table

WORDINGS = Path(__file__).with_name("question_wordings.json")
SIDES = ("left", "right")
GROUPS = {
    "How many people": ["count"],
    "Who speaks, and when": ["who_speaks", "who_speaks_at", "when_speaks"],
    "When someone appears or acts": ["when_appears", "when_wave", "when_nod", "when_shake"],
    "Who does what": ["does_wave", "does_nod", "does_shake", "does_smile", "who_nods", "action"],
    "Which emotion": ["emotion"],
    "How it changes, which part is more intense": ["change", "intensity"],
    "Sound and lips in sync": ["sync"],
    "What was said": ["words"],
}
CHANGES = [("neutral", "happy"), ("happy", "angry"), ("sad", "surprised"), ("angry", "neutral")]


@dataclass(frozen=True)
class Item:
    kind: str
    scene: tuple[Any, ...]
    """A name in `SCENES`, and its arguments."""
    question: str
    options: Sequence[str]
    right: int


def items(wordings: dict[str, Any]) -> Iterator[Item]:
    for kind, questions in wordings["questions"].items():
        for index, question in enumerate(questions):
            scene, options, right, blanks = _staged(kind, index, wordings["options"])
            yield Item(kind, scene, question.format(**blanks), options, right)


def _staged(kind: str, n: int, forms: dict[str, Any]) -> tuple[tuple[Any, ...], Sequence[str], int, dict[str, Any]]:
    """The n-th question of a kind: its scene, its options, which is right, and what fills its blanks."""

    def form(name: str) -> Any:
        return forms[name][(n + n // 4) % len(forms[name])]

    def feeling(label: str) -> str:
        return forms["emotion"][label][n % 5]

    spans = [form("span").format(a=start, b=start + 3) for start in (0, 3, 6)]
    verb, _, gesture = kind.partition("_")
    gesture = {"shake": "head_shake"}.get(gesture, gesture)
    if kind == "count":
        return ("row", n % 4 + 1), form("number"), n % 4, {}
    if kind == "who_speaks":
        return ("one_speaks", n % 3, n % 6), form("side"), n % 3, {}
    if kind == "who_speaks_at":
        return ("turns", n % 2), form("side"), (n + n // 2) % 2, {"t": 1.5 + 3 * (n // 2 % 2)}
    if kind == "when_speaks":
        return ("turns", n % 2), spans, (n + n // 2) % 2, {"side": SIDES[n // 2 % 2]}
    if kind == "when_appears":
        return ("arrival", 2 + 2 * (n % 3)), [form("moment").format(t=t) for t in (2, 4, 6, 8)], n % 3, {}
    if verb == "when":
        return ("gesture_at", gesture, n % 3), spans, n % 3, {}
    if kind == "does_smile":
        return ("take", "mead", ["happy", "neutral", "happy", "sad"][n % 4]), form("yes_no"), n % 2, {}
    if verb == "does":
        other = [each for each in STAGED if each != gesture][n // 2 % 2]
        return ("gesture_at", other if n % 2 else gesture, 1), form("yes_no"), n % 2, {}
    if kind == "who_nods":
        return ("one_nods", n % 2), form("side"), n % 2, {}
    if kind == "action":
        options = [forms["action"][each][n % 4] for each in (*STAGED, "clap")]
        return ("gesture_at", list(STAGED)[n % 3], 1), options, n % 3, {}
    if kind == "emotion":
        corpus = ("mead", "cremad")[n % 2]
        labels = sorted(emotions(corpus))
        offered = [labels[(n + step) % len(labels)] for step in range(4)]
        return ("take", corpus, offered[0]), list(map(feeling, offered)), 0, {}
    if kind == "change":
        options = [form("change").format(a=feeling(a), b=feeling(b)) for a, b in CHANGES]
        return ("cut", *CHANGES[n % 4]), options, n % 4, {}
    if kind == "intensity":
        pair = ["neutral", ["happy", "angry", "surprised", "disgusted"][n // 2 % 4]]
        return ("cut", *pair[:: 1 if n % 2 else -1]), form("half"), n % 2, {}
    if kind == "sync":
        return ("shifted", n % 6, [0, 0.4, 0, -0.4][n % 4]), form("yes_no"), n % 2, {}
    clips = [GRID[(n + step) % len(GRID)] for step in range(4)]
    return ("file", clips[0]), [SENTENCES[each.stem] for each in clips], 0, {}


def main(wordings: Path) -> None:
    timelines: dict[tuple[Any, ...], readroom.Timeline] = {}
    results, changed = defaultdict[str, list[list[float]]](list), 0
    for item in items(json.loads(wordings.read_bytes())):
        if item.scene not in timelines:
            timelines[item.scene] = SCENES[item.scene[0]](*item.scene[1:])
        timeline, right = timelines[item.scene], item.options[item.right]
        orders = random.Random(item.question).sample(list(itertools.permutations(item.options)), 2)
        answer, again = (timeline.ask(item.question, order).answer for order in orders)
        alone = likeliest(ModelCache.shared().chat, timeline.describe(), item.question, item.options)
        changed += answer != again
        results[item.kind].append([answer == right, answer is None, alone == right, 1 / len(item.options)])
        if answer != right:
            print(f"Missed: {item.question} {list(item.options)} -> {answer}, not {right}", file=sys.stderr)
    groups = {name: [row for kind in kinds for row in results[kind]] for name, kinds in GROUPS.items()}
    groups["All"] = [row for each in groups.values() for row in each]
    rows = [[name, len(each), *(f"{share:.0%}" for share in np.mean(each, axis=0))] for name, each in groups.items()]
    text = table(["Questions", "Count", "Right", "No answer", "Language model alone", "Chance"], rows)
    publish("language.md", "questions", f"{text}\n\nAnswers that changed when the options were shuffled: {changed}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else WORDINGS)
