"""Finds the words that a question quotes, and finds them in a transcript."""

import re

from readroom.questions.literals import NUMBERS
from readroom.questions.meaning import stem

SAYS = r"sa(?:y|ys|id|ying)(?:(?: \w+thing)? about(?! it| that))?|mentions?|mentioned|utters?|talk(?:s|ing)? about"
NO_QUOTE = r"\w+thing|a word|first|last|at|in|on|before|after|when|while|during|to|more|most|less|least|much|fewer"
NO_QUOTE += r"|so|any|about|it|that|(?:the|his|her) (?:most|first|last|words?|sentence|line)|from|between"
NO_QUOTE += r"|yes or no|is|this|he|she|they|with|out|here"
PASSIVE = re.compile(
    r"\b(?:is|was|does|are|were) (?:the word )?(?!any|some|no|it|being|first|last)(\S+) (?:ever )?"
    r"(?:mentioned|said|spoken|(?<=[\"'] )(?:come up|appear|occur|used|heard))\b"
)
PLACED = re.compile(r"\b(start|begin|first|end|finish|last)(?:s? with(?: the word)?| word(?: s?he says)?) (?=[\"'])")
QUOTED = re.compile(
    rf"\b(?:(?:{SAYS})(?: the (?:words?|phrase|number|letter|colou?r|name))?|the word) "
    rf"(?:[\"'](.+?)[\"'](?!\w)|(?!(?:{NO_QUOTE})\b)(?:(?<=about )the |an? )?([\w' ]+?)"
    r"(?= (?:at|in|during|before|after|anywhere|more than|twice|once|first|or)\b|[,.?!]|$))"
)


def quote_in(text: str) -> re.Match[str] | None:
    """Returns the first place where a question says what was said, with quotation marks or without."""
    text = PLACED.sub(lambda each: f"{'final' if each[1] in ('end', 'finish', 'last') else 'first'} word says ", text)
    return QUOTED.search(PASSIVE.sub(r"does anyone mention \1", text))


def place_in(words: str, said: str) -> int:
    """Returns the position at which `words` come in `said`, ignoring articles and endings, or -1."""
    part, whole = (
        " ".join(stem(each) for each in spelled(text) if each not in ("a", "an", "the")) for text in (words, said)
    )
    return f" {whole} ".find(f" {part} ") if part else -1


def spelled(text: str) -> list[str]:
    """Returns a text's words, with small numbers written out."""
    pieces = re.findall(r"\d+|[^\W\d_]+", text.lower())
    return [NUMBERS[int(each)] if each.isdecimal() and int(each) < len(NUMBERS) else each for each in pieces]
