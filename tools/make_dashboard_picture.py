"""Makes docs/dashboard.jpg from the bundled sample, pushed at its own pace. It needs playwright and Chromium."""

import shutil
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from readroom import Room
from readroom.core.items import Frame
from readroom.sources.media_file import MediaFile
from readroom.testing import SAMPLE
from readroom.web import Server

OUT = Path(__file__).parents[1] / "docs" / "dashboard.jpg"
UNTIL_S = 8.6  # she has spoken and nodded, and is shaking her head
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
FREEZE = "() => { window.requestAnimationFrame = () => {}; }"


def push(room: Room) -> None:
    pieces = sorted((piece for piece in MediaFile(SAMPLE) if piece.t < UNTIL_S), key=lambda piece: piece.t)
    started = time.monotonic()
    for piece in pieces:
        time.sleep(max(0, started + piece.t - time.monotonic()))
        if not isinstance(piece, Frame):
            room.push_audio(piece.samples, piece.rate, piece.t)
        elif piece.bgr is not None:
            room.push_frame(piece.bgr, piece.t)
    room.flush()


def main() -> None:
    with Room() as room, Server(room, port=0, dashboard=True) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        page.goto(server.url)
        push(room)
        page.evaluate(FREEZE)
        page.screenshot(path=OUT, quality=88, full_page=True)


if __name__ == "__main__":
    main()
