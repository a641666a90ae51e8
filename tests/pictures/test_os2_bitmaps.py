"""OS/2's bitmaps: both versions of the header, their own codings, and arrays."""

import struct

import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

from .checks import assert_alike, assert_color, opened, render
from .drawing import BLACK, BLUE, GREEN, RED, YELLOW, flat, photo, save

RLE_8, HUFFMAN, RLE_24 = 1, 3, 4
PALETTE = np.uint8([RED, BLUE, GREEN, YELLOW])


def os2(length, size, depth, data, palette=(), compression=0, start=0):
    """`length` is the header's, and `start` the file's place in an array."""
    if length == 12:
        header = struct.pack("<I4H", length, *size, 1, depth)
    else:
        header = struct.pack("<3I2HI", length, *size, 1, depth, compression)
        header = header.ljust(length, b"\0")[:length]
    spare = b"" if length == 12 else b"\0"
    header += b"".join(bytes(tuple(color)[::-1]) + spare for color in palette)
    return b"BM" + struct.pack("<I4xI", 14 + length, start + 14 + len(header)) + header + data


def rows(samples, depth=8):
    """From the bottom, each padded to four bytes."""
    bits = samples.reshape(len(samples), -1, 1).astype(int) >> np.arange(depth)[::-1] & 1
    packed = [np.packbits(row).tobytes() for row in bits[::-1]]
    return b"".join(row + bytes(-len(row) % 4) for row in packed)


def direct(length, picture, start=0):
    return os2(length, picture.shape[1::-1], 24, rows(picture[..., ::-1]), start=start)


def array(*entries):
    """Each entry is a header's length and a picture."""
    file = b""
    for index, (length, picture) in enumerate(entries):
        bitmap = direct(length, picture, len(file) + 14)
        following = 0 if index + 1 == len(entries) else len(file) + 14 + len(bitmap)
        file += b"BA" + struct.pack("<II4x", 40, following) + bitmap
    return file


def fax_codes(is_second_color):
    """libtiff's Group 3 codes for the rows, from the bottom."""
    file = save(Image.fromarray(is_second_color[::-1]), "TIFF", compression="group3")
    tags = opened(file).tag_v2
    [offset] = tags[TiffImagePlugin.STRIPOFFSETS]
    [length] = tags[TiffImagePlugin.STRIPBYTECOUNTS]
    return file[offset : offset + length]


@pytest.mark.parametrize("length", [12, 16, 24, 36, 42, 48, 64])
def test_direct_colour(cpu, length):
    assert_alike(render(cpu, direct(length, photo())), photo())


@pytest.mark.parametrize("length", [12, 16, 64])
@pytest.mark.parametrize("depth", [1, 4, 8])
def test_a_palette_that_may_be_short(server, length, depth):
    palette = PALETTE[: 2**depth]
    indices = np.random.default_rng(1).integers(0, len(palette), (5, 11))
    file = os2(length, (11, 5), depth, rows(indices, depth), palette)
    assert_alike(render(server, file), palette[indices])


def test_runs_of_indices(cpu):
    file = os2(64, (4, 2), 8, bytes([4, 0, 0, 0, 1, 0, 3, 1, 0, 1]), PALETTE, RLE_8)
    assert_alike(render(cpu, file), np.array([[RED, BLUE, BLUE, BLUE], [RED] * 4]))


@pytest.mark.parametrize("length", [40, 64])
def test_runs_of_direct_colour(cpu, length):
    run = [2, *RED[::-1]]
    three_and_padding = [0, 3, *GREEN[::-1], *BLUE[::-1], *YELLOW[::-1], 0]
    end_of_row, skip, end = [0, 0], [0, 2, 1, 1], [0, 1]
    data = bytes(run + three_and_padding + end_of_row + run + skip + run + end)
    expected = [
        [BLACK, BLACK, BLACK, RED, RED],
        [RED, RED, BLACK, BLACK, BLACK],
        [RED, RED, GREEN, BLUE, YELLOW],
    ]
    file = os2(length, (5, 3), 24, data, compression=RLE_24)
    assert_alike(render(cpu, file), np.array(expected))
    for missing in range(3, len(data)):
        cpu.resize(file[:-missing]).problem(422, "broken_image")


@pytest.mark.parametrize("length", [40, 64])
def test_huffman_codes(cpu, length):
    is_second_color = photo(3000, 12)[..., 0] > 128
    is_second_color[2] = True
    is_second_color[5, :2700] = False
    file = os2(length, (3000, 12), 1, fax_codes(is_second_color), PALETTE[:2], HUFFMAN)
    assert_alike(render(cpu, file), PALETTE[is_second_color.astype(int)])
    cpu.resize(file[: len(file) // 2]).problem(422, "broken_image")


def test_a_huffman_run_that_is_longer_than_its_row(cpu):
    file = os2(64, (10, 2), 1, fax_codes(np.zeros((2, 11), bool)), PALETTE[:2], HUFFMAN)
    cpu.resize(file).problem(422, "broken_image")


@pytest.mark.parametrize("length", [12, 40, 64])
def test_an_array_gives_its_largest_bitmap(cpu, length):
    file = array((12, flat(RED, 8, 8)), (length, photo()), (64, flat(BLUE, 16, 16)))
    assert_alike(render(cpu, file), photo())


def test_an_array_that_leads_back_to_itself(cpu):
    file = bytearray(array((12, flat(RED, 8, 8)), (12, flat(GREEN, 9, 9))))
    second = int.from_bytes(file[6:10], "little")
    file[second + 6 : second + 10] = file[6:10]
    assert_color(render(cpu, bytes(file)), GREEN)
