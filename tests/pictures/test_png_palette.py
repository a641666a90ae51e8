"""PNG results of at most 256 colours."""

import numpy as np
import pytest
from PIL import Image

from .checks import assert_alike, assert_color, opened, resize, rgba
from .drawing import RED, WHITE, cutout, flat, photo, save

DEPTH_AT = 24


def with_palette(server, picture):
    file = resize(server, save(picture, "PNG"), format="png", palette=True).body
    assert opened(file).mode == "P"
    return file


def error(actual, expected):
    """The root of the mean squared difference, over black and over white."""

    def shown(picture):
        pixels = rgba(picture)
        cover = pixels[..., 3:] / 255
        return np.stack([pixels[..., :3] * cover + ground * (1 - cover) for ground in [0, 255]])

    return np.sqrt(np.mean((shown(actual) - shown(expected)) ** 2))


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(
    ("count", "depth"), [(1, 1), (2, 1), (3, 2), (4, 2), (5, 4), (16, 4), (17, 8), (256, 8)]
)
def test_few_colours_are_exact_at_the_least_depth(cpu, count, depth, channels):
    colors = np.random.default_rng(count).integers(1, 256, (count, channels), np.uint8)
    colors[::3, 3:] = 255
    picture = colors[np.arange(19 * 21).reshape(19, 21) % count]
    file = with_palette(cpu, picture)
    assert file[DEPTH_AT] == depth
    assert_alike(file, picture)


def test_hidden_colours_take_no_room(cpu):
    picture = np.dstack([photo(), np.zeros((45, 61), np.uint8)])
    picture[:4, :, 3] = 255
    assert_alike(with_palette(cpu, picture), picture)


@pytest.mark.parametrize("picture", [photo(160, 120), cutout(160, 120), cutout(500, 400)])
def test_many_colours_come_closer_than_pillows(server, picture):
    by_pillow = Image.fromarray(picture).quantize()
    assert error(with_palette(server, picture), picture) < error(by_pillow, picture)


def test_clear_soft_and_opaque_stay_so(server):
    picture = cutout(500, 60)
    before = picture[..., 3]
    after = rgba(with_palette(server, picture))[..., 3]
    assert np.array_equal(after == 0, before == 0)
    assert np.array_equal(after == 255, before == 255)
    assert np.abs(after - before).mean() < 6


def test_a_small_mark_on_a_large_picture_keeps_its_colour(cpu):
    picture = photo(600, 400) // 3
    picture[:100] = WHITE
    picture[50:54, 50:54] = RED
    result = rgba(with_palette(cpu, picture))
    assert_color(result[50:54, 50:54], RED, 2)
    assert_color(result[:40], WHITE)


def test_the_same_bytes_twice(cpu):
    picture = cutout(500, 400)
    assert with_palette(cpu, picture) == with_palette(cpu, picture.copy())


def test_a_palette_source_that_would_grow_keeps_a_palette(server):
    source = save(Image.fromarray(photo(400, 300)).quantize(32), "PNG")
    direct = resize(server, source, width=300, palette=False).body
    chosen = resize(server, source, width=300).body
    assert (opened(direct).mode, opened(chosen).mode) == ("RGB", "P")
    assert len(direct) > 3 * len(source) > len(chosen)
    assert error(chosen, direct) < 4


def test_a_result_that_is_lighter_than_its_source_keeps_all_colours(cpu):
    source = save(Image.fromarray(photo(400, 300)).quantize(32), "PNG")
    assert opened(resize(cpu, source, width=40).body).mode == "RGB"


def test_a_palette_that_saves_nothing_is_not_chosen(cpu):
    """Two colours enlarged to a ramp of greys, which filters shrink better than indices."""
    source = save(Image.fromarray(np.uint8([[0], [255]])).convert("RGB").quantize(2), "PNG", bits=1)
    options = {"width": 4, "height": 400, "fit": "fill", "enlarge": True}
    direct = resize(cpu, source, palette=False, **options).body
    assert len(source) < len(direct) < len(resize(cpu, source, palette=True, **options).body)
    assert resize(cpu, source, **options).body == direct


def test_other_sources_get_no_palette_unasked(cpu):
    source = save(flat(RED, 4, 4), "PNG")
    reply = resize(cpu, source, width=400, enlarge=True)
    assert len(reply.body) > len(source)
    assert opened(reply.body).mode == "RGB"
