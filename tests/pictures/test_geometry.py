"""The sizes of results, and which part of the source they show."""

import numpy as np
import pytest

from .checks import assert_alike, assert_color, assert_grid, render, resize
from .drawing import BLUE, CLEAR, QUADRANTS, RED, WHITE, flat, photo, quadrants, save

# For a 1200x800 source, in boxes of 300, 1000 and 2000, and of 2000 with enlarge.
SIZES = {
    "inside": [(300, 200), (1000, 667), (1200, 800), (2000, 1333)],
    "outside": [(450, 300), (1200, 800), (1200, 800), (3000, 2000)],
    "cover": [(300, 300), (800, 800), (800, 800), (2000, 2000)],
    "contain": [(300, 300), (1000, 1000), (2000, 2000), (2000, 2000)],
    "fill": [(300, 300), (1000, 800), (1200, 800), (2000, 2000)],
}
# How much of the spare room lies to the left, and above.
GRAVITIES = {
    "center": (0.5, 0.5),
    "north": (0.5, 0),
    "northeast": (1, 0),
    "east": (1, 0.5),
    "southeast": (1, 1),
    "south": (0.5, 1),
    "southwest": (0, 1),
    "west": (0, 0.5),
    "northwest": (0, 0),
}
PHOTO = save(photo(60, 40), "PNG")


@pytest.mark.parametrize("fit", SIZES)
def test_the_table_of_sizes(cpu, fit):
    file = save(quadrants(1200, 800), "JPEG")
    boxes = [(300, False), (1000, False), (2000, False), (2000, True)]
    replies = [resize(cpu, file, w=side, h=side, fit=fit, enlarge=more) for side, more in boxes]
    assert [reply.size for reply in replies] == SIZES[fit]


@pytest.mark.parametrize("fit", SIZES)
def test_with_one_side_the_other_follows(server, fit):
    assert resize(server, PHOTO, width=30, fit=fit).size == (30, 20)
    assert resize(server, PHOTO, height=15, fit=fit).size == (23, 15)


def test_dpr_multiplies_sides_and_padding(server):
    assert resize(server, PHOTO, width=15, padding=2, dpr=2).size == (38, 28)


def test_fill_stretches(server):
    result = render(server, save(quadrants(), "PNG"), width=20, height=90, fit="fill", enlarge=True)
    assert result.shape[:2] == (90, 20)
    assert_grid(result, QUADRANTS, 1)


@pytest.mark.parametrize("gravity", GRAVITIES)
@pytest.mark.parametrize(("width", "height"), [(20, 40), (60, 10)])
def test_cover_cuts_by_gravity(server, gravity, width, height):
    x, y = np.multiply(GRAVITIES[gravity], (60 - width, 40 - height)).astype(int)
    result = render(server, PHOTO, width=width, height=height, fit="cover", gravity=gravity)
    assert_alike(result, photo(60, 40)[y : y + height, x : x + width])


@pytest.mark.parametrize(("point", "left"), [("0.25,0.5", 5), ("0,0", 0), ("0.95,1", 40)])
def test_cover_centres_a_focal_point(server, point, left):
    result = render(server, PHOTO, width=20, height=40, fit="cover", gravity=point)
    assert_alike(result, photo(60, 40)[:, left : left + 20])


@pytest.mark.parametrize("gravity", GRAVITIES)
def test_contain_places_by_gravity(server, gravity):
    x, y = np.multiply(GRAVITIES[gravity], (20, 10)).astype(int)
    expected = flat(CLEAR, 80, 50)
    expected[y : y + 40, x : x + 60] = np.dstack([photo(60, 40), flat([255], 60, 40)])
    assert_alike(
        render(server, PHOTO, width=80, height=50, fit="contain", gravity=gravity), expected
    )


def test_a_crop_does_not_bleed(server):
    assert_color(render(server, save(quadrants(), "PNG"), crop="0,16,24,16", width=9), BLUE)


def test_a_crop_outside_the_picture(cpu):
    assert "crop" in cpu.resize(PHOTO, crop="50,0,20,20").problem(400, "invalid_option")


@pytest.mark.parametrize(
    ("padding", "sides"),
    [
        ("3", (3, 3, 3, 3)),
        ("1,2", (1, 2, 1, 2)),
        ("1 2 3", (1, 2, 3, 2)),
        ("1,2,3,4", (1, 2, 3, 4)),
    ],
)
def test_padding_in_css_order(server, padding, sides):
    top, right, bottom, left = sides
    expected = flat(RED, left + 60 + right, top + 40 + bottom)
    expected[top:-bottom, left:-right] = photo(60, 40)
    assert_alike(render(server, PHOTO, padding=padding, background="c82828"), expected)


def test_padding_is_white_in_jpeg(server):
    assert_color(render(server, PHOTO, padding=16, format="jpeg")[:8], WHITE, 1)
