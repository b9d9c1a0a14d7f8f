"""Takes steps off the perception thread, and maps and sends them on a thread of its own."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Protocol

from readroom.core.items import Frame, Hop
from readroom.core.numeric import Image
from readroom.core.options import Options
from readroom.ros import messages, points
from readroom.ros.mapping import Humans
from readroom.ros.messages import Action
from readroom.sinks.attached import Step

CAMERA_FRAME = "camera_optical_frame"
MAX_WITH_EVENTS = 4096  # steps; beyond this the outlet is taken to hang
CLOSE_S = 0.5  # how long an outlet that makes no progress is waited for
log = logging.getLogger("readroom")
Header = tuple[int, str]
"""The stamp in nanoseconds, and the camera's frame."""


class TopicWriter(Protocol):
    """Used only on the relay's thread."""

    def send(self, actions: Iterable[Action], stamp_ns: int) -> None: ...

    def finish(self) -> None: ...


class Relay:
    """A sink. When `backlog` steps wait, further ones are left out unless they have events; or, with `wait`, it waits.

    `header_of` is given the capture time of a step.
    """

    def __init__(
        self,
        name: str,
        outlet: TopicWriter,
        options: Options,
        header_of: Callable[[float], Header],
        *,
        crops: bool,
        sound: bool,
        backlog: int,
        wait: bool = False,
    ) -> None:
        self.dropped = 0
        self._name, self._outlet, self._header_of = name, outlet, header_of
        self._crops, self._backlog, self._wait = crops, backlog, wait
        self._humans = Humans(options, sound)
        self._waiting: deque[tuple[Step, Header, dict[str, Image]]] = deque()
        self._changed = threading.Condition()
        self._header: Header | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="readroom ros", daemon=True)
        self._thread.start()

    def step(self, step: Step) -> None:
        item, crops = step.item, {}
        t = item.t if isinstance(item, Frame | Hop) else step.events[-1].t if step.events else None
        if t is not None and step.origin is not None:
            self._header = self._header_of(step.origin + t)
        if self._header is None:
            return
        if isinstance(item, Frame) and item.bgr is not None:
            if self._crops:
                crops = points.crops(item.bgr, step.people)
            step = replace(step, item=replace(item, bgr=None))
        limit = MAX_WITH_EVENTS if step.events or step.is_last else self._backlog
        with self._changed:
            self._changed.wait_for(lambda: not self._wait or self._closed or len(self._waiting) < self._backlog)
            if self._closed:
                return
            if len(self._waiting) >= limit:
                self.dropped += 1
                return
            self._waiting.append((step, self._header, crops))
            self._changed.notify_all()

    def close(self, patience_s: float = CLOSE_S) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        left = None
        while self._thread.is_alive() and left != len(self._waiting):
            left = len(self._waiting)
            self._thread.join(None if self._wait else patience_s)
        if self._thread.is_alive():
            log.warning("%s does not respond, and was left unfinished", self._name)
        if dropped := self.dropped:
            log.warning("%s could not keep up, and left out %d frames and blocks of sound", self._name, dropped)

    def _run(self) -> None:
        try:
            try:
                while entry := self._next():
                    step, header, crops = entry
                    self._outlet.send(self._humans.actions(step, messages.header(*header), crops), header[0])
            finally:
                with self._changed:
                    self._closed = True
                    self._waiting.clear()
                    self._changed.notify_all()
                self._outlet.finish()
        except Exception as error:
            log.error("%s has stopped (%s); perception goes on", self._name, error)

    def _next(self) -> tuple[Step, Header, dict[str, Image]] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            self._changed.notify_all()
            return self._waiting.popleft() if self._waiting else None
