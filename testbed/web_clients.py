"""Clients for the servers that the tests start."""

import http.client
import json
import time
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

PATIENCE_S = 60


@contextmanager
def request(url, path, method="GET", **headers):
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE_S)) as connection:
        connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        with connection.getresponse() as response:
            yield response


def get(url, path, **options):
    with request(url, path, **options) as response:
        response.text = response.read().decode()
        return response


@contextmanager
def stream(url, path="/events", **headers):
    """Messages as (name, data, id)."""

    def messages():
        fields = {}
        for line in response:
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


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
