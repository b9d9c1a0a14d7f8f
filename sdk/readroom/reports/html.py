"""Builds self-contained HTML, in which whatever is not an `Html` is text and is escaped."""

import html
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from readroom.core.outputs import FileKind, begins_with

STYLE = Path(__file__).with_name("style.css")
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
PALETTE = ("#2563eb", "#d97706", "#059669", "#db2777", "#7c3aed", "#0891b2", "#64748b")


class Html(str):
    """Marks a string as markup, so that `tag` does not escape it."""

    pass


def tag(name: str, *children: object, **attributes: object) -> Html:
    """Returns an element. In an attribute's name, `_` stands for `-`, and one at the end is dropped, as in `class_`."""
    written = "".join(f' {key.strip("_").replace("_", "-")}="{_text(value)}"' for key, value in attributes.items())
    inside = "".join(each if isinstance(each, Html) else _text(each) for each in children)
    return Html(f"<{name}{written}>" if name == "img" else f"<{name}{written}>{inside}</{name}>")


def table(header: Sequence[object], rows: Iterable[Sequence[object]], look: str = "") -> Html:
    """Returns a table that scrolls sideways if it must. `look` is its CSS class, and a cell may be a whole `<td>`."""

    def cell(value: object) -> Html:
        return value if isinstance(value, Html) and value.startswith("<td") else tag("td", value)

    lines = [tag("tr", *(tag("th", each) for each in header)), *(tag("tr", *map(cell, row)) for row in rows)]
    return tag("div", tag("table", *lines, class_=look), class_="wide")


def page_kind(name: str, marker: str) -> FileKind:
    """Returns the kind of file of those of our pages whose HTML holds `marker`, near its start."""
    return FileKind(name, begins_with(f"<!doctype html>.*?{re.escape(POLICY)}.*?{re.escape(marker)}".encode()))


def page(title: str, *body: Html) -> bytes:
    """Returns a whole document, with our style sheet and a policy that lets it run and fetch nothing."""
    head = Html(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
    )
    whole = tag(
        "html",
        tag("head", head, tag("title", title), tag("style", Html(STYLE.read_text("utf-8")))),
        tag("body", tag("h1", title), *body),
        lang="en",
    )
    return f"<!doctype html>{whole}".encode(errors="replace")


def _text(value: object) -> str:
    return html.escape(f"{value:.1f}" if isinstance(value, float) else str(value))
