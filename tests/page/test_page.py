"""The page at /, in headless Chromium."""

# ruff: noqa: RUF001 (the page writes sizes with a multiplication sign)

import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from .using import (
    MARKUP,
    PHONE,
    choose,
    compare,
    drawn_size,
    enter,
    expect_rest,
    expect_result,
    page_maker,
    picture,
    run_copied_command,
    visit,
)

SEND_FILE = """([type, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], `${type}.png`));
    const how = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
    document.body.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, how));
}"""


@pytest.fixture
def new_page(browser):
    yield from page_maker(browser)


@pytest.fixture
def page(new_page, start):
    return visit(new_page(), start().url)


def test_it_opens_on_the_test_card_with_sizes_stages_and_device(new_page, server):
    page = visit(new_page(), server.url)
    expect(page.locator("#before p")).to_have_text(re.compile(r"JPEG · 2400 × 1600 · [\d.]+ kB"))
    assert (drawn_size(page, "#before"), drawn_size(page, "#after")) == ((2400, 1600), (480, 320))
    expect(page.locator("#stages th")).to_have_text(["queue", "decode", "resize", "encode"])
    expect(page.locator("#stages .time")).to_have_text([re.compile(r"^[\d.]+ ms$")] * 4)
    native = server.device == "cpu"
    expect(page.locator("#stages .where").nth(2)).to_contain_text("host" if native else "device")
    name = "the CPU" if native else server.get("/readyz").json()["devices"][0]["name"]
    expect(page.locator("#device")).to_contain_text(name)


def test_options_change_the_result_which_can_be_saved(page):
    page.locator("[name=fit]").select_option("cover")
    page.locator("[name=format]").select_option("webp")
    enter(page, "height", "100")
    enter(page, "padding", "10 0")
    expect_result(page, "WEBP · 480 × 120")
    with page.expect_download() as download:
        page.get_by_role("link", name="result.webp").click()
    saved = download.value.path()
    assert Image.open(saved).size == (480, 120)
    expect_result(page, f"{saved.stat().st_size / 1000:.1f} kB")


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_a_picture_can_be_dropped_or_pasted(page, event):
    page.evaluate(SEND_FILE, [event, list(picture((960, 200)))])
    expect_result(page, "PNG · 480 × 100")
    expect(page.locator("#before a")).to_have_text(f"{event}.png")


@pytest.mark.parametrize(
    "content",
    [
        picture((60, 30), "TIFF"),
        b'<svg xmlns="http://www.w3.org/2000/svg" width="60" height="30"/>',
    ],
    ids=["tiff", "svg"],
)
def test_the_server_draws_a_source_that_the_browser_does_not(page, content):
    choose(page, "source", content)
    expect(page.locator("#before p")).to_contain_text("60 × 30")
    expect_result(page, "×")
    width, height = drawn_size(page, "#before")
    assert width == 2 * height


def test_it_works_by_keyboard_alone(page):
    reached = []
    for _ in range(20):
        page.keyboard.press("Tab")
        reached.append(page.evaluate("(it => it.name || it.id || it.text)(document.activeElement)"))
        if reached[-1] == "width":
            page.keyboard.type("300\n")
            expect_result(page, "300 × 200")
    assert {"choose", "card", "width", "format", "compare", "key", "result.jpeg"} <= set(reached)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#copy")).to_have_text("Copied")


def test_it_fits_a_phone(new_page, start):
    page = visit(new_page(**PHONE), start().url)
    for summary in page.locator("summary").all():
        summary.tap()
    choose(page, "long" * 40 + ".png", picture((960, 200)))
    expect_result(page, "480 × 100")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    compare(page)
    page.get_by_label("Actual size").check()
    expect_rest(page)
    assert drawn_size(page, "#avif") == (480, 100)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_errors_and_file_names_are_text(page):
    enter(page, "gravity", MARKUP)
    expect(page.get_by_role("alert")).to_contain_text(re.compile(f"400 .*{re.escape(MARKUP)}"))
    expect(page.locator("#after img")).to_be_hidden()
    enter(page, "gravity", "")
    choose(page, MARKUP, b"not a picture")
    expect(page.get_by_role("alert")).to_contain_text("415 unsupported_format")
    expect(page.locator("#before a")).to_have_text(MARKUP)
    expect(page.locator("img[onerror]")).to_have_count(0)
    page.get_by_role("button", name="Test card").click()
    expect_result(page, "480 × 320")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_proxys_error_and_a_lost_server_are_explained(new_page, start):
    server = start()
    page = visit(new_page(), server.url)
    page.route("**/resize?*", lambda route: route.fulfill(status=502, body="<h1>Oh</h1>"), times=1)
    page.get_by_role("button", name="Resize").click()
    expect(page.get_by_role("alert")).to_contain_text("502")
    server.stop()
    page.get_by_role("button", name="Resize").click()
    expect(page.get_by_role("alert")).to_have_text("The server cannot be reached.")


def test_a_file_that_has_gone_is_not_blamed_on_the_server(page, tmp_path):
    path = tmp_path / "gone.png"
    path.write_bytes(picture((960, 200)))
    page.locator("#file").set_input_files(path)
    expect_result(page, "480 × 100")
    path.unlink()
    enter(page, "width", "240")
    expect(page.get_by_role("alert")).to_contain_text("The file cannot be read.")


def test_a_file_over_the_limit_gets_the_servers_reason(new_page, start):
    page = visit(new_page(), start('limits.upload_bytes = "2 MiB"').url)
    choose(page, "large.bmp", picture((3000, 3000), "BMP"))
    expect(page.get_by_role("alert")).to_contain_text(re.compile("413 too_large.*upload_bytes"))


@pytest.mark.parametrize("name", ['it\'s $(touch a) `touch b`; "c" *.png', "-"])
def test_the_curl_command_runs_in_a_shell(page, tmp_path, name):
    (tmp_path / name).write_bytes(picture((960, 200)))
    choose(page, name, picture((960, 200)))
    page.locator("[name=format]").select_option("auto")
    enter(page, "background", "#ff0000")
    enter(page, "padding", "5")
    expect_result(page, "AVIF · 490 × 110")
    run_copied_command(page, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {name, "result.avif"}
    result = Image.open(tmp_path / "result.avif")
    assert (result.format, result.size) == ("AVIF", (490, 110))


def test_an_api_key_is_sent_but_kept_out_of_the_command(new_page, start, tmp_path):
    key = "sésame-0123456789abcdef"
    page = new_page()
    page.goto(start(f'auth.api_keys = ["{key}"]').url)
    expect(page.get_by_role("alert")).to_contain_text("401 unauthorized")
    enter(page, "API key", key)
    expect_result(page, "480 × 320")
    with page.expect_download() as download:
        page.get_by_role("link", name="test-card.jpg").click()
    download.value.save_as(tmp_path / download.value.suggested_filename)
    assert key not in run_copied_command(page, tmp_path, PANTOGRAPH_API_KEY=key)
    assert Image.open(tmp_path / "result.jpeg").size == (480, 320)


def test_under_a_path_prefix_it_asks_for_nothing_outside(new_page, start):
    url, page, strays = start().url, new_page(), []
    prefix = f"{url}/pictures/"

    def proxy(route):
        if route.request.url.startswith(prefix):
            route.continue_(url=route.request.url.replace(prefix, f"{url}/"))
        else:
            strays.append(route.request.url)
            route.abort()

    page.route(re.compile("^http"), proxy)
    visit(page, prefix)
    expect(page.locator("#device")).to_contain_text("the CPU")
    expect(page.locator("#curl")).to_contain_text(f"'{prefix}resize?width=480'")
    assert not strays
