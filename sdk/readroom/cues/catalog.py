"""The per-person cues: every public subclass of `Cue` in this folder, in the order of their files' names."""

import pkgutil
from importlib import import_module
from pathlib import Path

from readroom.cues.cue import Cue

_MODULES = [each.name for each in pkgutil.iter_modules([str(Path(__file__).parent)]) if each.name != "catalog"]
CUES: tuple[type[Cue], ...] = tuple(
    each
    for name in _MODULES
    for each in vars(import_module(f"readroom.cues.{name}")).values()
    if isinstance(each, type) and issubclass(each, Cue) and "event" in vars(each) and each.__module__.endswith(name)
)
