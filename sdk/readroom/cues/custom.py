"""Makes a cue of a user's function."""

import logging
import re
from collections.abc import Callable, Collection
from typing import get_args

from readroom.core.errors import InputError
from readroom.core.events import Event, custom_class
from readroom.core.state import Person
from readroom.core.tuning import Hold
from readroom.cues.cue import SpanCue
from readroom.vision.landmarks import Part

CueFunction = Callable[[Person], float | bool | None]
log = logging.getLogger("readroom")


def check_name(name: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise InputError(f"a cue's name must be like hands_on_hips, not {name!r}")


def custom_cue(name: str, judge: CueFunction, parts: Collection[Part], hold: Hold) -> type[SpanCue]:
    check_name(name)
    if isinstance(parts, str) or not parts or not set(parts) <= set(get_args(Part)):
        raise InputError(f"needs must be a list of {', '.join(get_args(Part))}, not {parts!r}")

    class Custom(SpanCue):
        event = custom_class(name, Event)
        needs = frozenset(parts)
        tuning = hold
        has_failed = False

        def update(self, person: Person) -> None:
            known = {"face": person.face, "eyes": person.face and person.face.gaze, "body": person.body}
            score, reason = 0.0, f"needs {', '.join(parts)} in view"
            try:
                if all(known.get(part, person.hands) for part in parts):
                    score, reason = float(judge(person) or 0), "its function says no"
            except Exception:
                if not Custom.has_failed:
                    log.exception("the cue %s raised; it counts as off whenever it does", name)
                Custom.has_failed, reason = True, "its function raised"
            self.level((score, reason))

    return Custom
