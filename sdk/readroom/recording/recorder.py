"""Writes the engine's input to a file, on a thread of its own."""

import atexit
import errno
import logging
import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path
from typing import IO, Any, Literal

from readroom.core.errors import InputError
from readroom.core.items import Frame, Hop, Wakeup
from readroom.core.time_of_day import ClockReading, now
from readroom.recording.entries import Entry, Origin, Packer, Played, StreamEnd
from readroom.recording.records import FIRST_LINE, Record
from readroom.sinks.attached import Step

State = Literal["recording", "stopped", "disk_full", "too_slow", "failed"]
SYNC_EVERY_S = 0.5
SKIP_ABOVE_BYTES = 64 << 20  # with this much waiting, a compact recording leaves out pictures
STOP_ABOVE_BYTES = 256 << 20  # with this much waiting, any recording stops
ENTRY_BYTES = 8 << 10  # what an entry without pixels is counted as
EXIT_GRACE_S = 0.25  # what is left to the writer when the program is told to end
DISK_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
log = logging.getLogger("readroom")


class Recorder:
    """Writes one recording, and never makes perception wait.

    `report` is given "connected" once the file has been begun. Whatever goes wrong stops the recording, and `report`
    is then given the new state.
    """

    def __init__(self, path: str | os.PathLike[str], lossless: bool, report: Callable[[str], None]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"expected a name for the recording, not {type(path).__name__}")
        self.path = Path(path)
        self.state: State = "recording"
        self.skipped_frames = 0
        self._lossless, self._report, self._packer = lossless, report, Packer(lossless)
        if not self._packer.pictures.is_available:
            raise InputError(f"{path}: recording needs x264, which this build of PyAV lacks; install PyAV's own wheel")
        self._waiting: deque[Entry] = deque()
        self._waiting_bytes = 0
        self._changed = threading.Condition()
        self._origin: float | None = None
        self._has_time = False
        self._deadline = math.inf
        self._thread: threading.Thread | None = None
        self._file = self._create(str(path).endswith(("/", os.sep)) or os.path.isdir(path))
        atexit.register(self._exit)

    @property
    def is_over(self) -> bool:
        return self.state != "recording" and not (self._thread and self._thread.is_alive())

    def stop(self) -> None:
        """Writes what is waiting, and closes the file. One that holds nothing is removed."""
        with self._changed:
            self.state = "stopped" if self.state == "recording" else self.state
            self._changed.notify_all()
            if self._thread is None and self._file and not self._file.closed:
                self._file.close()
                self.path.unlink(missing_ok=True)
        if self._thread:
            self._thread.join(None if self._deadline == math.inf else max(0, self._deadline - time.monotonic()))
        atexit.unregister(self._exit)

    def begin(self, settings: dict[str, Any], first: Iterable[Entry]) -> None:
        """Writes the settings, and then the `first` entries. It is called once live input has fixed the settings."""
        with self._changed:
            if self._thread or self.state != "recording":
                return
            began = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
            record = Record({"kind": "settings", "began": began, "lossless": self._lossless, **settings})
            self._thread = threading.Thread(target=self._run, args=[record], name="readroom recorder", daemon=True)
            self._thread.start()
        for entry in first:
            self.add(entry)

    def step(self, step: Step) -> None:
        """Queues the input of one step, after the origin and the time of day if those are new."""
        if step.origin is not None and step.origin != self._origin:
            self._origin = step.origin
            self.add(Origin(step.origin))
        if step.events and (last := step.events[-1]).at:
            self.add(ClockReading(last.t, last.at))
        elif not self._has_time and isinstance(step.item, Frame | Hop):  # for those who were here before it began
            self.add(ClockReading(step.item.t, now()))
        self._has_time |= isinstance(step.item, Frame | Hop)
        if isinstance(step.item, Hop) and step.item.played is not None:
            self.add(Played(step.item.played))
        self.add(StreamEnd() if step.is_last else step.given or step.item or Wakeup())

    def add(self, entry: Entry) -> None:
        """Queues an entry for the writer's thread."""
        if self.state != "recording" or self._thread is None:
            return
        if self._waiting_bytes > STOP_ABOVE_BYTES:
            self._give_up("too_slow", "the encoder or the disk can't keep up")
            return
        if isinstance(entry, Frame) and entry.bgr is not None:
            if not self._lossless and self._waiting_bytes > SKIP_ABOVE_BYTES:
                self.skipped_frames += 1
                return
            entry = replace(entry, bgr=entry.bgr.copy())
        with self._changed:
            if self.state == "recording":
                self._waiting.append(entry)
                self._waiting_bytes += _size(entry)
                self._changed.notify_all()

    def flush(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting)

    def hurry(self) -> None:
        """Limits how long the writer may still take."""
        self._deadline = min(self._deadline, time.monotonic() + EXIT_GRACE_S)

    def _exit(self) -> None:
        self.hurry()
        self.stop()

    def _create(self, is_folder: bool) -> IO[bytes] | None:
        """Creates the file. It returns None if the disk is full, which must not keep a service from starting."""
        if is_folder:
            self.path /= datetime.now(timezone.utc).strftime("%Y-%m-%dT%H%M%S.%f")[:-3] + "Z.readroom"
        try:
            with suppress(FileExistsError):
                self.path.parent.mkdir(parents=True)
            return open(self.path, "xb", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))
        except FileExistsError:
            raise InputError(f"{self.path}: it exists, and is not overwritten; give a new name or a folder") from None
        except OSError as error:
            if error.errno in DISK_FULL_ERRORS:
                return None
            raise InputError(f"{self.path}: can't record there ({error.strerror})") from None

    def _run(self, settings: Record) -> None:
        """Writes the whole file, on the writer's thread."""
        try:
            if self._file is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            with self._file as file:
                _write(file, FIRST_LINE + settings.packed())
                _sync_folder(self.path.parent)
                if self.state == "recording":
                    self._report("connected")
                self._write_entries(file)
        except OSError as error:
            self._give_up("disk_full" if error.errno in DISK_FULL_ERRORS else "failed", error.strerror or str(error))
        except Exception as error:
            self._give_up("failed", repr(error))
        finally:
            atexit.unregister(self._exit)
            with self._changed:
                self._waiting.clear()
                self._changed.notify_all()

    def _write_entries(self, file: IO[bytes]) -> None:
        """Writes entries as they come until the recording stops, and syncs them to the disk twice a second."""
        sync_at: float | None = time.monotonic() + SYNC_EVERY_S
        while time.monotonic() < self._deadline:
            with self._changed:
                patience_s = None if sync_at is None else sync_at - time.monotonic()
                self._changed.wait_for(lambda: self._waiting or self.state != "recording", patience_s)
                entry = self._waiting[0] if self._waiting else None
                is_done = entry is None and self.state != "recording"
            if is_done:
                _write(file, Record({"kind": "closed", "state": self.state}).packed())
                break
            if entry is not None:
                sync_at = sync_at or time.monotonic() + SYNC_EVERY_S
                _write(file, self._packer.record_of(entry).packed())
                with self._changed:
                    self._waiting_bytes -= _size(self._waiting.popleft())
                    self._changed.notify_all()
            if sync_at and time.monotonic() >= sync_at:
                os.fsync(file.fileno())
                sync_at = None
        os.fsync(file.fileno())

    def _give_up(self, state: State, cause: str) -> None:
        with self._changed:
            self.state = state
            self._changed.notify_all()
        self._report(state)
        log.warning("%s: the recording has stopped (%s). Perception goes on.", self.path, cause)


class Recording:
    """Is a running `Room.record`. It ends with `stop`, with its `with` block or with the room.

    Example:
        >>> recording = room.record("recordings/")
        >>> recording.stop()
        >>> readroom.replay(recording.path)
    """

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def path(self) -> Path:
        """The file that is being written."""
        return self._recorder.path

    @property
    def state(self) -> State:
        """`"recording"`, `"stopped"`, or why it gave up: `"disk_full"`, `"too_slow"` or `"failed"`."""
        return self._recorder.state

    @property
    def skipped_frames(self) -> int:
        """How many pictures a compact recording left out, because the encoder or the disk was behind."""
        return self._recorder.skipped_frames

    def stop(self) -> None:
        """Writes what is waiting, and closes the file. One that holds nothing is removed."""
        self._recorder.stop()


def _size(entry: Entry) -> int:
    return entry.bgr.nbytes if isinstance(entry, Frame) and entry.bgr is not None else ENTRY_BYTES


def _write(file: IO[bytes], content: bytes) -> None:
    while content:
        content = content[file.write(content) :]


def _sync_folder(folder: Path) -> None:
    """Syncs a folder, so that a new file's name outlives a power cut too."""
    with suppress(OSError):  # not every system can
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
