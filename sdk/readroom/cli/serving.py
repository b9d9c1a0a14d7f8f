"""Adds the flags for the dashboard and the event stream, and starts the server that they ask for."""

import os
import sys
from argparse import ArgumentParser, Namespace

from readroom.core.errors import InputError
from readroom.room import Room
from readroom.web.server import DEFAULT_HOST, DEFAULT_PORT, Server

TOKEN_VARIABLE = "READROOM_TOKEN"


def add_arguments(parser: ArgumentParser) -> None:
    """Adds the serving flags to a command."""
    add = parser.add_argument_group("the dashboard and the event stream").add_argument
    add("--dashboard", action="store_true", help="serve a live page with the picture, and all that --serve does")
    add("--serve", action="store_true", help="serve /events, /people, /health, /metrics and /control, and no picture")
    add("--host", metavar="ADDRESS", help=f"where to listen ({DEFAULT_HOST}); any but loopback needs a token")
    add("--port", type=int, metavar="N", help=f"0 takes a free one ({DEFAULT_PORT})")
    add("--allow-origin", action="append", metavar="URL", help="a site whose pages may use it; may be repeated")
    add(
        "--token",
        help=f"what clients must give (else one is made); better set as {TOKEN_VARIABLE}, which `ps` does not show",
    )


def is_wanted(arguments: Namespace) -> bool:
    """Returns whether the flags ask for a server."""
    return bool(arguments.serve or arguments.dashboard)


def attach(room: Room, arguments: Namespace) -> None:
    """Starts a server on the room if the flags ask for one, and prints its addresses."""
    if not is_wanted(arguments):
        for name in ("host", "port", "allow_origin", "token"):
            if getattr(arguments, name) is not None and not arguments.config:  # a file may hold them for other runs
                raise InputError(f"--{name.replace('_', '-')} does nothing without --serve or --dashboard")
        return
    token = arguments.token or os.environ.get(TOKEN_VARIABLE) or None
    host = DEFAULT_HOST if arguments.host is None else arguments.host
    port = DEFAULT_PORT if arguments.port is None else arguments.port
    origins = arguments.allow_origin or ()
    server = Server(
        room, host, port, dashboard=arguments.dashboard, token=token, origins=origins, settings=arguments.config
    )
    # A token of the user's own outlives this run, and stderr is often a log, so it is not printed.
    query = f"?token={'YOUR_TOKEN' if token else server.token}"
    if arguments.dashboard:
        print(f"Dashboard: {server.base_url}/{query}", file=sys.stderr)
    print(f"Events: {server.base_url}/events{query if token else ''}", file=sys.stderr)
    print(f"Control: {server.base_url}/control{query}", file=sys.stderr)
