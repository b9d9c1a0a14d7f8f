"""A stream told in a few lines."""

import json
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral

from readroom.core.errors import InputError
from readroom.questions.facts import Facts, Happening, Span, bouts
from readroom.questions.people import PersonResolver
from readroom.questions.selection import EDGE_S
from readroom.questions.vocabulary import DOINGS

SHORTEST_CHARS = 80
LEVELS_OF_DETAIL = (1000, 16, 8, 4, 2, 1)  # how many of each thing are told, the latest first to stay


def summarize(
    facts: Facts,
    max_chars: int,
    words: Sequence[Happening] | None = None,
    since_s: float = 0.0,
    person: int | None = None,
) -> str:
    """When it is too long, the oldest of each kind of thing are counted and not told. The newest words go last."""
    if max_chars < SHORTEST_CHARS:
        raise InputError(f"max_chars must be at least {SHORTEST_CHARS}, not {max_chars}")
    if person is not None and (isinstance(person, bool) or not isinstance(person, Integral)):
        raise InputError(f"person must be a person's id, such as 1, not {person!r}")
    start = facts.whole.end + since_s if since_s < 0 else since_s
    span = Span(min(max(start, facts.whole.start), facts.whole.end), facts.whole.end)
    done = _within(bouts(facts.happenings), span, person)
    said = _within(facts.of("transcript") if words is None else words, span, person)
    cast = PersonResolver(facts)
    heading = _heading(cast, span, person)
    for most in LEVELS_OF_DETAIL:
        lines = [heading, *_people(cast, done, most), *_quotes(facts, said, 2 * most)]
        if len(text := "\n".join(lines)) <= max_chars:
            return text
    return _newest(cast, heading, done, said, max_chars)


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
        return "is engaged" if details.get("level") == "engaged" else None
    if kind in ("turn_end", "transcript") or "addressed" in details:  # a turn only repeats other events
        return None
    if "label" in details:
        return f"uses {details['label']} words" if kind == "sentiment" else f"{kind}: {details['label']}"
    hand = f" ({details['side']} hand)" if "side" in details else ""
    return (DOINGS[kind][0] if kind in DOINGS else kind.replace("_", " ")) + hand


def _within(happenings: Sequence[Happening], span: Span, person: int | None) -> list[Happening]:
    kept = (each for each in happenings if person in (None, each.person))
    return [
        each if each.type == "transcript" else replace(each, span=Span(max(each.span.start, span.start), each.span.end))
        for each in kept
        if each.span.end > span.start or each.span.start >= span.start
    ]


def _heading(cast: PersonResolver, span: Span, person: int | None) -> str:
    facts, trace = cast.facts, cast.facts.trace
    seen = [each for each, observations in facts.observations.items() if observations[-1].t >= span.start]
    count = len({stay.person for stay in cast.stays if stay.span.end >= min(span.start, span.end - EDGE_S)})
    crowd = max((noticed for t, noticed in trace.crowds if t >= span.start), default=0)
    people = f"at least {max(count, crowd)} people" if crowd else f"{count} {'person' if count == 1 else 'people'}"
    people = f"{people} seen" if trace.has_picture else "no picture"
    people += f", but not person {person}" if person is not None and person not in seen else ""
    return f"From {span.start:.1f} to {span.end:.1f} s: {people}{'' if trace.has_sound else ', no sound'}."


def _newest(
    cast: PersonResolver, heading: str, done: Sequence[Happening], said: Sequence[Happening], max_chars: int
) -> str:
    """The last words, and then as much as fits: the heading, and things done from the newest back, presence last."""
    quotes = [_last_words(cast.facts, said[-1], max_chars)] if said else []
    headings = [heading] if len("\n".join([heading, *quotes])) <= max_chars else []
    latest = {(each.person, told): each for each in done if each.type != "blink" and (told := phrase(each))}
    kept: list[Happening] = []
    text = "\n".join([*headings, *quotes])
    for each in sorted(latest.values(), key=lambda each: (each.type == "presence", -each.span.end)):
        kept = sorted([*kept, each], key=lambda each: each.span.start)
        if len(longer := "\n".join([*headings, *_people(cast, kept, len(kept)), *quotes])) > max_chars:
            break
        text = longer
    return text or heading[:max_chars]


def _last_words(facts: Facts, said: Happening, max_chars: int) -> str:
    """A remark that is too long loses its beginning."""
    line, text = _quote(facts, said, said.details["text"]), said.details["text"][-max_chars:]
    while len(line) > max_chars and text:
        text = text.partition(" ")[2] or text[1:]
        line = _quote(facts, said, f"... {text}")
    return line


def _people(cast: PersonResolver, happenings: Sequence[Happening], most: int) -> list[str]:
    doings: dict[int | None, dict[str, list[str]]] = {}
    for each in happenings:
        if each.type != "blink" and (told := phrase(each)):
            doings.setdefault(each.person, {}).setdefault(told, []).append(str(each.span))
    lines = [f"({len(doings) - 2 * most} earlier people are left out.)"] if len(doings) > 2 * most else []
    for person, done in list(doings.items())[-2 * most :]:
        parts = [
            f"{told} {f'{len(spans)} times, last ' * (len(spans) > most)}{', '.join(spans[-most:])}"
            for told, spans in done.items()
        ]
        lines.append(f"{cast.facts.name(person).capitalize()}{_uncounted(cast, person)}: {'; '.join(parts)}.")
    return lines


def _uncounted(cast: PersonResolver, person: int | None) -> str:
    """Why an id adds nobody to the heading's count."""
    if person not in cast.first_id or person in cast.everyone:
        return ""
    return ", only glimpsed" if cast.first_id[person] == person else f", probably person {cast.first_id[person]} again"


def _quotes(facts: Facts, said: Sequence[Happening], most: int) -> list[str]:
    lines = [f"({len(said) - most} earlier remarks are left out.)"] if len(said) > most else []
    return lines + [_quote(facts, each, each.details["text"]) for each in said[-most:]]


def _quote(facts: Facts, said: Happening, text: str) -> str:
    """Quoted and escaped, so that speech can't pass for our own lines."""
    return f"At {said.span.start:.1f} s {facts.name(said.person)} says: {json.dumps(text, ensure_ascii=False)}"
