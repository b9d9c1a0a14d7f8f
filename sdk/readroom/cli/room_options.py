"""Adds the flags that set a room's options and choose a file's tracks, and reads them back."""

from argparse import SUPPRESS, Action, ArgumentError, ArgumentParser, Namespace
from typing import Any

from msgspec import inspect

from readroom.core.options import FILES, SPECS, Options, Spec

ONLY_FOR_ASK = ("language_model", "projector")
PARSERS = {
    inspect.IntType: int,
    inspect.FloatType: float,
    inspect.StrType: str,
    inspect.ListType: lambda text: text.replace(",", " ").split(),
}


def add_room_arguments(parser: ArgumentParser, asks: bool = False) -> None:
    """Adds `--config` and a flag for each option of `Room`. `asks` adds those that only questions use.

    A flag that is not given sets no attribute, so that a settings file or a recording can fill it in.
    """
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
    """Collects each `--tune CUE.SETTING=NUMBER` into the option `tuning`."""

    def __call__(self, parser: ArgumentParser, arguments: Namespace, text: Any, option: str | None = None) -> None:
        try:
            name, value = text.split("=")
            cue, setting = name.strip().split(".")
            vars(arguments).setdefault(self.dest, {}).setdefault(cue, {})[setting] = float(value)
        except ValueError:
            raise ArgumentError(self, f"expected something like wave.sensitivity=0.8, not {text!r}") from None


def _parsing(spec: Spec) -> dict[str, Any]:
    """Returns the keywords of `add_argument` that suit an option's type."""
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
    """Returns the keywords for `Room` that the flags and the settings file give."""
    names = SPECS.keys() - (() if arguments.command == "ask" else ONLY_FOR_ASK)
    return {name: value for name, value in vars(arguments).items() if name in names}


def add_track_arguments(parser: ArgumentParser) -> None:
    """Adds the flags that choose among a file's tracks."""
    for kind in ("video", "audio"):
        help = "in place of the file's default: its number from 0, or its language"
        parser.add_argument(f"--{kind}-track", metavar="N", type=_track, help=help)


def chosen_tracks(arguments: Namespace) -> dict[str, Any]:
    """Returns the tracks that the flags choose, as keywords of `replay`."""
    return {"video_track": arguments.video_track, "audio_track": arguments.audio_track}


def _track(text: str) -> int | str:
    return int(text) if text.isdecimal() else text
