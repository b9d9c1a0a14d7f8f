"""Finds the labelled clips in a folder: by a labels.csv, by CREMA-D's or RAVDESS's names, or by a folder a label."""

import logging
import re
from collections.abc import Callable
from pathlib import Path

from readroom.core.errors import InputError
from readroom.datasets.label_table import LabelledClip, read_table

VIDEO = {".mp4", ".mov", ".mkv", ".webm", ".avi", ".flv", ".mpg", ".mpeg", ".m4v"}
LOSSLESS_SOUND = {".wav", ".flac"}
MEDIA = VIDEO | LOSSLESS_SOUND | {".mp3", ".opus", ".ogg", ".m4a", ".aac", ".jpg", ".jpeg", ".png", ".bmp", ".webp"}
CREMA_D = {"NEU": "neutral", "HAP": "happy", "SAD": "sad", "ANG": "angry", "FEA": "fearful", "DIS": "disgusted"}
RAVDESS = ("neutral", "neutral", "happy", "sad", "angry", "fearful", "disgusted", "surprised")  # the second is calm
Named = tuple[str, str, str]  # the performance, its label and its actor
log = logging.getLogger("readroom")


def find_clips(source: Path) -> tuple[list[LabelledClip], list[str]]:
    """Returns the labelled clips of a folder or a table, and a line for each row of a table that was skipped."""
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    tables = [source] if source.is_file() else [each for each in source.iterdir() if each.name.lower() == "labels.csv"]
    if tables:
        return read_table(tables[0])
    files = media_files(source)
    clips = by_name(files, crema_d) or by_name(files, ravdess) or _by_folder(source, files)
    if not clips:
        raise InputError(
            f"{source}: expected a labels.csv, a folder of clips for each label, CREMA-D or RAVDESS; "
            f"found {len(files)} media files in no such layout"
        )
    return clips, []


def media_files(folder: Path) -> list[Path]:
    """Returns the videos, sounds and pictures in a folder and below it, but for hidden files."""
    return [each for each in sorted(folder.rglob("*")) if each.suffix.lower() in MEDIA and each.name[0] != "."]


def crema_d(stem: str) -> Named | None:
    """Returns the performance, label and actor in a CREMA-D file's name, or None for another name."""
    match = re.fullmatch(rf"(\d{{4}})_[A-Z]{{3}}_({'|'.join(CREMA_D)})_[A-Z]{{1,2}}", stem)
    return (stem, CREMA_D[match[2]], match[1]) if match else None


def ravdess(stem: str) -> Named | None:
    """Returns the performance, label and actor in a RAVDESS file's name, or None for another name."""
    match = re.fullmatch(r"0[123]-(0[12]-0([1-8])-\d\d-\d\d-\d\d-(\d\d))", stem)
    return (match[1], RAVDESS[int(match[2]) - 1], match[3]) if match else None


def by_name(files: list[Path], parse: Callable[[str], Named | None]) -> list[LabelledClip]:
    """Returns the clips whose names `parse` can read, one for each performance.

    Both corpora hold a performance in several forms. The fullest is taken: picture with sound, then lossless sound.
    """
    clips: dict[str, LabelledClip] = {}
    for path in sorted(files, key=lambda p: (p.suffix not in VIDEO, p.suffix not in LOSSLESS_SOUND, p.stem)):
        if named := parse(path.stem):
            clips.setdefault(named[0], LabelledClip(path, named[1], named[2]))
    return list(clips.values())


def _by_folder(source: Path, files: list[Path]) -> list[LabelledClip]:
    """Returns the clips that lie in LABEL/SUBJECT/ folders or, with nothing to tell people apart, in LABEL/."""
    places = [(path, path.relative_to(source).parts) for path in files if path.parent != source]
    if any(len(parts) == 2 for _, parts in places):
        log.warning(
            "%s: clips that are not in LABEL/SUBJECT/ folders each count as a person of their own. "
            "If people recur, the held-out scores will be too good.",
            source,
        )
    return [
        LabelledClip(path, parts[0].lower(), parts[1].lower() if len(parts) > 2 else "/".join(parts))
        for path, parts in places
    ]
