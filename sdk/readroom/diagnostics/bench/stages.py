"""Runs a scene as fast as it will go, on one thread, and says where the time went."""

import time
from collections import Counter
from typing import Any, cast

from readroom.core.items import Frame
from readroom.diagnostics.bench.scene import Scene
from readroom.drivers.replay import replay_pieces
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.runtime.networks import Networks
from readroom.runtime.session import Runs

# The names of the two rows for the time that is spent outside the networks.
PICTURE_REST = "tracking, cues, heads"
SOUND_REST = "prosody, speaker, heads"


class TimedNetworks(Networks):
    """Counts the calls of each network, and their CPU time."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.options.precision, device=plan.options.device)
        self.calls: Counter[str] = Counter()
        self.seconds: dict[str, float] = {}

    def __getitem__(self, name: str) -> Runs:
        network = super().__getitem__(name)
        self.seconds.setdefault(name, 0.0)

        def timed(*inputs: Any) -> Any:
            start = time.process_time()
            outputs = network(*inputs)
            self.seconds[name] += time.process_time() - start
            self.calls[name] += 1
            return outputs

        return cast(Runs, timed)

    def provider(self, name: str) -> Any:
        return super().__getitem__(name).provider


def measure_stages(plan: Plan, scene: Scene) -> dict[str, Any]:
    """Returns the calls and the CPU time of each network on a scene, and the time spent outside them."""
    networks = TimedNetworks(plan)
    models = Models(plan, networks)
    models.prepare(plan)
    run = replay_pieces(plan, scene, models)
    rest = {PICTURE_REST: 0.0, SOUND_REST: 0.0}
    started, before, most_people = time.perf_counter(), time.process_time(), 0
    for step in run:
        outside = time.process_time() - sum(networks.seconds.values())
        rest[PICTURE_REST if isinstance(step.item, Frame) else SOUND_REST] += outside - before
        before, most_people = outside, max(most_people, len(step.people))
    elapsed_s = time.perf_counter() - started
    frames = sum(isinstance(piece, Frame) for piece in scene)
    stages: list[dict[str, Any]] = [
        {"name": name, "ms_a_frame": round(1000 * seconds / frames, 2)}
        for name, seconds in (networks.seconds | rest).items()
    ]
    for stage in stages[: -len(rest)]:
        name, calls = stage["name"], networks.calls[stage["name"]]
        stage |= {"calls": calls, "ms_a_call": round(1000 * networks.seconds[name] / calls, 2) if calls else None}
        stage |= {"precision": networks.form(name), "provider": networks.provider(name)}
    return {
        "people": most_people,
        "stages": stages,
        "ms_a_frame": round(sum(stage["ms_a_frame"] for stage in stages), 2),
        "sustainable_fps": round(frames / elapsed_s, 1),
    }
