"""Trim, smart gravity, blur, sharpen, pixelate, grayscale and background."""

import numpy as np
import pytest

from . import reference
from .checks import assert_alike, assert_color, render, resize, rgba
from .drawing import BLACK, BLUE, CLEAR, RED, WHITE, cutout, flat, photo, quadrants, save

PHOTO = save(photo(), "PNG")


def framed(border):
    pixels = flat(border, 80, 64)
    pixels[8:40, 16:64] = np.dstack([quadrants(), flat([255])])[..., : len(border)]
    return pixels


@pytest.mark.parametrize("border", [WHITE, BLACK, CLEAR])
def test_trim(server, border):
    assert_alike(render(server, save(framed(border), "PNG"), trim=True), quadrants())


def test_trim_sees_past_the_noise_of_jpeg(server):
    file = save(framed(WHITE), "JPEG", quality=90, subsampling=0)
    assert resize(server, file, trim=True, width=24).size == (24, 16)


def test_trim_leaves_a_blank_picture_whole(server):
    assert resize(server, save(flat(WHITE), "PNG"), trim=True).size == (48, 32)


def test_crop_counts_from_the_trimmed_picture(server):
    result = render(server, save(framed(WHITE), "PNG"), rotate=90, trim=True, crop="0,0,16,24")
    assert_alike(result, flat(BLUE, 16, 24))


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
@pytest.mark.parametrize("rotate", [0, 90])
@pytest.mark.parametrize("left", [8, 120])
def test_smart_gravity_finds_the_subject(server, kind, rotate, left):
    pixels = flat(WHITE, 160, 48)
    pixels[8:40, left : left + 32] = photo(32, 32, grain=30) // 2
    options = {"width": 48, "height": 48, "fit": "cover", "gravity": "smart", "rotate": rotate}
    result = render(server, save(pixels, kind), **options)
    assert (result[..., :3].max(axis=2) < 190).sum() >= 0.95 * 32 * 32


@pytest.mark.parametrize("sigma", [1, 3])
def test_blur(server, sigma):
    assert_alike(render(server, PHOTO, blur=sigma), reference.blur(rgba(PHOTO), sigma), worst=1)


def test_a_blur_wider_than_the_picture(server):
    assert_color(render(server, save(flat(RED), "PNG"), blur=100), RED)


def test_blur_does_not_spread_the_colour_of_clear_pixels(server):
    pixels = flat((0, 255, 0, 0))
    pixels[:, 24:] = (*RED, 255)
    edge = render(server, save(pixels, "PNG"), blur=2)[16, 23]
    assert_color(edge, (*RED, 102), 3)


def test_sharpen_is_an_unsharp_mask(server):
    assert_alike(render(server, PHOTO, sharpen=1), reference.sharpen(rgba(PHOTO), 1), worst=2)


def test_pixelate_takes_the_mean_of_each_block(server):
    assert_alike(render(server, PHOTO, pixelate=8), reference.pixelate(rgba(PHOTO), 8), worst=1)


def test_grayscale_keeps_brightness_and_alpha(server):
    result = render(server, save(cutout(), "PNG"), grayscale=True)
    assert np.ptp(result[..., :3], axis=2).max() == 0
    assert_alike(result, reference.grayscale(cutout()), worst=1)


def test_grayscale_comes_before_padding(server):
    assert_color(render(server, PHOTO, grayscale=True, padding=2, background="red")[0], (255, 0, 0))


@pytest.mark.parametrize(
    ("background", "color"),
    [
        ("#c82828", RED),
        ("08f", (0, 136, 255)),
        ("Navy", (0, 0, 128)),
        ("rgb(40, 60, 200)", BLUE),
        ("ff000080", (255, 0, 0, 128)),
    ],
)
def test_background_colours(server, background, color):
    assert_color(render(server, save(flat(CLEAR), "PNG"), background=background, padding=1), color)


def test_background_lies_under_transparency(server):
    alpha = cutout()[..., 3:] / 255
    result = render(server, save(cutout(), "PNG"), background="c82828")
    assert_alike(result, photo() * alpha + np.array(RED) * (1 - alpha), worst=1)


def turned_and_covered(pixels):
    covering = reference.scale(np.rot90(pixels), (23, 30))
    return covering[:, 2:-2]


def one_after_another(pixels):
    pixels = reference.scale(pixels, (50, 38))
    pixels = reference.blur(pixels, 1)
    pixels = reference.sharpen(pixels, 2)
    pixels = reference.pixelate(pixels, 2)
    return reference.pad(pixels, 3, (0, 255, 0, 0x88))


SOURCES = {"jpeg": save(photo(121, 91), "JPEG"), "png": save(cutout(121, 91), "PNG")}
# The options, and what they do to a source's pixels.
OPERATIONS = {
    "mitchell": (
        {"width": 40, "filter": "mitchell"},
        lambda pixels: reference.scale(pixels, (40, 30), reference.mitchell),
    ),
    "sampled": (
        {"width": 40, "filter": "sampled"},
        lambda pixels: reference.sample(pixels, (40, 30)),
    ),
    "linear": (
        {"width": 40, "linear": True},
        lambda pixels: reference.scale_in_linear_light(pixels, (40, 30)),
    ),
    "turned cover": (
        {"width": 19, "height": 30, "fit": "cover", "rotate": 270},
        turned_and_covered,
    ),
    "blur": ({"blur": 2.5}, lambda pixels: reference.blur(pixels, 2.5)),
    "sharpen": ({"sharpen": 1.5}, lambda pixels: reference.sharpen(pixels, 1.5)),
    "pixelate": ({"pixelate": 7}, lambda pixels: reference.pixelate(pixels, 7)),
    "grayscale": ({"grayscale": True}, reference.grayscale),
    "one after another": (
        {"width": 50, "blur": 1, "sharpen": 2, "pixelate": 2, "padding": 3, "background": "0f08"},
        one_after_another,
    ),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("operation", OPERATIONS)
def test_each_operation_follows_its_definition(server, source, operation):
    options, define = OPERATIONS[operation]
    file = SOURCES[source]
    # Decoders of JPEG round differently, and sharpening doubles the difference.
    bounds = {"worst": 6, "mean": 0.7} if source == "jpeg" else {"worst": 2, "mean": 0.3}
    result = render(server, file, fast_decode=False, **options)
    assert_alike(result, define(rgba(file)), **bounds)


@pytest.mark.not_on_the_cpu
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_device_agrees_with_the_cpu(server, cpu, source, operation):
    options, _ = OPERATIONS[operation]
    file = SOURCES[source]
    assert_alike(render(server, file, **options), render(cpu, file, **options), worst=8, mean=0.8)
