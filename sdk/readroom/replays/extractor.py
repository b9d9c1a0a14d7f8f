"""Replays a clip into tables of features."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from readroom.core.errors import InputError
from readroom.core.items import Frame, Hop
from readroom.core.keywords import OptionKeywords, shows_options
from readroom.core.options import Options
from readroom.core.trace import Trace
from readroom.drivers.replay import Source
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.recording.event_log import EventLog
from readroom.recording.recorded_run import RecordedRun
from readroom.replays.inputs import open_input
from readroom.replays.player import play_stream
from readroom.sinks.attached import Step
from readroom.sinks.people_table import PeopleTable
from readroom.sinks.sound_table import SoundTable
from readroom.sinks.table_files import Column, Row
from readroom.sources.channels import Channels
from readroom.sources.tracks import Track

if TYPE_CHECKING:
    from typing_extensions import Unpack

Table = dict[str, NDArray[Any]]
TRACE_S = 120.0  # what the engine remembers, as in live use
BLOCK_ROWS = 500
DTYPES = {"int": np.int64, "id": np.float64, "float": np.float64, "point": np.float32, "bool": bool, "text": object}


@dataclass(frozen=True, eq=False, repr=False)
class Features:
    """Holds a clip's features as two tables. Each is a dict of NumPy arrays by column name, as pandas takes one.

    What is unknown is NaN in a column of numbers, and None in one of text.
    """

    people: Table
    """The table with a row for each person and frame."""
    sound: Table
    """The table with a row for each 10 ms of sound."""

    def __repr__(self) -> str:
        return f"<Features with {len(self.people['time_s'])} rows of people and {len(self.sound['time_s'])} of sound>"


def open_clip(path: str | os.PathLike[str], given: Mapping[str, Any], **tracks: Track) -> Source:
    """Returns the reader for a path, with the channels that the options `given` name. An event log is refused."""
    if isinstance(source := open_input(path, Channels.of(Options.of(given)), **tracks), EventLog):
        raise InputError(f"{path}: an event log holds no frames or sound; give the clip or a recording")
    return source


def options_for(source: Source, given: Mapping[str, Any]) -> Options:
    """Returns the options for a clip's tables: `every_frame` unless it is turned off, and always the cue `speech`."""
    given = {"every_frame": True} | dict(given)
    given = source.options(given) if isinstance(source, RecordedRun) else given
    cues = Options.of(given).cues
    return Options.of(given | ({} if cues is None else {"cues": [*cues, "speech"]}))


class FeatureExtractor:
    """Replays clips into rows. It loads the networks once, for any number of clips."""

    def __init__(self, options: Options, landmarks: bool) -> None:
        self.options, self._landmarks = options, landmarks
        self._plan = plan = Plan.of(options)
        self._models = Models(plan)
        self._models.prepare(plan)
        self._cues = sorted({"speech", *(cue.event.type for cue in plan.cues)})
        self._emotions = plan.load_emotion_model().labels if plan.reads_emotion else ()
        self.columns = {name: table.columns for name, table in self._tables().items()}

    def run(
        self,
        source: Source,
        writers: Mapping[str, Callable[[Sequence[Row]], None]],
        on_progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        """Gives each table's rows to its writer as they come, and the stream time to `on_progress`."""
        tables = self._tables()

        def publish(step: Step) -> bool:
            for name, table in tables.items():
                if rows := table.step(step):
                    writers[name](rows)
            if isinstance(step.item, Frame | Hop):
                on_progress(step.item.t)
            return True

        play_stream(source, self._plan, self._models, Trace(self._plan.types, TRACE_S), publish, False, None)

    def _tables(self) -> dict[str, PeopleTable | SoundTable]:
        return {"people": PeopleTable(self._cues, self._emotions, self._landmarks), "sound": SoundTable()}


class _TableInMemory:
    """Collects rows, and packs them into arrays as they come, since Python's objects take several times the room."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = columns
        self._rows: list[Row] = []
        self._blocks: list[Table] = []

    def __call__(self, rows: Sequence[Row]) -> None:
        self._rows += rows
        if len(self._rows) >= BLOCK_ROWS:
            self._blocks.append(self._packed())
            self._rows = []

    def table(self) -> Table:
        blocks = [*self._blocks, self._packed()]
        return {each.name: np.concatenate([block.pop(each.name) for block in blocks]) for each in self._columns}

    def _packed(self) -> Table:
        """Returns the waiting rows as an array for each column. An unknown number becomes NaN."""
        values = zip(*self._rows) if self._rows else [()] * len(self._columns)
        return {
            each.name: np.array(cells, DTYPES[each.kind]) for each, cells in zip(self._columns, values, strict=True)
        }


@shows_options
def features(
    path: str | os.PathLike[str],
    *,
    landmarks: bool = False,
    video_track: Track = None,
    audio_track: Track = None,
    **options: "Unpack[OptionKeywords]",
) -> Features:
    """Measures every frame of a clip, and every 10 ms of its sound.

    Args:
        path: A video, a sound file, a still, a recording or a bag.
        landmarks: Whether to add a column for each coordinate of the points of face, body and hands.
        video_track: The track's number from 0, or its language, in place of the file's default.
        audio_track: The same, for the sound.
        **options: Any keywords of `Room`. Here `every_frame` is on unless it is turned off.

    Returns:
        A table of people and a table of sound.

    Raises:
        InputError: If the file or an option can't be used.
        ModelError: If a network can't be fetched or loaded.

    Example:
        >>> pandas.DataFrame(features("clip.mp4").people).groupby("person")["movement_smile"].mean()
    """
    source = open_clip(path, options, video_track=video_track, audio_track=audio_track)
    extractor = FeatureExtractor(options_for(source, options), bool(landmarks))
    kept = {name: _TableInMemory(columns) for name, columns in extractor.columns.items()}
    extractor.run(source, kept)
    return Features(**{name: each.table() for name, each in kept.items()})
