"""Keeps one device open, on a thread of its own, and notices when it fails."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from readroom.core.errors import DeviceError
from readroom.core.items import Frame, Sound

State = Literal["connected", "waiting", "lost", "stalled", "frozen", "ended"]
STALLED_S = 3.0  # with nothing from a device that was delivering
OPENING_S = 12.0  # with nothing from one that is being opened
FIRST_PAUSE_S = 0.25  # between attempts to connect; it doubles with each
LONGEST_PAUSE_S = 5.0
STEADY_S = 5.0  # a connection that lasted this long starts the pauses afresh
RELEASE_S = 0.25  # a stalled read can't be interrupted; its thread releases the device when it ends


class Change(NamedTuple):
    """Holds a device's new state, and a message for the log."""

    device: str
    state: State
    message: str


class Link:
    """Connects to a device again and again on its own thread. A subclass says how to open and read it.

    `take` and `check` never wait for the device, however it behaves.
    """

    def __init__(self, kind: Literal["camera", "microphone"], name: str) -> None:
        self.kind, self.name = kind, name
        self.state: State | None = None
        """None until the first attempt has an outcome."""
        self.failure = ""
        self.on_news: Callable[[], None] = lambda: None
        self._changes: list[Change] = []
        self._lock = threading.RLock()
        self._stop = threading.Event()
        self._first_at: float | None = None  # of this connection's deliveries
        self._deadline: float | None = None
        self._thread = threading.Thread(target=self._run, name=f"readroom {kind}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def check(self) -> None:
        """Gives up on a device that has gone quiet."""
        with self._lock:
            if self._deadline is None or time.monotonic() < self._deadline:
                return
            self._deadline = None
            if self._first_at is None:
                self._fail(self._advice("it does not answer"))
            else:
                self._enter("stalled")
            self._interrupt()

    def take(self) -> list[Frame | Sound | Change]:
        """Returns the input and the changes of state since the last call, in order."""
        with self._lock:
            self.check()
            changes, self._changes = self._changes, []
            pieces = self._read()
            return [*changes, *pieces] if self.state == "connected" else [*pieces, *changes]

    def close(self) -> None:
        """Stops the thread, and waits a moment for it to release the device."""
        with self._lock:
            self._stop.set()
            self._interrupt()
        if self._thread.ident is not None:
            self._thread.join(RELEASE_S)

    def _connect(self) -> None:
        """Opens the device and reads it until it fails or `_stop` is set. Raises `DeviceError` with the bare cause."""
        raise NotImplementedError

    def _read(self) -> Sequence[Frame | Sound]:
        """Returns the input that has arrived since the last call."""
        raise NotImplementedError

    def _advice(self, cause: str) -> str:
        """Returns the message for a device that can't be opened, with what the user should check."""
        raise NotImplementedError

    def _interrupt(self) -> None:
        """Makes `_connect` return soon, where that can be done."""

    def _delivered(self, state: State = "connected") -> None:
        """Notes that the device has just delivered, which puts off its being called stalled."""
        now = time.monotonic()
        with self._lock:
            self._first_at, self._deadline = self._first_at or now, now + STALLED_S
            self._enter(state)

    def _enter(self, state: State, message: str = "") -> None:
        """Sets the state, and queues a `Change` if that is news."""
        with self._lock:
            if state != self.state and (self.state or state != "connected"):  # a healthy start is no news
                self._changes.append(Change(self.kind, state, message or f"{self.kind} {self.name}: {state}"))
            self.state = state

    def _fail(self, message: str) -> None:
        with self._lock:
            self.failure = message
            self._enter("waiting" if self.state in (None, "waiting") else "lost", message)

    def _run(self) -> None:
        pause_s = FIRST_PAUSE_S
        while not self._stop.is_set():
            self._attempt()
            self.on_news()
            if self.state == "ended":
                return
            if self._first_at and time.monotonic() - self._first_at >= STEADY_S:
                pause_s = FIRST_PAUSE_S
            self._stop.wait(pause_s)
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)

    def _attempt(self) -> None:
        """Connects once, and sets the state by how the connection ended."""
        with self._lock:
            self._first_at, self._deadline = None, time.monotonic() + OPENING_S
        cause = "it delivers nothing"
        try:
            self._connect()
        except DeviceError as error:
            cause = str(error)
        except Exception as error:  # another library's own text may hold the address, with its password
            cause = getattr(error, "strerror", None) or type(error).__name__
        with self._lock:
            self._deadline = None
            if self._stop.is_set():
                return
            if self._first_at is None:
                self._fail(self._advice(cause))
            elif self.state == "connected":
                self._enter("lost")
