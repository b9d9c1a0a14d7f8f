"""Loads MELD, which gives the emotion and sentiment of each line in dialogues from a sitcom."""

from collections.abc import Iterator

from readroom.datasets.label_table import whole_number
from readroom.datasets.tables import plain, read_rows
from readroom.datasets.text import as_spoken
from readroom.evaluation.items import Ask, Benchmark, Data, Item
from readroom.evaluation.metrics import ACCURACY, SIGN_F1, WEIGHTED_ACCURACY, WEIGHTED_F1
from readroom.language.adapter import CONTEXT_WEIGHTS

OPTIONS = {
    "emotion": ("anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise"),
    "sentiment": ("negative", "neutral", "positive"),
}
VIDEO_FOLDERS = {"test": "output_repeated_splits_test", "dev": "dev_splits_complete", "train": "train_splits"}


def items(data: Data) -> Iterator[Item | str]:
    """Yields two items for each line. They have no media if there is no folder of videos at all."""
    path = data.files("test_sent_emo.csv", "test_sent_emo.csv", "*/test_sent_emo.csv")[0]
    folder = path.parent / VIDEO_FOLDERS.get(path.name.lower().partition("_")[0], VIDEO_FOLDERS["test"])
    dialogue, earlier = "", list[str]()
    for row in read_rows(path, ("Utterance", "Emotion", "Sentiment", "Dialogue_ID", "Utterance_ID")):
        if not all(plain(row.text(task)) in options for task, options in OPTIONS.items()):
            yield f"{row.place}: its emotion or sentiment is not one of MELD's"
            continue
        number, words = whole_number(row.text("Dialogue_ID")), as_spoken(row.text("Utterance"))
        earlier = earlier[-len(CONTEXT_WEIGHTS) :] if number == dialogue else []
        dialogue = number
        name = f"dia{number}_utt{whole_number(row.text('Utterance_ID'))}"
        media, refusal = data.clips(f"{name}.mp4", under=[folder]) if data.media or folder.is_dir() else ((), None)
        for task, options in OPTIONS.items():
            ask = Ask(task, f"What {task} does the speaker show?", options, words=words, earlier=tuple(earlier))
            yield Item(f"{task}/{name}", task, ask, (plain(row.text(task)),), media, "MELD", refusal=refusal)
        earlier.append(words)


BENCHMARK = Benchmark(
    "MELD", items, metrics=lambda task: [WEIGHTED_F1, ACCURACY, WEIGHTED_ACCURACY if task == "emotion" else SIGN_F1]
)
