"""Checks a value against its declared type with msgspec, and says in words what was expected."""

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Annotated, Any

import msgspec
from msgspec import Meta, inspect

from readroom.core.errors import InputError

TYPE_WORDS = {
    inspect.BoolType: "true or false",
    inspect.IntType: "a whole number",
    inspect.FloatType: "a number",
    inspect.StrType: "text in quotes",
    inspect.ListType: "a list",
}


def plain(value: Any, kind: Any) -> Any:
    """Returns the value as JSON would hold it, with plain paths and numbers. Raises `ValueError` if it is no `kind`."""
    with suppress(TypeError, AttributeError, OverflowError, RecursionError, msgspec.ValidationError):
        builtins = msgspec.to_builtins(value, enc_hook=_builtin)
        return msgspec.convert(bool(builtins) if kind is bool and builtins in (0, 1) else builtins, kind)
    raise ValueError(f"must be {describe(kind)}")


def checked(name: str, value: Any, kind: Any) -> Any:
    """Returns `plain(value, kind)`, or raises an `InputError` that names the value and says what was expected."""
    try:
        return plain(value, kind)
    except ValueError as error:
        raise InputError(f"{name} {error}, not {value!r}") from None


def describe(kind: Any) -> str:
    """Returns a type in words, such as "a whole number from 1 to 32"."""

    def words(info: inspect.Type) -> str:
        if isinstance(info, inspect.Metadata):
            return str((info.extra_json_schema or {}).get("description") or words(info.type))
        if isinstance(info, inspect.UnionType):
            return " or ".join(words(each) for each in info.types if not isinstance(each, inspect.NoneType))
        if isinstance(info, inspect.LiteralType):
            return "one of " + ", ".join(map(str, info.values))
        return TYPE_WORDS.get(type(info), "a table")

    return words(inspect.type_info(kind))


def suggest(name: object, known: Iterable[str], what: str) -> str:
    """Returns the sentence that follows an unknown name in an error: the closest known name, or else all of them."""
    names = sorted(known)
    close = get_close_matches(str(name).lower(), names, 1)
    return f"Did you mean {close[0]!r}?" if close else f"The {what}s are: {', '.join(names)}."


def _builtin(value: Any) -> Any:
    """Converts what msgspec does not know, such as a path or a NumPy array."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return float(value) if hasattr(value, "__float__") else list(value)


Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
NonNegative = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
Count = Annotated[int, Meta(ge=0, le=sys.maxsize)]
PositiveCount = Annotated[int, Meta(ge=1, le=sys.maxsize)]
