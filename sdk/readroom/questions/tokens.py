"""Known phrases, each with the slots that it sets, and what several of them say together."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from readroom.questions.literals import Tags

NAMED = "what label feels does heard faces speech words"  # the slots that name a topic
TOPICAL = f"{NAMED} seen edge"


class Token(NamedTuple):
    text: str
    tags: Tags


class Slots(dict[str, Any]):
    """What some tokens say together. A token that contradicts an earlier one is unread."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.unread, self.words = list[str](), dict[str, str]()
        for text, tags in tokens:
            if "unread" in tags or any(self.get(slot, value) != value for slot, value in tags.items()):
                self.unread.append(text)
            else:
                self.update(tags)
                self.words |= dict.fromkeys(tags, text)


def has(tokens: Sequence[Token], slots: str = TOPICAL) -> bool:
    return first_with(tokens, slots) < len(tokens)


def first_with(tokens: Sequence[Token], slots: str, start: int = 0) -> int:
    """The place of the first token that sets any of the slots, or else the length."""
    wanted = set(slots.split())
    return next((at for at in range(start, len(tokens)) if not wanted.isdisjoint(tokens[at].tags)), len(tokens))
