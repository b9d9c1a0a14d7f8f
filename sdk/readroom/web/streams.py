"""Writes the two Server-Sent Event streams as text. Each raises `TimeoutError` once its client is too far behind."""

import json
import math
import re
from collections.abc import Generator

from readroom.web.feed import EventBatch, Feed
from readroom.web.kiosk_setup import KioskSetup
from readroom.web.preview import Preview, PreviewPicture
from readroom.web.status import RoomStatus

RECONNECT_DELAY_MS = 1000
KEEP_ALIVE_INTERVAL_S = 2.0  # a failed write is also how a client's departure is noticed
MAX_VIEW_INTERVAL_S = 0.15  # the dashboard is updated this often while no picture comes
KEEP_ALIVE = ":\n\n"


def event_stream(status: RoomStatus, last_event_id: str) -> Generator[str, None, None]:
    """Yields `/events`: first what the client has missed since `last_event_id`, then events as they come."""
    feed = status.feed
    resumed = re.fullmatch(rf"{feed.name}-([0-9]{{1,18}})", last_event_id)
    batch = feed.first_batch(int(resumed[1]) if resumed and not status.room.paused else None)
    yield f"retry: {RECONNECT_DELAY_MS}\n\n" + _batch_text(feed, batch, is_first=True)
    while not batch.is_last:
        batch = _next_batch(feed, batch, KEEP_ALIVE_INTERVAL_S)
        yield _batch_text(feed, batch) or KEEP_ALIVE


def dashboard_stream(status: RoomStatus, preview: Preview, setup: KioskSetup) -> Generator[str, None, None]:
    """Yields `/view`: the events with their recent history, and between them `view` messages with the room's state."""
    feed = status.feed
    sent_picture: PreviewPicture | None = None
    sent_voice_t = -math.inf
    with preview.viewing():
        batch = feed.first_batch(None, with_history=not status.room.paused)
        yield _batch_text(feed, batch, is_first=True)
        while not batch.is_last:
            picture = preview.picture_after(sent_picture, MAX_VIEW_INTERVAL_S)
            sent_picture = picture or sent_picture
            batch = _next_batch(feed, batch, 0)
            if None in batch.events:  # a new stream, whose time starts again
                sent_voice_t = -math.inf
            if voice := preview.voice_after(sent_voice_t):
                sent_voice_t = voice[-1][0]
            view = status.people_on_screen() | status.health() | {"setup": setup.state()}
            if view["paused"]:  # asked last, since a picture may have been taken just before the pause
                view |= {"voice": [], "picture": None}
            else:
                view |= {"voice": voice, "picture": picture and picture.message}
            yield f"{_batch_text(feed, batch)}event: view\ndata: {json.dumps(view, separators=(',', ':'))}\n\n"


def _next_batch(feed: Feed, batch: EventBatch, wait_s: float) -> EventBatch:
    if (following := feed.batch_after(batch.cursor, wait_s)) is None:
        raise TimeoutError
    return following


def _batch_text(feed: Feed, batch: EventBatch, is_first: bool = False) -> str:
    """Returns a batch as messages. The events of a client's first batch are marked as `earlier`."""
    # The standing events are not consecutive in the feed, so a client can resume only from the last of them.
    is_standing = is_first and None in batch.events[:1]
    messages = []
    for cursor, event in enumerate(batch.events, batch.cursor - len(batch.events) + 1):
        message_id = "" if is_standing and cursor < batch.cursor else f"{feed.name}-{cursor}"
        if event is None:
            messages.append(f"id: {message_id}\nevent: reset\ndata: {{}}\n\n")
        else:
            data = event.to_dict() | ({"earlier": True} if is_first else {})
            messages.append(f"id: {message_id}\ndata: {json.dumps(data)}\n\n")
    return "".join(messages)
