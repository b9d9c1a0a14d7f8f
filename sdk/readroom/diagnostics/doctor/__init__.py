"""Holds the checks of `readroom doctor`, and their result. None of them fetches or changes anything."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    """Holds the result of one check."""

    name: str
    status: Literal["ok", "warning", "problem"]
    """With a warning readroom runs, but less well than it could."""
    detail: str
    fix: str | None = None
    values: Mapping[str, float] = field(default_factory=dict)
    """The figures that were measured, by name."""
