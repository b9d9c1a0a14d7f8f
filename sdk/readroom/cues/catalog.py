"""Lists the per-person cues, so that a new one needs only its own file in this folder."""

import pkgutil
from collections.abc import Iterator, Set
from importlib import import_module
from pathlib import Path
from typing import Any

from readroom.cues.cue import Cue


def _find_cues() -> Iterator[type[Cue[Any]]]:
    """Yields each subclass of `Cue` that names an event, in the order of their files' names."""
    for file in pkgutil.iter_modules([str(Path(__file__).parent)]):
        module = import_module(f"readroom.cues.{file.name}")
        for each in list(vars(module).values()):
            is_cue = isinstance(each, type) and issubclass(each, Cue) and "event" in vars(each)
            if is_cue and each.__module__ == module.__name__:
                yield each


CUES = tuple(_find_cues())


def cues_for(types: Set[str]) -> tuple[type[Cue[Any]], ...]:
    """Returns the cues that give these event types, each after the cues that it uses."""
    return tuple(dict.fromkeys(each for cue in CUES if cue.event.type in types for each in (*cue.uses, cue)))
