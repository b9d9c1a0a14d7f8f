"""Gives these tests the `page` fixture."""

from testbed.browser import browser, page

__all__ = ["browser", "page"]
