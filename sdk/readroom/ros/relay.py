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
from readroom.ros.messages import TopicAction
from readroom.sinks.attached import Step

CAMERA_FRAME = "camera_optical_frame"
MAX_QUEUED_STEPS = 4096  # beyond this even steps with events are left out, since the writer must have hung
CLOSE_TIMEOUT_S = 0.5  # how long a writer that makes no progress is waited for
log = logging.getLogger("readroom")
Header = tuple[int, str]
"""A stamp in nanoseconds, and the name of the camera's frame."""


class TopicWriter(Protocol):
    """Sends topics somewhere: to a node or into a bag. It is used only on the relay's thread."""

    def send(self, actions: Iterable[TopicAction], stamp_ns: int) -> None:
        """Carries out one step's actions."""

    def finish(self) -> None:
        """Releases what it holds, after the last step."""


class Relay:
    """Queues a room's steps for a writer, so that a slow writer does not hold up perception.

    Once `backlog` steps are queued, further ones are left out unless they have events. With `wait`, `step` blocks
    instead. `header_of` is given a step's capture time. `name` is how warnings refer to the writer.
    """

    def __init__(
        self,
        name: str,
        writer: TopicWriter,
        options: Options,
        header_of: Callable[[float], Header],
        *,
        crops: bool,
        sound: bool,
        backlog: int,
        wait: bool = False,
    ) -> None:
        self.dropped = 0
        self._name = name
        self._writer = writer
        self._header_of = header_of
        self._with_crops = crops
        self._backlog = backlog
        self._blocks_when_full = wait
        self._humans = Humans(options, sound)
        self._queue: deque[tuple[Step, Header, dict[str, Image]]] = deque()
        self._changed = threading.Condition()
        self._header: Header | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="readroom ros", daemon=True)
        self._thread.start()

    def step(self, step: Step) -> None:
        """Queues a step, without its pixels, which are valid only during this call."""
        item = step.item
        crops = {}
        t = item.t if isinstance(item, Frame | Hop) else step.events[-1].t if step.events else None
        if t is not None and step.origin is not None:
            self._header = self._header_of(step.origin + t)
        if self._header is None:
            return
        if isinstance(item, Frame) and item.bgr is not None:
            if self._with_crops:
                crops = points.crops(item.bgr, step.people)
            step = replace(step, item=replace(item, bgr=None))
        limit = MAX_QUEUED_STEPS if step.events or step.is_last else self._backlog
        with self._changed:
            if self._blocks_when_full:
                self._changed.wait_for(lambda: self._closed or len(self._queue) < self._backlog)
            if self._closed:
                return
            if len(self._queue) >= limit:
                self.dropped += 1
                return
            self._queue.append((step, self._header, crops))
            self._changed.notify_all()

    def close(self, timeout_s: float = CLOSE_TIMEOUT_S) -> None:
        """Waits for the queue to be written, for as long as the writer makes progress within `timeout_s`."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        remaining = None
        while self._thread.is_alive() and remaining != len(self._queue):
            remaining = len(self._queue)
            self._thread.join(None if self._blocks_when_full else timeout_s)
        if self._thread.is_alive():
            log.warning("%s does not respond, and was left unfinished", self._name)
        if dropped := self.dropped:
            log.warning("%s could not keep up, and left out %d frames and blocks of sound", self._name, dropped)

    def _run(self) -> None:
        try:
            try:
                while entry := self._next():
                    step, header, crops = entry
                    self._writer.send(self._humans.actions(step, messages.header(*header), crops), header[0])
            finally:
                with self._changed:
                    self._closed = True
                    self._queue.clear()
                    self._changed.notify_all()
                self._writer.finish()
        except Exception as error:
            log.error("%s has stopped (%s); perception goes on", self._name, error)

    def _next(self) -> tuple[Step, Header, dict[str, Image]] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._closed)
            self._changed.notify_all()
            return self._queue.popleft() if self._queue else None
