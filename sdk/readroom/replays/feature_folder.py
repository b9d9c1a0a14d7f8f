"""A folder of tables of features: which clips go into it, under what names, and which are there already."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from readroom.core import extras
from readroom.core.errors import InputError
from readroom.core.files import write_whole
from readroom.core.options import FILE, SPECS, Options
from readroom.drivers.replay import Source
from readroom.engine.plan import Plan
from readroom.recording.settings import stored_options
from readroom.replays.extractor import FeatureExtractor, open_clip, options_for
from readroom.replays.inputs import is_clip
from readroom.sinks.table_files import FORMATS
from readroom.sources.ros.bag_file import is_bag
from readroom.sources.tracks import Track

FORMAT_VERSION = 1
TABLES = ("people", "sound")


def find_clips(paths: Sequence[str | os.PathLike[str]]) -> tuple[dict[Path, Path], list[Path]]:
    """Each clip's name in the output folder, by its path; and the files in folders that are not named as clips are."""
    names: dict[Path, Path] = {}
    others: list[Path] = []
    for given in (Path(os.path.abspath(each)) for each in paths):
        if not given.is_dir() or is_bag(given):
            names.setdefault(given, _name(given))
            continue
        inside = sorted(_files(given))
        if not (clips := [path for path in inside if is_clip(path)]):
            raise InputError(f"{given}: no video, sound, picture, recording or bag is in this folder")
        names = {path: path.relative_to(given) for path in clips} | names
        others += [path for path in inside if not is_clip(path)]
    if any(count > 1 for count in Counter(str(name).lower() for name in names.values()).values()):
        shared = os.path.commonpath(list(names))
        names = {path: path.relative_to(shared) for path in names}
    return dict(sorted(names.items())), others


def _name(clip: Path) -> Path:
    """A bag's includes the topics that were chosen after its `#`."""
    bag, mark, topics = str(clip).rpartition("#")
    return Path(Path(bag).name + mark + topics.replace("/", "_") if mark and not clip.exists() else clip.name)


def _files(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Links are followed, but not round in a circle. A bag's folder counts as a file."""
    try:
        entries = [each for each in folder.iterdir() if not each.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{folder}: can't be read ({error.strerror})") from None
    above |= {folder.resolve()}
    for entry in entries:
        if not entry.is_dir() or is_bag(entry):
            yield entry
        elif entry.resolve() not in above:
            yield from _files(entry, above)


class FeatureFolder:
    """A clip's summary is written after its tables, so a clip that has one is whole."""

    def __init__(self, path: Path, format: str, landmarks: bool, options: Mapping[str, Any], **tracks: Track) -> None:
        if format == "parquet":
            extras.require("parquet", "writing parquet")
        Plan.of(Options.of(options))  # a wrong option is the whole run's fault, and not each clip's
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{path}: can't make that folder ({error.strerror}); give another --out") from None
        self._path, self._format, self._landmarks, self._options = path, format, landmarks, options
        self._tracks = tracks
        self._extractor: FeatureExtractor | None = None

    def open(self, clip: Path) -> Source:
        return open_clip(clip, self._options, **self._tracks)

    def tables(self, name: Path) -> dict[str, Path]:
        return {table: self._path / f"{name}.{table}.{self._format}" for table in TABLES}

    def finished(self, source: Source, name: Path) -> dict[str, Any] | None:
        """The summary of an earlier run, if that had the same clip and settings, and its tables are still there."""
        stored: Any = None
        with suppress(OSError, ValueError, RecursionError):
            stored = json.loads(self._summary(name).read_bytes())
        if not isinstance(stored, dict) or not {"clip", "settings", "rows", "damage"} <= stored.keys():
            return None
        if os.path.exists(other := str(stored["clip"])) and not source.path.samefile(other):
            raise InputError(f"{source.path}: {self._summary(name)} is of another clip, {other}; give another --out")
        is_whole = all(each.is_file() for each in self.tables(name).values())
        return stored if is_whole and stored["settings"] == self._settings(source) else None

    def add(self, source: Source, name: Path, on_progress: Callable[[float], None]) -> dict[str, Any]:
        """Writes a clip's tables, and returns their summary. An `OSError` is the folder's."""
        options, settings = options_for(source, self._options), self._settings(source)
        if self._extractor is None or self._extractor.options != options:
            self._extractor = FeatureExtractor(options, self._landmarks)
        columns, tables, counts = self._extractor.columns, self.tables(name), dict.fromkeys(TABLES, 0)
        parts = {table: path.with_name(f"{path.name}.part") for table, path in tables.items()}

        def counted(table: str, write: Callable[[Sequence[Any]], None]) -> Callable[[Sequence[Any]], None]:
            def write_and_count(rows: Sequence[Any]) -> None:
                write(rows)
                counts[table] += len(rows)

            return write_and_count

        self._summary(name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with ExitStack() as files:
                opened = {
                    each: files.enter_context(FORMATS[self._format](parts[each], columns[each])) for each in TABLES
                }
                self._extractor.run(source, {each: counted(each, opened[each]) for each in TABLES}, on_progress)
            self._summary(name).unlink(missing_ok=True)
            for table in TABLES:
                parts[table].replace(tables[table])
        finally:
            for part in parts.values():
                part.unlink(missing_ok=True)
        summary = {"v": FORMAT_VERSION, "clip": str(source.path), "rows": counts, "damage": source.damage}
        summary |= {
            "settings": settings,
            "units": {table: {each.name: each.unit for each in columns[table]} for table in TABLES},
        }
        write_whole(self._summary(name), json.dumps(summary, indent=1).encode())
        return summary

    def _summary(self, name: Path) -> Path:
        return self._path / f"{name}.features.json"

    def _settings(self, source: Source) -> dict[str, Any]:
        """All that decides the tables. A file is known by its size and time, so that resuming reads no clip."""
        options = options_for(source, self._options)
        files = [source.path, *(getattr(options, name) for name, spec in SPECS.items() if spec.kind is FILE)]
        files += options.gestures or ()
        stats = [os.stat(each) for each in files if each is not None and os.path.exists(each)]
        return {
            "readroom": version("readroom"),
            "format": self._format,
            "landmarks": self._landmarks,
            "options": stored_options(Plan.of(options)),
            "inputs": {"channel": options.channel, "playback_channel": options.playback_channel} | self._tracks,
            "files": [[each.st_size, each.st_mtime_ns] for each in stats],
        }
