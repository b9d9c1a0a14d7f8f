"""Decides who may use a server, by a request's Host, Origin and token."""

import hmac
import ipaddress
import re
import secrets
import socket
from collections.abc import Collection
from http import HTTPStatus

from readroom.core.errors import InputError

AUTHORITY = r"(?P<name>[a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?"
HOST_PATTERN = re.compile(AUTHORITY)
ORIGIN_PATTERN = re.compile(rf"(?P<scheme>[a-z][a-z0-9+.-]*)://{AUTHORITY}")
TOKEN_PATTERN = re.compile(r"[A-Za-z0-9_.~-]+")  # the characters that need no escaping in a URL
DEFAULT_PORTS = {"http": "80", "https": "443"}
FILE_ORIGIN = "null"  # what a browser sends for a page that was opened from a file
GENERATED_TOKEN_BYTES = 16


class Refusal(Exception):
    """Ends a request with an HTTP error status and a reason that the client is shown."""

    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class AccessPolicy:
    """Holds a server's token and allowed origins, and checks requests against them.

    A token that the user gave guards every route. Without one, which only loopback allows, a token is generated. That
    one guards pictures and control, and leaves the events open to programs on the machine.
    """

    def __init__(self, host: str, token: str | None, origins: Collection[str]) -> None:
        if token is not None and not (isinstance(token, str) and TOKEN_PATTERN.fullmatch(token)):
            raise InputError("a token is made of letters, digits and - _ . ~, as from `openssl rand -hex 16`")
        if token is None and not is_loopback(host):
            raise InputError(f"{host!r} is not a loopback address, so it needs a token (READROOM_TOKEN or `token`)")
        if isinstance(origins, str):
            raise InputError(f"origins must be a list, such as [{origins!r}]")
        self.token = token or secrets.token_hex(GENERATED_TOKEN_BYTES)
        self.is_token_generated = token is None
        self._is_loopback = is_loopback(host)
        names_by_origin = dict(map(_parse_origin, origins))
        self._origins = set(names_by_origin)
        self._host_names = set(names_by_origin.values())
        if not self._is_loopback:
            machine = socket.gethostname().lower()
            self._host_names |= {host.lower(), machine, machine.partition(".")[0] + ".local"}

    def check_site(self, host: str, origin: str | None, dashboard_only: bool) -> None:
        """Raises `Refusal` if a browser is asking on behalf of a site that is not allowed.

        With `dashboard_only`, the server's own page is the only site that is.
        """
        host = host.lower()
        if not self._is_own_host(host):  # or else a site could point its own name at this address (DNS rebinding)
            reason = "this Host is not a name of this server: use its address, or allow it as an origin"
            raise Refusal(HTTPStatus.FORBIDDEN, reason)
        if origin is None or (origin := origin.lower()) in (f"http://{host}", f"https://{host}"):
            return
        if dashboard_only:
            raise Refusal(HTTPStatus.FORBIDDEN, "this route is for the dashboard's own page only")
        match = ORIGIN_PATTERN.fullmatch(origin)
        if origin != FILE_ORIGIN and origin not in self._origins and not (match and is_loopback(match["name"])):
            raise Refusal(HTTPStatus.FORBIDDEN, "this Origin is not allowed: name it with --allow-origin")

    def check_token(self, offered: Collection[str], origin: str | None, is_always_needed: bool) -> None:
        """Raises `Refusal` if the request needs the token and none of those `offered` is it."""
        if any(hmac.compare_digest(each.encode(errors="replace"), self.token.encode()) for each in offered):
            return
        if is_always_needed or not self.is_token_generated:
            how = "give the token as ?token=... or as `Authorization: Bearer ...`"
            raise Refusal(HTTPStatus.UNAUTHORIZED, f"the token is {'wrong' if offered else 'missing'}; {how}")
        if origin and origin.lower() == FILE_ORIGIN:  # any site can send this origin, from a sandboxed frame
            raise Refusal(HTTPStatus.FORBIDDEN, "a page that is opened from a file must give the server's token")

    def _is_own_host(self, host: str) -> bool:
        if not (match := HOST_PATTERN.fullmatch(host)):
            return False
        name = match["name"]
        is_allowed_address = not self._is_loopback and _ip_address(name) is not None
        return is_loopback(name) or name in self._host_names or is_allowed_address


def is_loopback(name: str) -> bool:
    """Returns whether a host name or address can be reached only from this machine."""
    address = _ip_address(name)
    return address.is_loopback if address else name.lower() == "localhost"


def _ip_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return None


def _parse_origin(given: str) -> tuple[str, str]:
    """Returns the origin as a browser would write it, and its host name."""
    if not (match := ORIGIN_PATTERN.fullmatch(str(given).lower().removesuffix("/"))):
        raise InputError(
            f"an origin is a scheme, a host and perhaps a port, as in https://kiosk.example, not {given!r}"
        )
    port = "" if match["port"] in (None, DEFAULT_PORTS.get(match["scheme"])) else f":{match['port']}"
    return f"{match['scheme']}://{match['name']}{port}", match["name"]
