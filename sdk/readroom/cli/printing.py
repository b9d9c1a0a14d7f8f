"""Prints a room's events, and accounts for those that a full disk has no room for."""

import io
import json
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from readroom.cli.room_options import room_options
from readroom.core.errors import ReadroomError
from readroom.core.events import Event
from readroom.room import Room
from readroom.sinks import event_table

log = logging.getLogger("readroom")


class LinePrinter:
    """Writes lines to the standard output with no buffer, so that it is known at once which of them were lost.

    When a disk fills in the middle of a line, the rest is written before the next line, so that no line stays torn.
    """

    def __init__(self) -> None:
        self.unfinished = b""

    def write(self, line: str) -> None:
        """Raises `OSError` if the line is lost. One that is partly written is not lost yet."""
        try:
            descriptor = sys.stdout.fileno()
        except io.UnsupportedOperation:  # a host has put an object of its own in its place
            print(line, flush=True)
            return
        self.finish()
        content = f"{line}\n".encode(sys.stdout.encoding, "backslashreplace")
        self.unfinished = content[os.write(descriptor, content) :]

    def finish(self) -> None:
        """Writes the rest of a line that was cut short, or raises `OSError`."""
        while self.unfinished:
            self.unfinished = self.unfinished[os.write(sys.stdout.fileno(), self.unfinished) :]


class EventPrinter:
    """Prints each event as JSON or as a row of a table, and tells the room of those that could not be written."""

    def __init__(self, room: Room, as_json: bool, has_other_outputs: bool) -> None:
        self._room, self._as_json, self._has_other_outputs = room, as_json, has_other_outputs
        self._lines = LinePrinter()
        self._header = "" if as_json else f"{event_table.HEADER}\n"
        self._lost = 0
        self._cause: str | None = None
        self._is_failing = False

    def __call__(self, event: Event) -> None:
        try:
            self._lines.write(self._header + (json.dumps(event.to_dict()) if self._as_json else event_table.row(event)))
            self._header, self._is_failing = "", False
        except BrokenPipeError:  # as in `readroom watch | head`
            discard_output()
            if not self._has_other_outputs:
                self._room.close()
            return
        except OSError as error:
            if not self._is_failing:
                log.warning("events are being lost: the standard output can't be written (%s)", error.strerror)
            self._lost, self._cause, self._is_failing = self._lost + 1, error.strerror, True
        self._room._report_output(not self._is_failing)

    def close(self) -> None:
        """Raises `ReadroomError` if any event was lost."""
        try:
            self._lines.finish()
        except BrokenPipeError:
            discard_output()
        except OSError as error:
            self._lost, self._cause = self._lost + 1, error.strerror
        if self._lost:
            raise ReadroomError(f"{self._lost} events could not be written to the standard output ({self._cause})")


@contextmanager
def printing_room(arguments: Namespace, has_other_outputs: bool = False) -> Iterator[Room]:
    """Yields a room that prints its events, and closes it. Then it raises `ReadroomError` if any event was lost.

    Args:
        arguments: The parsed flags, with the room's options and `--json`.
        has_other_outputs: Whether the room should go on when the reader of the events goes away, as `head` does.
    """
    room = Room(**room_options(arguments))
    printer = EventPrinter(room, arguments.json, has_other_outputs)
    room.on()(printer)
    try:
        with room:
            yield room
    except KeyboardInterrupt:  # which is how a watch ends
        printer.close()
        raise
    printer.close()


def discard_output() -> None:
    """Sends the standard output nowhere from now on, so that Python does not fail to flush it at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
