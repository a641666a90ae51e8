"""Metadata is stripped, or kept without anything that tells where the picture was taken."""

import struct

import pytest
from PIL import ExifTags, Image

from .checks import opened, resize
from .drawing import BLUE, flat, photo, save
from .files import WRITERS, heic
from .test_helper import peak_mib

PLACE = "a private place"
TAKEN = "2020:02:03 04:05:06"
XMP = f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{PLACE}</x:xmpmeta>'.encode()


def camera_exif():
    block = Image.Exif()
    block[ExifTags.Base.Artist] = "A. Photographer"
    block[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: TAKEN}
    block[ExifTags.IFD.GPSInfo] = {
        ExifTags.GPS.GPSLatitude: (48.0, 51.0, 30.0),
        ExifTags.GPS.GPSMapDatum: PLACE,
    }
    return block.tobytes()


def tagged(kind):
    if kind == "HEIC":
        return heic(photo(), exif=camera_exif(), xmp=XMP)
    return save(photo(), kind, exif=camera_exif(), xmp=XMP, comment=PLACE)


def assert_kept(file):
    block = opened(file).getexif()
    assert block.get(ExifTags.Base.Artist) == "A. Photographer"
    assert block.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] == TAKEN
    assert ExifTags.IFD.GPSInfo not in block
    assert PLACE.encode() not in file


@pytest.mark.parametrize("output", ["jpeg", "png", "webp", "avif", "gif"])
def test_stripped_by_default(server, output):
    file = resize(server, tagged("JPEG"), format=output).body
    assert not opened(file).getexif()
    assert PLACE.encode() not in file


@pytest.mark.parametrize("output", ["jpeg", "png", "webp", "avif"])
def test_kept_in_each_output(server, output):
    assert_kept(resize(server, tagged("JPEG"), format=output, metadata="keep").body)


@pytest.mark.parametrize("source", ["PNG", "WEBP", "AVIF", "HEIC"])
def test_kept_from_each_source(server, source):
    assert_kept(resize(server, tagged(source), format="jpeg", metadata="keep").body)


def test_the_thumbnail_is_dropped(server):
    thumbnail = WRITERS["jpeg"](flat(BLUE))
    first = struct.pack("<H HHI4s I", 1, ExifTags.Base.Artist, 2, 4, b"Ann\0", 26)
    second = struct.pack("<H HHII HHII I", 2, 513, 4, 1, 56, 514, 4, 1, len(thumbnail), 0)
    block = b"Exif\0\0II*\0\x08\0\0\0" + first + second + thumbnail
    file = resize(server, save(photo(), "JPEG", exif=block), metadata="keep").body
    assert opened(file).getexif()[ExifTags.Base.Artist] == "Ann"
    assert thumbnail not in file


def directory(entries, following=0):
    packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    return struct.pack("<H", len(entries)) + packed + struct.pack("<I", following)


def sharing_one_value(kind, count, size):
    value_at = 8 + 6 + 12 * count
    return directory([(0xC000 + n, kind, size, value_at) for n in range(count)]) + bytes(size)


def overlapping_directories(count=2000):
    """Each entry's last two bytes serve as the count of a directory that begins there."""
    shared_at = 8 + 6 + 12 * count
    pointers = [(ExifTags.IFD.Exif, 4, 1, shared_at + 12 * n + 12) for n in range(count)]
    return directory(pointers) + directory([(0xC000, 3, 1, count << 16)] * 2 * count)


COSTLY = {
    "one text": lambda: sharing_one_value(2, 500, 20_000),
    "one array": lambda: sharing_one_value(7, 2000, 100_000),
    "overlapping directories": overlapping_directories,
}


@pytest.mark.parametrize("layout", COSTLY)
def test_exif_that_multiplies_is_dropped(start, layout):
    file = save(photo(), "PNG", exif=b"II*\0\x08\0\0\0" + COSTLY[layout]())
    server = start()
    before = peak_mib(server)
    assert not opened(resize(server, file, metadata="keep").body).getexif()
    assert peak_mib(server) - before < 50


def test_exif_whose_directories_loop_is_kept(cpu):
    artist = (ExifTags.Base.Artist, 2, 4, int.from_bytes(b"Ann\0", "little"))
    block = b"II*\0\x08\0\0\0" + directory([artist, (ExifTags.IFD.Exif, 4, 1, 8)], following=8)
    file = resize(cpu, save(photo(), "PNG", exif=block), metadata="keep").body
    assert opened(file).getexif()[ExifTags.Base.Artist] == "Ann"
