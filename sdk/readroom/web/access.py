"""Who may read a server: the checks on Host, Origin and the token."""

import hmac
import ipaddress
import re
import socket
from collections.abc import Collection

from readroom.core.errors import InputError

AUTHORITY = r"(?P<name>[a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?"
HOST, ORIGIN = re.compile(AUTHORITY), re.compile(rf"(?P<scheme>[a-z][a-z0-9+.-]*)://{AUTHORITY}")
USUAL_PORTS = {"http": "80", "https": "443"}
TOKEN = re.compile(r"[A-Za-z0-9_.~-]+")  # what a URL carries as it is
FILE_ORIGIN = "null"


class Refusal(Exception):
    """Its arguments are an HTTP status and the reason."""


class Access:
    def __init__(self, host: str, token: str | None, origins: Collection[str]) -> None:
        if token is not None and not (isinstance(token, str) and TOKEN.fullmatch(token)):
            raise InputError("a token is made of letters, digits and - _ . ~, as from `openssl rand -hex 16`")
        if token is None and not is_loopback(host):
            raise InputError(f"{host!r} is not a loopback address, so it needs a token (READROOM_TOKEN or `token`)")
        if isinstance(origins, str):
            raise InputError(f"origins must be a list, such as [{origins!r}]")
        self._token = token
        self._origins = dict(map(_origin_and_name, origins))
        self._is_local = is_loopback(host)
        machine = socket.gethostname().lower()
        own = () if self._is_local else (host.lower(), machine, machine.partition(".")[0] + ".local")
        self._names = {*own, *self._origins.values()}

    def check_page(self, host: str, origin: str | None, own_page_only: bool) -> None:
        """Refuses a browser that is asking on behalf of a site that has no business here."""
        host = host.lower()
        if not self._knows(host):  # else a site could point its own name at this address
            raise Refusal(403, "this Host is not a name of this server: use its address, or allow it as an origin")
        if origin is None or (origin := origin.lower()) in (f"http://{host}", f"https://{host}"):
            return
        if own_page_only:
            raise Refusal(403, "pictures go to the dashboard's own page only")
        if origin == FILE_ORIGIN:  # any site can send this one, from a sandboxed frame
            if not self._token:
                raise Refusal(403, "a page opened from a file needs the server to have a token")
        elif origin not in self._origins and not ((match := ORIGIN.fullmatch(origin)) and is_loopback(match["name"])):
            raise Refusal(403, "this Origin is not allowed: name it with --allow-origin")

    def check_token(self, offered: Collection[str]) -> None:
        token = self._token
        if token and not any(hmac.compare_digest(each.encode(errors="replace"), token.encode()) for each in offered):
            raise Refusal(401, "give the token, as ?token=... or as `Authorization: Bearer ...`")

    def _knows(self, host: str) -> bool:
        if not (match := HOST.fullmatch(host)):
            return False
        name = match["name"]
        return is_loopback(name) or name in self._names or (not self._is_local and _address(name) is not None)


def is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name.lower() == "localhost"


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return None


def _origin_and_name(given: str) -> tuple[str, str]:
    """The origin as a browser writes it, and its host's name."""
    if not (match := ORIGIN.fullmatch(str(given).lower().removesuffix("/"))):
        raise InputError(
            f"an origin is a scheme, a host and perhaps a port, as in https://kiosk.example, not {given!r}"
        )
    port = "" if match["port"] in (None, USUAL_PORTS.get(match["scheme"])) else f":{match['port']}"
    return f"{match['scheme']}://{match['name']}{port}", match["name"]
