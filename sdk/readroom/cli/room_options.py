"""The flags that the commands which run a room share, and the printing of its events."""

import json
import os
import sys
from argparse import SUPPRESS, Action, ArgumentError, ArgumentParser, Namespace
from typing import Any

from msgspec import inspect

from readroom.core.events import Event
from readroom.core.options import FILES, SPECS, Options, Spec
from readroom.room import Room
from readroom.sinks import event_table

ONLY_FOR_ASK = ("language_model", "projector")
PARSERS = {
    inspect.IntType: int,
    inspect.FloatType: float,
    inspect.StrType: str,
    inspect.ListType: lambda text: text.replace(",", " ").split(),
}


def add_room_arguments(parser: ArgumentParser, asks: bool = False) -> None:
    """A flag that is not given is left out, so that a settings file or a recording can fill it."""
    parser.add_argument(
        "--config", metavar="FILE.toml", help="read these flags from a file; those given here win, as does --no-FLAG"
    )
    group = parser.add_argument_group("what to perceive")
    for name, spec in SPECS.items():
        if name == "tuning":
            group.add_argument(
                "--tune", dest=name, action=_Tune, default=SUPPRESS, help=spec.help, metavar=spec.metavar
            )
        elif spec.help and (asks or name not in ONLY_FOR_ASK):
            default = getattr(Options, name)
            help = f"{spec.help} ({default})" if default else spec.help
            group.add_argument("--" + name.replace("_", "-"), default=SUPPRESS, help=help, **_parsing(spec))


class _Tune(Action):
    def __call__(self, parser: ArgumentParser, arguments: Namespace, text: Any, option: str | None = None) -> None:
        try:
            name, value = text.split("=")
            cue, setting = name.strip().split(".")
            vars(arguments).setdefault(self.dest, {}).setdefault(cue, {})[setting] = float(value)
        except ValueError:
            raise ArgumentError(self, f"expected something like wave.sensitivity=0.8, not {text!r}") from None


def _parsing(spec: Spec) -> dict[str, Any]:
    if spec.kind is FILES:
        return {"action": "append", "metavar": spec.metavar}
    kind = inspect.type_info(spec.kind)
    kind = kind.types[0] if isinstance(kind, inspect.UnionType) else kind
    kind = kind.type if isinstance(kind, inspect.Metadata) else kind
    if isinstance(kind, inspect.BoolType):
        return {"action": "store_true"}
    if isinstance(kind, inspect.LiteralType):
        return {"choices": kind.values, "type": type(kind.values[0])}
    return {"type": PARSERS[type(kind)], "metavar": spec.metavar}


def room_options(arguments: Namespace) -> dict[str, Any]:
    """From the flags and the settings file."""
    names = SPECS.keys() - (() if arguments.command == "ask" else ONLY_FOR_ASK)
    return {name: value for name, value in vars(arguments).items() if name in names}


def printing_room(arguments: Namespace) -> Room:
    room = Room(**room_options(arguments))
    header = [] if arguments.json else [event_table.HEADER]

    @room.on()
    def show(event: Event) -> None:
        try:
            print(
                *header, json.dumps(event.to_dict()) if arguments.json else event_table.row(event), sep="\n", flush=True
            )
            header.clear()
        except BrokenPipeError:  # as in `readroom watch | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            room.close()

    return room
