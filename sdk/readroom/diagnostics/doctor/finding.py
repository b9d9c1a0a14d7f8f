"""The result of one check."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    name: str
    status: Literal["ok", "warning", "problem"]
    """With a warning it runs, but less well than it could."""
    detail: str
    fix: str | None = None
    values: Mapping[str, float] = field(default_factory=dict)
    """What was measured."""
