"""Shows a dataclass's fields as a function's keywords: to type checkers, to editors and to `help`."""

import inspect
from collections.abc import Callable
from os import PathLike
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

P = ParamSpec("P")
First = TypeVar("First")
R = TypeVar("R", covariant=True)


class _OfPath(Protocol[P, R]):
    def __call__(self, path: str | PathLike[str], *args: P.args, **kwargs: P.kwargs) -> R: ...


def method_takes(
    keywords: Callable[P, Any],
) -> Callable[[Callable[[First], None]], Callable[Concatenate[First, P], None]]:
    return lambda function: _signed(function, keywords)


def function_takes(keywords: Callable[P, Any]) -> Callable[[Callable[..., R]], _OfPath[P, R]]:
    """After its `path`."""
    return lambda function: _signed(function, keywords)


def _signed(function: Any, keywords: Callable[..., Any]) -> Any:
    own = inspect.signature(function)
    first = next(iter(own.parameters.values()))
    function.__signature__ = own.replace(parameters=[first, *inspect.signature(keywords).parameters.values()])
    return function
