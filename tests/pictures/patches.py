"""Writes animations patch by patch, since Pillow chooses each frame's area for itself."""

import struct
import zlib
from enum import IntEnum
from typing import NamedTuple

from . import pngs
from .pngs import chunk


class Disposal(IntEnum):
    KEEP = 0
    CLEAR = 1
    RESTORE = 2


class Patch(NamedTuple):
    """A rectangle of one colour. An animation's first patch gives its size."""

    x: int
    y: int
    width: int
    height: int
    color: tuple
    disposal: Disposal


def gif(patches):
    file = b"GIF89a" + struct.pack("<HH3x", patches[0].width, patches[0].height)
    for x, y, width, height, color, disposal in patches:
        file += b"!\xf9\x04" + struct.pack("<BH2x", (disposal + 1) << 2, 5)
        file += b"," + struct.pack("<4HB", x, y, width, height, 0x80) + bytes(color) * 2
        # Codes of 8 bits: a clear code before each pixel keeps the table from growing.
        file += b"\x07" + b"\x02\x80\x00" * (width * height) + b"\x01\x81\x00"
    return file + b";"


def apng(patches):
    file = pngs.header(patches[0].width, patches[0].height, 8, pngs.RGBA)
    file += chunk(b"acTL", struct.pack(">II", len(patches), 0))
    for index, (x, y, width, height, color, disposal) in enumerate(patches):
        number = max(2 * index - 1, 0)
        file += chunk(
            b"fcTL", struct.pack(">5I2HBx", number, width, height, x, y, 5, 100, disposal)
        )
        data = zlib.compress((b"\0" + bytes([*color, 255]) * width) * height)
        file += (
            chunk(b"fdAT", struct.pack(">I", number + 1) + data) if index else chunk(b"IDAT", data)
        )
    return file + chunk(b"IEND")
