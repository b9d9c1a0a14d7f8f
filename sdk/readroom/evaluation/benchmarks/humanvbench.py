"""Loads HumanVBench, which has multiple-choice questions about people in video."""

import difflib
import re
from collections.abc import Iterator

from readroom.datasets.label_table import whole_number
from readroom.datasets.tables import key, read_rows
from readroom.evaluation.items import Ask, Benchmark, Data, Item
from readroom.evaluation.metrics import Labels

DIMENSIONS = {
    "Emotion": [
        "Emotion_Recognition",
        "Emotion_Temporal_Analysis",
        "Attitude_Recognition",
        "Emotion_Intensity_Compare",
        "Emotion_Recognition_in_Conversation",
    ],
    "Person": ["Text2Human", "Human2Text", "Human_Count", "Appearance_Time_Detection"],
    "Behavior": [
        "Behavior_Temporal_Analysis",
        "Behavior_Causualty_Analysis",
        "Action_at_Specified_Time",
        "Time_of_Specific_Action",
    ],
    "Speech and picture": [
        "Audio_Visual_Speaker_Matching",
        "Active_Speaker_Detection",
        "Audio_Visual_Alignment_Detection",
        "Speech_Content_Matching",
    ],
}
TASKS = [task for tasks in DIMENSIONS.values() for task in tasks]
LONG_OPTION_CHARS = 20
MOST_MISSING_CHARS = 2  # of a long option, for a reply to count as quoting it
LETTER = r"\bOption (\w)\b"
BRACES = re.compile(r"\{(.*?)\}", re.DOTALL)


def items(data: Data) -> Iterator[Item | str]:
    for path in data.files("for_Eval/<Task>.jsonl", "for_Eval/*.jsonl", "*/for_Eval/*.jsonl", "*.jsonl"):
        task = next((each for each in TASKS if key(each) == key(path.stem)), path.stem)
        top = data.folder.parent if key(data.folder.name) == "for_eval" else data.folder
        roots = [top, *sorted(each for each in top.iterdir() if each.is_dir())]
        for row in read_rows(path, ("Question_id", "Question", "choices", "Video", "Answer")):
            options, answer = _options(row.text("choices")), row.text("Answer").upper()
            if answer not in options or not row.text("Question"):
                yield f"{row.place}: no question, or the answer is not among its options"
                continue
            ask = Ask("question", row.text("Question"), tuple(options.values()))
            media, refusal = data.clips(row.text("Video"), under=roots)
            name = f"{task}/{whole_number(row.text('Question_id'))}"
            yield Item(name, task, ask, (answer,), media, letters=tuple(options), refusal=refusal)


def _options(choices: str) -> dict[str, str]:
    """Returns each option's text by its letter. The text may say "Option" too, so the letter is sought outside it."""
    options = {}
    for block in re.split(r"\n\s*\n", choices):
        text, around = BRACES.search(block), BRACES.sub(" ", block)
        letters = re.findall(LETTER, around) or re.findall(LETTER, around, re.IGNORECASE)
        if text and letters:
            options[letters[-1].upper()] = text[1].strip()
    return options


def parse(reply: str, item: Item) -> Labels:
    """Reads a reply as the benchmark's script does: a stated best answer, else an option's text, else any letter."""
    reply = reply.replace("Answer", "")
    if stated := re.search(r"best answer is [Oo]ption (.)", reply):
        return (stated[1],)
    for letter, text in zip(item.letters, item.ask.options):
        if len(text) > LONG_OPTION_CHARS:
            shared = difflib.SequenceMatcher(None, text, reply, autojunk=False).find_longest_match()
            found = shared.size >= len(text) - MOST_MISSING_CHARS
        else:
            found = text in reply or text.translate(str.maketrans(",-", "-,")) in reply
        if found:
            return (letter,)
    return tuple(each for each in reply.removeprefix("Based ") if each in item.letters)[:1]


BENCHMARK = Benchmark(
    "HumanVBench",
    items,
    parse=parse,
    overall="All",
    groups=DIMENSIONS,
    published={
        "All": {"Qwen3-VL": 0.534, "Gemini-2.5-Pro": 0.734, "people": 0.886},
        "Emotion": {"Qwen3-VL": 0.432, "Gemini-2.5-Pro": 0.529, "people": 0.846},
    },
    notes=["The published scores are second-hand, and over 16 tasks: without Emotion_Recognition_in_Conversation."],
)
