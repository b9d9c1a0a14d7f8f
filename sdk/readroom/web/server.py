"""Joins a room to an HTTP server."""

import os
import threading
from collections.abc import Collection
from functools import partial
from pathlib import Path

from readroom.core.errors import InputError
from readroom.room import Room
from readroom.sinks.attached import Step
from readroom.web.access import AccessPolicy
from readroom.web.connections import Listener
from readroom.web.feed import Feed
from readroom.web.kiosk_setup import KioskSetup
from readroom.web.preview import Preview
from readroom.web.routes import Dashboard, RequestHandler
from readroom.web.status import RoomStatus

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8642
MAX_PORT = 65535
LOOPBACK_BY_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Server:
    """Serves a room over HTTP until it, or the room, is closed. Make it before the room's input starts.

    Args:
        room: The room to serve.
        host: The address to listen on. Any but loopback needs `token`.
        port: The port to listen on. 0 takes a free one.
        dashboard: Whether to serve the live page, with the camera's pictures.
        token: What every request must give, as `?token=` or as `Authorization: Bearer`. If it is left out, one is
            generated, which guards only pictures and control: any program on the machine can then read the events.
        origins: The sites whose pages may use the server besides those on loopback, such as "https://kiosk.example".
        settings: The settings file into which the dashboard saves the zone and the tuning. Without one, it offers a
            file to download.

    Raises:
        InputError: If an argument is not valid, the port is taken, or the room is closed.

    Example:
        >>> with Room() as room, Server(room, dashboard=True) as server:
        ...     print(server.url)
        ...     room.watch()
    """

    def __init__(
        self,
        room: Room,
        host: str = DEFAULT_HOST,
        port: int = DEFAULT_PORT,
        *,
        dashboard: bool = False,
        token: str | None = None,
        origins: Collection[str] = (),
        settings: str | os.PathLike[str] | None = None,
    ) -> None:
        if not isinstance(host, str) or not host:
            raise InputError(f"host must be an address such as {DEFAULT_HOST} or 0.0.0.0, not {host!r}")
        if not isinstance(port, int) or not 0 <= port <= MAX_PORT:
            raise InputError(f"port must be from 0 to {MAX_PORT}, not {port!r}")
        host = host.strip("[]")
        access = AccessPolicy(host, token, origins)
        self._room = room
        self._feed = Feed()
        self._status = RoomStatus(room, self._feed)
        settings_path = None if settings is None else Path(settings).absolute()
        self._dashboard = Dashboard(Preview(), KioskSetup(room, settings_path)) if dashboard else None
        self._close_lock = threading.Lock()
        self._is_closed = False
        handler = partial(RequestHandler, access=access, status=self._status, dashboard=self._dashboard)
        self._listener = Listener(host, port, handler)
        name = LOOPBACK_BY_WILDCARD.get(host, host)
        self.token = access.token
        """The token that was given, or else the generated one."""
        self.base_url = f"http://{f'[{name}]' if ':' in name else name}:{self._listener.port}"
        """Where this machine reaches the server, ready for a route to be appended: `server.base_url + "/events"`."""
        self.url = f"{self.base_url}/?token={self.token}" if dashboard and access.is_token_generated else self.base_url
        """The address to open. It holds a token that was generated for the dashboard, and never one that you gave."""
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
        """Takes one step of the room's engine. The room calls this, and your code need not."""
        if self._status.has_ended:
            if self._dashboard:
                self._dashboard.preview.begin_stream()
            self._feed.begin_stream()
        self._status.step(step)
        if step.events:
            self._feed.add(step.events)
        if self._dashboard:
            self._dashboard.preview.step(step)

    def close(self) -> None:
        """Stops serving. Clients get the events that they have not had yet, if they take them at once."""
        with self._close_lock:
            if not self._is_closed:
                self._is_closed = True
                self._room.detach(self)
                self._feed.close()
                self._listener.close()
