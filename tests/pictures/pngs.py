"""Writes the PNG files that Pillow cannot: every depth and colour type, interlaced or not."""

import itertools
import struct
import zlib

import numpy as np

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
SIGNATURE = b"\x89PNG\r\n\x1a\n"
# Each pass's first column and row, and its steps across and down.
ADAM7 = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]


def chunk(kind, content=b""):
    checksum = zlib.crc32(kind + content)
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", checksum)


def header(width, height, depth, color_type, interlaced=False):
    fields = struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, interlaced)
    return SIGNATURE + chunk(b"IHDR", fields)


def png(samples, depth=8, color_type=RGB, *, interlaced=False, before=b"", after=b""):
    """`before` and `after` are chunks that go around the picture data."""
    data = zlib.compress(scanlines(samples, depth, interlaced))
    start = header(samples.shape[1], samples.shape[0], depth, color_type, interlaced)
    return start + before + chunk(b"IDAT", data) + after + chunk(b"IEND")


def scanlines(samples, depth=8, interlaced=False):
    passes = ADAM7 if interlaced else [(0, 0, 1, 1)]
    rows = [row for x, y, across, down in passes for row in samples[y::down, x::across] if row.size]
    return b"".join(b"\0" + _packed(row, depth) for row in rows)


def frame_control(number, width, height):
    """For a tenth of a second, at the top left, in place of what is there."""
    return chunk(b"fcTL", struct.pack(">5I2H2B", number, width, height, 0, 0, 1, 10, 0, 0))


def apng(patches, *, interlaced=False, poster=None, level=0):
    """`poster` is a picture for programs that do not know APNG, and `level` is zlib's."""
    height, width, channels = patches[0].shape
    file = header(width, height, 8, RGBA if channels == 4 else RGB, interlaced)
    file += chunk(b"acTL", struct.pack(">II", len(patches), 0))
    if poster is not None:
        file += chunk(b"IDAT", stored(poster, interlaced))
    numbers = itertools.count()
    parts = [file]
    for index, patch in enumerate(patches):
        parts.append(frame_control(next(numbers), patch.shape[1], patch.shape[0]))
        stream = zlib.compress(scanlines(patch, 8, interlaced), level)
        if index == 0 and poster is None:
            parts.append(chunk(b"IDAT", stream))
        else:
            parts.append(chunk(b"fdAT", next(numbers).to_bytes(4) + stream))
    return b"".join(parts) + chunk(b"IEND")


def stored(samples, interlaced=False):
    """A zlib stream without compression, in which each row's place is known."""
    return zlib.compress(scanlines(samples, 8, interlaced), 0)


def profile_chunk(profile):
    return chunk(b"iCCP", b"test\0\0" + zlib.compress(profile))


def with_sound_checksums(file):
    """Lets changed bytes get past the checksums, as far as the chunks' lengths still hold."""
    mended = file[: len(SIGNATURE)]
    while True:
        rest = file[len(mended) :]
        length = int.from_bytes(rest[:4])
        if len(rest) < length + 12:
            return mended + rest
        mended += chunk(rest[4:8], rest[8 : 8 + length])


def _packed(row, depth):
    if depth == 8:
        return row.astype(np.uint8).tobytes()
    bits = row.reshape(-1, 1).astype(int) >> np.arange(depth)[::-1] & 1
    return np.packbits(bits).tobytes()
