"""Old-style JPEG in TIFF, in the arrangements that scanners have made of it."""

import re

import numpy as np
import pytest
from PIL import Image

from . import jpegs, tiffs
from .checks import assert_alike, opened, render
from .drawing import photo, save
from .tiffs import DATA_AT, Tag

SAMPLINGS = [(1, 1), (2, 1), (2, 2)]
BLOCK_SIDE = 8
YCBCR = 6


class Parts:
    """A JPEG of the photo, with a restart after each row of MCUs if it is to be cut into strips."""

    def __init__(self, sampling=(2, 2), in_strips=False, picture=None):
        picture = photo() if picture is None else picture
        flags = "-sample {}x{}".format(*sampling) + " -restart 1" * in_strips
        self.file = jpegs.cjpeg(picture, flags)
        [self.scan_header_at] = jpegs.offsets(self.file, jpegs.SOS)
        scan_at = self.scan_header_at + 4 + len(self.content(self.scan_header_at))
        self.header = self.file[:scan_at]
        self.scan = self.file[scan_at : -len(jpegs.END)]
        self.strips = re.split(b"\xff[\xd0-\xd7]", self.scan)
        self.tags = tiffs.describe(picture) | {Tag.Compression: 6, Tag.JPEGProc: 1}
        self.tags[Tag.RowsPerStrip] = BLOCK_SIDE * sampling[1] if in_strips else len(picture)
        if picture.ndim == 3:
            self.tags |= {Tag.PhotometricInterpretation: YCBCR, Tag.YCbCrSubSampling: sampling}

    def content(self, at):
        return self.file[at + 4 : at + 2 + int.from_bytes(self.file[at + 2 : at + 4])]

    def with_interchange_format(self, stream, strips, tags=()):
        place = {
            Tag.JPEGInterchangeFormat: DATA_AT,
            Tag.JPEGInterchangeFormatLength: len(stream),
        }
        return tiffs.build(self.tags | place | dict(tags), strips, before=stream + bytes(6))

    def with_bare_tables(self, tags=()):
        """Both chroma components name the same tables."""
        quantisers = [self.content(at)[1:] for at in jpegs.offsets(self.header, jpegs.DQT)]
        huffman = [self.content(at)[1:] for at in jpegs.offsets(self.header, jpegs.DHT)]
        kinds = {
            Tag.JPEGQTables: quantisers,
            Tag.JPEGDCTables: huffman[0::2],
            Tag.JPEGACTables: huffman[1::2],
        }
        data = b""
        places = {}
        for tag, tables in kinds.items():
            offsets = []
            for table in tables:
                offsets.append(DATA_AT + len(data))
                data += table
            places[tag] = offsets + offsets[1:]
        return tiffs.build(self.tags | places | dict(tags), self.strips, before=data)

    def assert_shown(self, server, file):
        assert_alike(render(server, file), opened(self.file), worst=4, mean=1)


ARRANGEMENTS = {
    "bare tables": lambda parts: parts.with_bare_tables(),
    "bare tables, no counts": lambda parts: parts.with_bare_tables(
        {Tag.StripByteCounts: None, Tag.SamplesPerPixel: None}
    ),
    "a header apart": lambda parts: parts.with_interchange_format(parts.header, parts.strips),
    "the scan header in the first strip": lambda parts: parts.with_interchange_format(
        parts.header[: parts.scan_header_at],
        [parts.header[parts.scan_header_at :] + parts.strips[0], *parts.strips[1:]],
    ),
    "strips that end with their markers": lambda parts: parts.with_interchange_format(
        parts.header, re.split(b"(?<=\xff[\xd0-\xd7])", parts.scan + jpegs.END)
    ),
    "a whole file apart": lambda parts: parts.with_interchange_format(parts.file, [b"unused"]),
    "a whole file and no strips": lambda parts: parts.with_interchange_format(
        parts.file,
        [],
        dict.fromkeys([Tag.StripOffsets, Tag.StripByteCounts, Tag.JPEGInterchangeFormatLength]),
    ),
    "the header in the first strip": lambda parts: tiffs.build(
        parts.tags, [parts.header + parts.strips[0], *parts.strips[1:]]
    ),
}


@pytest.mark.parametrize("in_strips", [False, True])
@pytest.mark.parametrize("sampling", SAMPLINGS, ids=str)
@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_arrangements(cpu, arrangement, sampling, in_strips):
    parts = Parts(sampling, in_strips)
    parts.assert_shown(cpu, ARRANGEMENTS[arrangement](parts))


@pytest.mark.parametrize("in_strips", [False, True])
def test_grey(server, in_strips):
    parts = Parts((1, 1), in_strips, photo()[..., 1])
    parts.assert_shown(server, parts.with_bare_tables())


def test_ycbcr_that_claims_to_be_rgb(cpu):
    parts = Parts()
    parts.assert_shown(cpu, parts.with_bare_tables({Tag.PhotometricInterpretation: 2}))


def test_each_strip_a_whole_file(cpu):
    strips = [save(rows, "JPEG", quality=95) for rows in np.split(photo(), 3)]
    file = tiffs.build(Parts().tags | {Tag.RowsPerStrip: 15}, strips)
    expected = np.vstack([opened(strip) for strip in strips])
    assert_alike(render(cpu, file), expected, worst=4, mean=1)


def test_video_levels(cpu):
    full = np.asarray(Image.fromarray(photo()).convert("YCbCr"), float)
    video = (full - [0, 128, 128]) * [219 / 255, 112 / 127, 112 / 127] + [16, 128, 128]
    picture = Image.frombytes("YCbCr", (61, 45), video.round().astype(np.uint8).tobytes())
    strip = save(picture, "JPEG", quality=100, subsampling=0)
    levels = {Tag.ReferenceBlackWhite: [16, 235, 128, 240, 128, 240]}
    file = tiffs.build(Parts((1, 1)).tags | levels, [strip])
    assert_alike(render(cpu, file), photo(), worst=8, mean=1.5)


@pytest.mark.parametrize("in_strips", [False, True])
def test_cut_off(cpu, in_strips):
    parts = Parts(in_strips=in_strips)
    file = parts.with_bare_tables()
    cpu.resize(file[: -len(parts.scan) // 2]).problem(422, "broken_image")
