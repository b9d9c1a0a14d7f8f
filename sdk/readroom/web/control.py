"""Carries out `POST /control`, with which another process does what a host does through `Room`."""

import codecs
import math
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from readroom.core.errors import InputError
from readroom.core.options import Zone, plain_option
from readroom.room import Room
from readroom.room.answers import PendingAnswer

PersonId = Annotated[int, Meta(ge=1)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Rectangle = Annotated[tuple[Fraction, Fraction, Fraction, Fraction], Meta(description="x0, y0, x1, y1.")]


class ZoneFields(Struct, forbid_unknown_fields=True):
    """Where people count, in fractions of the picture and in metres. A field that is left out sets no limit."""

    region: Rectangle = (0.0, 0.0, 1.0, 1.0)
    exclude: tuple[Rectangle, ...] = ()
    min_distance_m: Annotated[float, Meta(ge=0)] = 0.0
    max_distance_m: Annotated[float, Meta(gt=0)] | None = None


class AnswerRequest(Struct, forbid_unknown_fields=True):
    """Whose answer to wait for. The response is held back until they answer, leave or run out of time."""

    person: PersonId
    timeout_s: Annotated[float, Meta(gt=0, le=3600, description="In stream time.")] = 8.0
    choices: Annotated[list[str], Meta(description="What a spoken answer is matched to.")] | None = None


class ControlRequest(Struct, forbid_unknown_fields=True):
    """What to change. Every field may be left out."""

    speaking: Annotated[bool, Meta(description="The host is speaking.")] | UnsetType = UNSET
    moving: Annotated[bool, Meta(description="The camera is moving.")] | UnsetType = UNSET
    paused: Annotated[bool, Meta(description="Nothing is perceived, recorded or served.")] | UnsetType = UNSET
    focus: Annotated[PersonId | None, Meta(description="Whom to serve. Null moves on to the next.")] | UnsetType = UNSET
    tuning: Annotated[dict[str, Any], Meta(description="Settings by cue, laid over those in force.")] | UnsetType = (
        UNSET
    )
    zone: Annotated[ZoneFields | None, Meta(description="Replaces the zone. Null removes it.")] | UnsetType = UNSET
    expect_answer: AnswerRequest | UnsetType = UNSET


def control(room: Room, body: bytes, is_client_waiting: Callable[[], bool]) -> dict[str, Any]:
    """Applies a request's body to the room, and returns the body of the response.

    `is_client_waiting` is called again and again while an answer is expected, and must itself take a moment.

    Raises:
        InputError: If a field is wrong. The message names it, and nothing has been changed.
        ConnectionAbortedError: If the client went away while an answer was expected. The wait has been cancelled.
    """
    request = _parse(body)
    changes = _configuration(request)
    if isinstance(request.focus, int) and room.people.get(request.focus) is None:
        raise InputError(f"focus: person {request.focus} is not here")
    pending = None
    if (question := request.expect_answer) is not UNSET:
        # This comes first because it can be refused, and can be undone.
        try:
            pending = room.expect_answer(question.person, question.timeout_s, question.choices)
        except InputError as error:
            raise InputError(f"expect_answer: {error}") from None
    try:
        if changes:
            room.configure(**changes)
        _apply_states(room, request)
        answer = {} if pending is None else {"answer": _wait_for_answer(pending, is_client_waiting)}
    finally:
        if pending is not None:
            pending.cancel()
    focus = room.focus
    return {
        "paused": room.paused,
        "focus": focus.id if focus else None,
        "tuning": plain_option(room.options, "tuning") or {},
        "zone": zone_json(room.options.zone) if room.options.zone else None,
        **answer,
    }


def zone_json(zone: Zone) -> dict[str, Any]:
    """Returns a zone as `/control` takes it."""
    return {
        "region": [float(edge) for edge in zone.region],
        "exclude": [[float(edge) for edge in region] for region in zone.exclude],
        "min_distance_m": float(zone.min_distance_m),
        "max_distance_m": float(zone.max_distance_m) if math.isfinite(zone.max_distance_m) else None,
    }


def _parse(body: bytes) -> ControlRequest:
    try:
        return msgspec.json.decode(body.removeprefix(codecs.BOM_UTF8), type=ControlRequest)  # .NET adds the mark
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$.")
        if path:
            raise InputError(f"{path.removesuffix('`')}: {cause}") from None
        raise InputError(f"{cause}. The fields are: {', '.join(ControlRequest.__struct_fields__)}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f'the body must be JSON in UTF-8, such as {{"speaking": true}} ({error})') from None


def _configuration(request: ControlRequest) -> dict[str, Any]:
    """Returns the keywords for `Room.configure`."""
    changes: dict[str, Any] = {}
    if request.tuning is not UNSET:
        changes["tuning"] = request.tuning
    if request.zone is None:
        changes["zone"] = None
    elif (fields := request.zone) is not UNSET:
        try:
            changes["zone"] = Zone(
                region=fields.region,
                exclude=fields.exclude,
                min_distance_m=fields.min_distance_m,
                max_distance_m=fields.max_distance_m or math.inf,
            )
        except InputError as error:
            raise InputError(f"zone: {error}") from None
    return changes


def _apply_states(room: Room, request: ControlRequest) -> None:
    if request.focus is not UNSET:
        room.focus = request.focus
    if request.speaking is not UNSET:
        room.set_speaking(request.speaking)
    if request.moving is not UNSET:
        room.set_moving(request.moving)
    if request.paused is True:
        room.pause()
    elif request.paused is False:
        room.resume()


def _wait_for_answer(pending: PendingAnswer, is_client_waiting: Callable[[], bool]) -> dict[str, Any]:
    while not pending.done():
        if not is_client_waiting():
            raise ConnectionAbortedError
    return asdict(pending.result())
