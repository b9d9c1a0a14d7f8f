"""`--config`: a command's flags from a settings file. Keys and types come from the parsers, so none is listed twice."""

import os
from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

from readroom.core.tuning import merged_tuning
from readroom.settings import Settings

PATH_NAMES = ("FILE", "DIR", "OUT", "PATH")  # how a metavar begins if the flag names a file


def flags_of(parsers: Iterable[ArgumentParser]) -> dict[str, Action]:
    """By their keys, for the commands that take `--config`. Where two share a name, the first has it."""
    flags: dict[str, Action] = {}
    for parser in parsers:
        if "--config" in parser._option_string_actions:
            for name, action in parser._option_string_actions.items():
                if name.startswith("--") and name not in ("--help", "--config", "--tune") and action.help != SUPPRESS:
                    flags.setdefault(name[2:].replace("-", "_"), action)
    return flags


def add_negations(parser: ArgumentParser) -> None:
    """So that a flag can also turn off what the file turns on."""
    for key, action in flags_of([parser]).items():
        name = "--no-" + key.replace("_", "-")
        if action.nargs == 0 and action.const is True and name not in parser._option_string_actions:
            parser.add_argument(name, dest=action.dest, action="store_false", default=SUPPRESS, help=SUPPRESS)


def fill_in(
    arguments: Namespace, words: Sequence[str], parser: ArgumentParser, others: Iterable[ArgumentParser]
) -> None:
    """Sets what the file has and `words`, the command's own, have not. Another command's flags are only checked."""
    own, flags = flags_of([parser]), flags_of([parser, *others])
    settings = Settings(arguments.config, flags)
    values = dict(settings.options)
    for key, value in settings.flags.items():
        converted = _converted(settings, key, value, flags[key])
        if key in own:
            values[own[key].dest] = converted
    for action in parser._actions:
        action.default = SUPPRESS
    given = vars(parser.parse_known_args(words)[0])
    if "tuning" in given:  # a flag wins for its own setting, and leaves the file's others
        arguments.tuning = merged_tuning(values.get("tuning"), given["tuning"])
    vars(arguments).update({name: value for name, value in values.items() if name not in given})


def _converted(settings: Settings, key: str, value: Any, action: Action) -> Any:
    if action.nargs == 0:
        settings.expect(key, value, bool)
        return action.const if value else action.default
    if action.nargs == "?" and isinstance(value, bool):
        return action.const if value else action.default
    if action.nargs not in (None, "?") or "Append" in type(action).__name__:
        values = value if isinstance(value, list) else [value]
        if isinstance(action.nargs, int) and len(values) != action.nargs:
            raise settings.error(f"{key} must be a list of {action.nargs}")
        return [_one(settings, key, each, action) for each in values]
    return _one(settings, key, value, action)


def _one(settings: Settings, key: str, value: Any, action: Action) -> Any:
    convert: Any = action.type or str
    if action.metavar == "WxH" and isinstance(value, list):
        value = "x".join(map(str, value))
    if convert in (int, float):
        settings.expect(key, value, convert)
    else:  # a function of our own is given text, as on the command line
        settings.expect(key, value, str if convert in (str, Path) else str | float)
    text = str(value)
    if convert is Path or str(action.metavar).startswith(PATH_NAMES):
        text = settings.beside(text)
    elif key == "camera" and not text.isdecimal() and os.path.isfile(settings.beside(text)):
        text = settings.beside(text)  # a video in a camera's place
    try:
        converted = convert(text)
    except (ArgumentTypeError, ValueError) as error:
        raise settings.error(f"{key}: {error}") from None
    if action.choices is not None:
        settings.expect(key, converted, Literal[tuple(action.choices)])
    return converted
