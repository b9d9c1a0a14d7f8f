"""Builds the HTML pages that the server sends: the dashboard, and the one that asks for the token."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("dashboard")
SCRIPTS = (  # each may use those before it
    "elements.js",
    "setup.js",
    "picture.js",
    "zones.js",
    "cards.js",
    "timeline.js",
    "log.js",
    "signals.js",
    "vitals.js",
    "connection.js",
)


class WebPage(NamedTuple):
    """Holds a page with its style and script inline, so that one request with the token fetches all of it."""

    html: str
    policy: str
    """A content security policy that lets it run only its own script, and reach only its own server."""


@cache
def dashboard_page() -> WebPage:
    """Returns the dashboard."""
    return _assemble(_read("index.html"), "\n".join(map(_read, SCRIPTS)))


@cache
def token_page(was_offered: bool) -> WebPage:
    """Returns a page which says that the token is wrong or missing, and has a field to enter it."""
    heading = "This token is wrong" if was_offered else "The dashboard needs a token"
    return _assemble(_read("token.html").replace("{heading}", heading), "")


def _assemble(template: str, script: str) -> WebPage:
    style = _read("style.css")
    html = template.replace("<style>", f"<style>{style}").replace("<script>", f"<script>{script}")
    policy = (
        f"default-src 'none'; script-src {_hash_source(script)}; style-src {_hash_source(style)}; "
        "connect-src 'self'; form-action 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    )
    return WebPage(html, policy)


def _read(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def _hash_source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
