"""Checks a value against its declared type with msgspec, and says in words what was expected."""

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Annotated, Any

import msgspec
from msgspec import Meta, inspect

KINDS = {
    inspect.BoolType: "true or false",
    inspect.IntType: "a whole number",
    inspect.FloatType: "a number",
    inspect.StrType: "text in quotes",
    inspect.ListType: "a list",
}


def plain(value: Any, kind: Any) -> Any:
    """The value as JSON would hold it, with paths and NumPy's types made plain. `ValueError` if it is no `kind`."""
    with suppress(TypeError, AttributeError, OverflowError, RecursionError, msgspec.ValidationError):
        builtins = msgspec.to_builtins(value, enc_hook=_builtin)
        return msgspec.convert(bool(builtins) if kind is bool and builtins in (0, 1) else builtins, kind)
    raise ValueError(f"must be {describe(kind)}")


def describe(kind: Any) -> str:
    def words(info: inspect.Type) -> str:
        if isinstance(info, inspect.Metadata):
            return str((info.extra_json_schema or {}).get("description") or words(info.type))
        if isinstance(info, inspect.UnionType):
            return " or ".join(words(each) for each in info.types if not isinstance(each, inspect.NoneType))
        if isinstance(info, inspect.LiteralType):
            return "one of " + ", ".join(map(str, info.values))
        return KINDS.get(type(info), "a table")

    return words(inspect.type_info(kind))


def suggest(name: object, known: Iterable[str], what: str) -> str:
    """The sentence that follows "there is no such `what`"."""
    names = sorted(known)
    close = get_close_matches(str(name).lower(), names, 1)
    return f"Did you mean {close[0]!r}?" if close else f"The {what}s are: {', '.join(names)}."


def _builtin(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else float(value) if hasattr(value, "__float__") else list(value)


Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
NonNegative = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
Count = Annotated[int, Meta(ge=0, le=sys.maxsize)]
PositiveCount = Annotated[int, Meta(ge=1, le=sys.maxsize)]
