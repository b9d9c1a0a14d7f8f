"""Teach a gesture from about five photos or short clips of it."""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import get_args

from tqdm import tqdm

from readroom.core.errors import InputError
from readroom.core.options import Options
from readroom.core.outputs import FileKind, Output
from readroom.gestures.gesture import Gesture, Kind
from readroom.sources.media_file import MediaFile
from readroom.training.teach import Report, check_gesture_name, learn, review
from readroom.training.teach_takes import Take, Watcher

SIDES = {
    "either": "on either side",
    "both": "with both sides alike",
    "left": "on the left only, since its mirror image is among the others",
    "right": "on the right only, since its mirror image is among the others",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="the type of its events, such as salute")
    add("--examples", type=Path, required=True, metavar="DIR", help="photos or clips that each show it once")
    add(
        "--others",
        type=Path,
        metavar="DIR",
        help="photos or clips of what is like it but must not count",
    )
    add("-o", "--out", type=Path, metavar="FILE", help="what to write (NAME.gesture)")
    add("--kind", choices=get_args(Kind), help="whether it is held or moves, if the examples are read wrongly")
    add("--mirrored", action="store_true", help="the pictures are mirror images")
    add("--force", action="store_true", help="replace FILE even if it is not this gesture")


def run(arguments: Namespace) -> None:
    check_gesture_name(arguments.name)
    out = arguments.out or Path(f"{arguments.name}.gesture")
    shown = _files(arguments.examples, "--examples")
    taken = {path.resolve() for path in shown}  # one folder may lie within the other
    unlike = _files(arguments.others, "--others") if arguments.others else []
    if arguments.others and arguments.examples.resolve() in arguments.others.resolve().parents:
        shown = [path for path in shown if arguments.others.resolve() not in path.resolve().parents]
    else:
        unlike = [path for path in unlike if path.resolve() not in taken]

    this_gesture = FileKind("this gesture", lambda path: _holds(path, arguments.name))
    sources = [path for path in shown + unlike if path.suffix != ".gesture"]  # it may be kept beside its examples
    output = Output(out, this_gesture, sources, arguments.force)
    if not shown:
        raise InputError(f"{arguments.examples}: the folder is empty; put about five photos or clips in it")

    watcher, unread = Watcher(Options(mirrored=arguments.mirrored)), dict[str, str]()
    examples = _watch(watcher, shown, unread)
    if not examples:
        raise InputError("no example could be read:" + "".join(f"\n  {name}: {why}" for name, why in unread.items()))
    others = _watch(watcher, unlike, unread)
    gesture = learn(arguments.name, examples, others, arguments.kind)
    report = review(gesture, examples, others)
    report = replace(report, skipped=unread | report.skipped)
    with output.writing() as scratch:
        gesture.save(scratch)
    if arguments.json:
        about = {"gesture": str(out), "name": gesture.name, "kind": gesture.kind, "sides": gesture.sides}
        print(json.dumps(about | asdict(report)))
    else:
        print(*_lines(out, gesture, report), sep="\n")


def _holds(path: Path, name: str) -> bool:
    """Returns whether a file is a gesture of this name."""
    try:
        return Gesture.load(path).name == name
    except InputError:
        return False


def _files(folder: Path, flag: str) -> list[Path]:
    """Returns the files in a folder and below it, but for hidden ones. `flag` names the folder in an error."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; {flag} takes a folder of photos or clips")
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts))


def _watch(watcher: Watcher, paths: Sequence[Path], unread: dict[str, str]) -> list[Take]:
    """Returns what the watcher saw in each file. A file that can't be read goes into `unread`, with the cause."""
    takes = []
    for path in tqdm(paths, unit="file", disable=None, leave=False):
        try:
            takes.append(watcher.watch(str(path), MediaFile(path)))
        except InputError as error:
            unread[str(path)] = str(error).removeprefix(f"{path}: ")
    return takes


def _lines(out: Path, gesture: Gesture, report: Report) -> list[str]:
    """Returns the report on a taught gesture as lines of text."""
    examples, others = len(report.found + report.missed), len(report.false + report.rejected)
    part = "hand" if gesture.needs_hand else "body"
    lines = [f"Wrote {out}: {gesture.name} is a {gesture.kind} of the {part}, {SIDES[gesture.sides]}."]
    lines += [f"Examples found, each when left out: {len(report.found)} of {examples}."]
    lines += [f"  missed {name}" for name in report.missed]
    if others:
        lines += [f"Others taken for it, each when left out: {len(report.false)} of {others}."]
        lines += [f"  took {name}" for name in report.false]
    else:
        lines += ["With no others, gestures that are like it will count too: show some with --others."]
    cues = ", ".join(f"{cue} ({count} of {examples} examples)" for cue, count in report.confusable.items())
    lines += [f"It may be confused with {cues}." if cues else "No shipped cue fires on the examples."]
    return lines + [f"Skipped {name}: {why}." for name, why in report.skipped.items()]
