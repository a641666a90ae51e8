"""Takes TIFF files apart, and builds those that no library would write."""

import io
import struct
from enum import IntEnum
from fractions import Fraction

import tifffile

Tag = IntEnum("Tag", {name: code for code, name in tifffile.TIFF.TAGS.items() if code < 600})
LONG, RATIONAL = 4, 5
ENTRY_BYTES = 12
# Where the data begins, after room for the directory and its values.
DATA_AT = 64 << 10
KEPT = [
    Tag.ImageWidth,
    Tag.ImageLength,
    Tag.BitsPerSample,
    Tag.Compression,
    Tag.PhotometricInterpretation,
    Tag.FillOrder,
    Tag.SamplesPerPixel,
    Tag.RowsPerStrip,
    Tag.T4Options,
]


def describe(samples):
    """The tags of an array of grey or RGB samples."""
    is_grey = samples.ndim == 2
    return {
        Tag.ImageWidth: samples.shape[1],
        Tag.ImageLength: samples.shape[0],
        Tag.BitsPerSample: 8 * samples.itemsize,
        Tag.PhotometricInterpretation: 1 if is_grey else 2,
        Tag.SamplesPerPixel: 1 if is_grey else 3,
    }


def take_apart(file):
    """The first page's main tags, and its strips."""
    page = tifffile.TiffFile(io.BytesIO(file)).pages[0]
    tags = {tag: page.tags[tag].value for tag in KEPT if tag in page.tags}
    places = zip(page.dataoffsets, page.databytecounts, strict=True)
    return tags, [file[at : at + length] for at, length in places]


def build(tags, chunks, before=b""):
    """A file whose data is `before`, then the strips or tiles. A tag of None is left out."""
    offsets = []
    data = bytearray(before)
    for chunk in chunks:
        offsets.append(DATA_AT + len(data))
        data += chunk
    is_tiled = Tag.TileWidth in tags
    places = {
        Tag.TileOffsets if is_tiled else Tag.StripOffsets: offsets,
        Tag.TileByteCounts if is_tiled else Tag.StripByteCounts: [len(chunk) for chunk in chunks],
    }
    head = _head({tag: value for tag, value in (places | tags).items() if value is not None})
    assert len(head) <= DATA_AT
    return head.ljust(DATA_AT, b"\0") + data


def _head(tags):
    entries = b"II*\0" + struct.pack("<IH", 8, len(tags))
    values_at = len(entries) + ENTRY_BYTES * len(tags) + 4
    long_values = b""
    for tag, value in sorted(tags.items()):
        values = value if isinstance(value, list | tuple) else [value]
        kind = RATIONAL if isinstance(values[0], Fraction) else LONG
        numbers = values
        if kind == RATIONAL:
            numbers = [part for fraction in values for part in fraction.as_integer_ratio()]
        field = struct.pack(f"<{len(numbers)}I", *numbers)
        entries += struct.pack("<HHI", tag, kind, len(values))
        if len(field) == 4:
            entries += field
        else:
            entries += struct.pack("<I", values_at + len(long_values))
            long_values += field
    return entries + bytes(4) + long_values
