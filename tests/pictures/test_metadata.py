"""Metadata is stripped, or kept without anything that tells where the picture was taken."""

import struct

import pytest
from PIL import ExifTags, Image

from .checks import opened, resize
from .drawing import BLUE, flat, photo, save
from .files import WRITERS, heic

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
