"""Answer a question about a clip."""

import json
from argparse import ArgumentParser, Namespace

from readroom.cli.room_options import add_room_arguments, add_track_arguments, chosen_tracks, room_options
from readroom.room import replay

MAX_EVIDENCE_SHOWN = 12


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="CLIP")
    add("question", metavar="QUESTION")
    add("--option", action="append", metavar="TEXT", help="an answer to choose from; repeat it for each")
    add("--person", type=int, metavar="ID", help="whom it is about, if the question does not say")
    add_track_arguments(parser)
    add_room_arguments(parser, asks=True)


def run(arguments: Namespace) -> None:
    timeline = replay(arguments.path, **chosen_tracks(arguments), **room_options(arguments))
    answer = timeline.ask(arguments.question, arguments.option, person=arguments.person)
    if arguments.json:
        print(json.dumps(answer.to_dict()))
        return
    print(answer)
    print(f"  understood: {answer.understood}")
    for each in answer.evidence[:MAX_EVIDENCE_SHOWN]:
        who = "-" if each["person"] is None else f"person {each['person']}"
        details = " ".join(str(each[name]) for name in ("side", "label", "text", "count", "offset_s") if name in each)
        print(f"  {each['start']:6.1f} to {each['end']:5.1f} s  {who:<9}  {each['type']} {details}".rstrip())
    if len(answer.evidence) > MAX_EVIDENCE_SHOWN:
        print(f"  and {len(answer.evidence) - MAX_EVIDENCE_SHOWN} more; --json lists them all")
