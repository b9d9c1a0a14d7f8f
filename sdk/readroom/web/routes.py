"""Checks one HTTP request, and answers it."""

import json
from collections.abc import Generator, Mapping
from contextlib import closing
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qs

from readroom.web import metrics, streams
from readroom.web.access import AccessPolicy, Refusal
from readroom.web.page import WebPage, dashboard_page, token_page
from readroom.web.preview import Preview
from readroom.web.schema import event_schema
from readroom.web.status import RoomStatus

CLIENT_TIMEOUT_S = 5.0  # for one read or write
ROUTE_LIST = "/events, /people, /health, /metrics and /schema.json"
DASHBOARD_ROUTES = ("/", "/view")
COMMON_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Vary": "Origin",
    "X-Content-Type-Options": "nosniff",
}
PREFLIGHT_HEADERS = {
    "Access-Control-Allow-Headers": "Authorization, Cache-Control, Last-Event-ID",
    "Access-Control-Allow-Methods": "GET",
    "Access-Control-Allow-Private-Network": "true",
}


class RequestHandler(BaseHTTPRequestHandler):
    """Answers the one request of a connection. `preview` is None while the dashboard is off."""

    disable_nagle_algorithm = True

    def __init__(self, *connection: Any, access: AccessPolicy, status: RoomStatus, preview: Preview | None) -> None:
        self._access = access
        self._status = status
        self._preview = preview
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
        always_needs_token = path in DASHBOARD_ROUTES and self._preview is not None
        tokens = self._offered_tokens(query)
        try:
            self._access.check_site(self.headers.get("Host", ""), origin, dashboard_only=path in DASHBOARD_ROUTES)
            if self.command == "OPTIONS":  # a browser's preflight carries no token
                self._send_headers(HTTPStatus.NO_CONTENT, PREFLIGHT_HEADERS)
            else:
                self._access.check_token(tokens, origin, always_needs_token)
                self._answer(path)
        except Refusal as refusal:
            if path == "/" and self._preview and refusal.status == HTTPStatus.UNAUTHORIZED:
                self._send_page(refusal.status, token_page(bool(tokens)))
            else:
                self._send(refusal.status, "text/plain; charset=utf-8", f"readroom: {refusal}\n")

    do_HEAD = do_OPTIONS = do_GET

    def _offered_tokens(self, query: str) -> list[str]:
        scheme, _, credentials = self.headers.get("Authorization", "").partition(" ")
        bearer = [credentials.strip()] if scheme.lower() == "bearer" else []
        return bearer + parse_qs(query).get("token", [])

    def _answer(self, path: str) -> None:
        match path:
            case "/events":
                self._stream(streams.event_stream(self._status.feed, self.headers.get("Last-Event-ID", "")))
            case "/people":
                self._send_json(HTTPStatus.OK, self._status.people())
            case "/health":
                health = self._status.health()
                self._send_json(HTTPStatus.OK if health["healthy"] else HTTPStatus.SERVICE_UNAVAILABLE, health)
            case "/metrics":
                self._send(HTTPStatus.OK, metrics.CONTENT_TYPE, metrics.metrics_text(self._status))
            case "/schema.json":
                self._send(HTTPStatus.OK, "application/schema+json", json.dumps(event_schema(), indent=2) + "\n")
            case "/" if self._preview:
                self._send_page(HTTPStatus.OK, dashboard_page())
            case "/view" if self._preview:
                self._stream(streams.dashboard_stream(self._status, self._preview))
            case _:
                cause = (
                    "the dashboard is off (--dashboard turns it on)" if path in DASHBOARD_ROUTES else "no such route"
                )
                raise Refusal(HTTPStatus.NOT_FOUND, f"{cause}. There are {ROUTE_LIST}")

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
        self.end_headers()
