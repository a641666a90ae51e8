"""What is not read is named, and what is too large is refused from its header."""

import struct

import numpy as np
import pytest

from . import jpegs, pngs
from .drawing import animate, moving_square, photo, quadrants, save
from .files import WRITERS, box, patched, svg, tiff

NOT_READ = {
    "postscript": (save(photo(), "EPS"), "PostScript"),
    "dng": (tiff(photo(), extratags=[(50706, "B", 4, (1, 4, 0, 0))]), "camera RAW"),
    "cr2": (b"II*\0\x10\0\0\0CR\x02\0" + bytes(99), "camera RAW"),
    "cr3": (box(b"ftyp", b"crx \0\0\0\1crx isom") + bytes(99), "camera RAW"),
    "raf": (b"FUJIFILMCCD-RAW 0201" + bytes(99), "camera RAW"),
    "html": (b"<!DOCTYPE html><title>404 Not Found</title>", "HTML"),
    "html with an icon": (b"\n<html><body>" + svg("") + b"</body></html>", "HTML"),
    "xml": (b'<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>', "XML"),
    "mp4": (box(b"ftyp", b"isom\0\0\2\0isommp41") + bytes(99), "video"),
    "jpeg 2000": (save(photo(), "JPEG2000"), "JPEG 2000"),
    "text": (b"BMW is not a bitmap, whatever its first letters say.", "no known"),
}
SIDE = 30_000


def _jpeg(file):
    return patched(file, jpegs.offsets(file, jpegs.SOF0)[0] + 5, ">HH", SIDE, SIDE)


def _png(file):
    return pngs.header(SIDE, SIDE, 8, pngs.RGB) + file[33:]


def _tiff(file):
    # The first two entries are the width and the height. One strip still holds every row.
    rows_per_strip = file.index(struct.pack("<HHI", 278, 4, 1)) + 8
    for at in [18, 30, rows_per_strip]:
        file = patched(file, at, "<I", SIDE)
    return file


def _jxl(file):
    # The signature, then a size header with a height of 30 bits and a ratio of 1:1.
    size = 0b11 << 1 | (SIDE - 1) << 3 | 1 << 33
    all_default = 0b11 << 36
    return file[:2] + (size | all_default).to_bytes(5, "little") + bytes(99)


def _heif(file):
    return patched(file, file.index(b"ispe") + 8, ">II", SIDE, SIDE)


BOMBS = {
    "jpeg": _jpeg,
    "png": _png,
    "webp": lambda file: patched(file, 26, "<HH", 16383, 16383),
    "gif": lambda file: patched(file, 6, "<HH", SIDE, SIDE),
    "tiff": _tiff,
    "bmp": lambda file: patched(file, 18, "<ii", SIDE, SIDE),
    "ico": lambda file: file[:22] + _png(WRITERS["png"](quadrants())),
    "jxl": _jxl,
    "svg": lambda file: file.replace(b'"64"', b'"%d"' % SIDE),
    "heic": _heif,
    "avif": _heif,
}


@pytest.mark.parametrize("kind", NOT_READ)
def test_what_is_not_read_is_named(cpu, kind):
    file, name = NOT_READ[kind]
    assert name in cpu.resize(file).problem(415, "unsupported_format")


@pytest.mark.parametrize("kind", WRITERS)
def test_a_small_file_that_claims_a_huge_picture(cpu, kind):
    file = BOMBS[kind](WRITERS[kind](quadrants(64, 64)))
    # A drawing has no pixels until it is drawn.
    options, limit = ({}, "result") if kind == "svg" else ({"width": 10}, "source")
    assert f"limits.{limit}_megapixels" in cpu.resize(file, **options).problem(413, "too_large")


def test_frames_are_limited(start):
    server = start("limits.frames = 3")
    for kind in ["GIF", "PNG", "WEBP"]:
        assert server.resize(animate(moving_square(count=3), kind)).status == 200
        reply = server.resize(animate(moving_square(count=4), kind))
        assert "limits.frames" in reply.problem(413, "too_large")


def test_the_pixels_of_frames_are_summed(start):
    server = start("limits.source_megapixels = 1")
    shown = [np.full((600, 600), level, np.uint8) for level in [0, 100, 200]]
    for kind in ["GIF", "PNG", "WEBP"]:
        assert server.resize(animate(shown[:2], kind), width=10).status == 200
        reply = server.resize(animate(shown, kind), width=10)
        assert "limits.source_megapixels" in reply.problem(413, "too_large")


def test_jpeg_scans_are_limited(start):
    reply = start("limits.jpeg_scans = 5").resize(jpegs.cjpeg(photo(), "-progressive"))
    assert "limits.jpeg_scans" in reply.problem(413, "too_large")


def test_input_formats_narrow_the_list(start):
    server = start('limits.input_formats = ["png"]')
    statuses = {kind: server.resize(write(quadrants())).status for kind, write in WRITERS.items()}
    assert statuses == dict.fromkeys(WRITERS, 415) | {"png": 200}
