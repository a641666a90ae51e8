"""Our own WebP and AVIF encoders, as libwebp and libavif read their files."""

from itertools import pairwise

import numpy as np
import pytest

from .checks import assert_alike, assert_color, opened, render, resize, rgba
from .drawing import BLACK, BLUE, GREEN, RED, WHITE, YELLOW, cutout, flat, noise, photo, save
from .test_metadata import assert_kept, camera_exif

OUTPUTS = ["webp", "avif"]
LAYOUTS = {
    "webp": {"format": "webp"},
    "avif 420": {"format": "avif", "subsampling": 420},
    "avif 444": {"format": "avif", "subsampling": 444},
}
# Around the sides of blocks, macroblocks and superblocks.
SIDES = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129]
SIZES = [(side, side) for side in SIDES] + list(zip(SIDES, reversed(SIDES), strict=True))
FIRST_PARTITION_BYTES = 1 << 19


def assert_survives(server, picture, layout):
    result = render(server, save(picture, "PNG"), quality=90, **LAYOUTS[layout])
    assert_alike(result, picture, worst=24, mean=3)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("size", SIZES, ids=str)
def test_sizes(server, layout, size):
    assert_survives(server, photo(*size), layout)
    assert_survives(server, cutout(*size), layout)


@pytest.mark.parametrize("size", [(16_383, 1), (1, 16_383)], ids=str)
def test_the_longest_webp(server, size):
    assert_survives(server, photo(*size), "webp")


@pytest.mark.parametrize("layout", ["avif 420", "avif 444"])
@pytest.mark.parametrize("size", [(4096, 3), (4097, 3), (4161, 67), (8201, 9)], ids=str)
def test_an_avif_with_a_tile_for_each_4096_columns(server, layout, size):
    assert_survives(server, photo(*size), layout)
    assert_survives(server, cutout(*size), layout)


def test_an_avif_with_tiles_one_above_the_other(cpu):
    """A tile has at most 4096 x 2304 pixels."""
    picture = np.pad(photo(500, 300), [(0, 2020), (0, 3596), (0, 0)], "symmetric")
    result = opened(resize(cpu, save(picture, "BMP"), format="avif").body)
    assert np.abs(np.asarray(result, np.int16) - picture).mean(axis=(1, 2)).max() < 8


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_step_in_quality_costs_bytes_and_buys_accuracy(server, layout):
    picture = photo(150, 100)
    files = [
        resize(server, save(picture, "PNG"), quality=quality, **LAYOUTS[layout]).body
        for quality in [1, *range(10, 101, 10)]
    ]
    errors = [np.abs(rgba(file) - rgba(picture)).mean() for file in files]
    assert all(len(lower) < len(higher) for lower, higher in pairwise(files))
    assert all(lower > higher for lower, higher in pairwise(errors)), errors
    assert errors[0] < 8
    assert errors[-1] < 1.2


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("color", [RED, GREEN, BLUE, YELLOW, (255, 0, 0), (0, 0, 255)], ids=str)
def test_a_flat_colour_is_true_and_takes_few_bytes(server, layout, color):
    file = resize(server, save(flat(color, 150, 100), "PNG"), **LAYOUTS[layout]).body
    assert_color(rgba(file), color, 3)
    assert len(file) < 400


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("quality", [1, 30, 60, 80, 100])
@pytest.mark.parametrize("color", [BLACK, WHITE], ids=str)
def test_black_and_white_are_exact(server, output, quality, color):
    file = save(flat(color, 70, 50), "PNG")
    assert_color(render(server, file, format=output, quality=quality), color)


@pytest.mark.parametrize("output", OUTPUTS)
def test_the_white_around_a_photo_stays_clean(server, output):
    picture = flat(WHITE, 260, 200)
    picture[50:95, 70:131] = photo()
    result = render(server, save(picture, "PNG"), format=output)
    is_near = np.zeros(picture.shape[:2], bool)
    is_near[32:128, 32:192] = True
    assert_color(result[~is_near], WHITE)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_black_and_white_noise_at_the_ends_of_the_scale(server, layout):
    """It makes the largest coefficients, and predictions that overshoot."""
    picture = noise(90, 70, [0, 255])
    worst, best = (
        render(server, save(picture, "PNG"), quality=quality, **LAYOUTS[layout])
        for quality in [1, 100]
    )
    assert_alike(best, picture, worst=8, mean=0.6)
    # Plain grey would have an error of 96.
    assert_alike(worst, picture, worst=255, mean=70)


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("draw", [photo, cutout])
def test_exif_is_kept_beside_the_picture(server, output, draw):
    source = save(draw(), "PNG", exif=camera_exif())
    kept = resize(server, source, format=output, metadata="keep").body
    assert_kept(kept)
    assert_alike(kept, render(server, source, format=output))


def test_a_webp_whose_modes_would_outgrow_the_first_partition(cpu):
    def encode(picture):
        return resize(cpu, save(picture, "PNG", compress_level=0), format="webp", quality=100).body

    strip, strips = noise(4096, 256), 20
    # The frame's tag follows the headers of the file and of the chunk.
    modes_of_a_strip = int.from_bytes(encode(strip)[20:23], "little") >> 5
    assert strips * modes_of_a_strip > 1.1 * FIRST_PARTITION_BYTES
    picture = np.tile(strip, (strips, 1))
    result = np.asarray(opened(encode(picture)).convert("L"), np.int16)
    assert np.abs(result - picture).mean(axis=1).max() < 2
