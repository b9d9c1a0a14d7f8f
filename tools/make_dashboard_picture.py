"""Takes the manual's picture of the dashboard, with the bundled sample pushed at its own pace.

Run it as `python -m tools.make_dashboard_picture [OUT.jpg]`. It needs playwright and Chromium.
"""

import sys
import time
from pathlib import Path

from readroom import Room, Zone
from readroom.core.items import Frame
from readroom.sources.media_file import MediaFile
from readroom.testing import SAMPLE
from readroom.web import Server
from testbed.browser import chromium

DEFAULT_OUT = Path(__file__).parents[1] / "docs" / "dashboard.jpg"
UNTIL_S = 8.6  # she has spoken and nodded, and is shaking her head
ZONE = Zone(region=(0.2, 0.02, 0.8, 1.0), max_distance_m=2.5)
FREEZE = "() => { window.requestAnimationFrame = () => {}; }"


def push(room: Room) -> None:
    """Pushes the sample up to `UNTIL_S` in real time or, on a busy machine, as fast as loses no frame."""
    pieces = sorted((piece for piece in MediaFile(SAMPLE) if piece.t < UNTIL_S), key=lambda piece: piece.t)
    started = time.monotonic()
    for piece in pieces:
        time.sleep(max(0, started + piece.t - time.monotonic()))
        if not isinstance(piece, Frame):
            room.push_audio(piece.samples, piece.rate, piece.t)
        elif piece.bgr is not None:
            room.push_frame(piece.bgr, piece.t)
            room.flush()
    room.flush()


def main() -> None:
    with Room(zone=ZONE) as room, Server(room, port=0, dashboard=True) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        page.goto(server.url)
        page.select_option("#signal-cue", "head_shake")
        push(room)
        page.evaluate(FREEZE)
        page.screenshot(path=sys.argv[1] if sys.argv[1:] else DEFAULT_OUT, quality=88, full_page=True)


if __name__ == "__main__":
    main()
