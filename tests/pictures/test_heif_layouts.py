"""HEIC files whose items are laid out in unusual ways."""

import ctypes
import io
import struct

import pillow_heif
import pytest

from .checks import assert_grid, render
from .drawing import BLUE, QUADRANTS, flat, quadrants
from .files import box, exif, patched

LIBHEIF = ctypes.CDLL("libheif.so.1")
VERSION = LIBHEIF.heif_get_version_number_major(), LIBHEIF.heif_get_version_number_minor()


@pytest.fixture(scope="module")
def shared():
    """Two pictures, and one EXIF item that belongs to both."""
    pictures, out = pillow_heif.HeifFile(), io.BytesIO()
    for pixels in [quadrants(), flat(BLUE)]:
        pictures.add_frombytes("RGB", (48, 32), pixels.tobytes())
    pictures[0].info["exif"] = exif(1)
    pictures[1].info["exif"] = exif(1)
    pictures.save(out, quality=95)
    file = out.getvalue()

    # Two references of 14 bytes become one of 16 and a filler, so no offset moves.
    at = file.index(b"cdsc") - 4
    item, _, first = struct.unpack_from(">3H", file, at + 8)
    assert file[at + 18 : at + 22] == b"cdsc"
    [second] = struct.unpack_from(">H", file, at + 26)
    joined = box(b"cdsc", struct.pack(">4H", item, 2, first, second))
    file = file[:at] + joined + box(b"free", bytes(4)) + file[at + 28 :]
    size_at = file.index(b"iref") - 4
    return patched(file, size_at, ">I", at + len(joined) - size_at)


def test_an_item_of_two_pictures_is_read_or_libheif_is_blamed(cpu, shared):
    assert pillow_heif.open_heif(io.BytesIO(shared)).info["exif"]
    if VERSION >= (1, 18):
        assert_grid(render(cpu, shared), QUADRANTS, 4)
    else:
        assert "libheif 1.18" in cpu.resize(shared).problem(415, "unsupported_format")


def test_such_a_file_that_is_cut_off_is_damaged(cpu, shared):
    cpu.resize(shared[: shared.index(b"mdat") + 12]).problem(422, "broken_image")


def test_such_a_file_without_its_primary_picture_is_damaged(cpu, shared):
    file = patched(shared, shared.index(b"pitm") + 8, ">H", 99)
    cpu.resize(file).problem(422, "broken_image")
