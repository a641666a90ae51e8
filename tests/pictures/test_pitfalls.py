"""Mistakes that image servers are known to make.

Others of the kind are with their topics: stray bytes in JPEG, Adobe RGB, files that are cut off,
and uneven frame delays.
"""

import numpy as np

from . import pngs
from .checks import assert_color, assert_grid, render
from .drawing import BLACK, BLUE, CLEAR, QUADRANTS, RED, WHITE, YELLOW, flat, grid, quadrants, save
from .files import exif


def test_white_on_clear_black_gets_no_grey_fringe(server):
    pixels = flat(CLEAR, 64, 64)
    pixels[17:47, 17:47] = 255
    result = render(server, save(pixels, "PNG"), width=32)
    assert_color(result[16, 16], WHITE, 1)
    for edge in [result[16, 8], result[16, 23], result[8, 16]]:
        assert_color(edge, (*WHITE, 128), 6)


def test_cover_cuts_a_turned_portrait_along_the_right_axis(server):
    upright = quadrants(240, 400)
    upright[:80], upright[-80:] = BLACK, WHITE
    file = save(np.rot90(upright), "JPEG", quality=95, exif=exif(6))
    result = render(server, file, width=90, height=60, fit="cover")
    assert result.shape[:2] == (60, 90)
    assert_grid(result, QUADRANTS, 5)
    assert_color(result[0, 20], RED, 5)
    assert_color(result[59, 70], YELLOW, 5)


def test_a_hairline_keeps_one_row(server):
    pixels = np.hstack([flat(RED, 1500, 3), flat(BLUE, 1500, 3)])
    result = render(server, save(pixels, "PNG"), width=120)
    assert result.shape[:2] == (1, 120)
    assert_color(result[:, :50], RED, 2)
    assert_color(result[:, 70:], BLUE, 2)


def test_sizes_are_not_rounded_from_a_reduced_decode(server):
    result = render(server, save(quadrants(600, 479), "JPEG", quality=95), width=120)
    assert result.shape[:2] == (96, 120)
    assert_grid(result, QUADRANTS, 5)
    assert_color(result[-1, -1], YELLOW, 5)


def test_sixteen_bits_are_scaled_and_not_clipped(server):
    steps = grid([[0x1000, 0x4000, 0x8000, 0xE000]], 32, np.uint16)
    result = render(server, pngs.png(steps, 16, pngs.GREY), width=64)
    assert_grid(result, [[[level] * 3 for level in [16, 64, 128, 223]]], 1)
