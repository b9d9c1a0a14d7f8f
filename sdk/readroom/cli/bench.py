"""Measure what readroom costs on this device."""

import json
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from readroom._core import kernel_names
from readroom.cli.room_options import add_room_arguments, room_options
from readroom.core.errors import InputError
from readroom.core.items import Frame
from readroom.core.options import Options
from readroom.drivers.driver import usable_cores
from readroom.engine.plan import Plan
from readroom.runtime import processor
from readroom.sources.media_file import MediaFile
from readroom.testing import SAMPLE

SAMPLE_SIZE_PX = (1280, 720)
SAMPLE_FPS = 30
MIN_RUN_S = 2
MAX_RUN_S = 600


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="CLIP", help="a video from your camera (default: a synthetic one)")
    parser.add_argument("--seconds", type=float, default=8, help="of each of its three runs (%(default)s)")
    add_room_arguments(parser)


def run(arguments: Namespace) -> None:
    from readroom.diagnostics.bench import paced, scene, stages, startup

    if not MIN_RUN_S <= (seconds := arguments.seconds) <= MAX_RUN_S:
        raise InputError(f"--seconds must be from {MIN_RUN_S} to {MAX_RUN_S}, not {seconds:g}")
    options, path = room_options(arguments), arguments.path or SAMPLE
    plan, media = Plan.of(Options.of(options)), MediaFile(path)
    size, fps = (None, None) if arguments.path else (SAMPLE_SIZE_PX, SAMPLE_FPS)
    pieces = scene.scene_of(media, seconds, size, fps)
    frames = [piece for piece in pieces if isinstance(piece, Frame)]
    print(f"Measuring for about {3 * seconds:.0f} s. Keep the machine quiet.", file=sys.stderr)
    report = {
        "processor": processor.name(),
        "usable_cores": usable_cores(),
        "instructions": kernel_names()[0],
        "clip": {"width": frames[0].width, "height": frames[0].height, "fps": round(1 / frames[1].t, 1)},
        **stages.measure_stages(plan, pieces),
        "live": paced.measure_live(plan, pieces),
        **startup.measure_fresh(path, options, seconds),
    }
    print(json.dumps(report) if arguments.json else _text(report))
    if not arguments.path:
        print("The synthetic clip moves less than a person does. Measure on a clip of your own too.", file=sys.stderr)


def _text(report: dict[str, Any]) -> str:
    clip, live, row = report["clip"], report["live"], "{:<24} {:>10} {:>6} {:>10}  {:<10} {}".format
    columns = ("name", "ms_a_frame", "calls", "ms_a_call", "precision", "provider")
    start = f"{report['first_event_s']} s to the first event" if report["first_event_s"] else "no event"
    lines = [
        f"{report['processor']}, {report['usable_cores']} cores, {report['instructions']}",
        f"{clip['width']}x{clip['height']} at {clip['fps']:g} fps; people in view: up to {report['people']}",
        "",
        row("stage", "ms a frame", "calls", "ms a call", "precision", "provider"),
        *(row(*("" if stage.get(name) is None else stage[name] for name in columns)) for stage in report["stages"]),
        row("all", report["ms_a_frame"], "", "", "", ""),
        "",
        f"Sustainable  {report['sustainable_fps']} fps on one thread",
        f"Live         {live['fps']} fps on {live['cores']} cores, {live['dropped']} dropped, effort {live['effort']}",
        f"Latency      {live['latency_p50_ms']} ms from capture to callback; 95% within {live['latency_p95_ms']} ms",
        f"Start        {start}",
        f"Memory       {report['peak_memory_mb']} MB at most",
    ]
    return "\n".join(line.rstrip() for line in lines)
