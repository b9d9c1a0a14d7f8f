"""Makes a cue of a user's function."""

import logging
import re
from collections.abc import Callable, Collection
from typing import get_args

from readroom.core.errors import InputError
from readroom.core.events import Event, custom_class
from readroom.core.hysteresis import Hysteresis
from readroom.core.state import Person
from readroom.cues.cue import Cue
from readroom.vision.landmarks import Part

Judge = Callable[[Person], float | bool | None]
log = logging.getLogger("readroom")


def custom_cue(name: str, judge: Judge, parts: Collection[Part], rule: Hysteresis) -> type[Cue]:
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise InputError(f"a cue's name must be like hands_on_hips, not {name!r}")
    if isinstance(parts, str) or not parts or not set(parts) <= set(get_args(Part)):
        raise InputError(f"needs must be a list of {', '.join(get_args(Part))}, not {parts!r}")

    class Custom(Cue):
        event = custom_class(name, Event)
        needs = frozenset(parts)
        hysteresis = rule
        has_failed = False

        def update(self, person: Person) -> None:
            known = {"face": person.face, "eyes": person.face and person.face.gaze, "body": person.body}
            score = 0.0
            try:
                if all(known.get(part, person.hands) for part in parts):
                    score = float(judge(person) or 0)
            except Exception:
                if not Custom.has_failed:
                    log.exception("the cue %s raised; it counts as off whenever it does", name)
                Custom.has_failed = True
            self.level(score)

    return Custom
