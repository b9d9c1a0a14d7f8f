"""Reports the zone and the sensitivities that the dashboard edits, and saves them to a settings file."""

import codecs
import os
import threading
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array, InlineTable, Table

from readroom.core.errors import InputError
from readroom.core.files import write_whole
from readroom.core.options import Options, Zone, plain_option
from readroom.core.tuning import Tuning
from readroom.engine.plan import TUNINGS
from readroom.gestures.taught import load_gestures
from readroom.room import Room
from readroom.settings import FORMAT_VERSION
from readroom.web.control import zone_json

NEW_FILE = f"# For `readroom watch --config readroom.toml`.\nv = {FORMAT_VERSION}\n"


class KioskSetup:
    """Compares a room's zone and tuning with those that were last saved, and saves them. `path` may be None."""

    def __init__(self, room: Room, path: Path | None) -> None:
        self._room = room
        self._path = path
        taught = {gesture.name: Tuning() for gesture in load_gestures(room.options.gestures or ())}
        self._default_sensitivities = {name: tuning.sensitivity for name, tuning in (TUNINGS | taught).items()}
        self._saved = self._values(room.options)
        self._lock = threading.Lock()

    def state(self) -> dict[str, Any]:
        """Returns the values in force, those last saved, and the name of the file, for the page."""
        file = self._path.name if self._path else None
        return {"current": self._values(self._room.options), "saved": self._saved, "file": file}

    def save(self) -> dict[str, Any]:
        """Writes the settings file. Where there is none, or it can't be written, returns a text to download.

        That text holds only the zone and the tuning, since the rest of a file may hold passwords.
        """
        with self._lock:
            options = self._room.options
            problem = None
            if self._path:
                try:
                    update_file(self._path, options)
                    self._saved = self._values(options)
                    return {"download": None, "problem": None}
                except InputError as error:
                    problem = str(error)
            return {"download": updated_text(NEW_FILE, options), "problem": problem}

    def _values(self, options: Options) -> dict[str, Any]:
        tuning = options.tuning or {}
        sensitivities = {
            name: float(tuning.get(name, {}).get("sensitivity", default))
            for name, default in self._default_sensitivities.items()
        }
        return {"zone": zone_json(options.zone or Zone()), "sensitivities": sensitivities}


def update_file(path: Path, options: Options) -> None:
    """Writes the zone and tuning of `options` into a settings file, or raises `InputError` and leaves it alone.

    The file is read afresh, so that what was edited by hand since the start is kept.
    """
    try:
        content = path.read_bytes()
        if not os.access(path, os.W_OK):  # it is replaced and not written to, so its own mode would not stop us
            raise InputError(f"{path.name} is read-only")
        text = content.decode("utf-8-sig")
        updated = updated_text(text.replace("\r\n", "\n"), options)
        if "\r\n" in text:
            updated = updated.replace("\n", "\r\n")
        write_whole(path, updated.encode("utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"))
    except OSError as error:
        raise InputError(f"{path.name} can't be written ({error.strerror})") from None
    except (UnicodeDecodeError, TOMLKitError):
        raise InputError(f"{path.name} is no longer a valid settings file") from None


def updated_text(text: str, options: Options) -> str:
    """Returns a settings file's text with the zone and tuning of `options`. Comments and other lines are kept."""
    document = tomlkit.parse(text)
    expected = document.unwrap()
    new_tables: dict[str, Any] = {}  # these go at the end, since tomlkit would put them between a comment and its table
    for keys, value in _changes(expected, options):
        _assign(new_tables if _needs_new_table(document, keys) else document, keys, value)
        _assign(expected, keys, value)
    updated = tomlkit.dumps(document)
    if new_tables:
        updated = f"{updated.rstrip()}\n\n{tomlkit.dumps(new_tables)}".lstrip("\n")
    if tomlkit.parse(updated).unwrap() != expected:  # tomlkit can put a key under the wrong table among dotted keys
        raise InputError("the layout of the settings file can't be kept; write its tables as [zone] and [tuning.CUE]")
    return updated


def _changes(written: Mapping[str, Any], options: Options) -> list[tuple[tuple[str, ...], Any]]:
    """Returns each value that the file does not give already, with the keys that lead to it."""
    changes: list[tuple[tuple[str, ...], Any]] = []
    written_zone = _table(written, "zone")
    defaults = _zone_values(Zone())
    for name, value in _zone_values(options.zone or Zone()).items():
        key = name.replace("_", "-") if name.replace("_", "-") in written_zone else name
        if written_zone.get(key, defaults[name]) != value:
            changes.append((("zone", key), value))
    for cue, settings in (plain_option(options, "tuning") or {}).items():
        written_settings = _table(_table(written, "tuning"), cue)
        for name, value in settings.items():
            if written_settings.get(name) != value:
                changes.append((("tuning", cue, name), value))
    return changes


def _table(parent: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    table = parent.get(key, {})
    if not isinstance(table, Mapping):
        raise InputError(f"{key} in the settings file is not a table")
    return table


def _zone_values(zone: Zone) -> dict[str, Any]:
    return zone_json(zone) | {"max_distance_m": float(zone.max_distance_m)}  # unlike JSON, TOML has `inf`


def _needs_new_table(table: Mapping[str, Any], keys: tuple[str, ...]) -> bool:
    """Returns whether the table that would hold this setting is missing, and may be added under a header of its own."""
    for key in keys[:-1]:
        if key not in table:
            return not isinstance(table, InlineTable)
        table = table[key]
    return False


def _assign(table: MutableMapping[str, Any], keys: tuple[str, ...], value: Any) -> None:
    """Sets the value that `keys` lead to, making the tables that are missing."""
    key, *deeper = keys
    if not deeper:
        if isinstance(table.get(key), Array):
            _update_array(table[key], value)
        elif isinstance(table, Table) and key not in table:
            _add_above_trailing_comments(table, key, value)
        else:
            table[key] = value
    elif key in table:
        _assign(table[key], tuple(deeper), value)
    else:
        for name in reversed(deeper):
            value = {name: value}
        table[key] = value


def _add_above_trailing_comments(table: Table, key: str, value: Any) -> None:
    """Adds a key after a table's last one. The comments that follow that belong to the next table."""
    body = table.value.body
    trailing = []
    while body and body[-1][0] is None:
        trailing.append(body.pop())
    table[key] = value
    body.extend(reversed(trailing))


def _update_array(array: Array, values: list[Any]) -> None:
    """Edits an array in place, so that the comment beside each item that stays is kept with it."""
    index = 0
    while index < len(array):
        is_surplus = len(array) > len(values) and (index >= len(values) or array[index] not in values)
        if is_surplus:
            del array[index]
            continue
        if index < len(values) and array[index] != values[index]:
            array[index] = values[index]
        index += 1
    for value in values[len(array) :]:
        array.append(value)
