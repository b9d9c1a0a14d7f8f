"""Starts Chromium for the tests and tools that look at pages, and offers it as pytest fixtures."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from testbed.web_clients import TIMEOUT_S

OFFLINE_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PHONE = {"width": 375, "height": 700}


@contextmanager
def chromium() -> Iterator[Any]:
    """Yields a Playwright browser that runs the Chromium on the path."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE_FLAGS)


@pytest.fixture(scope="module")
def browser() -> Iterator[Any]:
    """Yields one browser for all the tests of a file."""
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser: Any) -> Iterator[Any]:
    """Yields a new page, and fails the test if a script raised or broke the page's security policy."""
    with browser.new_page(has_touch=True) as opened:
        errors: list[object] = []
        opened.on("pageerror", lambda error: errors.append(error))
        opened.on(
            "console", lambda message: errors.append(message.text) if "Content Security" in message.text else None
        )
        opened.set_default_timeout(1000 * TIMEOUT_S)
        yield opened
    assert errors == []


def shows(page: Any, selector: str, text: str) -> None:
    """Waits until a visible element that matches `selector` contains `text`."""
    page.locator(selector).filter(has_text=text).first.wait_for()
