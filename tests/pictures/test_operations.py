"""Trim, smart gravity, blur, sharpen, pixelate, grayscale and background."""

import numpy as np
import pytest

from .checks import assert_alike, assert_color, render, resize
from .drawing import BLACK, BLUE, CLEAR, RED, WHITE, cutout, flat, photo, quadrants, save

PHOTO = save(photo(), "PNG")


def framed(border):
    pixels = flat(border, 80, 64)
    pixels[8:40, 16:64] = np.dstack([quadrants(), flat([255])])[..., : len(border)]
    return pixels


def gaussian(pixels, sigma):
    """Only right further than four sigmas from the edges."""
    offsets = np.arange(-4 * sigma, 4 * sigma + 1)
    weights = np.exp(-(offsets**2) / (2 * sigma**2))
    for axis in [0, 1]:
        pixels = np.apply_along_axis(np.convolve, axis, pixels, weights / weights.sum(), "same")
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
    inner = np.s_[12:-12, 12:-12]
    assert_alike(render(server, PHOTO, blur=sigma)[inner], gaussian(photo(), sigma)[inner], worst=1)


def test_a_blur_wider_than_the_picture(server):
    assert_color(render(server, save(flat(RED), "PNG"), blur=100), RED)


def test_blur_does_not_spread_the_colour_of_clear_pixels(server):
    pixels = flat((0, 255, 0, 0))
    pixels[:, 24:] = (*RED, 255)
    edge = render(server, save(pixels, "PNG"), blur=2)[16, 23]
    assert_color(edge, (*RED, 102), 3)


def test_sharpen_is_an_unsharp_mask(server):
    inner = np.s_[4:-4, 4:-4]
    expected = 2.0 * photo() - gaussian(photo(), 1)
    assert_alike(render(server, PHOTO, sharpen=1)[inner], expected[inner], worst=2)


def test_pixelate_takes_the_mean_of_each_block(server):
    expected = photo().astype(float)
    for y in range(0, 45, 8):
        for x in range(0, 61, 8):
            block = expected[y : y + 8, x : x + 8]
            block[:] = block.mean(axis=(0, 1))
    assert_alike(render(server, PHOTO, pixelate=8), expected, worst=1)


def test_grayscale_keeps_brightness_and_alpha(server):
    result = render(server, save(cutout(), "PNG"), grayscale=True)
    assert np.ptp(result[..., :3], axis=2).max() == 0
    assert_alike(
        result, np.dstack([photo() @ [0.25, 0.65, 0.1], cutout()[..., 3]]), worst=25, mean=6
    )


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


@pytest.mark.parametrize("source", ["JPEG", "PNG"])
@pytest.mark.parametrize(
    "options",
    [
        {"width": 40, "filter": "mitchell"},
        {"width": 40, "filter": "sampled"},
        {"width": 40, "linear": True},
        {"width": 20, "height": 30, "fit": "cover", "rotate": 270},
        {"blur": 2.5},
        {"sharpen": 1.5},
        {"pixelate": 7},
        {"grayscale": True},
        {"width": 50, "blur": 1, "sharpen": 2, "pixelate": 2, "padding": 3, "background": "0f08"},
    ],
    ids=lambda options: "+".join(options),
)
def test_each_device_agrees_with_the_cpu(server, cpu, source, options):
    file = save(cutout(121, 91) if source == "PNG" else photo(121, 91), source)
    assert_alike(render(server, file, **options), render(cpu, file, **options), worst=8, mean=0.8)
