"""Self-contained HTML. Whatever is not an `Html` is text, and is escaped."""

import html
from collections.abc import Iterable, Sequence

STYLE = """
:root { color-scheme: light dark; --ink: #1c2430; --soft: #667085; --line: #e3e7ee; --page: #fff; --us: #2563eb; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ef; --soft: #98a2b3; --line: #2b3340; --page: #12161d; --us: #6ea0ff; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page); max-width: 60rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h2 { margin-top: 2.2rem; border-bottom: 1px solid var(--line); } h3 { margin: 1.4rem 0 .3rem; font-size: 1rem; }
.wide { overflow-x: auto; } table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .7rem; text-align: right; border-bottom: 1px solid var(--line); overflow-wrap: normal; }
th { color: var(--soft); font-weight: 500; } th:first-child, td:first-child { text-align: left; }
.note { border-left: 4px solid #d97706; background: #d9770618; padding: .4rem .8rem; }
.soft { color: var(--soft); }
svg { width: 100%; display: block; } svg text { fill: var(--ink); font-size: 12px; }
svg .axis text { fill: var(--soft); }
.axis line { stroke: var(--line); } p { margin: .4rem 0; }
"""
PALETTE = ("#2563eb", "#d97706", "#059669", "#db2777", "#7c3aed", "#0891b2", "#64748b")


class Html(str):
    pass


def tag(name: str, *children: object, **attributes: object) -> Html:
    """In an attribute's name, `_` stands for `-`, and a last one is dropped."""
    written = "".join(f' {key.strip("_").replace("_", "-")}="{_text(value)}"' for key, value in attributes.items())
    return Html(
        f"<{name}{written}>{''.join(each if isinstance(each, Html) else _text(each) for each in children)}</{name}>"
    )


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Html:
    def cell(value: object) -> Html:
        return value if isinstance(value, Html) and value.startswith("<td") else tag("td", value)

    lines = [tag("tr", *(tag("th", each) for each in header)), *(tag("tr", *map(cell, row)) for row in rows)]
    return tag("div", tag("table", *lines), class_="wide")


def page(title: str, *body: Html) -> bytes:
    head = Html(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
    )
    whole = tag(
        "html",
        tag("head", head, tag("title", title), tag("style", Html(STYLE))),
        tag("body", tag("h1", title), *body),
        lang="en",
    )
    return f"<!doctype html>{whole}".encode(errors="replace")


def _text(value: object) -> str:
    return html.escape(f"{value:.1f}" if isinstance(value, float) else str(value))
