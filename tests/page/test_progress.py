"""What the page shows while a request is slow, and how it is cancelled."""

# ruff: noqa: RUF001 (the page writes sizes with a multiplication sign)

import re

import pytest
from playwright.sync_api import expect

from service import PATIENCE

from .relay import Relay
from .using import (
    PHONE,
    choose,
    compare,
    drawn_size,
    enter,
    expect_rest,
    expect_result,
    page_maker,
    picture,
    visit,
)

# 48 MB, of which a connection's buffers hold only a small part.
LARGE = (4000, 4000)


@pytest.fixture
def new_page(browser):
    yield from page_maker(browser)


@pytest.fixture
def relay(cpu):
    with Relay(cpu) as running:
        yield running


@pytest.fixture
def page(new_page, relay):
    return visit(new_page(), relay.url)


@pytest.fixture
def large_file(tmp_path):
    path = tmp_path / "large.bmp"
    path.write_bytes(picture(LARGE, "BMP"))
    return path


def test_an_upload_shows_how_much_has_been_sent(page, relay, large_file):
    hold = relay.hold("width=480", share=0.4)
    page.locator("#file").set_input_files(large_file)
    expect(page.locator("#amount")).to_have_text(re.compile(r"^[4-8]\d% of 48.00 MB$"))
    bar = page.get_by_role("progressbar", name="Result: uploading")
    expect(bar).to_have_attribute("value", re.compile(r"^[4-8]\d$"))
    hold.released.set()
    expect_result(page, "480 × 480")
    expect(page.locator("#progress")).to_be_hidden()


def test_an_upload_can_be_cancelled(page, relay, large_file):
    hold = relay.hold("width=480", share=0.1)
    page.locator("#file").set_input_files(large_file)
    assert hold.reached.wait(PATIENCE)
    page.get_by_role("button", name="Cancel").click()
    expect_result(page, "Cancelled.")
    hold.released.set()
    assert hold.client_left.wait(PATIENCE)


def test_the_wait_for_the_server_is_counted_in_seconds(page, relay):
    hold = relay.hold("width=300")
    enter(page, "width", "300", key="Tab")
    bar = page.get_by_role("progressbar", name="Result: the server is working")
    expect(bar).to_be_visible()
    assert bar.get_attribute("value") is None
    expect(page.locator("#amount")).to_have_text(re.compile(r"^[1-9]\d*\.\d s$"))
    hold.released.set()
    expect_result(page, "300 × 200")
    expect(bar).to_be_hidden()


def test_cancelling_by_keyboard_hangs_up_and_the_page_goes_on(page, relay):
    hold = relay.hold("width=480")
    resize = page.get_by_role("button", name="Resize")
    resize.press("Enter")
    assert hold.reached.wait(PATIENCE)
    expect(page.locator("#progress")).to_be_visible()
    for key in ["Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert hold.client_left.wait(PATIENCE)
    expect_result(page, "Cancelled.")
    for part in ["#progress", "#error", "#after img", "#stages tr"]:
        expect(page.locator(part)).to_be_hidden()
    expect(resize).to_be_focused()
    page.keyboard.press("Enter")
    expect_result(page, "480 × 320")


@pytest.mark.parametrize("older", ["300", "none"], ids=["result", "error"])
def test_an_older_request_never_replaces_a_newer_one(page, relay, older):
    hold = relay.hold(f"width={older}")
    enter(page, "width", older, key="Tab")
    assert hold.reached.wait(PATIENCE)
    enter(page, "width", "150")
    assert hold.client_left.wait(PATIENCE)
    expect_result(page, "150 × 100")
    assert drawn_size(page, "#after") == (150, 100)
    expect(page.get_by_role("alert")).to_be_hidden()


@pytest.mark.parametrize("request_text", ["info", "width=1200"], ids=["details", "preview"])
def test_an_older_source_never_replaces_a_newer_one(page, relay, request_text):
    hold = relay.hold(request_text)
    choose(page, "older.tiff", picture((600, 300), "TIFF"))
    assert hold.reached.wait(PATIENCE)
    expect(page.locator("#after p")).to_contain_text("480 × 240")
    choose(page, "newer.png", picture((960, 200)))
    assert hold.client_left.wait(PATIENCE)
    expect_result(page, "480 × 100")
    expect(page.locator("#before p")).to_contain_text("PNG · 960 × 200")
    assert drawn_size(page, "#before") == (960, 200)


def test_cancelling_a_comparison_keeps_the_formats_that_are_done(page, relay):
    compare(page)
    expect_rest(page)
    relay.hold("width=300&format=avif")
    enter(page, "width", "300", key="Tab")
    expect(page.locator("#phase")).to_have_text("AVIF: the server is working")
    page.get_by_role("button", name="Cancel").click()
    facts = [re.compile("300 × 200"), re.compile("300 × 200"), "Cancelled."]
    expect(page.locator("#candidates p")).to_have_text(facts)
    expect(page.locator("#avif dl")).to_be_empty()
    expect(page.locator("#avif img")).to_be_hidden()


def test_progress_is_in_sight_on_a_phone(new_page, relay):
    page = visit(new_page(**PHONE), relay.url)
    relay.hold("width=300")
    enter(page, "width", "300", key="Tab")
    expect(page.locator("#progress")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Cancel").tap()
    expect_result(page, "Cancelled.")
