"""Describes the server's routes in OpenAPI."""

import json
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from readroom.web.control import ControlRequest
from readroom.web.schema import BOX_SCHEMA, event_schema

COMPONENT = "#/components/schemas/{name}"
NUMBER = {"type": "number"}
INTEGER = {"type": "integer"}
TEXT = {"type": "string"}
BOOLEAN = {"type": "boolean"}
TOKEN_REQUIRED: list[dict[str, list[str]]] = [{"bearer": []}, {"query": []}]
DESCRIPTION = (
    "A room's events, people and health, and control over it. `/control` always needs the token. The other routes need "
    "it if the server was given one. The dashboard's own routes are not described, and may change in any release."
)


@cache
def openapi_document() -> dict[str, Any]:
    """Returns the body of `/openapi.json`."""
    _, request_schemas = msgspec.json.schema_components([ControlRequest], ref_template=COMPONENT)
    return {
        "openapi": "3.1.0",
        "info": {"title": "readroom", "version": version("readroom"), "description": DESCRIPTION},
        "security": [*TOKEN_REQUIRED, {}],
        "paths": {
            "/events": _events_path(),
            "/people": _get("getPeople", "Who is here now.", _content("application/json", _reference("People"))),
            "/health": _health_path(),
            "/metrics": _get("getMetrics", "Figures in Prometheus's text format.", _content("text/plain", TEXT)),
            "/schema.json": _get("getEventSchema", "An event's JSON Schema.", _content("application/schema+json", {})),
            "/openapi.json": _get("getOpenApi", "This document.", _content("application/json", {})),
            "/control": _control_path(),
        },
        "components": {
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer"},
                "query": {"type": "apiKey", "in": "query", "name": "token"},
            },
            "schemas": request_schemas | _response_schemas() | _event_schemas(),
        },
    }


def _events_path() -> dict[str, Any]:
    summary = "Server-Sent Events. Each message's data is an `Event`; one named `reset` says to forget what you know."
    path = _get("streamEvents", summary, _content("text/event-stream", TEXT))
    resume = {"name": "Last-Event-ID", "in": "header", "schema": TEXT, "description": "Resumes after that message."}
    path["get"]["parameters"] = [resume]
    return path


def _health_path() -> dict[str, Any]:
    content = _content("application/json", _reference("Health"))
    path = _get("getHealth", "Whether the room works. A paused room is healthy.", content)
    path["get"]["responses"]["503"] = {"description": "It does not: see `problems`.", "content": content}
    return path


def _control_path() -> dict[str, Any]:
    state = _content("application/json", _reference("ControlResponse"))
    return {
        "post": {
            "operationId": "control",
            "summary": "Changes the room, and waits for someone's answer if asked to. Hanging up cancels the wait.",
            "security": TOKEN_REQUIRED,
            "requestBody": {"required": True, "content": _content("application/json", _reference("ControlRequest"))},
            "responses": {
                "200": {"description": "What is now in force.", "content": state},
                "400": _error("A field is wrong. The text names it, and nothing has changed."),
                **_access_errors(),
                "411": _error("The request has no Content-Length."),
                "413": _error("The body is too large."),
            },
        }
    }


def _response_schemas() -> dict[str, Any]:
    signal = _object(score=NUMBER, threshold=NUMBER, reason=_nullable(TEXT))
    return {
        "Person": _object(
            id=INTEGER,
            box=BOX_SCHEMA,
            in_view=BOOLEAN,
            group=_nullable(INTEGER),
            since=NUMBER,
            dwell_s=NUMBER,
            distance_m=_nullable(NUMBER),
            bearing_deg=_nullable(NUMBER),
            head=_nullable(_object(yaw=_nullable(NUMBER), pitch=_nullable(NUMBER), roll=_nullable(NUMBER))),
            active=_array(TEXT),
            engagement=_nullable(TEXT),
            emotion=_nullable(_object(label=_nullable(TEXT), scores=_mapping(_nullable(NUMBER)))),
            signals=_mapping(signal),
        ),
        "People": _object(
            t=NUMBER,
            people=_array(_reference("Person")),
            speaker=_nullable(INTEGER),
            focus=_nullable(INTEGER),
            untracked=INTEGER,
        ),
        "Health": _object(
            healthy=BOOLEAN,
            paused=BOOLEAN,
            problems=_array(TEXT),
            devices=_mapping(TEXT),
            stats={"type": "object"},
            dropped=_mapping(INTEGER),
        ),
        "AnswerResult": _object(
            outcome={"type": "string", "enum": ["answered", "timeout", "left"]},
            value=_nullable(TEXT),
            text=_nullable(TEXT),
            by=_nullable(TEXT),
        ),
        "ControlResponse": _object(
            optional=("answer",),
            paused=BOOLEAN,
            focus=_nullable(INTEGER),
            tuning=_mapping(_mapping(NUMBER)),
            zone=_nullable(_reference("ZoneFields")),
            answer=_reference("AnswerResult"),
        ),
    }


def _event_schemas() -> dict[str, Any]:
    """Returns the schema of an event, with each type's payload as a component of its own."""
    event = json.loads(json.dumps(event_schema()).replace("#/$defs/", COMPONENT.format(name="Event.")))
    del event["$schema"]
    return {f"Event.{name}": payload for name, payload in event.pop("$defs").items()} | {"Event": event}


def _get(operation_id: str, summary: str, content: dict[str, Any]) -> dict[str, Any]:
    responses = {"200": {"description": summary, "content": content}, **_access_errors()}
    return {"get": {"operationId": operation_id, "summary": summary, "responses": responses}}


def _access_errors() -> dict[str, Any]:
    return {"401": _error("The token is missing or wrong."), "403": _error("The Host or the Origin is not allowed.")}


def _error(description: str) -> dict[str, Any]:
    return {"description": description, "content": _content("text/plain", TEXT)}


def _content(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {media_type: {"schema": schema}}


def _reference(name: str) -> dict[str, Any]:
    return {"$ref": COMPONENT.format(name=name)}


def _object(optional: tuple[str, ...] = (), **properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": [key for key in properties if key not in optional]}


def _array(item: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": item}


def _mapping(value: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "additionalProperties": value}


def _nullable(schema: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [schema, {"type": "null"}]}
