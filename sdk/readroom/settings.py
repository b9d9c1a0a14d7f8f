"""Reads a settings file: TOML that holds a room's options and the flags of the commands."""

import difflib
import json
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

import msgspec

from readroom.core.errors import InputError
from readroom.core.options import FILE, FILES, SPECS, Options, Zone
from readroom.core.validation import describe, suggest
from readroom.engine.plan import Plan

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FORMAT_VERSION = 1

ZONE_FIELDS = {field.name: field.type for field in fields(Zone)}
HUB_OPTIONS = ("language_model", "projector")  # these may be OWNER/REPOSITORY/FILE in place of a path
TYPE_WORDS: dict[type, str] = {str: "text in quotes", list: "a list", dict: "a table"}
BOOLEAN_WORDS = {"yes": "true", "on": "true", "no": "false", "off": "false"}
COMMAND_SETTINGS = """
    allow_origin audio audio_channels audio_rate bag bag_crops bag_frame bag_sound camera camera_frame csv dashboard
    host image json loop lossless microphone option person port publish_crops publish_sound realtime record report
    resolution ros_args sample seconds serve strict token video wait
    audio_track video_track
    eaf force format frames landmarks out textgrid
""".split()  # noqa: SIM905
"""The commands' own flags, which a file may hold too. A test holds this list against their parsers."""


def load_options(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Reads the options of `Room` from a settings file. The commands' own settings, such as `camera`, are passed over.

    Args:
        path: A TOML file, as `--config` takes it. Paths in it count from its folder.

    Returns:
        Keyword arguments for `Room` or `replay`.

    Raises:
        InputError: If the file can't be read, or a setting is unknown or has a wrong value.

    Example:
        >>> room = Room(**load_options("readroom.toml"))
    """
    return SettingsFile(path, COMMAND_SETTINGS).options


class SettingsFile:
    """Reads and checks a settings file, and splits it into a room's `options` and the commands' `flags`.

    The argument `flags` lists the keys that are allowed beside the options. An error never quotes a text value, which
    may be a password.
    """

    def __init__(self, path: str | os.PathLike[str], flags: Collection[str]) -> None:
        self.path = Path(path)
        values = self._parse()
        version = values.pop("v", FORMAT_VERSION)
        self.expect("v", version, int)
        if version > FORMAT_VERSION:
            raise self.error(f"it is of version {version}, and this readroom reads {FORMAT_VERSION}; upgrade readroom")
        known = {*SPECS, *flags}
        values = self._checked_keys(values, known, "", ZONE_FIELDS, "under [zone]")
        self.flags = {key: value for key, value in values.items() if key not in SPECS}
        self.options = {key: self._option(key, value, known) for key, value in values.items() if key in SPECS}
        try:
            if (options := Options(**self.options)).adapter is None:  # an adapter adds event types, and is slow to load
                Plan.of(options)
        except InputError as error:
            raise self.error(str(error)) from None

    def error(self, cause: str) -> InputError:
        """Returns an error that names the file."""
        return InputError(f"{self.path}: {cause}")

    def expect(self, key: str, value: Any, kind: Any) -> Any:
        """Returns the value converted to the type `kind`, or raises an error that suggests how to write it."""
        try:
            return msgspec.convert(value, kind)
        except msgspec.ValidationError:
            found = str(value).lower() if isinstance(value, int | float) else TYPE_WORDS.get(type(value), "a date")
            hint = next((f". Did you mean {key} = {each}?" for each in _corrections(value, kind)), "")
            raise self.error(f"{key} must be {describe(kind)}, not {found}{hint}") from None

    def resolve(self, name: str) -> str:
        """Returns a path counted from the file's folder. A trailing slash stays, since it asks for a folder."""
        return os.path.join(self.path.absolute().parent, os.path.expanduser(name))

    def _parse(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.path.read_text("utf-8-sig"))
        except OSError as error:
            raise self.error(f"can't be read ({error.strerror})") from None
        except UnicodeDecodeError:
            raise self.error("it is not text in UTF-8; save it as that") from None
        except (ValueError, RecursionError) as error:
            advice = "Text goes in quotes ('single' ones, if it has backslashes), and true and false in lower case."
            raise self.error(f"not valid TOML: {error}. {advice}") from None

    def _checked_keys(
        self, table: dict[str, Any], known: Collection[str], prefix: str, others: Collection[str], place: str
    ) -> dict[str, Any]:
        """Returns a table with `_` for `-` in its keys, which must be `known`. `others` belong in another `place`."""
        values = {}
        for written, value in table.items():
            key = written.replace("-", "_")
            if key in values:
                raise self.error(f"{prefix}{key} is set twice")
            if key in known:
                values[key] = value
                continue
            if key in others:
                hint = f"Move it {place}."
            elif isinstance(value, dict) and value and all(each.replace("-", "_") in known for each in value):
                hint = f"Remove the line [{written}]: the only tables are [zone], [tuning] and [calibration]."
            else:
                hint = suggest(key, known, "setting")
            raise self.error(f"there is no setting {prefix + written!r}. {hint}")
        return values

    def _option(self, key: str, value: Any, known: Collection[str]) -> Any:
        """Returns an option's value as `Room` takes it."""
        if key == "zone":
            given = self._checked_keys(
                self.expect(key, value, dict), ZONE_FIELDS, "zone.", known, "above the line [zone]"
            )
            limits = {name: self.expect(f"zone.{name}", each, ZONE_FIELDS[name]) for name, each in given.items()}
            try:
                return Zone(**limits)
            except InputError as error:
                raise self.error(str(error)) from None
        if key == "calibration":  # `Options` reads and checks either form
            return self.resolve(value) if isinstance(value, str) else self.expect(key, value, dict)
        value = self.expect(key, value, SPECS[key].kind)
        if SPECS[key].kind is FILES:
            return [self.resolve(each) for each in value]
        if SPECS[key].kind is not FILE:
            return value
        is_hub_name = key in HUB_OPTIONS and value.count("/") >= 2 and not value.startswith((".", "~"))
        return value if is_hub_name and not os.path.exists(self.resolve(value)) else self.resolve(value)


def _corrections(value: Any, kind: Any) -> Iterator[str]:
    """Yields what the user may have meant by a value of the wrong type, as it would be written in the file."""
    if isinstance(value, bool | list | dict):
        return
    text = str(value).strip().lower()
    words = text.replace(",", " ").split()
    guesses = [BOOLEAN_WORDS.get(text, text), *difflib.get_close_matches(text, map(str, get_args(kind)), 1)]
    is_list_of_names = isinstance(value, str) and "".join(words).isidentifier()
    for guess in [*guesses, words] if is_list_of_names else guesses:
        with suppress(msgspec.ValidationError):
            if not isinstance(meant := msgspec.convert(guess, kind, strict=False), str) or meant in get_args(kind):
                yield json.dumps(meant)
