"""Windows bitmaps and icons."""

import struct

import numpy as np
import pytest
from PIL import Image

from .checks import assert_alike, assert_color, render
from .drawing import BLUE, GREEN, RED, cutout, flat, photo, save


def bmp(size, bits, data, compression=0, masks=(), palette=()):
    """With `masks` the header is version 4, and otherwise the usual one of 40 bytes."""
    length = 108 if masks else 40
    info = struct.pack(
        "<IiiHHII8xI4x", length, *size, 1, bits, compression, len(data), len(palette)
    )
    info = (info + struct.pack(f"<{len(masks)}I", *masks)).ljust(length, b"\0")
    info += b"".join(bytes([*color[::-1], 0]) for color in palette)
    return b"BM" + struct.pack("<I4xI", 14 + len(info) + len(data), 14 + len(info)) + info + data


def entry(picture, kind="bmp"):
    """An icon with one entry, as its line in the directory and its data."""
    size = picture.size if isinstance(picture, Image.Image) else picture.shape[1::-1]
    file = save(picture, "ICO", sizes=[size], bitmap_format=kind)
    return file[6:18], file[22:]


def icon(*entries):
    directory, data = struct.pack("<3H", 0, 1, len(entries)), b""
    for line, content in entries:
        directory += line + struct.pack("<I", 6 + 16 * len(entries) + len(data))
        data += content
    return directory + data


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB"])
def test_bmp_depths(server, mode):
    picture = Image.fromarray(photo()).convert(mode)
    assert_alike(render(server, save(picture, "BMP")), picture)


def test_bmp_stored_from_the_top(server):
    pixels = photo(8, 5)
    assert_alike(render(server, bmp((8, -5), 24, pixels[..., ::-1].tobytes())), pixels)


def test_bmp_whose_fourth_byte_is_unused(server):
    assert_color(render(server, bmp((2, 2), 32, bytes([*RED[::-1], 0]) * 4)), RED)


def test_bmp_with_an_alpha_mask(server):
    data = cutout()[::-1, :, [2, 1, 0, 3]].tobytes()
    file = bmp((61, 45), 32, data, 3, [0xFF0000, 0xFF00, 0xFF, 0xFF000000])
    assert_alike(render(server, file), cutout(), worst=1)


def test_bmp_of_five_six_and_five_bits(server):
    file = bmp((2, 1), 16, struct.pack("<2H", 0xF800, 0x07FF), 3, [0xF800, 0x07E0, 0x001F, 0])
    assert_alike(render(server, file), np.array([[(255, 0, 0), (0, 255, 255)]]))


@pytest.mark.parametrize(("bits", "compression", "second"), [(8, 1, 0x01), (4, 2, 0x11)])
def test_bmp_of_runs(server, bits, compression, second):
    runs = bytes([4, 0, 0, 0, 1, 0, 3, second, 0, 1])
    file = bmp((4, 2), bits, runs, compression, palette=[RED, BLUE])
    assert_alike(render(server, file), np.array([[RED, BLUE, BLUE, BLUE], [RED] * 4]))


@pytest.mark.parametrize("kind", ["bmp", "png"])
@pytest.mark.parametrize("mode", ["RGBA", "RGB", "P"])
def test_icon_entries(server, kind, mode):
    picture = Image.fromarray(cutout(32, 32) if mode == "RGBA" else photo(32, 32)).convert(mode)
    assert_alike(render(server, icon(entry(picture, kind))), picture, worst=1)


def test_an_icon_whose_mask_has_unpadded_rows(server):
    assert_alike(render(server, icon(entry(photo(48, 48)))), photo(48, 48))


def test_an_icon_whose_directory_has_the_wrong_size(server):
    line, data = entry(cutout(32, 32))
    assert_alike(render(server, icon((bytes(2) + line[2:], data))), cutout(32, 32), worst=1)


def test_an_old_icon_whose_fourth_byte_is_unused(server):
    line, data = entry(flat((*RED, 0), 32, 32))
    data += bytes(32 * 32 // 8)
    assert_color(render(server, icon((line[:8] + struct.pack("<I", len(data)), data))), RED)


def test_an_icon_gives_its_largest_entry(server):
    small, large = flat((*RED, 255), 32, 32), flat(GREEN, 256, 256)
    file = icon(entry(small), entry(large, "png"), entry(flat(BLUE, 64, 64)))
    assert_alike(render(server, file), large)


def test_among_equals_an_icon_gives_its_deepest_entry(server):
    shallow = entry(Image.fromarray(flat(RED, 32, 32)).quantize())
    assert_color(render(server, icon(shallow, entry(flat((*GREEN, 255), 32, 32)), shallow)), GREEN)
