"""Makes HTTP requests to the servers that the tests start."""

import http.client
import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar
from urllib.parse import urlsplit

T = TypeVar("T")
TIMEOUT_S = 60
POLL_INTERVAL_S = 0.02


@contextmanager
def request(url: str, path: str, method: str = "GET", body: Any = None, **headers: str) -> Iterator[Any]:
    """Yields the open response to a request for `path` at the host of `url`. Write a header's dashes as `_`."""
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=TIMEOUT_S)) as connection:
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        with connection.getresponse() as response:
            yield response


def get(url: str, path: str, **options: Any) -> Any:
    """Returns a finished response, with its body as `text`."""
    with request(url, path, **options) as response:
        response.text = response.read().decode()
        return response


@contextmanager
def stream(url: str, path: str = "/events", **headers: str) -> Iterator[Iterator[tuple[str, Any, str | None]]]:
    """Yields an iterator over a stream of Server-Sent Events, which gives each message's name, data and id."""

    def messages() -> Iterator[tuple[str, Any, str | None]]:
        fields: dict[str, str] = {}
        deadline = time.monotonic() + TIMEOUT_S  # keep-alives would otherwise let a failing test wait for ever
        for line in response:
            assert time.monotonic() < deadline
            if line.strip():
                name, _, value = line.decode().partition(":")
                fields[name] = value.strip()
            else:
                if "data" in fields:
                    yield fields.get("event", "message"), json.loads(fields["data"]), fields.get("id")
                fields = {}

    with request(url, path, **headers) as response:
        assert response.status == 200 and response.headers["Content-Type"].startswith("text/event-stream")
        yield messages()


def until(condition: Callable[[], T]) -> T:
    """Calls `condition` until it returns something true, and returns that. Fails after `TIMEOUT_S`."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(POLL_INTERVAL_S)
    return result


def post(server: Any, fields: object, path: str = "/control", **headers: str) -> Any:
    """Posts to a `Server` with its token, and returns the finished response. Anything but bytes is sent as JSON."""
    body = fields if isinstance(fields, bytes) else json.dumps(fields)
    return get(server.url, path, method="POST", body=body, **{"Authorization": f"Bearer {server.token}"} | headers)
