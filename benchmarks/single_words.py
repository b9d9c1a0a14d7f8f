"""Measures the transcripts of single words, and of sounds that are no words. It needs piper-tts and transformers.

The limits were set on other voices and sounds, and then tightened on seven of these sounds. Give a size of Whisper to
measure that one:
python -m benchmarks.single_words base
"""

import sys
from collections import Counter
from collections.abc import Iterable

from readroom.core.events import Transcript
from readroom.core.items import Sound
from readroom.sources.framer import RATE_HZ
from testbed.shared_data import Runner, publish, table
from testbed.single_words import Example, other_sounds, words

NO_WORDS = ("coughing", "sneezing", "throat-clearing", "laughing", "ESC-10")
SPELLINGS = {"ok": "okay", "3": "three"}


def rows(runner: Runner, examples: Iterable[Example]) -> list[list[object]]:
    """Returns for each source how many sounds it has, how many gave text, and how many gave just the right word."""
    total, with_text, right = Counter[str](), Counter[str](), Counter[str]()
    for example in examples:
        events = runner.events([Sound(0, example.samples, RATE_HZ)])
        text = " ".join(each.text for each in events if isinstance(each, Transcript)).lower().strip(".!?")
        is_right = SPELLINGS.get(text, text) == (example.word or "")
        if not is_right:
            print(f"{example.source}, {example.voice}: {text!r} for {example.word!r}", file=sys.stderr, flush=True)
        total[example.source] += 1
        with_text[example.source] += bool(text)
        right[example.source] += is_right
    return [[source, count, with_text[source], right[source]] for source, count in total.items()]


if __name__ == "__main__":
    runner = Runner(cues=["transcript"], transcriber=sys.argv[1] if sys.argv[1:] else "tiny")
    publish("single-words", table(["Words", "Tries", "Gave text", "Exactly right"], rows(runner, words(True))))
    found = rows(runner, (each for each in other_sounds(True) if each.source in NO_WORDS))
    publish("no-words", table(["Sound", "Clips", "Gave text"], [row[:3] for row in found]))
