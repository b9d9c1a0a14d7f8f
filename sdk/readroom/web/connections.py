"""The standard library's threaded server, with a limit on connections, and a `close` that waits for no client."""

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

MOST_CONNECTIONS = 64
SEND_BUFFER_BYTES = 64 * 1024  # the system's own would hide a stuck client behind megabytes
LAST_WORDS_S = 0.2  # for the ends of open events to reach clients
RETRY_ACCEPT_S = 0.05
BUSY = b"HTTP/1.0 503 Service Unavailable\r\nContent-Type: text/plain\r\n\r\ntoo many connections\n"
log = logging.getLogger("readroom")


class Connections(ThreadingTCPServer):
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
        self._open: dict[threading.Thread, socket.socket] = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self.serve_forever, name="readroom server", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)  # wakes the loop, which otherwise looks up twice a second
        self.shutdown()
        self._thread.join()
        self.server_close()
        for how, deadline in ((socket.SHUT_RD, time.monotonic() + LAST_WORDS_S), (socket.SHUT_RDWR, None)):
            for connection in self._open.values():
                with suppress(OSError):
                    connection.shutdown(how)
            for thread in self._open:
                thread.join(deadline and max(0.0, deadline - time.monotonic()))

    def get_request(self) -> tuple[socket.socket, Any]:
        try:
            return super().get_request()
        except OSError:  # descriptors have run out, and the loop would spin
            self._closing.wait(RETRY_ACCEPT_S)
            raise

    def process_request(self, request: Any, address: Any) -> None:
        """Keeps each thread, which the base class does only for those that would hold up the program's exit."""
        self._open = {thread: each for thread, each in self._open.items() if thread.is_alive()}
        if len(self._open) >= MOST_CONNECTIONS:
            with request, suppress(OSError):
                request.send(BUSY)
            return
        thread = threading.Thread(None, self.process_request_thread, "readroom client", (request, address), daemon=True)
        thread.start()
        self._open[thread] = request

    def handle_error(self, request: Any, address: Any) -> None:
        if not isinstance(sys.exc_info()[1], OSError):  # which is a client that has gone
            log.exception("a request could not be answered")
