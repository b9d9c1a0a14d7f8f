"""The per-person cues: every public subclass of `Cue` in this folder, in the order of their files' names."""

import pkgutil
from collections.abc import Set
from importlib import import_module
from pathlib import Path
from typing import Any

from readroom.cues.cue import Cue

_MODULES = [each.name for each in pkgutil.iter_modules([str(Path(__file__).parent)]) if each.name != "catalog"]
CUES: tuple[type[Cue[Any]], ...] = tuple(
    each
    for name in _MODULES
    for each in vars(import_module(f"readroom.cues.{name}")).values()
    if isinstance(each, type) and issubclass(each, Cue) and "event" in vars(each) and each.__module__.endswith(name)
)


def cues_for(types: Set[str]) -> tuple[type[Cue[Any]], ...]:
    """Those that give these events, each after the ones that it uses."""
    return tuple(dict.fromkeys(each for cue in CUES if cue.event.type in types for each in (*cue.uses, cue)))
