"""Reads numbers, times and people's places out of English text."""

import re

from readroom.questions.facts import Facts, Span

NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
COUNTS = {word: value for value, word in enumerate(NUMBERS)}
COUNTS |= {"none": 0, "nobody": 0, "no one": 0, "never": 0, "single": 1, "alone": 1, "lone": 1, "solo": 1, "once": 1}
COUNTS |= {"pair": 2, "couple": 2, "duo": 2, "both": 2, "twice": 2, "trio": 3, "quartet": 4, "dozen": 12}
ORDINALS = {"first": 0, "1st": 0, "second": 1, "2nd": 1, "third": 2, "3rd": 2, "fourth": 3, "last": -1, "final": -1}
NUMBER = r"(?:\d+:)*\d+(?:\.\d+)?"
UNIT = r"(?:\s*-?\s*(?:seconds?|secs?|s|minutes?|mins?|ms|milliseconds?)\b)"
RANGE = re.compile(
    rf"({NUMBER})({UNIT})?[^\d,;?]{{0,12}}?(?:-|\u2013|\u2014|~|\b(?:to|and|until|till|through|ending)\b)\D{{0,12}}?({NUMBER})({UNIT})?"
)
MOMENT = re.compile(
    rf"(?P<lead>\b(?:at|around|about|near|by|second|time|t)\W{{0,3}})?(?P<number>{NUMBER})(?P<unit>{UNIT})?"
)
EARLY, LATE = r"first|1st|earl\w+|opening|initial|former|front", r"second|2nd|last|later?|latter|closing|final|back"
PARTS = [
    (
        rf"\b({EARLY}) (half|part|segment|section|portion|one|clip|take|stretch)\b|\bearlier\b|before the (mid|half)",
        0,
        0.5,
    ),
    (rf"\b({LATE}) (half|part|segment|section|portion|one|clip|take|stretch)\b|\blater\b|after the (mid|half)", 0.5, 1),
    (
        r"\b(the|very) (beginning|start|outset|opening)\b|^beginning|^start$|"
        r"\bat first\b|\binitially\b|\bearly\b|\bfirst third\b",
        0,
        1 / 3,
    ),
    (r"\bmiddle (of|part|third|section|segment)\b|\bhalfway\b|\bmidway\b", 1 / 3, 2 / 3),
    (r"\b(the|very) (end|ending|finish|close)\b|^end$|\bfinally\b|\blate\b|\b(last|final) third\b", 2 / 3, 1),
]
# A side is a place only beside such words: not in "her right hand", "he left" or "that's right".
SIDE = (
    r"\b{0}(most|-hand|-side|hand)\b"
    r"|\b{0} (person|side|one|face|speaker|man|woman|guy|individual|figure|hand side)\b|^\W*{0}\W*$"
    r"|\b(the|at|on|to|far|screen|frame|camera|our|your)[ -]{0}\b"
    r"(?! (hand|arm|eye|shoulder|thumb|and|or|to|answer|time|option)\b)"
)
PLACES = {
    "left": SIDE.format("left"),
    "right": SIDE.format("right"),
    "middle": r"\b(middle|cent(er|re|ral))\b(?! (of the (clip|video|recording)|part|third|section|segment))",
}


def number_in(text: str) -> int | None:
    found = re.search(rf"\b(\d+|{'|'.join(sorted(COUNTS, key=len, reverse=True))})\b", text.lower())
    return None if not found else int(found[1]) if found[1].isdecimal() else COUNTS[found[1]]


def time_in(text: str, whole: Span, bare: bool = False) -> Span | None:
    """A stated time or range. With `bare`, a number needs no unit to be one."""
    text = re.sub(r"\bperson #?\d+", "", text.lower())
    text = re.sub(rf"\b({'|'.join(NUMBERS)})(?=[ -](second|minute))", lambda word: str(COUNTS[word[1]]), text)
    if found := re.search(rf"\b(first|opening|last|past|final) ({NUMBER})?\s*(minutes?|seconds|s\b)", text):
        length = _seconds(found[2] or ("1" if "min" in found[3] else "5"), found[3])
        return (
            Span(whole.start, whole.start + length)
            if found[1] in ("first", "opening")
            else Span(whole.end - length, whole.end)
        )
    if (found := RANGE.search(text)) and (bare or found[2] or found[4] or ":" in found[0] or "second" in text):
        return Span(*sorted([_seconds(found[1], found[2] or found[4]), _seconds(found[3], found[4])]))
    for found in MOMENT.finditer(text):
        if bare or found["lead"] or found["unit"] or ":" in found["number"]:
            t, before = _seconds(found["number"], found["unit"]), text[: found.start("number")]
            if text[found.end() :].startswith(" ago"):
                t = whole.end - t
            if re.search(r"\b(before|until)( the)? $", before):
                return Span(whole.start, t)
            return Span(t, whole.end) if re.search(r"\b(after|since)( the)? $", before) and not bare else Span(t, t)
    return None


def part_in(text: str, whole: Span) -> Span | None:
    """A part named in words, if there is just one."""
    if re.search(rf"\b({EARLY}) (or|and|to) (the )?({LATE})\b", text.lower()):
        return None
    found = [whole.part(first, last) for pattern, first, last in PARTS if re.search(pattern, text.lower())]
    if found and not all(each.overlap(found[0]) > 0.01 for each in found):
        return None
    return (
        found[0] if found else Span(whole.end, whole.end) if re.search(r"\b(now|currently)\b", text.lower()) else None
    )


def people_in(text: str, facts: Facts) -> list[int] | None:
    """Those whom the text points at by number, place or order: maybe nobody. None if it does not point."""
    text, everyone = text.lower(), list(facts.observations)
    if found := re.search(r"\b(?:person|id) #?(\d+)\b", text):
        return [each for each in everyone if each == int(found[1])]
    if found := re.search(rf"\b({'|'.join(ORDINALS)}) (?:person|visitor|man|woman|individual|face)\b", text):
        if "from the" in text:
            everyone.sort(key=lambda each: facts.box(each).x0, reverse="from the right" in text)
        return everyone[ORDINALS[found[1]] :][:1]
    if found := re.search(r"\b(?:(nearest|closest)|farthest|furthest)\b(?! (to|match))", text):
        return sorted(everyone, key=lambda each: (box := facts.box(each)).x1 - box.x0, reverse=bool(found[1]))[:1]
    places = [place for place, pattern in PLACES.items() if re.search(pattern, text)]
    return [each for each in everyone if facts.place(each) in places] if len(places) == 1 else None


def _seconds(number: str, unit: str | None) -> float:
    value = sum(float(part) * 60**index for index, part in enumerate(reversed(number.split(":"))))
    return value * (60 if "min" in (unit or "") else 0.001 if "m" in (unit or "") else 1)
