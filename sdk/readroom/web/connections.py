"""Accepts TCP connections and gives each a thread, up to a limit."""

import logging
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Any

from readroom.core.errors import InputError

MAX_CONNECTIONS = 64
SEND_BUFFER_BYTES = 64 * 1024  # the system's default would hide a stuck client behind megabytes
CLOSE_GRACE_S = 0.2  # lets the ends of open events reach clients before they are cut off
ACCEPT_RETRY_S = 0.05
BUSY_RESPONSE = b"HTTP/1.0 503 Service Unavailable\r\nContent-Type: text/plain\r\n\r\ntoo many connections\n"
log = logging.getLogger("readroom")


class Listener(ThreadingTCPServer):
    """Listens on a thread of its own from the moment it is made. Unlike its base class, it closes without waiting."""

    def __init__(self, host: str, port: int, handler: Callable[..., BaseRequestHandler]) -> None:
        super().__init__((host, port), handler, bind_and_activate=False)
        self.socket.close()
        try:
            self.socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, TypeError, ValueError) as error:
            cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
            raise InputError(f"can't listen on {host}, port {port}: {cause}. Choose another host or port") from None
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)  # its connections inherit this
        self.port: int = self.socket.getsockname()[1]
        self._connections: dict[threading.Thread, socket.socket] = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self.serve_forever, name="readroom server", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Stops accepting, gives clients a moment to take what is left, and then cuts them off."""
        self._closing.set()
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)  # wakes the accept loop, which otherwise polls twice a second
        self.shutdown()
        self._thread.join()
        self.server_close()
        self._shut_down_connections(socket.SHUT_RD)
        deadline = time.monotonic() + CLOSE_GRACE_S
        for thread in self._connections:
            thread.join(max(0.0, deadline - time.monotonic()))
        self._shut_down_connections(socket.SHUT_RDWR)
        for thread in self._connections:
            thread.join()

    def get_request(self) -> tuple[socket.socket, Any]:
        """Accepts a connection. After a failure it pauses, since the loop would spin while descriptors are short."""
        try:
            return super().get_request()
        except OSError:
            self._closing.wait(ACCEPT_RETRY_S)
            raise

    def process_request(self, request: Any, address: Any) -> None:
        """Starts a thread for a connection and keeps it for `close`, which the base class doesn't do for daemons."""
        self._connections = {thread: each for thread, each in self._connections.items() if thread.is_alive()}
        if len(self._connections) >= MAX_CONNECTIONS:
            with request, suppress(OSError):
                request.send(BUSY_RESPONSE)
            return
        thread = threading.Thread(
            target=self.process_request_thread, name="readroom client", args=(request, address), daemon=True
        )
        thread.start()
        self._connections[thread] = request

    def handle_error(self, request: Any, address: Any) -> None:
        """Logs a handler's exception, unless it is an `OSError`, which only means that the client has gone."""
        if not isinstance(sys.exc_info()[1], OSError):
            log.exception("a request could not be answered")

    def _shut_down_connections(self, how: int) -> None:
        for connection in self._connections.values():
            with suppress(OSError):
                connection.shutdown(how)
