"""The two Server-Sent Event streams, as text. Each raises `TimeoutError` once its client is too far behind."""

import json
import math
import re
from collections.abc import Generator

from readroom.web.feed import EventBatch, Feed
from readroom.web.preview import Preview, PreviewPicture
from readroom.web.status import Status

RETRY_MS = 1000
KEEP_ALIVE_S = 2.0  # writing is also how we notice that a client has gone
VIEW_STEP_S = 0.15  # while no picture comes


def events(feed: Feed, last_id: str) -> Generator[str, None, None]:
    known = re.fullmatch(rf"{feed.name}-([0-9]{{1,18}})", last_id)
    batch = feed.join(int(known[1]) if known else None)
    yield f"retry: {RETRY_MS}\n\n" + _sse_text(feed, batch, earlier=True)
    while not batch.is_last:
        batch = _next(feed, batch, KEEP_ALIVE_S)
        yield _sse_text(feed, batch) or ":\n\n"


def dashboard(status: Status, preview: Preview) -> Generator[str, None, None]:
    """The events with their recent history, and between them `view` messages. Only our own page reads this."""
    feed = status.feed
    shown: PreviewPicture | None = None
    heard_t = -math.inf
    with preview.viewing():
        batch = feed.join(None, with_history=True)
        yield _sse_text(feed, batch, earlier=True)
        while not batch.is_last:
            picture = preview.picture_after(shown, VIEW_STEP_S)
            batch = _next(feed, batch, 0)
            voice = preview.voice_after(heard_t := -math.inf if None in batch.events else heard_t)
            shown, heard_t = picture or shown, voice[-1][0] if voice else heard_t
            view = status.people() | status.health() | {"voice": voice, "picture": picture and picture.message}
            yield f"{_sse_text(feed, batch)}event: view\ndata: {json.dumps(view, separators=(',', ':'))}\n\n"


def _next(feed: Feed, batch: EventBatch, wait_s: float) -> EventBatch:
    if (following := feed.after(batch.cursor, wait_s)) is None:
        raise TimeoutError
    return following


def _sse_text(feed: Feed, batch: EventBatch, earlier: bool = False) -> str:
    """What a client starts afresh with is not a run of the feed, so it can resume only from the last of that."""
    is_afresh = earlier and None in batch.events[:1]
    messages = []
    for cursor, event in enumerate(batch.events, batch.cursor - len(batch.events) + 1):
        name = "" if is_afresh and cursor < batch.cursor else f"{feed.name}-{cursor}"
        data = json.dumps(event.to_dict() | ({"earlier": True} if earlier else {})) if event else "{}"
        messages.append(f"id: {name}\n" + ("" if event else "event: reset\n") + f"data: {data}\n\n")
    return "".join(messages)
