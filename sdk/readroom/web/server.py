"""The server, as a room and its user see it."""

import threading
from collections.abc import Collection
from functools import partial

from readroom.core.errors import InputError
from readroom.room import Room
from readroom.sinks.attached import Step
from readroom.web.access import Access
from readroom.web.connections import Connections
from readroom.web.feed import Feed
from readroom.web.preview import Preview
from readroom.web.routes import Request
from readroom.web.status import Status

HOST, PORT = "127.0.0.1", 8642
LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Server:
    """Serves a room from now until it, or the room, is closed. Make it before the room's input starts.

    Port 0 takes a free one. A `host` other than loopback needs a `token`. `origins` are the sites whose pages may read
    it, besides those on loopback. Pictures are served only with `dashboard`.

    >>> with Room() as room, Server(room, dashboard=True) as server:
    ...     print(server.url)
    ...     room.watch()
    """

    def __init__(
        self,
        room: Room,
        host: str = HOST,
        port: int = PORT,
        *,
        dashboard: bool = False,
        token: str | None = None,
        origins: Collection[str] = (),
    ) -> None:
        if not isinstance(host, str) or not host:
            raise InputError(f"host must be an address such as {HOST} or 0.0.0.0, not {host!r}")
        if not isinstance(port, int) or not 0 <= port <= 65535:
            raise InputError(f"port must be from 0 to 65535, not {port!r}")
        host = host.strip("[]")
        access = Access(host, token, origins)
        self._room, self._feed = room, Feed()
        self._status = Status(room, self._feed)
        self._preview = Preview() if dashboard else None
        self._closing, self._closed = threading.Lock(), False
        serve = partial(Request, access=access, status=self._status, preview=self._preview)
        self._connections = Connections(host, port, serve)
        name = LOOPBACK_OF.get(host, host)
        self.url = f"http://{f'[{name}]' if ':' in name else name}:{self._connections.port}"
        """Where this machine reaches it: without the token, and without a slash at the end."""
        try:
            room.attach(self)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def step(self, step: Step) -> None:
        """Called by the room."""
        if self._status.has_ended:
            if self._preview:
                self._preview.begin_stream()
            self._feed.begin_stream()
        self._status.step(step)
        if step.events:
            self._feed.add(step.events)
        if self._preview:
            self._preview.step(step)

    def close(self) -> None:
        """Sends clients what they have not had yet, if they take it at once, and hangs up."""
        with self._closing:
            if not self._closed:
                self._closed = True
                self._room.detach(self)
                self._feed.close()
                self._connections.close()
