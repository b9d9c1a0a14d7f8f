"""Write every frame of some clips as tables: one of people, and one of sound."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path
from typing import Any

from tqdm import tqdm

from readroom.cli import outputs
from readroom.cli.room_options import add_room_arguments, add_track_arguments, chosen_tracks, room_options
from readroom.core.errors import InputError
from readroom.replays.feature_folder import FeatureFolder, find_clips
from readroom.sinks.table_files import FORMATS

BAR = "{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} s [{elapsed}<{remaining}]"
COUNTER = "{desc}: {n:.0f} s [{elapsed}]"  # for a clip that does not declare its length


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="+",
        metavar="CLIP",
        help="a video, a sound file, a still, a recording, a bag, or a folder of them",
    )
    add(
        "--out",
        metavar="DIR",
        type=Path,
        help="where the tables go; clips that are there are passed over",
    )
    add("--format", choices=list(FORMATS), default="csv", help="parquet needs the extra of that name (csv)")
    add("--landmarks", action="store_true", help="with the points of face, body and hands")
    outputs.add_force_argument(parser)
    add_track_arguments(parser)
    add_room_arguments(parser)
    parser.epilog = "--every-frame is the default here. --no-every-frame is faster, and interpolates as live use does."


def run(arguments: Namespace) -> int:
    if not arguments.out:  # a settings file may hold it
        raise InputError("give --out, the folder for the tables")
    names, others = find_clips(arguments.paths)
    if others:
        more = f" and {len(others) - 1} more" if len(others) > 1 else ""
        _say(f"Not named as clips are, and passed over: {others[0]}{more}")
    folder = FeatureFolder(
        arguments.out,
        arguments.format,
        arguments.landmarks,
        room_options(arguments),
        arguments.force,
        **chosen_tracks(arguments),
    )
    results = []
    for number, (path, name) in enumerate(names.items(), 1):
        result: dict[str, Any] = {"clip": str(path)}
        try:
            result |= _extract(folder, path, name, f"{number}/{len(names)} {name}")
        except InputError as error:
            if len(names) == 1:
                raise
            _say(f"readroom: {error}")
            result |= {"status": "failed", "error": str(error)}
        results.append(result)
    counts = Counter(each["status"] for each in results)
    if arguments.json:
        print(json.dumps({"clips": results}))
    _say(f"{arguments.out}: {counts['written']} written, {counts['kept']} there already, {counts['failed']} failed")
    return 2 if counts["failed"] else 0


def _extract(folder: FeatureFolder, path: Path, name: Path, title: str) -> dict[str, Any]:
    """Writes one clip's tables unless they are there already, and returns its entry for `--json`."""
    source = folder.open(path)
    status, summary = "kept", folder.finished(source, name)
    if summary is None:
        total = getattr(source, "declared_s", None) or None
        with tqdm(desc=title, total=total, bar_format=BAR if total else COUNTER, disable=None, leave=False) as bar:
            status, summary = "written", folder.add(source, name, lambda t: bar.update(min(t, total or t) - bar.n))
        _say(f"{title}: {summary['rows']['people']} rows of people, {summary['rows']['sound']} of sound")
    tables = {table: str(each) for table, each in folder.tables(name).items()}
    return {"status": status, **tables, "rows": summary["rows"], "damage": summary["damage"]}


def _say(text: str) -> None:
    print(text, file=sys.stderr)
