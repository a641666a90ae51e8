"""Alpha in lossy WebP, where it is exact, and in AVIF, where it nearly is."""

import numpy as np
import pytest

from .checks import opened, render, resize
from .drawing import cutout, noise, photo, save

OUTPUTS = ["webp", "avif"]
WIDTH, HEIGHT = 201, 149
Y, X = np.mgrid[:HEIGHT, :WIDTH]
RADIUS = np.hypot(X - 100, Y - 75)
MASKS = {
    "hard edge": 255 * (RADIUS < 50),
    "soft edge": (12 * (60 - RADIUS)).clip(0, 255),
    "noise": noise(WIDTH, HEIGHT),
    "noise of two levels": noise(WIDTH, HEIGHT, [0, 255]),
    "repeated patch": noise(13, 7)[Y % 7, X % 13],
    "repeated row": noise(WIDTH, 1)[0, X],
    "repeated column": noise(1, HEIGHT)[Y, 0],
    "chequers": 255 * ((X + Y) % 2),
    "ramp": (X + Y) % 256,
    "all clear": 0 * X,
    "all half": 0 * X + 128,
    "the last pixel": 255 - (X + Y == WIDTH + HEIGHT - 2),
}


def masked(alpha):
    height, width = alpha.shape
    return save(np.dstack([photo(width, height), alpha.astype(np.uint8)]), "PNG")


def error_of(server, alpha, **options):
    return np.abs(render(server, masked(alpha), **options)[..., 3] - alpha.astype(np.uint8))


@pytest.mark.parametrize("mask", MASKS)
def test_webp_is_exact(server, mask):
    assert not error_of(server, MASKS[mask], format="webp", quality=1).any()


@pytest.mark.parametrize("size", [(1, 1), (1, 300), (300, 1), (2, 3), (5000, 3)], ids=str)
def test_webp_is_exact_in_thin_pictures(server, size):
    for alpha in [noise(*size, range(255)), np.full(size[::-1], 7)]:
        assert not error_of(server, alpha, format="webp").any()


@pytest.mark.parametrize("mask", ["hard edge", "soft edge", "noise", "repeated patch", "ramp"])
def test_avif_is_close(server, mask):
    usual = error_of(server, MASKS[mask], format="avif")
    assert usual.max() <= 24
    assert usual.mean() <= 2
    assert error_of(server, MASKS[mask], format="avif", quality=100).max() <= 2


@pytest.mark.parametrize("quality", [1, 60, 100])
@pytest.mark.parametrize("mask", ["hard edge", "soft edge", "all clear"])
def test_avif_keeps_clear_and_opaque_areas(server, mask, quality):
    error = error_of(server, MASKS[mask], format="avif", quality=quality)
    assert not error[(RADIUS < 25) | (RADIUS > 85)].any()


@pytest.mark.parametrize("output", OUTPUTS)
def test_alpha_is_left_out_if_all_is_opaque(server, output):
    file = resize(server, masked(np.full((HEIGHT, WIDTH), 255)), format=output).body
    assert opened(file).mode == "RGB"
    assert file == resize(server, save(photo(WIDTH, HEIGHT), "PNG"), format=output).body
    assert (
        opened(resize(server, masked(MASKS["the last pixel"]), format=output).body).mode == "RGBA"
    )


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("options", [{}, {"width": 90}], ids=str)
def test_colours_under_clear_pixels_do_not_change_the_file(server, output, options):
    plain, littered = cutout(WIDTH, HEIGHT), cutout(WIDTH, HEIGHT)
    is_clear = plain[..., 3] == 0
    littered[is_clear, :3] = noise(3, is_clear.sum())
    first, second = (
        resize(server, save(picture, "PNG"), format=output, **options).body
        for picture in [plain, littered]
    )
    assert first == second
