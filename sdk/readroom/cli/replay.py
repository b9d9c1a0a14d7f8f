"""Print the events of a video, a sound file, a still, a recording, a bag or an event log."""

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path

from readroom.cli import outputs, serving
from readroom.cli.printing import printing_room
from readroom.cli.room_options import add_room_arguments, add_track_arguments, chosen_tracks, room_options
from readroom.core.errors import InputError
from readroom.core.outputs import Output
from readroom.recording.event_log import EventLog
from readroom.recording.recorded_run import RecordedRun
from readroom.replays.inputs import open_input
from readroom.reports.annotations import ELAN_FILE, PRAAT_FILE
from readroom.reports.clip_report import CLIP_PAGE, EVENTS_TABLE, events_csv
from readroom.sinks.video import OVERLAY_VIDEO
from readroom.timeline import Timeline

LOOP_PAUSE_S = 0.5
FILE_KINDS = {
    "video": OVERLAY_VIDEO,
    "report": CLIP_PAGE,
    "csv": EVENTS_TABLE,
    "eaf": ELAN_FILE,
    "textgrid": PRAAT_FILE,
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="CLIP")
    parser.add_argument("--realtime", action="store_true", help="keep the pace of the recording, as when serving")
    parser.add_argument("--loop", action="store_true", help="with --dashboard or --serve: play it until Ctrl-C")
    parser.add_argument("--video", metavar="OUT.mp4", help="write the clip with landmarks and events drawn on it")
    parser.add_argument("--report", metavar="OUT.html", type=Path, help="write its timeline as a page")
    parser.add_argument("--frames", action="store_true", help="with --report: a picture of each event in the page")
    parser.add_argument("--csv", metavar="OUT.csv", type=Path, help="write its events as a table")
    parser.add_argument("--eaf", metavar="OUT.eaf", type=Path, help="write them for ELAN")
    parser.add_argument("--textgrid", metavar="OUT.TextGrid", type=Path, help="write them for Praat")
    outputs.add_force_argument(parser)
    add_track_arguments(parser)
    add_room_arguments(parser)
    serving.add_arguments(parser)
    outputs.add_bag_arguments(parser)


def run(arguments: Namespace) -> None:
    chosen = chosen_tracks(arguments)
    source = open_input(arguments.path, **chosen)  # so that a bad file is refused before any model is fetched
    if isinstance(source, RecordedRun):
        vars(arguments).update(source.options(room_options(arguments)))
    files = outputs.checked_outputs(arguments, FILE_KINDS, [source.path])
    if arguments.frames and not arguments.report and not arguments.config:  # a file may hold it for other runs
        raise InputError("--frames goes with --report")
    if arguments.frames and arguments.report and (isinstance(source, EventLog) or not source.has_picture):
        raise InputError(f"{source.path}: it has no picture to take frames from; leave out --frames")
    served = serving.is_wanted(arguments)
    if arguments.loop and (not served or files):
        raise InputError("--loop goes with --dashboard or --serve, and without --video or any other file to write")
    with printing_room(arguments, has_other_outputs=bool(files or arguments.bag)) as room:
        serving.attach(room, arguments)
        outputs.attach_bag(room, arguments, source.path)
        realtime = arguments.realtime or served
        timeline = room.replay(
            arguments.path, realtime=realtime, video=arguments.video, force=arguments.force, **chosen
        )
        while arguments.loop:
            time.sleep(LOOP_PAUSE_S)
            room.replay(arguments.path, realtime=True, **chosen)
        _write_files(timeline, files, arguments)
    if not arguments.json:
        print(summary(timeline), file=sys.stderr)


def _write_files(timeline: Timeline, files: Mapping[str, Output], arguments: Namespace) -> None:
    """Writes the files that are made from the finished timeline. The video was written along the way."""
    if "report" in files:
        files["report"].write(timeline.to_html(Path(arguments.path).name, frames=arguments.frames))
    if "csv" in files:
        files["csv"].write(events_csv(timeline.events))
    if "eaf" in files:
        files["eaf"].write(timeline.to_eaf(arguments.eaf.parent))
    if "textgrid" in files:
        files["textgrid"].write(timeline.to_textgrid())


def summary(timeline: Timeline) -> str:
    """Returns one line with the number of events, the length and the likeliest emotions."""
    text = f"{len(timeline.events)} events in {timeline.duration_s:.1f} s"
    if scores := timeline.emotion():
        likeliest = sorted(scores, key=scores.__getitem__, reverse=True)[:3]
        text += ". Overall: " + ", ".join(f"{label} {scores[label]:.0%}" for label in likeliest)
    return text
