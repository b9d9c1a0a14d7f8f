"""The dashboard's files, joined into one page so that one token fetches it."""

import base64
import hashlib
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).with_name("dashboard")
SCRIPTS = ("elements.js", "picture.js", "cards.js", "timeline.js", "log.js", "signals.js", "vitals.js", "connection.js")


@cache
def page() -> tuple[str, str]:
    """The page, and a content security policy that lets it run its own script and reach only its own server."""
    style, script = _read("style.css"), "\n".join(map(_read, SCRIPTS))
    html = _read("index.html").replace("<style>", f"<style>{style}").replace("<script>", f"<script>{script}")
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    )
    return html, policy


def _read(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
