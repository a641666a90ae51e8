"""Every container's orientation is applied, once."""

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image

from . import pngs
from .checks import assert_alike, assert_grid, opened, render, resize
from .drawing import QUADRANTS, photo, quadrants, save
from .files import exif, heic, tiff

# What a camera does to the upright picture, for each EXIF orientation.
STORED = {
    1: lambda pixels: pixels,
    2: np.fliplr,
    3: lambda pixels: np.rot90(pixels, 2),
    4: np.flipud,
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: np.rot90,
    7: lambda pixels: np.rot90(pixels, 2).swapaxes(0, 1),
    8: lambda pixels: np.rot90(pixels, -1),
}


def jpeg(pixels, turn, endian="<"):
    return save(pixels, "JPEG", quality=95, exif=exif(turn, endian))


CONTAINERS = {
    "jpeg": jpeg,
    "big-endian jpeg": lambda pixels, turn: jpeg(pixels, turn, ">"),
    "png": lambda pixels, turn: save(pixels, "PNG", exif=exif(turn)),
    "png with late EXIF": lambda pixels, turn: pngs.png(
        pixels, after=pngs.chunk(b"eXIf", exif(turn)[6:])
    ),
    "webp": lambda pixels, turn: save(pixels, "WEBP", lossless=True, exif=exif(turn)),
    "tiff": lambda pixels, turn: tiff(pixels, extratags=[(274, "H", 1, turn)]),
    "jxl": lambda pixels, turn: bytes(imagecodecs.jpegxl_encode_jpeg(jpeg(pixels, turn))),
    "heic": lambda pixels, turn: heic(pixels, exif=exif(turn)),
    "avif": lambda pixels, turn: save(pixels, "AVIF", quality=95, speed=10, exif=exif(turn)),
}


def turned(container, turn):
    return CONTAINERS[container](np.ascontiguousarray(STORED[turn](quadrants(96, 64))), turn)


@pytest.mark.parametrize("turn", STORED)
@pytest.mark.parametrize("container", CONTAINERS)
def test_the_result_is_upright(server, container, turn):
    file = turned(container, turn)
    result = render(server, file, width=48)
    assert result.shape[:2] == (32, 48)
    assert_grid(result, QUADRANTS, 5)
    info = server.post("/info", file).json()
    assert (info["width"], info["height"]) == (96, 64)


@pytest.mark.parametrize("container", CONTAINERS)
def test_kept_metadata_does_not_turn_it_again(cpu, container):
    result = opened(resize(cpu, turned(container, 6), format="jpeg", metadata="keep").body)
    assert result.size == (96, 64)
    assert result.getexif().get(ExifTags.Base.Orientation, 1) == 1


@pytest.mark.parametrize("turn", [0, 9, 65535])
def test_an_unknown_orientation_is_upright(server, turn):
    assert_grid(render(server, jpeg(quadrants(), turn)), QUADRANTS, 3)


@pytest.mark.parametrize("turn", [1, 5, 6])
@pytest.mark.parametrize("rotate", [0, 90, 180, -90])
@pytest.mark.parametrize("flip", ["", "horizontal", "vertical", "both"])
def test_orientation_then_rotate_flip_and_crop(server, turn, rotate, flip):
    file = save(Image.fromarray(STORED[turn](photo())), "PNG", exif=exif(turn))
    axes = {"": (), "horizontal": 1, "vertical": 0, "both": (0, 1)}[flip]
    expected = np.flip(np.rot90(photo(), -rotate // 90), axes)[5:35, 3:23]
    assert_alike(render(server, file, rotate=rotate, flip=flip, crop="3,5,20,30"), expected)
