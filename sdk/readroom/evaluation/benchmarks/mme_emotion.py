"""Loads MME-Emotion, which has eight tasks of emotion, sentiment and intent."""

import re
from collections.abc import Iterator

from readroom.datasets.tables import key, plain, read_rows
from readroom.evaluation.items import Ask, Benchmark, Data, Item
from readroom.evaluation.metrics import ACCURACY, LABEL_F1, RECALL

KINDS = dict.fromkeys(("ER-Lab", "ER-Wild", "Noise-ER", "FG-ER", "ML-ER"), "emotion")
KINDS |= {"SA": "sentiment", "FG-SA": "sentiment", "IR": "intent"}
MULTI_LABEL_TASKS = ("FG-ER", "ML-ER")


def items(data: Data) -> Iterator[Item | str]:
    expected = f"<Task>/question/<Task>.json, for tasks among {', '.join(KINDS)}"
    for path in data.files(expected, "*/question/*.json", "question/*.json", "*/*/question/*.json", "*.json"):
        task = next((each for each in KINDS if key(each) == key(path.stem)), None)
        if task is None:
            raise data.wrong_layout(expected)
        kind = KINDS[task]
        roots = path.absolute().parents[1:3] if key(path.parent.name) == "question" else ()
        for row in read_rows(path, ("video_id", "label", "label_set")):
            truth = sorted({plain(each) for each in re.split("[,;]", row.text("label")) if each.strip()})
            options, video = row.cells.get("label_set"), row.text("video_id")
            if not truth or not video or not options or not isinstance(options, list):
                yield f"{row.place}: no video_id, label or list of labels"
                continue
            ask = Ask(kind, f"What {kind} does the person show?", tuple(map(str, options)), task in MULTI_LABEL_TASKS)
            media, refusal = data.clips(video, under=roots)
            yield Item(f"{task}/{video}", task, ask, tuple(truth), media, re.split(r"[\\/]", video)[0], refusal=refusal)


BENCHMARK = Benchmark(
    "MME-Emotion",
    items,
    metrics=lambda task: [RECALL, LABEL_F1] if task in MULTI_LABEL_TASKS else [ACCURACY],
    groups={"Overall": list(KINDS)},
    pools=True,
    published={"Overall": {"R1-Omni-0.5B": 0.263, "GPT-4o": 0.278, "Gemini-2.5-Pro": 0.393}},
    unofficial=lambda task: True,
)
