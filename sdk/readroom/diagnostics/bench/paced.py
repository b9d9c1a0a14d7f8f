"""Plays a scene at its own pace through the live driver, as a camera and a microphone would deliver it."""

import time
from collections import deque
from typing import Any

import numpy as np

from readroom.core.emitter import Emitter
from readroom.core.events import Event, class_named
from readroom.core.items import Frame
from readroom.diagnostics.bench.scene import Scene, arrival
from readroom.drivers.driver import LiveDriver, Outlet
from readroom.drivers.meter import Meter
from readroom.engine.engine import Engine
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.language.worker import Worker
from readroom.sinks.attached import Step
from readroom.sinks.dispatcher import Dispatcher, EventFilter

WARM_UP_S = 1.0  # left out of the figures, since only the first frame is searched all over


class _PacedDriver(LiveDriver):
    """Feeds a scene to the engine in real time. As in a watch, only the newest frame is taken, and all the sound."""

    def __init__(self, engine: Engine, outlet: Outlet, scene: Scene) -> None:
        super().__init__(engine, outlet, 0.0)
        self.started = time.monotonic()
        self._waiting = deque(scene)
        self._dropped = 0

    @property
    def dropped_frames(self) -> int:
        return self._dropped

    def _run(self) -> None:
        waiting, self.started = self._waiting, time.monotonic()
        while waiting and not self._stopping:
            time.sleep(max(0, self.started + arrival(waiting[0]) - time.monotonic()))
            while waiting and self.started + arrival(waiting[0]) <= time.monotonic():
                self.sequencer.add(waiting.popleft())
            while len(self.sequencer.frames) > 1:
                self._dropped += self.sequencer.frames.popleft().t >= WARM_UP_S
            while item := self.sequencer.pop(wait=False):
                self._step(item, self.started + item.t)


def measure_live(plan: Plan, scene: Scene) -> dict[str, Any]:
    """Returns the frame rate, latency and load of a scene that is played in real time.

    Every frame is given an event of its own, whose callback notes how long after capture it came.
    """
    models, dispatcher, meter = Models(plan), Dispatcher(), Meter()
    models.prepare(plan)
    seen: list[tuple[float, float, float]] = []  # capture time, latency, CPU time so far
    people: list[int] = []
    marker = class_named("frame", Event)

    def note(event: Event) -> None:
        seen.append((event.t, time.monotonic() - driver.started - event.t, time.process_time()))

    def publish(step: Step) -> None:
        if isinstance(step.item, Frame) and (t := step.item.t) >= WARM_UP_S:
            people.append(len(step.people))
            dispatcher.publish([marker(id=0, phase="instant", t=t, onset=t, person=None, confidence=1)])

    dispatcher.subscribe(note, EventFilter(frozenset(), frozenset({"instant"})))
    engine = models.engine(plan, Emitter(plan.types), None, Worker())
    driver = _PacedDriver(engine, Outlet(publish, lambda: None, meter), scene)
    try:
        driver.start()
        driver.wait()
    finally:
        driver.stop()
        dispatcher.close()
    times, latencies, cpu_s = np.array(seen or [(np.nan,) * 3]).T
    span_s = max(times[-1] - times[0], 1e-3)
    median, high = np.percentile(1000 * latencies, [50, 95]).tolist()
    figures = {
        "fps": round(float((len(times) - 1) / span_s), 1),
        "latency_p50_ms": round(median, 1),
        "latency_p95_ms": round(high, 1),
        "cores": round(float((cpu_s[-1] - cpu_s[0]) / span_s), 3),
        "people": round(sum(people) / max(len(people), 1), 1),
    }
    return (figures if seen else dict.fromkeys(figures)) | {"dropped": driver.dropped_frames, "effort": meter.effort}
