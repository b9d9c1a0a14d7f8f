"""Reads the answer out of a model's raw reply."""

import re
from collections.abc import Sequence

from readroom.datasets.tables import plain

WRAPPERS = (r"\\boxed\{(.*?)\}", r"\[(.*?)\]", r"<answer>(.*?)</answer>")


def unwrapped(reply: str) -> str:
    """From its first box, else its first brackets, else its answer tags, else all of it. In lower case."""
    found = (re.search(pattern, reply, re.DOTALL | re.IGNORECASE) for pattern in WRAPPERS)
    return plain(next((each[1] for each in found if each), reply))


def named(reply: str, options: Sequence[str], several: bool) -> tuple[str, ...]:
    """The options that it names, by their text or their letter. Naming two where one is wanted is naming none."""
    text, choices = unwrapped(reply), [plain(each) for each in options]
    if exact := [each for each in choices if each in (plain(reply), text, text.strip(" .\"'"))]:
        return (exact[0],)
    letter = re.fullmatch(r"(?:the |best |correct |answer|is|option|[ :(])*([a-z])(?:[.):].*)?", text)
    if letter and ord(letter[1]) - ord("a") < len(choices):
        return (choices[ord(letter[1]) - ord("a")],)
    found = []
    for choice in sorted(choices, key=len, reverse=True):  # so that "weak negative" is not also "negative"
        text, count = re.subn(rf"(?<!\w){re.escape(choice)}(?!\w)", " ", text)
        found += [choice] * (count > 0)
    return tuple(sorted(found)) if several or len(found) == 1 else ()
