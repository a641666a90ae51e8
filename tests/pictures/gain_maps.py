"""Writes JPEG files with gain maps, and reads them with libultrahdr and libvips."""

import struct

import imagecodecs
import numpy as np
import pyvips
from PIL import Image

from .checks import opened, rgba
from .drawing import linear
from .jpegs import APP1, APP2, segment, with_segments
from .xmp import JPEG_PREFIX, description, packet, sequence

ISO_PREFIX = b"urn:iso:std:iso:ts:21496:-1\0"
ISO_VERSIONS = bytes(4)
IS_MULTICHANNEL, USES_BASE_SPACE = 0x80, 0x40


def in_iso(least=0, most=(2,), gamma=1, *, denominator=1000, flags=USES_BASE_SPACE):
    """The segment that says what a map's levels mean. `most` has the stops of each channel."""

    def fraction(number):
        return struct.pack(">II", round(number * denominator), denominator)

    def signed(number):
        return struct.pack(">iI", round(number * 1000), 1000)

    block = ISO_VERSIONS + bytes([flags | IS_MULTICHANNEL * (len(most) == 3)])
    block += fraction(0) + fraction(max(most))
    for stops in most:
        block += signed(least) + signed(stops) + fraction(gamma) + signed(0) + signed(0)
    return segment(APP2, ISO_PREFIX + block)


def in_xmp(least=0, most=(2,), gamma=1, *, more=""):
    """The same, as Ultra HDR has it."""
    attributes = (
        f'hdrgm:Version="1.0" hdrgm:GainMapMin="{least}" hdrgm:Gamma="{gamma}" {more} '
        f'hdrgm:OffsetSDR="0" hdrgm:OffsetHDR="0" hdrgm:HDRCapacityMax="{max(most)}"'
    )
    if len(most) == 1:
        return _xmp_segment(description(attributes=f'{attributes} hdrgm:GainMapMax="{most[0]}"'))
    return _xmp_segment(description(sequence("hdrgm:GainMapMax", *most), attributes))


def joined(primary, gain_map, *labels, between=b"", rights=""):
    """`labels` are the map's segments. `between` is another picture, which comes before it."""
    gain_map = with_segments(gain_map, *labels)
    announcements = b""
    if any(JPEG_PREFIX in label for label in labels):
        announcements += _xmp_segment(description(rights, 'hdrgm:Version="1.0"'))
    if any(ISO_PREFIX in label for label in labels):
        announcements += segment(APP2, ISO_PREFIX + ISO_VERSIONS)
    later = [picture for picture in [between, gain_map] if picture]
    length = len(primary) + len(announcements) + len(_index(0, 0, later))
    index = _index(length, 2 + len(announcements), later)
    return with_segments(primary, announcements, index) + b"".join(later)


def has_map(file):
    return "gainmap-data" in _loaded(file).get_fields()


def map_of(file):
    return _loaded(file).get("gainmap-data")


def field(file, name):
    return _loaded(file).get(f"gainmap-{name}")


def shown_by_libultrahdr(file):
    return imagecodecs.ultrahdr_decode(file)[..., :3].astype(float)


def shown_by_libvips(file):
    """It agrees with libultrahdr only on a map of one channel."""
    return _loaded(file).uhdr2scRGB().numpy()


def stops(file, shown=shown_by_libultrahdr):
    """How much brighter each sample is in HDR. That cannot be told of a black one."""
    return np.log2((shown(file) + 1e-6) / (linear(rgba(file)[..., :3]) + 1e-6))


def levels(file):
    """The map, scaled to its picture."""
    return rgba(opened(map_of(file)).resize(opened(file).size, Image.BILINEAR))[..., :3]


def _loaded(file):
    return pyvips.Image.new_from_buffer(file, "")


def _xmp_segment(content):
    return segment(APP1, JPEG_PREFIX + packet(content))


def _index(primary_length, at, later):
    """The segment that lists a file's pictures (CIPA DC-007), when it begins at `at`."""
    entries = struct.pack(">III4x", 0x030000, primary_length, 0)
    offset = max(primary_length - at - 8, 0)
    for picture in later:
        entries += struct.pack(">III4x", 0, len(picture), offset)
        offset += len(picture)
    directory = struct.pack(">4sIH", b"MM\0*", 8, 3)
    directory += struct.pack(">HHI4s", 0xB000, 7, 4, b"0100")
    directory += struct.pack(">HHII", 0xB001, 4, 1, 1 + len(later))
    directory += struct.pack(">HHII4x", 0xB002, 7, len(entries), 50)
    return segment(APP2, b"MPF\0" + directory + entries)
