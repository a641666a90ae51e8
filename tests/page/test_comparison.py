"""JPEG, WebP and AVIF side by side on the page."""

# ruff: noqa: RUF001 (the page writes sizes with a multiplication sign)

import re

import pytest
from playwright.sync_api import expect

from .using import (
    choose,
    compare,
    drawn_size,
    enter,
    expect_rest,
    expect_result,
    opened,
    page_maker,
    pick,
    picture,
    run_copied_command,
    saved,
    visit,
)

FORMATS = ["jpeg", "webp", "avif"]


@pytest.fixture
def new_page(browser):
    yield from page_maker(browser)


@pytest.fixture
def page(new_page, cpu):
    return visit(new_page(), cpu.url)


def measures(page, kind):
    names = page.locator(f"#{kind} dt").all_inner_texts()
    values = page.locator(f"#{kind} dd").all_inner_texts()
    return dict(zip(names, values, strict=True))


def test_each_format_is_shown_with_its_bytes_and_times(page):
    replies = {}
    page.on("response", lambda reply: replies.update({reply.headers["content-type"]: reply}))
    compare(page)
    files = {kind: saved(page, f"#{kind}") for kind in FORMATS}
    for kind, content in files.items():
        assert opened(content).format == kind.upper()
        assert drawn_size(page, f"#{kind}") == (480, 320)
        shown = measures(page, kind)
        assert shown["Bytes"] == f"{len(content):,}"
        share = int(shown["Share of the JPEG"].removesuffix("%"))
        assert abs(share - 100 * len(content) / len(files["jpeg"])) <= 0.5
        timing = replies[f"image/{kind}"].headers["server-timing"]
        encode = float(re.search(r"encode;dur=([\d.]+)", timing)[1])
        assert abs(float(shown["Encode, on the host"].removesuffix(" ms")) - encode) < 0.06
    boxes = [page.locator(f"#{kind} .frame").bounding_box() for kind in FORMATS]
    assert boxes[0]["y"] == boxes[1]["y"] == boxes[2]["y"]
    assert boxes[0]["x"] < boxes[1]["x"] < boxes[2]["x"]


def test_the_chosen_format_waits_until_the_comparison_ends(page):
    pick(page, "format", "png")
    compare(page)
    expect_rest(page)
    expect(page.get_by_label("format", exact=True)).to_be_disabled()
    expect(page.locator("#after")).to_be_hidden()
    page.get_by_label("Compare JPEG, WebP and AVIF").uncheck()
    expect_result(page, "PNG · 480 × 320")
    expect(page.locator("#comparison")).to_be_hidden()


def test_a_format_that_fails_leaves_the_others(page):
    choose(page, "wide.png", picture((16384, 16)))
    compare(page)
    enter(page, "width", "16384")
    expect_rest(page)
    facts = ["16384 × 16", "413 too_large", "16384 × 16"]
    expect(page.locator("#candidates p")).to_contain_text(facts)
    expect(page.locator("#webp dl")).to_be_empty()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_bad_option_is_reported_once_and_leaves_no_old_picture(page):
    compare(page)
    expect_rest(page)
    enter(page, "quality", "101")
    expect(page.get_by_role("alert")).to_contain_text("400 invalid_option")
    expect(page.locator("#candidates p")).to_have_text(["", "", ""])
    expect(page.locator("#candidates img[src], #candidates dd")).to_have_count(0)


def test_at_actual_size_the_pictures_scroll_together(page):
    compare(page)
    expect_rest(page)
    page.get_by_label("Actual size").check()
    expect(page.locator("#avif img")).to_have_js_property("width", 480)
    page.locator("#webp .frame").hover()
    page.mouse.wheel(60, 40)
    for kind in FORMATS:
        expect(page.locator(f"#{kind} .frame")).to_have_js_property("scrollLeft", 60)
        expect(page.locator(f"#{kind} .frame")).to_have_js_property("scrollTop", 40)


def test_the_curl_commands_make_the_same_three_files(page, tmp_path):
    (tmp_path / "test-card.jpg").write_bytes(saved(page, "#before"))
    compare(page)
    expect_rest(page)
    run_copied_command(page, tmp_path)
    for kind in FORMATS:
        assert (tmp_path / f"result.{kind}").read_bytes() == saved(page, f"#{kind}")
