"""Small TIFF files whose strips and tiles ask for far more work or memory than their pictures."""

import zlib

import imagecodecs
import numpy as np
import pytest

from watching import eventually, metric, sooner_than

from . import tiffs
from .checks import assert_alike, render
from .tiffs import DATA_AT, Tag

DEFLATE, PACKBITS, ZSTANDARD = 8, 32773, 50_000
SIDE = 16
BLANK = np.zeros((SIDE, SIDE), np.uint8)


def shared_tiles(stream, count, tile_width=SIDE, tile_height=SIDE, compression=DEFLATE):
    """A column of tiles that are all the same bytes of the file."""
    tags = {
        Tag.ImageLength: SIDE * count,
        Tag.Compression: compression,
        Tag.TileWidth: tile_width,
        Tag.TileLength: tile_height,
        Tag.TileOffsets: [DATA_AT] * count,
        Tag.TileByteCounts: [len(stream)] * count,
    }
    return tiffs.build(tiffs.describe(BLANK) | tags, [stream])


def wide_tiles(count):
    width = 1 << 20
    return shared_tiles(zlib.compress(bytes(SIDE * width)), count, tile_width=width)


def test_tiles_may_overhang_and_share_a_stream(cpu):
    assert_alike(render(cpu, wide_tiles(2)), np.vstack([BLANK, BLANK]))


def test_rows_below_the_picture_are_not_unpacked(cpu):
    file = shared_tiles(zlib.compress(BLANK), 1, tile_height=1 << 31)
    assert_alike(render(cpu, file), BLANK)


@pytest.mark.parametrize("kind", ["wide tiles", "a long stream"])
def test_absurd_work_is_refused_from_the_header(cpu, kind):
    if kind == "wide tiles":
        file = wide_tiles(4000)
    else:
        no_operations = b"\x80" * (1 << 20)
        stream = no_operations + imagecodecs.packbits_encode(BLANK.tobytes())
        file = shared_tiles(stream, 4000, compression=PACKBITS)
    assert "vastly more data" in cpu.post("/info", file).problem(415, "unsupported_format")


def test_a_long_row_is_booked(start):
    server = start('limits.memory_bytes = "256 MiB"')
    file = shared_tiles(zlib.compress(BLANK), 1, tile_width=1 << 28, tile_height=SIDE)
    assert "limits.memory_bytes" in server.resize(file).problem(413, "too_large")


def test_a_zstandard_frame_gets_no_larger_window_than_its_tile(cpu):
    magic, no_flags, window_of_a_terabyte = b"\x28\xb5\x2f\xfd", b"\0", bytes([30 << 3])
    last_block_of_one_byte_repeated = (BLANK.size << 3 | 0b011).to_bytes(3, "little") + b"\x40"
    frame = magic + no_flags + window_of_a_terabyte + last_block_of_one_byte_repeated
    assert_alike(render(cpu, shared_tiles(frame, 1, compression=ZSTANDARD)), BLANK + 0x40)


def test_one_huge_strip_stops_when_its_client_leaves(start):
    # Lab is slow to convert, so this would take over ten seconds.
    side = 15_000
    row = imagecodecs.packbits_encode(b"\x40" * 3 * side)
    tags = {
        Tag.ImageWidth: side,
        Tag.ImageLength: side,
        Tag.BitsPerSample: 8,
        Tag.Compression: PACKBITS,
        Tag.PhotometricInterpretation: 8,
        Tag.SamplesPerPixel: 3,
    }
    server = start('limits.memory_bytes = "4 GiB"')
    connection = server.connect()
    connection.request("POST", "/resize?width=16", tiffs.build(tags, [row * side]))
    assert eventually(lambda: metric(server, "queue_depth") == 1)
    connection.close()
    with sooner_than(3):
        assert eventually(lambda: metric(server, "queue_depth") == 0)
