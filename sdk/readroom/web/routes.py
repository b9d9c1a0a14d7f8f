"""Checks one HTTP request, and answers it."""

import json
import re
import selectors
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qs

from readroom.core.errors import InputError
from readroom.web import metrics, streams
from readroom.web.access import AccessPolicy, Refusal
from readroom.web.control import control
from readroom.web.kiosk_setup import KioskSetup
from readroom.web.openapi import openapi_document
from readroom.web.page import WebPage, dashboard_page, token_page
from readroom.web.preview import Preview
from readroom.web.schema import event_schema
from readroom.web.status import RoomStatus

CLIENT_TIMEOUT_S = 5.0  # for one read or write
HANG_UP_POLL_S = 0.02
MAX_BODY_BYTES = 64 * 1024
MAX_DISCARDED_BYTES = 16 * 1024 * 1024
ROUTE_LIST = "/events, /people, /health, /metrics, /control, /schema.json and /openapi.json"
DASHBOARD_ROUTES = ("/", "/view", "/save")
POST_ROUTES = ("/control", "/save")
COMMON_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Vary": "Origin",
    "X-Content-Type-Options": "nosniff",
}
PREFLIGHT_HEADERS = {
    "Access-Control-Allow-Headers": "Authorization, Cache-Control, Content-Type, Last-Event-ID",
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Private-Network": "true",
}


@dataclass(frozen=True)
class Dashboard:
    """Holds what only the dashboard's routes need."""

    preview: Preview
    setup: KioskSetup


class RequestHandler(BaseHTTPRequestHandler):
    """Answers the one request of a connection. `dashboard` is None while that is off."""

    disable_nagle_algorithm = True

    def __init__(self, *connection: Any, access: AccessPolicy, status: RoomStatus, dashboard: Dashboard | None) -> None:
        self._access = access
        self._status = status
        self._dashboard = dashboard
        self.timeout = CLIENT_TIMEOUT_S  # type: ignore[misc]
        super().__init__(*connection)

    def version_string(self) -> str:
        """Returns the Server header, without the Python version that the base class adds."""
        return "readroom"

    def log_message(self, format: str, *args: Any) -> None:
        """Logs nothing, since a URL may hold the token."""

    def do_GET(self) -> None:
        """Checks the request's site and token, and then answers it."""
        path, _, query = self.path.partition("?")
        origin = self.headers["Origin"]
        always_needs_token = path == "/control" or (path in DASHBOARD_ROUTES and self._dashboard is not None)
        tokens = self._offered_tokens(query)
        body = self._read_body()  # first, since closing with bytes unread would cost the client our response
        try:
            self._access.check_site(self.headers.get("Host", ""), origin, dashboard_only=path in DASHBOARD_ROUTES)
            if self.command == "OPTIONS":  # a browser's preflight carries no token
                self._send_headers(HTTPStatus.NO_CONTENT, PREFLIGHT_HEADERS)
            else:
                self._access.check_token(tokens, origin, always_needs_token)
                self._check_method(path)
                self._answer(path, body)
        except Refusal as refusal:
            if path == "/" and self._dashboard and refusal.status == HTTPStatus.UNAUTHORIZED:
                self._send_page(refusal.status, token_page(bool(tokens)))
            else:
                self._send(refusal.status, "text/plain; charset=utf-8", f"readroom: {refusal}\n")

    do_HEAD = do_OPTIONS = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def _offered_tokens(self, query: str) -> list[str]:
        scheme, _, credentials = self.headers.get("Authorization", "").partition(" ")
        bearer = [credentials.strip()] if scheme.lower() == "bearer" else []
        return bearer + parse_qs(query).get("token", [])

    def _read_body(self) -> bytes | None:
        """Returns the body, or None if its length is not given. Of one that is too large, only the start is kept."""
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch("[0-9]{1,18}", length):
            return None
        body = self.rfile.read(min(int(length), MAX_BODY_BYTES + 1))
        unread = min(int(length), MAX_DISCARDED_BYTES) - len(body)
        while unread > 0 and (block := self.rfile.read(min(unread, MAX_BODY_BYTES))):
            unread -= len(block)
        return body

    def _check_method(self, path: str) -> None:
        allowed = _methods_of(path)
        if self.command not in allowed:
            raise Refusal(HTTPStatus.METHOD_NOT_ALLOWED, f"this route takes {allowed[0]}")

    def _answer(self, path: str, body: bytes | None) -> None:
        match path:
            case "/control":
                self._control(body)
            case "/events":
                self._stream(streams.event_stream(self._status, self.headers.get("Last-Event-ID", "")))
            case "/people":
                self._send_json(HTTPStatus.OK, self._status.people())
            case "/health":
                health = self._status.health()
                self._send_json(HTTPStatus.OK if health["healthy"] else HTTPStatus.SERVICE_UNAVAILABLE, health)
            case "/metrics":
                self._send(HTTPStatus.OK, metrics.CONTENT_TYPE, metrics.metrics_text(self._status))
            case "/schema.json":
                self._send(HTTPStatus.OK, "application/schema+json", json.dumps(event_schema(), indent=2) + "\n")
            case "/openapi.json":
                self._send(HTTPStatus.OK, "application/json", json.dumps(openapi_document(), indent=2) + "\n")
            case "/save" if self._dashboard:
                self._send_json(HTTPStatus.OK, self._dashboard.setup.save())
            case "/" if self._dashboard:
                self._send_page(HTTPStatus.OK, dashboard_page())
            case "/view" if self._dashboard:
                self._stream(streams.dashboard_stream(self._status, self._dashboard.preview, self._dashboard.setup))
            case _:
                cause = (
                    "the dashboard is off (--dashboard turns it on)" if path in DASHBOARD_ROUTES else "no such route"
                )
                raise Refusal(HTTPStatus.NOT_FOUND, f"{cause}. There are {ROUTE_LIST}")

    def _control(self, body: bytes | None) -> None:
        if body is None:
            raise Refusal(HTTPStatus.LENGTH_REQUIRED, "send the JSON in one piece, with a Content-Length")
        if len(body) > MAX_BODY_BYTES:
            raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the body is over {MAX_BODY_BYTES} bytes")
        try:
            response = control(self._status.room, body, self._is_client_waiting)
        except InputError as error:
            raise Refusal(HTTPStatus.BAD_REQUEST, str(error)) from None
        self._send_json(HTTPStatus.OK, response)

    def _is_client_waiting(self) -> bool:
        """Waits a moment, and returns False if the client has hung up or the server is closing."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            return not selector.select(HANG_UP_POLL_S) or bool(self.connection.recv(MAX_BODY_BYTES))

    def _stream(self, texts: Generator[str, None, None]) -> None:
        with self._status.counting_client(), closing(texts):
            first = next(texts)  # before the headers, so that a client which has them misses nothing from then on
            headers = {"Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no"}
            self._send_headers(HTTPStatus.OK, headers)
            if self.command != "HEAD":
                self.wfile.write(first.encode())
                for text in texts:
                    self.wfile.write(text.encode())

    def _send_page(self, status: HTTPStatus, page: WebPage) -> None:
        self._send(status, "text/html; charset=utf-8", page.html, {"Content-Security-Policy": page.policy})

    def _send_json(self, status: HTTPStatus, value: object) -> None:
        self._send(status, "application/json", json.dumps(value) + "\n")

    def _send(self, status: HTTPStatus, content_type: str, text: str, headers: Mapping[str, str] | None = None) -> None:
        body = text.encode(errors="replace")
        self._send_headers(status, {"Content-Type": content_type, "Content-Length": str(len(body)), **(headers or {})})
        if self.command != "HEAD":
            self.wfile.write(body)

    def _send_headers(self, status: HTTPStatus, headers: Mapping[str, str]) -> None:
        self.send_response(status)
        for name, value in {**COMMON_HEADERS, **headers}.items():
            self.send_header(name, value)
        if self.headers["Origin"] and status != HTTPStatus.FORBIDDEN:  # any other status has passed `check_site`
            self.send_header("Access-Control-Allow-Origin", self.headers["Origin"])
        if status == HTTPStatus.UNAUTHORIZED:
            self.send_header("WWW-Authenticate", "Bearer")
        if status == HTTPStatus.METHOD_NOT_ALLOWED:
            self.send_header("Allow", ", ".join(_methods_of(self.path.partition("?")[0])))
        self.end_headers()


def _methods_of(path: str) -> tuple[str, ...]:
    return ("POST",) if path in POST_ROUTES else ("GET", "HEAD")
