"""A TOML file of settings: a room's options and, for the commands, their flags."""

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

ZONE = {field.name: field.type for field in fields(Zone)}
ON_THE_HUB = ("language_model", "projector")  # these may be OWNER/REPOSITORY/FILE in place of a path
FOUND: dict[type, str] = {str: "text in quotes", list: "a list", dict: "a table"}
TRUTHS = {"yes": "true", "on": "true", "no": "false", "off": "false"}
COMMAND_SETTINGS = """
    allow_origin audio audio_channels audio_rate bag bag_crops bag_frame bag_sound camera camera_frame csv dashboard
    host image json loop lossless microphone option person port publish_crops publish_sound realtime record report
    resolution ros_args sample seconds serve strict token video wait
    audio_track video_track
    eaf format frames landmarks out textgrid
""".split()  # noqa: SIM905
"""The commands' own flags, which a file may hold too. A test holds this list against their parsers."""


def load_options(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The options of `Room` that a settings file holds. Settings of the commands, such as `camera`, are passed over.

    >>> room = Room(**load_options("readroom.toml"))
    """
    return Settings(path, COMMAND_SETTINGS).options


class Settings:
    """`flags` are the keys that are allowed beside a room's options. Errors show no text, which may be a password."""

    def __init__(self, path: str | os.PathLike[str], flags: Collection[str]) -> None:
        self.path = Path(path)
        values = self._parse()
        version = values.pop("v", FORMAT_VERSION)
        self.expect("v", version, int)
        if version > FORMAT_VERSION:
            raise self.error(f"it is of version {version}, and this readroom reads {FORMAT_VERSION}; upgrade readroom")
        known = {*SPECS, *flags}
        values = self._known(values, known, "", ZONE, "under [zone]")
        self.flags = {key: value for key, value in values.items() if key not in SPECS}
        self.options = {key: self._option(key, value, known) for key, value in values.items() if key in SPECS}
        try:
            if (options := Options(**self.options)).adapter is None:  # which would add event types of its own
                Plan.of(options)
        except InputError as error:
            raise self.error(str(error)) from None

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")

    def expect(self, key: str, value: Any, kind: Any) -> Any:
        """The value as a `kind`."""
        try:
            return msgspec.convert(value, kind)
        except msgspec.ValidationError:
            found = str(value).lower() if isinstance(value, int | float) else FOUND.get(type(value), "a date")
            hint = next((f". Did you mean {key} = {each}?" for each in _meant(value, kind)), "")
            raise self.error(f"{key} must be {describe(kind)}, not {found}{hint}") from None

    def beside(self, name: str) -> str:
        """A path as it is from the file's folder. A last slash stays, since it asks for a folder."""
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

    def _known(
        self, table: dict[str, Any], known: Collection[str], prefix: str, others: Collection[str], place: str
    ) -> dict[str, Any]:
        """With keys spelt as in Python. `others` are those that belong in another `place`."""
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
                hint = f"Remove the line [{written}]: the only tables are [zone] and [tuning]."
            else:
                hint = suggest(key, known, "setting")
            raise self.error(f"there is no setting {prefix + written!r}. {hint}")
        return values

    def _option(self, key: str, value: Any, known: Collection[str]) -> Any:
        if key == "zone":
            given = self._known(self.expect(key, value, dict), ZONE, "zone.", known, "above the line [zone]")
            limits = {name: self.expect(f"zone.{name}", each, ZONE[name]) for name, each in given.items()}
            try:
                return Zone(**limits)
            except InputError as error:
                raise self.error(str(error)) from None
        value = self.expect(key, value, SPECS[key].kind)
        if SPECS[key].kind is FILES:
            return [self.beside(each) for each in value]
        if SPECS[key].kind is not FILE:
            return value
        is_hub_name = key in ON_THE_HUB and value.count("/") >= 2 and not value.startswith((".", "~"))
        return value if is_hub_name and not os.path.exists(self.beside(value)) else self.beside(value)


def _meant(value: Any, kind: Any) -> Iterator[str]:
    """Ways to write the value that have the right type."""
    if isinstance(value, bool | list | dict):
        return
    text = str(value).strip().lower()
    words = text.replace(",", " ").split()
    guesses = [TRUTHS.get(text, text), *difflib.get_close_matches(text, map(str, get_args(kind)), 1)]
    for guess in [*guesses, words] if isinstance(value, str) and "".join(words).isidentifier() else guesses:
        with suppress(msgspec.ValidationError):
            if not isinstance(meant := msgspec.convert(guess, kind, strict=False), str) or meant in get_args(kind):
                yield json.dumps(meant)
