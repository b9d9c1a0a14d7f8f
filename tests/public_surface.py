"""Lists what a program can use, a line for each name, member, parameter and flag.

At a release, `python tests/public_surface.py > tests/stored/public.txt` adds what it brought.
"""

import dataclasses
import inspect
from importlib import import_module

from readroom.cli import _parsers

PACKAGES = ["readroom", *(f"readroom.{name}" for name in ("evaluation", "web", "ros", "testing"))]
MODULES = [f"readroom.{name}" for name in ("events", "state", "errors", "options")]
NOT_MADE_BY_USERS = {"Timeline"}


def public_objects():
    for module in map(import_module, PACKAGES + MODULES):
        for name in getattr(module, "__all__", None) or dir(module):
            value = getattr(module, name)
            is_ours = str(getattr(value, "__module__", "")).startswith("readroom")
            if name[0] != "_" and (is_ours or module.__name__ in PACKAGES or name.isupper()):
                yield f"{module.__name__}.{name}", value


def methods(kind):
    for name, member in inspect.getmembers(kind):
        function = getattr(member, "fget", member)
        if name[0] != "_" and callable(function) and str(getattr(function, "__module__", "")).startswith("readroom"):
            yield name, member


def parameters(path, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL) and each.name != "self":
            yield f"{path}({each.name})"
            if each.kind != each.KEYWORD_ONLY:
                yield f"{path}({each.name}) at {place}"


def surface():
    for path, value in public_objects():
        yield path
        if inspect.isclass(value):
            fields = [each.name for each in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
            own = [name for base in value.__mro__ if base.__module__.startswith("readroom") for name in vars(base)]
            yield from (f"{path}.{name}" for name in {*fields, *own} if name[0] != "_")
            for name, member in methods(value):
                yield from parameters(f"{path}.{name}", member) if callable(member) else ()
            if not issubclass(value, BaseException) and value.__name__ not in NOT_MADE_BY_USERS:
                yield from parameters(path, value)
        elif inspect.isfunction(value):
            yield from parameters(path, value)
    for command, parser in _parsers()[1].items():
        for flag, action in parser._option_string_actions.items():
            yield f"readroom {command} {flag}"
            yield from (f"readroom {command} {flag} {choice}" for choice in action.choices or ())


if __name__ == "__main__":
    print(*sorted(set(surface())), sep="\n")
