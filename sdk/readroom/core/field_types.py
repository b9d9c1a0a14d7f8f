"""Checks values from a file against the types that our code declares for them."""

import sys
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin


def conforms(value: Any, kind: Any) -> bool:
    """A whole number is a float too, but NaN is not, and true is no number."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(conforms(value, each) for each in parts)
    if origin is Literal:
        return value in parts
    if origin is list:
        return isinstance(value, list) and all(conforms(each, parts[0]) for each in value)
    if origin is dict:
        return isinstance(value, dict) and all(
            conforms(k, parts[0]) and conforms(v, parts[1]) for k, v in value.items()
        )
    if kind is float:
        return type(value) in (int, float) and abs(value) <= sys.float_info.max
    if kind is int:
        return type(value) is int and abs(value) <= sys.maxsize
    return kind is Any or isinstance(value, kind)


def check_fields(instance: Any, **least: int) -> None:
    """Raises ValueError for a dataclass's first field that is of the wrong type, or below its `least`."""
    assert is_dataclass(instance)
    for field in fields(instance):
        value = getattr(instance, field.name)
        if not conforms(value, field.type):
            raise ValueError(f"{field.name} can't be {value!r:.80}")
        if field.name in least and value < least[field.name]:
            raise ValueError(f"{field.name} must be at least {least[field.name]}")
