"""Replays a recording past the sequencer: the order is the one that the live engine saw."""

from collections.abc import Generator
from contextlib import closing

from readroom.core.items import Frame, Hop, Nudge
from readroom.drivers.driver import step_of
from readroom.drivers.replay import Replay
from readroom.language.stage import Words
from readroom.recording.entries import Origin, StreamEnd
from readroom.recording.recorded_run import RecordedRun
from readroom.sinks.attached import Step


class RecordedReplay(Replay[RecordedRun]):
    def _steps(self) -> Generator[Step, None, None]:
        run = self._source
        with closing(iter(run)) as entries:
            is_first = True
            for entry in entries:
                engine = self._engine = self._engine or self._new_engine()
                if is_first and isinstance(entry, Frame | Hop):
                    engine.trace.start_t, is_first = entry.t if run.began_in_mid_stream else 0.0, False
                if isinstance(entry, Origin):
                    self.origin = entry.t
                elif isinstance(entry, StreamEnd):
                    yield self._finish(engine)
                elif not isinstance(entry, Words):
                    yield step_of(engine, None if isinstance(entry, Nudge) else entry, engine.step(entry), self.origin)
                elif engine.language_stage and engine.language_stage.is_deaf:
                    engine.language_stage.add(entry)
