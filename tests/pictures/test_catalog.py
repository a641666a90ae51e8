"""Watermarks and presets, which the settings name."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from service import Server
from watching import eventually, metric

from .checks import assert_alike, assert_color, frames, render, resize
from .drawing import BLUE, GREEN, RED, animate, flat, save
from .files import svg

SETTINGS = """
[watermarks]
plain = { file = "mark.png" }
placed = { file = "mark.png", gravity = "northwest", margin = 3 }
scaled = { file = "mark.png", gravity = "center", scale = 0.5 }
faint = { file = "mark.png", opacity = 0.5 }
drawn = { file = "mark.svg", gravity = "center", scale = 0.5 }

[presets]
thumb = { width = 20, height = 20, fit = "cover", format = "webp" }
branded = { watermark = "plain", padding = [1, 2] }
"""
SOURCE = save(flat(BLUE), "PNG")
BATCHES_IN_FLIGHT = 3


@pytest.fixture(scope="module")
def shop(device, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "mark.png").write_bytes(save(flat(RED, 8, 4), "PNG"))
    (folder / "mark.svg").write_bytes(
        svg('<rect width="1" height="1" fill="#c82828"/>', 'viewBox="0 0 2 1"')
    )
    with Server(folder, SETTINGS, device=device) as server:
        yield server.wait_until_ready()


@pytest.mark.parametrize(
    ("name", "area", "color"),
    [
        ("plain", (40, 28, 8, 4), RED),
        ("placed", (3, 3, 8, 4), RED),
        ("scaled", (12, 10, 24, 12), RED),
        ("faint", (40, 28, 8, 4), (120, 50, 120)),
        ("drawn", (12, 10, 12, 12), RED),
    ],
)
def test_watermarks(shop, name, area, color):
    x, y, width, height = area
    expected = flat(BLUE)
    expected[y : y + height, x : x + width] = color
    worst = 16 if name == "drawn" else 1
    assert_alike(render(shop, SOURCE, watermark=name), expected, worst=worst, mean=0.2)


def test_a_watermark_comes_after_every_other_operation(shop):
    result = render(shop, SOURCE, watermark="plain", rotate=90, blur=3, grayscale=True, padding=5)
    assert_color(result[-4:, -8:], RED)


def test_a_watermark_shrinks_to_fit(shop):
    assert_color(render(shop, SOURCE, watermark="plain", width=4)[-1], RED)


def test_a_sharpened_and_marked_jpeg_stays_on_the_device(shop):
    result = render(
        shop, save(flat(BLUE), "JPEG"), watermark="scaled", sharpen=1, format="jpeg", q=95
    )
    assert_color(result[16, 24], RED, 6)


def test_every_frame_is_marked(shop):
    file = animate([flat(BLUE), flat(GREEN)], "GIF", duration=50)
    first, second = frames(resize(shop, file, watermark="plain").body)[0]
    assert_color(first[-4:, -8:], RED)
    assert_color(second[-4:, -8:], RED)


@pytest.mark.not_on_the_cpu
def test_a_watermark_stays_on_the_device_between_requests(shop):
    def mark(_):
        assert_color(render(shop, SOURCE, watermark="plain")[-4:, -8:], RED)

    before = metric(shop, "watermark_uploads_total")
    for request in range(4 * BATCHES_IN_FLIGHT):
        mark(request)
    with ThreadPoolExecutor(2 * BATCHES_IN_FLIGHT) as clients:
        list(clients.map(mark, range(8 * BATCHES_IN_FLIGHT)))
    assert eventually(lambda: metric(shop, "watermark_uploads_total") > 0, bound=5)
    assert metric(shop, "watermark_uploads_total") - before <= BATCHES_IN_FLIGHT
    assert b'pantograph_watermark_uploads_total{device="' in shop.get("/metrics").body


def test_a_preset(shop):
    reply = resize(shop, SOURCE, preset="thumb")
    assert (reply.size, reply.headers["Content-Type"]) == ((20, 20), "image/webp")


def test_explicit_options_win_over_a_preset(shop):
    reply = resize(shop, SOURCE, preset="thumb", w=10, format="png")
    assert (reply.size, reply.headers["Content-Type"]) == ((10, 20), "image/png")


def test_a_preset_can_hold_a_watermark_and_a_list(shop):
    result = render(shop, SOURCE, preset="branded")
    assert result.shape[:2] == (34, 52)
    assert_color(result[-1, -1], RED)


@pytest.mark.parametrize("option", ["watermark", "preset"])
def test_an_unknown_name(shop, option):
    assert option in shop.resize(SOURCE, **{option: "missing"}).problem(400, "invalid_option")
