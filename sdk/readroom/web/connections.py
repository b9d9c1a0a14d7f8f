"""A listening socket, with a thread for each connection, that can be closed at once."""

import logging
import selectors
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from readroom.core.errors import InputError

MOST_CONNECTIONS = 64
SEND_BUFFER_BYTES = 64 * 1024  # the system's own would hide a stuck client behind megabytes
LAST_WORDS_S = 0.2  # for the ends of open events to reach clients
RETRY_ACCEPT_S = 0.05
BUSY = b"HTTP/1.0 503 Service Unavailable\r\nContent-Type: text/plain\r\n\r\ntoo many connections\n"
log = logging.getLogger("readroom")


class Connections:
    def __init__(self, host: str, port: int, serve: Callable[[socket.socket], object]) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except (OSError, TypeError, ValueError) as error:
            cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
            raise InputError(f"can't listen on {host}, port {port}: {cause}. Choose another host or port") from None
        self._socket.setblocking(False)
        self.port: int = self._socket.getsockname()[1]
        self._serve = serve
        self._woken, self._waker = socket.socketpair()
        self._open: dict[threading.Thread, socket.socket] = {}
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._accept, name="readroom server", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._waker.send(b"!")
        self._thread.join()
        for each in (self._socket, self._woken, self._waker):
            each.close()
        self._shut(socket.SHUT_RD)
        deadline = time.monotonic() + LAST_WORDS_S
        for thread in self._open:
            thread.join(max(0.0, deadline - time.monotonic()))
        self._shut(socket.SHUT_RDWR)
        for thread in self._open:
            thread.join()

    def _shut(self, how: int) -> None:
        with self._lock:
            for connection in self._open.values():
                with suppress(OSError):
                    connection.shutdown(how)

    def _accept(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            selector.register(self._woken, selectors.EVENT_READ)
            while all(key.fileobj is self._socket for key, _ in selector.select()):
                try:
                    self._admit(self._socket.accept()[0])
                except OSError:  # the client has gone, or descriptors have run out for now
                    time.sleep(RETRY_ACCEPT_S)

    def _admit(self, connection: socket.socket) -> None:
        self._open = {thread: each for thread, each in self._open.items() if thread.is_alive()}
        if len(self._open) >= MOST_CONNECTIONS:
            with connection:
                connection.send(BUSY)
            return
        thread = threading.Thread(target=self._run, args=(connection,), name="readroom client", daemon=True)
        thread.start()
        self._open[thread] = connection

    def _run(self, connection: socket.socket) -> None:
        try:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._serve(connection)
        except OSError:
            pass  # the client has gone
        except Exception:
            log.exception("a request could not be answered")
        finally:
            with self._lock:
                connection.close()
