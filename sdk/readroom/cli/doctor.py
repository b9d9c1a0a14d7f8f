"""Check this device's packages, models, camera and microphone, and say how to fix what is wrong."""

import json
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict

from readroom.cli import watch
from readroom.cli.room_options import add_room_arguments, room_options
from readroom.core.errors import InputError, ReadroomError
from readroom.core.options import Options
from readroom.diagnostics.doctor import Diagnosis, devices, models, packages

FORMAT_VERSION = 1
DEFAULT_SAMPLE_S = 2.0
MIN_SAMPLE_S = 0.5
MAX_SAMPLE_S = 60.0
LINE_COLUMNS = 120
INDENT_COLUMNS = 21


def add_arguments(parser: ArgumentParser) -> None:
    watch.add_device_arguments(parser)
    parser.add_argument(
        "--seconds", type=float, default=DEFAULT_SAMPLE_S, metavar="S", help="of picture and of sound (2)"
    )
    parser.add_argument("--strict", action="store_true", help="exit with 1 for a warning too")
    add_room_arguments(parser)


def run(arguments: Namespace) -> int:
    if not MIN_SAMPLE_S <= arguments.seconds <= MAX_SAMPLE_S:
        raise InputError(f"--seconds must be from {MIN_SAMPLE_S:g} to {MAX_SAMPLE_S:g}, not {arguments.seconds:g}")
    findings = []
    for finding in _findings(arguments):
        findings.append(finding)
        if not arguments.json:
            _show(finding)
    problems, warnings = (sum(each.status == status for each in findings) for status in ("problem", "warning"))
    is_well = not problems and not (warnings and arguments.strict)
    if arguments.json:
        checks = [asdict(each) | {"values": {k: round(v, 4) for k, v in each.values.items()}} for each in findings]
        print(json.dumps({"v": FORMAT_VERSION, "ok": is_well, "checks": checks}))
    else:
        counts = [
            f"{n} {word}{'s' if n > 1 else ''}" for n, word in ((problems, "problem"), (warnings, "warning")) if n
        ]
        print(f"\n{' and '.join(counts) or 'All is well'}.")
    return 0 if is_well else 1


def _findings(arguments: Namespace) -> Iterator[Diagnosis]:
    """Runs every check. One that fails gives a finding of its own, and does not stop the others."""
    options = Options(**room_options(arguments))
    checks: dict[str, Callable[[], Iterable[Diagnosis]]] = {
        "packages": lambda: packages.check(options, packages.installed()),
        "models": lambda: models.check_store(options),
        "provider": lambda: models.check_providers(options),
        "camera": lambda: devices.check_camera(
            arguments.camera, arguments.seconds, arguments.resolution, options.rotate
        ),
        "microphone": lambda: devices.check_microphone(arguments.microphone, arguments.seconds),
    }
    for name, check in checks.items():
        try:
            yield from check()
        except ReadroomError as error:
            yield Diagnosis(name, "problem", "these settings can't be used", str(error))
        except OSError as error:
            yield Diagnosis(
                name, "problem", f"can't read {error.filename} ({error.strerror})", "Check its permissions."
            )
        except Exception as error:  # the other checks go on; its text might hold an address with a password
            yield Diagnosis(name, "problem", f"the check failed ({type(error).__name__})", "Install readroom afresh.")


def _show(finding: Diagnosis) -> None:
    lines = [(f"{finding.status:<9}{finding.name}", finding.detail), ("", finding.fix and f"Fix: {finding.fix}")]
    for start, text in lines:
        if text:
            wrapped = textwrap.wrap(text, LINE_COLUMNS - INDENT_COLUMNS, break_long_words=False, break_on_hyphens=False)
            print(start.ljust(INDENT_COLUMNS) + ("\n" + " " * INDENT_COLUMNS).join(wrapped), flush=True)
