"""The filters, against Pillow's."""

import numpy as np
import pytest
from PIL import Image

from . import reference
from .checks import assert_alike, assert_color, render, rgba
from .drawing import YELLOW, cutout, flat, photo, save

AS_IN_PILLOW = {
    "lanczos3": Image.Resampling.LANCZOS,
    "catmullrom": Image.Resampling.BICUBIC,
    "bilinear": Image.Resampling.BILINEAR,
    "box": Image.Resampling.BOX,
    "nearest": Image.Resampling.NEAREST,
}
STRIPES = save(np.tile(np.array([0, 255], np.uint8), (48, 24)), "PNG")


@pytest.mark.parametrize("size", [(23, 17), (97, 71), (7, 45)])
@pytest.mark.parametrize("name", AS_IN_PILLOW)
def test_filters(server, name, size):
    options = {"width": size[0], "height": size[1], "fit": "fill", "enlarge": True}
    result = render(server, save(photo(), "PNG"), filter=name, **options)
    assert_alike(
        result, Image.fromarray(photo()).resize(size, AS_IN_PILLOW[name]), worst=2, mean=0.4
    )


@pytest.mark.parametrize("name", [*AS_IN_PILLOW, "mitchell", "sampled"])
@pytest.mark.parametrize("width", [13, 100])
def test_edges_do_not_darken(server, name, width):
    result = render(server, save(flat(YELLOW), "PNG"), filter=name, width=width, enlarge=True)
    assert_color(result, YELLOW)


def test_sampled_has_no_anti_aliasing(server):
    result = render(server, save(photo(60, 45), "PNG"), filter="sampled", width=20)
    assert_alike(result, photo(60, 45)[1::3, 1::3], worst=1)


@pytest.mark.parametrize(("linear", "level"), [(False, 128), (True, 188)])
def test_linear_light(server, linear, level):
    assert_color(render(server, STRIPES, width=12, linear=linear)[:, 3:-3], [level] * 3, 1)


def test_alpha_is_premultiplied(server):
    expected = Image.fromarray(cutout()).resize((23, 17), Image.Resampling.LANCZOS)
    assert_alike(render(server, save(cutout(), "PNG"), width=23), expected, worst=3)


def test_without_fast_decode_a_jpeg_is_filtered_from_every_pixel(server):
    file = save(photo(320, 240, grain=30), "JPEG", quality=95)
    expected = reference.scale(rgba(file), (20, 15))
    assert_alike(render(server, file, width=20, fast_decode=False), expected, worst=1, mean=0.15)
