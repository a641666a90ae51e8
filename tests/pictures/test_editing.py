"""Brightness, contrast, saturation, rounded corners, blurred padding and tiled watermarks."""

import numpy as np
import pytest

from service import Server

from . import reference
from .checks import assert_alike, assert_color, frames, render, resize, rgba
from .drawing import (
    BLUE,
    CLEAR,
    GREEN,
    RED,
    WHITE,
    YELLOW,
    animate,
    cutout,
    flat,
    photo,
    quadrants,
    save,
)

PHOTO = save(photo(), "PNG")
FLAT = save(flat(RED), "PNG")
QUARTERED = save(quadrants(120, 80), "PNG")
SQUARE = {"width": 120, "height": 120, "fit": "contain"}
MARK = quadrants(8, 6)
SETTINGS = """
[watermarks]
close = { file = "mark.png", tile = true }
spaced = { file = "mark.png", tile = true, margin = 4 }
faint = { file = "mark.png", tile = true, margin = 4, opacity = 0.5 }
scaled = { file = "plain.png", tile = true, margin = 4, scale = 0.25 }
"""


def filtered(pixels, brightness=1, contrast=1, saturation=1):
    """The functions of Filter Effects Module Level 1, with its matrix for saturation."""
    color = (pixels[..., :3] / 255 * brightness).clip(0, 1)
    color = (color * contrast + 0.5 - 0.5 * contrast).clip(0, 1)
    grey = np.array([[0.213, 0.715, 0.072]] * 3)
    matrix = grey + saturation * (np.eye(3) - grey)
    return np.dstack([255 * (color @ matrix.T).clip(0, 1), pixels[..., 3]])


def rounded(pixels, radius):
    """Alpha is scaled by the share of each pixel that lies inside, found from 16 by 16 points."""
    height, width = pixels.shape[:2]
    y, x = (np.mgrid[: 16 * height, : 16 * width] + 0.5) / 16
    distance = np.hypot(x - x.clip(radius, width - radius), y - y.clip(radius, height - radius))
    share = (distance <= radius).reshape(height, 16, width, 16).mean(axis=(1, 3))
    return np.dstack([pixels[..., :3], pixels[..., 3] * share])


@pytest.mark.parametrize("source", [photo(), cutout()], ids=["opaque", "clear"])
@pytest.mark.parametrize(
    "options",
    [
        *({"brightness": factor} for factor in [0, 0.5, 1.3, 10]),
        *({"contrast": factor} for factor in [0, 0.5, 1.7, 10]),
        *({"saturation": factor} for factor in [0, 0.5, 2, 10]),
        {"saturation": 1.5, "contrast": 0.6, "brightness": 1.8},
        {"saturation": 0.4, "contrast": 3, "brightness": 0.7},
    ],
    ids=str,
)
def test_adjustments_are_the_css_filters(server, source, options):
    result = render(server, save(source, "PNG"), **options)
    assert_alike(result, filtered(rgba(source), **options), worst=1, mean=0.2)


def test_factors_of_one_change_nothing(server):
    assert_alike(render(server, PHOTO, brightness=1, contrast=1, saturation=1), photo())


def test_adjustments_come_before_grayscale(server):
    expected = reference.grayscale(filtered(rgba(PHOTO), brightness=2, saturation=3))
    result = render(server, PHOTO, grayscale=True, brightness=2, saturation=3)
    assert_alike(result, expected, worst=1)


def test_adjustments_leave_the_background_alone(server):
    assert_color(render(server, PHOTO, contrast=0, padding=2, background="c82828")[:2], RED)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("brightness", "-0.1"),
        ("brightness", "50%"),
        ("contrast", "10.1"),
        ("saturation", "nan"),
        ("radius", "-1"),
        ("radius", "1.5"),
        ("radius", "round"),
        ("background", "blurred"),
    ],
)
def test_bad_values(cpu, option, value):
    assert option in cpu.resize(PHOTO, **{option: value}).problem(400, "invalid_option")


@pytest.mark.parametrize("source", [photo(), cutout()], ids=["opaque", "clear"])
@pytest.mark.parametrize(
    ("options", "radius"),
    [
        ({"radius": 3}, 3),
        ({"radius": 12}, 12),
        ({"radius": 5, "dpr": 2.5}, 12.5),
        ({"radius": "max"}, 22.5),
        ({"radius": 5000}, 22.5),
    ],
    ids=str,
)
def test_corners_are_smooth_quarter_circles(server, source, options, radius):
    result = render(server, save(source, "PNG"), **options)
    assert_alike(result, rounded(rgba(source), radius), worst=16, mean=0.2)


def test_a_radius_of_zero_changes_nothing(server):
    assert resize(server, PHOTO, radius=0).body == resize(server, PHOTO).body


def test_the_radius_counts_in_pixels_of_the_result(server):
    result = render(server, FLAT, width=24, height=24, fit="cover", rotate=90, radius=8)
    assert_alike(result, rounded(rgba(flat(RED, 24, 24)), 8), worst=16, mean=0.3)


def test_the_picture_is_rounded_and_then_padded(server):
    expected = reference.pad(rounded(rgba(PHOTO), 10), 4, (*BLUE, 255))
    result = render(server, PHOTO, radius=10, padding=4, background="283cc8")
    assert_alike(result, expected, worst=16, mean=0.2)


@pytest.mark.parametrize(
    ("kind", "corner"),
    [("jpeg", WHITE), ("png", CLEAR), ("webp", CLEAR), ("avif", CLEAR), ("gif", CLEAR)],
)
def test_the_corners_in_each_format(server, kind, corner):
    result = render(server, save(flat(RED, 96, 96), "JPEG"), radius="max", format=kind)
    assert_alike(result[:4, :4], flat(corner, 4, 4), worst=10)
    assert_color(result[48, 48], RED, 6)


def test_a_negotiated_format_keeps_the_corners_clear(server):
    file = save(flat(RED), "JPEG")
    reply = resize(server, file, {"Accept": "image/*"}, radius=10, format="auto")
    assert rgba(reply.body)[0, 0, 3] == 0


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (9, 2)])
@pytest.mark.parametrize("options", [{}, {"background": "blur", "padding": 1}], ids=str)
def test_tiny_pictures(server, size, options):
    result = render(server, save(flat(RED, *size), "PNG"), radius="max", **options)
    assert np.abs(result[..., :3] - RED).max() <= 1
    assert result[..., 3].min() > 190


def blurred_cover(pixels, side):
    """The middle square of a wide picture, enlarged to `side` and blurred by a fortieth of it."""
    height, width = pixels.shape[:2]
    covering = reference.scale(pixels, (width * side // height, side))
    left = (covering.shape[1] - side) // 2
    return reference.blur(covering[:, left : left + side], side / 40)


@pytest.mark.parametrize(("gravity", "top"), [("center", 20), ("north", 0), ("south", 40)])
def test_blurred_padding_is_a_copy_that_covers_the_result(server, gravity, top):
    pixels = rgba(photo(120, 80, grain=20))
    result = render(
        server, save(photo(120, 80, grain=20), "PNG"), background="blur", gravity=gravity, **SQUARE
    )
    assert_alike(result[top : top + 80], pixels)
    expected = blurred_cover(pixels, 120)
    expected[top : top + 80] = pixels
    assert_alike(result, expected, worst=6, mean=0.5)


def test_blurred_padding_is_smooth_in_a_large_result(server):
    result = render(server, QUARTERED, background="blur", padding=400)
    assert np.abs(np.diff(result[:400], axis=1)).max() <= 4
    assert_color(result[0, 0], RED, 1)
    assert_color(result[-1, -1], YELLOW, 1)


def test_blurred_padding_follows_the_other_operations(server):
    options = {"rotate": 180, "brightness": 0.5, "background": "blur"}
    assert_color(render(server, QUARTERED, **options, **SQUARE)[0, 0], np.divide(YELLOW, 2), 1)


def test_rounded_corners_show_the_blurred_copy(server):
    result = render(server, QUARTERED, background="blur", radius=30, **SQUARE)
    assert result[..., 3].min() == 255
    assert_color(result[20, 0], RED, 1)


def test_blur_without_padding_changes_nothing(server):
    assert_alike(render(server, save(cutout(), "PNG"), background="blur"), cutout())


@pytest.mark.parametrize(("kind", "color"), [("png", CLEAR), ("jpeg", WHITE)])
def test_the_blurred_copy_of_a_clear_picture_is_clear(server, kind, color):
    file = save(flat((0, 255, 0, 0)), "PNG")
    result = render(server, file, background="blur", padding=8, format=kind)
    assert_alike(result, flat(color, 64, 48), worst=1)


def test_every_frame_is_edited(server):
    file = animate([flat(RED), flat(GREEN)], "GIF", duration=50)
    reply = resize(server, file, brightness=0.5, radius=8, padding=4, background="blur")
    for frame, color in zip(frames(reply.body)[0], [RED, GREEN], strict=True):
        assert_color(frame, np.divide(color, 2), 2)


@pytest.mark.not_on_the_cpu
@pytest.mark.parametrize(
    "file", [save(photo(121, 91), "JPEG"), save(cutout(121, 91), "PNG")], ids=["jpeg", "png"]
)
def test_a_device_agrees_with_the_cpu(server, cpu, file):
    options = {"contrast": 1.2, "saturation": 0.8, "radius": 20, "background": "blur"} | SQUARE
    assert_alike(render(server, file, **options), render(cpu, file, **options), worst=8, mean=0.8)


@pytest.fixture(scope="module")
def agency(device, tmp_path_factory):
    folder = tmp_path_factory.mktemp("agency")
    (folder / "mark.png").write_bytes(save(MARK, "PNG"))
    (folder / "plain.png").write_bytes(save(flat(RED, 6, 4), "PNG"))
    with Server(folder, SETTINGS, device=device) as server:
        yield server.wait_until_ready()


def tiled(mark, gap, width, height):
    """Each copy lies on white, with half of the gap on each side."""
    cell = np.pad(mark, [(gap // 2, gap // 2)] * 2 + [(0, 0)], constant_values=255)
    return np.tile(cell, (height, width, 1))[:height, :width]


@pytest.mark.parametrize(
    ("name", "mark", "gap"),
    [
        ("close", MARK, 0),
        ("spaced", MARK, 4),
        ("faint", MARK / 2 + 127.5, 4),
        ("scaled", flat(RED, 15, 10), 4),
    ],
)
def test_a_tiled_watermark_repeats_to_the_edges(agency, name, mark, gap):
    result = render(agency, save(flat(WHITE, 60, 45), "PNG"), watermark=name)
    assert_alike(result, tiled(mark, gap, 60, 45), worst=1)


def test_tiles_cover_the_padding_too(agency):
    result = render(agency, FLAT, watermark="close", padding=5, rotate=90)
    assert_alike(result, tiled(MARK, 0, 42, 58))


@pytest.mark.parametrize("size", [(1, 1), (3, 40), (40, 2)])
def test_a_tiny_result_is_still_marked(agency, size):
    result = render(agency, save(flat(WHITE, *size), "PNG"), watermark="spaced")
    assert result[..., :3].min() < 200
