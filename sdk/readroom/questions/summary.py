"""A stream told in a few lines."""

import json
from collections.abc import Sequence

from readroom.core.errors import InputError
from readroom.questions.facts import Facts, Happening, bouts
from readroom.questions.vocabulary import DOINGS

SHORTEST_CHARS = 80
LEVELS_OF_DETAIL = (1000, 16, 8, 4, 2, 1)  # how many of each thing are told, the latest first to stay


def summarize(facts: Facts, max_chars: int, words: Sequence[Happening] | None = None) -> str:
    """When it is too long, the oldest of each kind of thing are counted and not told."""
    if max_chars < SHORTEST_CHARS:
        raise InputError(f"max_chars must be at least {SHORTEST_CHARS}, not {max_chars}")
    said = facts.of("transcript") if words is None else words
    for most in LEVELS_OF_DETAIL:
        lines = [_heading(facts), *_people(facts, most), *_quotes(facts, said, 2 * most)]
        if len(text := "\n".join(lines)) <= max_chars:
            return text
    return text[: max_chars - 4].rpartition(" ")[0] + " ..."


def phrase(happening: Happening) -> str | None:
    """What a person does, in a few words. None for what is not worth telling."""
    kind, details = happening.type, happening.details
    if kind == "emotion":
        return f"seems {details['label']}" if "label" in details else None
    if kind == "incongruence":
        return "gives mixed signals (" + ", ".join(f"{source} {label}" for source, label in details.items()) + ")"
    if kind == "proximity":
        return {"approach": "comes closer", "retreat": "moves away"}.get(details.get("motion", ""))
    if kind == "engagement":
        return "is engaged" if details["level"] == "engaged" else None
    if kind in ("turn_end", "transcript"):
        return None
    if "label" in details:
        return f"uses {details['label']} words" if kind == "sentiment" else f"{kind}: {details['label']}"
    hand = f" ({details['side']} hand)" if "side" in details else ""
    return (DOINGS[kind][0] if kind in DOINGS else kind.replace("_", " ")) + hand


def _heading(facts: Facts) -> str:
    trace, count = facts.trace, len(facts.observations)
    people = f"{count} {'person' if count == 1 else 'people'} seen" if trace.has_picture else "no picture"
    return (
        f"From {facts.whole.start:.1f} to {facts.whole.end:.1f} s: {people}{'' if trace.has_sound else ', no sound'}."
    )


def _people(facts: Facts, most: int) -> list[str]:
    doings: dict[int | None, dict[str, list[str]]] = {}
    for each in bouts(facts.happenings):
        if each.type != "blink" and (told := phrase(each)):
            doings.setdefault(each.person, {}).setdefault(told, []).append(str(each.span))
    lines = [f"({len(doings) - 2 * most} earlier people are left out.)"] if len(doings) > 2 * most else []
    for person, done in list(doings.items())[-2 * most :]:
        parts = [
            f"{told} {f'{len(spans)} times, last ' * (len(spans) > most)}{', '.join(spans[-most:])}"
            for told, spans in done.items()
        ]
        lines.append(f"{facts.name(person).capitalize()}: {'; '.join(parts)}.")
    return lines


def _quotes(facts: Facts, said: Sequence[Happening], most: int) -> list[str]:
    """Quoted and escaped, so that speech can't pass for our own lines."""
    lines = [f"({len(said) - most} earlier remarks are left out.)"] if len(said) > most else []
    for each in said[-most:]:
        text = json.dumps(each.details["text"], ensure_ascii=False)
        lines.append(f"At {each.span.start:.1f} s {facts.name(each.person)} says: {text}")
    return lines
