"""The page's fields, and what they do to the result."""

# ruff: noqa: RUF001 (the page writes sizes with a multiplication sign)

import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from .using import (
    MARKUP,
    choose,
    drawn_size,
    enter,
    expect_result,
    opened,
    page_maker,
    pick,
    picture,
    reveal,
    run_copied_command,
    saved,
    visit,
)

# In each, the last option changes the result.
CASES = [
    {"colorspace": "p3"},
    {"metadata": "rights"},
    {"format": "png", "palette": "true"},
    {"format": "avif", "subsampling": "420"},
    {"height": "100", "fit": "cover", "gravity": "smart"},
    {"brightness": "1.5"},
    {"contrast": "0.5"},
    {"saturation": "0"},
    {"radius": "max"},
    {"padding": "20", "background": "blur"},
]
ARTIST = 0x013B


@pytest.fixture
def new_page(browser):
    yield from page_maker(browser)


@pytest.fixture
def page(new_page, cpu):
    return visit(new_page(), cpu.url)


def photo():
    """A JPEG with an artist's name and fine coloured detail."""
    image = Image.new("RGB", (600, 300), "teal")
    for x in range(0, 150, 6):
        image.paste("orange", (x, 0, x + 3, 150))
    exif = Image.Exif()
    exif[ARTIST] = "A. Painter"
    file = io.BytesIO()
    image.save(file, "JPEG", exif=exif)
    return file.getvalue()


def two_pages(kind):
    file = io.BytesIO()
    second = Image.new("RGB", (600, 900), "blue")
    Image.new("RGB", (900, 600), "red").save(file, kind, save_all=True, append_images=[second])
    return file.getvalue()


def test_every_option_has_a_labelled_field_and_only_the_common_ones_show(page, cpu):
    parameters = cpu.get("/openapi.json").json()["paths"]["/resize"]["post"]["parameters"]
    names = {parameter["name"] for parameter in parameters} - {"expires", "signature"}
    assert {"gain_map", "text_gravity", "page"} <= names
    for name in names:
        expect(page.get_by_label(name, exact=True)).to_have_attribute("name", name)
    common = ["width", "height", "fit", "gravity", "format", "quality"]
    expect(page.locator(".field label:visible")).to_have_text(common)


@pytest.mark.parametrize("options", CASES, ids="-".join)
def test_a_field_does_what_its_option_does(page, cpu, options):
    choose(page, "photo.jpg", photo())
    for name, value in options.items():
        without = saved(page)
        is_menu = page.locator(f"select[name={name}]").count()
        (pick if is_menu else enter)(page, name, value)
    assert saved(page) == cpu.resize(photo(), width=480, **options).body != without


def test_every_suggestion_is_a_value_that_the_server_takes(page, cpu):
    script = "fields => fields.flatMap(it => [...it.list.options].map(one => [it.name, one.value]))"
    suggestions = page.locator("input[list]").evaluate_all(script)
    for wanted in [["gravity", "smart"], ["background", "blur"], ["radius", "max"]]:
        assert wanted in suggestions
    for name, value in suggestions:
        assert cpu.resize(picture((60, 40)), text="a", **{name: value}).status == 200, (name, value)


def test_text_arrives_as_typed_and_stays_text(page, cpu, tmp_path):
    text = f"{MARKUP}\nit's 100% & $(touch a) + שלום #1"
    options = {"text_size": "18", "text_color": "#ff0", "text_gravity": "north"}
    (tmp_path / "photo.jpg").write_bytes(photo())
    choose(page, "photo.jpg", photo())
    plain = saved(page)
    reveal(page, "text").fill(text)
    for name, value in options.items():
        enter(page, name, value)
    written = cpu.resize(photo(), width=480, text=text, **options).body
    assert saved(page) == written != plain
    expect(page.locator("img[onerror]")).to_have_count(0)
    run_copied_command(page, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"photo.jpg", "result.jpeg"}
    assert (tmp_path / "result.jpeg").read_bytes() == written


@pytest.mark.parametrize("kind", ["PDF", "TIFF"])
def test_a_documents_pages_can_be_turned(page, kind):
    choose(page, "document", two_pages(kind))
    expect_result(page, "480 × 320")
    expect(page.locator("#before p")).to_have_text(re.compile(f"{kind} · 900 × 600 .* page 1 of 2"))
    expect(page.get_by_label("page", exact=True)).to_be_visible()
    enter(page, "page", "2")
    expect_result(page, "480 × 720")
    expect(page.locator("#before p")).to_have_text(re.compile("600 × 900 .* page 2 of 2"))
    width, height = drawn_size(page, "#before")
    assert 3 * width == 2 * height
    assert opened(saved(page)).convert("RGB").getpixel((9, 9))[2] > 240
    enter(page, "page", "3")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("400 .*page"))
    page.get_by_role("button", name="Test card").click()
    expect_result(page, "JPEG · 480 × 320")


def test_a_cut_off_file_is_shown_with_partial_and_a_warning(page):
    file = io.BytesIO()
    Image.effect_noise((600, 300), 50).save(file, "PNG")
    choose(page, "cut.png", file.getvalue()[:50_000])
    expect(page.get_by_role("alert")).to_contain_text("422 broken_image")
    pick(page, "partial", "true")
    expect_result(page, "the source is cut off")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert drawn_size(page, "#before") == (600, 300)


def test_a_group_counts_its_options_until_they_are_reset(page):
    enter(page, "padding", "10")
    enter(page, "rotate", "90")
    enter(page, "width", "100")
    expect_result(page, "120 × 170")
    expect(page.locator(".count")).to_have_text(["2 set", "", "", "", ""])
    page.get_by_role("button", name="Reset").click()
    expect_result(page, "480 × 320")
    expect(page.locator(".count")).to_have_text([""] * 5)
