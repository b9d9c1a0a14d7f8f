"""The report of a clip and that of visits, in Chromium."""

import pytest

from readroom.cli import main
from testbed.browser import PHONE
from testbed.scripts import script, visit, write_log

pytestmark = pytest.mark.needs("chromium", "playwright")
SMALLEST_TEXT_PX = """() => Math.min(...[...document.querySelectorAll("body *:not(style, title, option)")]
  .filter((each) => each.checkVisibility() && [...each.childNodes].some((node) => node.nodeType === Node.TEXT_NODE))
  .map((each) => parseFloat(getComputedStyle(each).fontSize) * (each.getScreenCTM?.().a ?? 1)))"""


def test_a_clips_page_is_filtered_and_read_on_a_phone(page, sample_timeline):
    def shown():
        return page.locator("#events tbody tr:visible .kind").all_inner_texts()

    page.set_viewport_size(PHONE)
    page.set_content(sample_timeline.to_html(frames=True).decode())
    assert len(shown()) == len({event.id for event in sample_timeline}) == page.locator("#events img").count()
    assert page.evaluate("[...document.images].every((each) => each.naturalWidth > 100)")
    assert page.evaluate(SMALLEST_TEXT_PX) >= 12 and page.evaluate("document.documentElement.scrollWidth") == 375
    page.select_option("#type", label="nod (1)")
    assert shown() == ["nod"]
    page.set_content(script(("nod", 1, 0, 1), ("nod", 2, 0, 1), ("smile", 2, 1, 2)).to_html().decode())
    page.select_option("#person", label="person 2 (2)")
    assert shown() == ["nod", "smile"]
    page.select_option("#type", label="nod (2)")
    assert shown() == ["nod"]


def test_the_page_of_visits_is_read_on_a_phone(page, tmp_path):
    log = write_log(tmp_path / "<b>.jsonl", visit(1, 0, 30, "2026-03-01T09:00:00", engaged=True))
    assert main(["visits", str(log), "--timezone", "UTC", "--report", str(tmp_path / "visits.html")]) == 0
    page.set_viewport_size(PHONE)
    page.goto((tmp_path / "visits.html").as_uri())
    assert page.inner_text("h1") == "Visits in <b>.jsonl"
    assert page.inner_text("details tr:last-child").split()[:4] == ["09:00", "1", "1", "(100%)"]
    assert page.evaluate(SMALLEST_TEXT_PX) >= 12 and page.evaluate("document.documentElement.scrollWidth") == 375
