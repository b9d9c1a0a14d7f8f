"""Answers one HTTP request."""

import json
from collections.abc import Generator, Mapping
from contextlib import closing
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qs

from readroom.web import metrics, streams
from readroom.web.access import Access, Refusal
from readroom.web.page import page
from readroom.web.preview import Preview
from readroom.web.schema import event_schema
from readroom.web.status import Status

PATIENCE_S = 5.0
"""How long a client may leave us waiting, to read or to write."""
ROUTES = "/events, /people, /health, /metrics and /schema.json"
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Vary": "Origin",
    "X-Content-Type-Options": "nosniff",
}
PREFLIGHT = {
    "Access-Control-Allow-Headers": "Authorization, Cache-Control, Last-Event-ID",
    "Access-Control-Allow-Methods": "GET",
    "Access-Control-Allow-Private-Network": "true",
}


class Request(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def __init__(self, *connection: Any, access: Access, status: Status, preview: Preview | None) -> None:
        self._access, self._status, self._preview = access, status, preview
        self._allowed_origin: str | None = None
        self.timeout = PATIENCE_S  # type: ignore[misc]
        super().__init__(*connection)

    def version_string(self) -> str:
        return "readroom"

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing is logged, since a URL may hold the token."""

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        origin = self.headers["Origin"]
        try:
            self._access.check_page(self.headers.get("Host", ""), origin, own_page_only=path == "/view")
            self._allowed_origin = origin
            if self.command == "OPTIONS":  # a browser's preflight carries no token
                self._begin(204, PREFLIGHT)
            else:
                self._access.check_token(self._offered_tokens(query))
                self._answer(path)
        except Refusal as refusal:
            self._refuse(*refusal.args)

    do_HEAD = do_OPTIONS = do_GET

    def _offered_tokens(self, query: str) -> list[str]:
        scheme, _, credentials = self.headers.get("Authorization", "").partition(" ")
        bearer = [credentials.strip()] if scheme.lower() == "bearer" else []
        return bearer + parse_qs(query).get("token", [])

    def _answer(self, path: str) -> None:
        match path:
            case "/events":
                self._stream(streams.events(self._status.feed, self.headers.get("Last-Event-ID", "")))
            case "/people":
                self._send_json(200, self._status.people())
            case "/health":
                health = self._status.health()
                self._send_json(200 if health["healthy"] else 503, health)
            case "/metrics":
                self._send(200, metrics.CONTENT_TYPE, metrics.exposition(self._status))
            case "/schema.json":
                self._send(200, "application/schema+json", json.dumps(event_schema(), indent=2) + "\n")
            case "/" if self._preview:
                html, policy = page()
                self._send(200, "text/html; charset=utf-8", html, {"Content-Security-Policy": policy})
            case "/view" if self._preview:
                self._stream(streams.dashboard(self._status, self._preview))
            case "/" | "/view":
                self._refuse(404, f"the dashboard is off (--dashboard turns it on). There are {ROUTES}")
            case _:
                self._refuse(404, f"no such route. There are {ROUTES}")

    def _stream(self, texts: Generator[str, None, None]) -> None:
        with self._status.client(), closing(texts):
            first = next(texts)  # so that a client which has our headers misses nothing from then on
            self._begin(200, {"Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no"})
            if self.command != "HEAD":
                self.wfile.write(first.encode())
                for text in texts:
                    self.wfile.write(text.encode())

    def _refuse(self, code: int, reason: str) -> None:
        challenge = {"WWW-Authenticate": "Bearer"} if code == 401 else {}
        self._send(code, "text/plain; charset=utf-8", f"readroom: {reason}\n", challenge)

    def _send_json(self, code: int, value: object) -> None:
        self._send(code, "application/json", json.dumps(value) + "\n")

    def _send(self, code: int, content_type: str, text: str, headers: Mapping[str, str] | None = None) -> None:
        body = text.encode(errors="replace")
        self._begin(code, {"Content-Type": content_type, "Content-Length": str(len(body)), **(headers or {})})
        if self.command != "HEAD":
            self.wfile.write(body)

    def _begin(self, code: int, headers: Mapping[str, str]) -> None:
        self.send_response(code)
        shared = {"Access-Control-Allow-Origin": self._allowed_origin} if self._allowed_origin else {}
        for name, value in {**HEADERS, **shared, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
