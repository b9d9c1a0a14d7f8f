"""Runs the cues of one person."""

from collections.abc import Iterable, Sequence
from typing import Any

from readroom.core.emitter import Emitter
from readroom.core.options import Options
from readroom.core.state import EngagementLevel, Person, Signal
from readroom.cues.cue import Activity, Cue, Moment
from readroom.cues.engagement import EngagementCue
from readroom.gestures.taught import Taught, share_postures


class CueSet:
    """Holds one instance of each cue for one person, and steps them in order."""

    def __init__(self, kinds: Sequence[type[Cue[Any]]], emitter: Emitter, person: int, options: Options) -> None:
        self._cues: dict[str, Cue[Any]] = {}
        self._activity = Activity()
        for kind in kinds:
            peers = {each.event.type: self._cues[each.event.type] for each in kind.uses}
            self._cues[kind.event.type] = kind(emitter, person, options, peers)
        share_postures([cue for cue in self._cues.values() if isinstance(cue, Taught)])

    def catch_up(self, earlier: Iterable[tuple[float, Person]], moving: bool) -> None:
        """Shows the gesture cues the moments before this person counted as present: many arrive waving."""
        for t, person in earlier:
            now = self._activity.moment(person, Moment(t, moving=moving))
            for cue in self._cues.values():
                if cue.reads_motion:
                    cue.step(person, now)

    def step(self, person: Person, now: Moment, is_silent: bool = False) -> None:
        """Shows every cue one frame. `is_silent` says that a microphone is working, and hears no speech."""
        now = self._activity.moment(person, now, is_silent)
        for cue in self._cues.values():
            cue.step(person, now)

    def retune(self, options: Options) -> None:
        for cue in self._cues.values():
            cue.retune(options)

    @property
    def signals(self) -> dict[str, Signal]:
        return {name: cue.signal for name, cue in self._cues.items()}

    @property
    def engagement(self) -> EngagementLevel | None:
        cue = self._cues.get("engagement")
        return cue.current if isinstance(cue, EngagementCue) else None
