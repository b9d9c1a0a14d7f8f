"""Print the events of a video, a sound file, a still, a recording, a bag or an event log."""

import sys
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from readroom.cli import bagging, serving
from readroom.cli.room_options import add_room_arguments, printing_room, room_options
from readroom.core.errors import InputError
from readroom.core.files import write_whole
from readroom.playback.inputs import open_input
from readroom.recording.recorded_run import RecordedRun
from readroom.reports.clip_report import events_csv
from readroom.timeline import Timeline

LOOP_PAUSE_S = 0.5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="CLIP")
    parser.add_argument("--realtime", action="store_true", help="keep the pace of the recording, as when serving")
    parser.add_argument("--loop", action="store_true", help="with --dashboard or --serve: play it until Ctrl-C")
    parser.add_argument("--video", metavar="OUT.mp4", help="write the clip with landmarks and events drawn on it")
    parser.add_argument("--report", metavar="OUT.html", type=Path, help="write its timeline as a page")
    parser.add_argument("--csv", metavar="OUT.csv", type=Path, help="write its events as a table")
    add_room_arguments(parser)
    serving.add_arguments(parser)
    bagging.add_arguments(parser)


def run(arguments: Namespace) -> None:
    source = open_input(arguments.path)  # so that a bad file is refused before any model is fetched
    if isinstance(source, RecordedRun):
        vars(arguments).update(source.options(room_options(arguments)))
    if arguments.report and arguments.csv and arguments.report.resolve() == arguments.csv.resolve():
        raise InputError("--report and --csv name the same file; give each its own")
    for out in filter(None, (arguments.report, arguments.csv)):
        if out.exists() and (out.is_dir() or out.samefile(source.path)):
            raise InputError(f"{out}: that is a folder or the clip itself; give another name")
    served = serving.is_wanted(arguments)
    if arguments.loop and (not served or arguments.video or arguments.report or arguments.csv):
        raise InputError("--loop goes with --dashboard or --serve, and without --video, --report and --csv")
    with printing_room(arguments) as room:
        serving.attach(room, arguments)
        bagging.attach(room, arguments)
        timeline = room.replay(arguments.path, realtime=arguments.realtime or served, video=arguments.video)
        while arguments.loop:
            time.sleep(LOOP_PAUSE_S)
            room.replay(arguments.path, realtime=True)
    if arguments.report:
        _write(arguments.report, timeline.to_html(Path(arguments.path).name))
    if arguments.csv:
        _write(arguments.csv, events_csv(timeline.events))
    if not arguments.json:
        print(summary(timeline), file=sys.stderr)


def _write(path: Path, content: bytes) -> None:
    try:
        write_whole(path, content)
    except OSError as error:
        raise InputError(f"{path}: can't be written ({error.strerror})") from None


def summary(timeline: Timeline) -> str:
    text = f"{len(timeline.events)} events in {timeline.duration_s:.1f} s"
    if scores := timeline.emotion():
        likeliest = sorted(scores, key=scores.__getitem__, reverse=True)[:3]
        text += ". Overall: " + ", ".join(f"{label} {scores[label]:.0%}" for label in likeliest)
    return text
