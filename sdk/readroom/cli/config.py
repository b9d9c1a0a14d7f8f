"""Fills in a command's flags from the settings file of `--config`, taking their names and types from its parser."""

import os
from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

from readroom.core.tuning import merged_tuning
from readroom.settings import SettingsFile

PATH_METAVARS = ("FILE", "DIR", "OUT", "PATH")  # how a metavar begins if the flag names a file


def flags_of(parsers: Iterable[ArgumentParser]) -> dict[str, Action]:
    """Returns the flags that a file may set, by their keys. Of two with the same name, the first is used."""
    flags: dict[str, Action] = {}
    for parser in parsers:
        if "--config" in parser._option_string_actions:
            for name, action in parser._option_string_actions.items():
                if name.startswith("--") and name not in ("--help", "--config", "--tune") and action.help != SUPPRESS:
                    flags.setdefault(name[2:].replace("-", "_"), action)
    return flags


def add_negations(parser: ArgumentParser) -> None:
    """Adds a hidden `--no-FLAG` for each switch, so that the command line can turn off what the file turns on."""
    for key, action in flags_of([parser]).items():
        name = "--no-" + key.replace("_", "-")
        if action.nargs == 0 and action.const is True and name not in parser._option_string_actions:
            parser.add_argument(name, dest=action.dest, action="store_false", default=SUPPRESS, help=SUPPRESS)


def fill_in(
    arguments: Namespace, words: Sequence[str], parser: ArgumentParser, others: Iterable[ArgumentParser]
) -> None:
    """Copies the file's settings into `arguments`, except those that `words`, the command line, gives itself.

    One file may serve several commands, so a flag of the `others` is checked and then passed over.
    """
    own = flags_of([parser])
    flags = flags_of([parser, *others])
    settings = SettingsFile(arguments.config, flags)
    values = dict(settings.options)
    for key, value in settings.flags.items():
        converted = _flag_value(settings, key, value, flags[key])
        if key in own:
            values[own[key].dest] = converted
    for action in parser._actions:  # without defaults, parsing again shows which flags were really given
        action.default = SUPPRESS
    given = vars(parser.parse_known_args(words)[0])
    if "tuning" in given:  # a flag wins for its own setting, and leaves the file's others
        arguments.tuning = merged_tuning(values.get("tuning"), given["tuning"])
    vars(arguments).update({name: value for name, value in values.items() if name not in given})


def _flag_value(settings: SettingsFile, key: str, value: Any, action: Action) -> Any:
    """Returns what argparse would have stored for this flag."""
    if action.nargs == 0:
        settings.expect(key, value, bool)
        return action.const if value else action.default
    if action.nargs == "?" and isinstance(value, bool):
        return action.const if value else action.default
    if action.nargs not in (None, "?") or "Append" in type(action).__name__:
        values = value if isinstance(value, list) else [value]
        if isinstance(action.nargs, int) and len(values) != action.nargs:
            raise settings.error(f"{key} must be a list of {action.nargs}")
        return [_single_value(settings, key, each, action) for each in values]
    return _single_value(settings, key, value, action)


def _single_value(settings: SettingsFile, key: str, value: Any, action: Action) -> Any:
    """Checks and converts one of a flag's values. A path is taken from the file's folder."""
    convert: Any = action.type or str
    if action.metavar == "WxH" and isinstance(value, list):
        value = "x".join(map(str, value))
    if convert in (int, float):
        settings.expect(key, value, convert)
    else:  # a function of our own is given text, as on the command line
        settings.expect(key, value, str if convert in (str, Path) else str | float)
    text = str(value)
    if convert is Path or str(action.metavar).startswith(PATH_METAVARS):
        text = settings.resolve(text)
    elif key == "camera" and not text.isdecimal() and os.path.isfile(settings.resolve(text)):
        text = settings.resolve(text)  # a video in a camera's place
    try:
        converted = convert(text)
    except (ArgumentTypeError, ValueError) as error:
        raise settings.error(f"{key}: {error}") from None
    if action.choices is not None:
        settings.expect(key, converted, Literal[tuple(action.choices)])
    return converted
