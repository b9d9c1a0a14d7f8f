"""What the tables of features share: a column, and rows as arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Row = list[Any]
"""A plain value for each column. None for what is unknown."""
DTYPES = {"int": np.int64, "id": np.float64, "float": np.float64, "point": np.float32, "bool": bool, "text": object}
FORMULA_STARTS = ("=", "+", "-", "@")


class Column(NamedTuple):
    name: str
    unit: str
    kind: str = "float"
    """One of `DTYPES`. An "id" is a whole number that may be unknown."""


def arrays(columns: Sequence[Column], rows: Sequence[Row]) -> dict[str, NDArray[Any]]:
    """An unknown number becomes NaN."""
    values = zip(*rows) if rows else [()] * len(columns)
    return {column.name: np.array(each, DTYPES[column.kind]) for column, each in zip(columns, values, strict=True)}


def inert(text: str) -> str:
    """For a CSV cell, which a spreadsheet might otherwise run as a formula."""
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
