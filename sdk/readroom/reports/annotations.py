"""Writes events as ELAN's and Praat's files, with a tier for each person and type."""

import hashlib
import mimetypes
import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from itertools import count
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from readroom.core.outputs import FileKind, begins_with
from readroom.core.time_of_day import written
from readroom.reports.episodes import Episode, details_of, who

INSTANT_MS = 40  # ELAN has no points, so an instant gets about a frame
UNWRITABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
EAF_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
ELAN_TYPES = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mpg": "video/mpeg", ".mov": "video/quicktime"}
# People edit these files, so each holds a checksum of itself, which tells whether it is still as it was written.
BLANK_CHECKSUM = "readroom checksum " + "0" * 16
CHECKSUM = rb"readroom checksum [0-9a-f]{16}"


class Annotation(NamedTuple):
    """Holds one labelled span of a tier."""

    start_ms: int
    end_ms: int
    text: str


class Tier(NamedTuple):
    """Holds annotations that don't overlap. With `has_points`, they are instants."""

    name: str
    person: int | None
    has_points: bool
    annotations: list[Annotation]


def tiers(episodes: Sequence[Episode]) -> Iterator[Tier]:
    """Yields the tiers. Neither program allows overlaps within one, so a second hand's wave goes on a second tier."""
    groups: dict[tuple[int | None, str], list[Episode]] = {}
    for each in episodes:
        groups.setdefault((each.event.person, each.event.type), []).append(each)
    for person, kind in sorted(groups, key=lambda key: (key[0] is None, key[0], key[1] != "presence", key[1])):
        group, lanes = groups[person, kind], list[list[Annotation]]()
        for each in group:
            start_ms, text = round(1000 * each.start), UNWRITABLE.sub(" ", details_of(each.event) or kind)
            lane = next((lane for lane in lanes if lane[-1].end_ms <= start_ms), None)
            if lane is None:
                lanes.append(lane := [])
            lane.append(Annotation(start_ms, max(round(1000 * each.end), start_ms + 1), text))
        has_points = all(each.event.is_instant and each.start == each.end for each in group)
        name = UNWRITABLE.sub(" ", f"{who(person)} {kind}")
        for number, lane in enumerate(lanes, 1):
            yield Tier(name if number == 1 else f"{name} ({number})", person, has_points, lane)


def eaf(episodes: Sequence[Episode], media: Path | None, folder: Path | None) -> bytes:
    """Returns an ELAN file. It links `media` also by its path from `folder`, so that the two can move together."""
    made_s = media.stat().st_mtime if media and media.exists() else 0  # not now, so that a replay repeats exactly
    date = written(datetime.fromtimestamp(made_s, timezone.utc))
    document = Element("ANNOTATION_DOCUMENT", EAF_SCHEMA, AUTHOR="readroom", DATE=date, FORMAT="3.0", VERSION="3.0")
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if media:
        SubElement(header, "MEDIA_DESCRIPTOR", _media_link(media, folder or media.parent))
    SubElement(header, "PROPERTY", NAME="origin").text = BLANK_CHECKSUM
    order, numbers = SubElement(document, "TIME_ORDER"), count(1)
    slots: list[tuple[int, str]] = []
    for tier in tiers(episodes):
        parent = SubElement(document, "TIER", TIER_ID=tier.name, LINGUISTIC_TYPE_REF="event")
        if tier.person is not None:
            parent.set("PARTICIPANT", who(tier.person))
        for (start_ms, end_ms, text), following in zip(tier.annotations, [*tier.annotations[1:], None]):
            if tier.has_points:
                end_ms = min(start_ms + INSTANT_MS, following.start_ms) if following else start_ms + INSTANT_MS
            number = next(numbers)
            ends = {"TIME_SLOT_REF1": f"ts{2 * number - 1}", "TIME_SLOT_REF2": f"ts{2 * number}"}
            slots += zip((start_ms, end_ms), ends.values())
            annotation = SubElement(
                SubElement(parent, "ANNOTATION"), "ALIGNABLE_ANNOTATION", ends, ANNOTATION_ID=f"a{number}"
            )
            SubElement(annotation, "ANNOTATION_VALUE").text = text
    for time_ms, name in sorted(slots):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(time_ms))
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(slots) // 2)
    SubElement(
        document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="event", TIME_ALIGNABLE="true", GRAPHIC_REFERENCES="false"
    )
    indent(document)
    return _with_checksum(tostring(document, "UTF-8", xml_declaration=True) + b"\n")


def textgrid(episodes: Sequence[Episode], duration_s: float) -> bytes:
    """Returns a TextGrid in Praat's long text form, which needs at least one tier."""
    found = list(tiers(episodes)) or [Tier("no events", None, False, [])]
    end_ms = max([1, round(1000 * duration_s), *(each.end_ms for tier in found for each in tier.annotations[-1:])])
    whole = ["xmin = 0", f"xmax = {end_ms / 1000}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *whole]
    lines += ["tiers? <exists>", f"size = {len(found)}", f"item []: ! {BLANK_CHECKSUM}"]  # ! begins a comment
    for number, tier in enumerate(found, 1):
        if tier.has_points:
            kind, items = "TextTier", "points"
            entries = [[f"number = {start / 1000}", f"mark = {_quoted(text)}"] for start, _, text in tier.annotations]
        else:
            kind, items = "IntervalTier", "intervals"
            entries = [
                [f"xmin = {start / 1000}", f"xmax = {end / 1000}", f"text = {_quoted(text)}"]
                for start, end, text in _without_gaps(tier.annotations, end_ms)
            ]
        head = [f'class = "{kind}"', f"name = {_quoted(tier.name)}", *whole, f"{items}: size = {len(entries)}"]
        lines += [f"    item [{number}]:", *(" " * 8 + line for line in head)]
        for index, entry in enumerate(entries, 1):
            lines += [f"        {items} [{index}]:", *(" " * 12 + line for line in entry)]
    return _with_checksum("\n".join([*lines, ""]).encode())


def _with_checksum(content: bytes) -> bytes:
    """Returns the content with its checksum brought up to date."""
    blank = re.sub(CHECKSUM, BLANK_CHECKSUM.encode(), content, count=1)
    checksum = f"readroom checksum {hashlib.sha256(blank).hexdigest()[:16]}"
    return re.sub(CHECKSUM, checksum.encode(), content, count=1)


def _is_unedited(path: Path, start: bytes) -> bool:
    """Returns whether a file begins with `start`, and holds a checksum that is still right."""
    if not begins_with(re.escape(start) + b".*?" + CHECKSUM)(path):
        return False
    content = path.read_bytes()
    return content == _with_checksum(content)


ELAN_FILE = FileKind("an ELAN file just as readroom wrote it", lambda path: _is_unedited(path, b"<?xml"))
PRAAT_FILE = FileKind("a TextGrid just as readroom wrote it", lambda path: _is_unedited(path, b"File type"))


def _without_gaps(annotations: Sequence[Annotation], end_ms: int) -> Iterator[Annotation]:
    """Yields the annotations with empty ones between them, since Praat's intervals must cover the whole time."""
    reached_ms = 0
    for each in annotations:
        if each.start_ms > reached_ms:
            yield Annotation(reached_ms, each.start_ms, "")
        yield each
        reached_ms = each.end_ms
    if end_ms > reached_ms:
        yield Annotation(reached_ms, end_ms, "")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _media_link(media: Path, folder: Path) -> dict[str, str]:
    """Returns the attributes by which ELAN finds a clip. It reads these URLs as plain paths, and decodes no `%20`."""
    absolute = "/" + Path(os.path.abspath(media)).as_posix().lstrip("/")
    relative = Path(os.path.relpath(media, folder)).as_posix()
    return {
        "MEDIA_URL": UNWRITABLE.sub("?", f"file://{absolute}"),
        "MIME_TYPE": _media_type(media),
        "RELATIVE_MEDIA_URL": UNWRITABLE.sub("?", f"./{relative}"),
    }


def _media_type(media: Path) -> str:
    """Returns the MIME type by which ELAN chooses its player. It knows most kinds only as video or audio."""
    family = (mimetypes.guess_type(media.name)[0] or "video").partition("/")[0]
    return ELAN_TYPES.get(media.suffix.lower(), f"{family}/*")
