"""`page` picks a page of a PDF or a TIFF, and /info counts them."""

import io
import struct
import zipfile

import numpy as np
import pytest
import tifffile

from . import pdfs
from .checks import assert_alike, assert_color, render, resize
from .drawing import BLUE, GREEN, RED, animate, cutout, flat, moving_square, photo, quadrants
from .files import WRITERS, patched

# The colour, width and height of each page.
PAGES = [(RED, 48, 32), (GREEN, 20, 40), (BLUE, 64, 16)]
ORIENTATION = 274


def tiff_of(pages, **whole):
    """Each page is its samples, and how they are laid out."""
    file = io.BytesIO()
    with tifffile.TiffWriter(file, **whole) as writer:
        for samples, layout in pages:
            writer.write(samples, metadata=None, **layout)
    return file.getvalue()


def with_last_link(file, offset):
    """The TIFF, with another directory said to follow its last."""
    at = tifffile.TiffFile(io.BytesIO(file)).pages.next_page_offset
    return patched(file, at, "<I", offset)


def pdf_page(color, *size):
    return pdfs.Page(pdfs.fill(color, 0, 0, *size), size)


PLAIN_PAGES = [(flat(*page), {}) for page in PAGES]
FILES = {
    "pdf": pdfs.write(*(pdf_page(*page) for page in PAGES)),
    "tiff": tiff_of(PLAIN_PAGES),
    "big-endian BigTIFF": tiff_of(PLAIN_PAGES, bigtiff=True, byteorder=">"),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_page_has_its_own_size_and_content(server, kind):
    assert_alike(render(server, FILES[kind]), flat(*PAGES[0]))
    for number, page in enumerate(PAGES, 1):
        assert_alike(render(server, FILES[kind], page=number), flat(*page))


@pytest.mark.parametrize("kind", FILES)
def test_info_describes_the_page(cpu, kind):
    info = cpu.post("/info", FILES[kind], page=2, placeholder=True).json()
    assert (info["pages"], info["frames"], info["width"], info["height"]) == (3, 1, 20, 40)
    assert info["color"] == "#" + bytes(GREEN).hex()


@pytest.mark.parametrize("path", ["/resize", "/info", "/variants?widths=10"])
@pytest.mark.parametrize("kind", FILES)
def test_a_page_past_the_end(cpu, kind, path):
    detail = cpu.post(path, FILES[kind], page=4).problem(400, "invalid_option")
    assert "page" in detail
    assert "3" in detail


@pytest.mark.parametrize("page", ["0", "-1", "1.5", "last", "2147483647", "4294967297"])
def test_what_is_no_page(cpu, page):
    assert "page" in cpu.resize(FILES["tiff"], page=page).problem(400, "invalid_option")


@pytest.mark.parametrize("kind", WRITERS)
def test_other_files_have_one_page(cpu, kind):
    file = WRITERS[kind](quadrants())
    assert cpu.post("/info", file).json()["pages"] == 1
    assert resize(cpu, file, page=1, format="png").size == (48, 32)
    assert "page" in cpu.resize(file, page=2).problem(400, "invalid_option")


def test_frames_are_not_pages(cpu):
    file = animate(moving_square(), "GIF")
    assert cpu.post("/info", file).json()["pages"] == 1
    assert "page" in cpu.resize(file, page=2).problem(400, "invalid_option")


@pytest.mark.parametrize("kind", ["pdf", "tiff"])
def test_variants_of_a_page(server, kind):
    headers = {"Accept": "application/zip"}
    reply = server.post("/variants", FILES[kind], headers, page=3, widths="16,32", formats="png")
    assert reply.route["resize"] == ("host" if server.device == "cpu" else "device")
    archive = zipfile.ZipFile(io.BytesIO(reply.body))
    for width in [16, 32]:
        assert_alike(archive.read(f"{width}.png"), flat(BLUE, width, width // 4))


@pytest.mark.parametrize("kind", ["pdf", "tiff"])
def test_the_cache_keeps_pages_apart(start, tmp_path, kind):
    (tmp_path / "book").write_bytes(FILES[kind])
    server = start(f'sources.shelf = {{ location = "{tmp_path}", public = true }}')
    for number, page in [*enumerate(PAGES, 1)] * 2:
        assert_alike(server.get("/image/shelf/book", page=number, format="png").body, flat(*page))


def test_the_pages_of_a_tiff_need_not_be_alike(server):
    bilevel = photo()[..., 0] > 128
    file = tiff_of(
        [
            (bilevel, {"photometric": "minisblack"}),
            (cutout(), {"extrasamples": ["unassalpha"], "tile": (16, 16), "compression": "zlib"}),
            (photo(), {"extratags": [(ORIENTATION, "H", 1, 6)], "compression": "lzw"}),
        ]
    )
    for number, expected in enumerate([bilevel * 255, cutout(), np.rot90(photo(), -1)], 1):
        assert_alike(render(server, file, page=number), expected)


def test_limits_hold_for_the_page_that_is_read(start):
    server = start("limits.source_megapixels = 1")
    file = tiff_of([(flat(RED), {}), (flat(BLUE, 1100, 1000), {"compression": "zlib"})])
    assert_color(render(server, file), RED)
    assert "limits.source_megapixels" in server.resize(file, page=2).problem(413, "too_large")


def test_a_page_that_is_not_read_spoils_no_other(cpu):
    file = tiff_of([(flat(RED), {"compression": "lzma"}), (flat(BLUE), {})])
    cpu.resize(file).problem(415, "unsupported_format")
    assert_color(render(cpu, file, page=2), BLUE)


@pytest.mark.parametrize("link", ["to the first", "beyond the end"])
def test_a_bad_link_ends_the_pages_of_a_tiff(cpu, link):
    (first,) = struct.unpack_from("<I", FILES["tiff"], 4)
    file = with_last_link(FILES["tiff"], first if link == "to the first" else 1 << 30)
    assert cpu.post("/info", file).json()["pages"] == 3
    assert_color(render(cpu, file, page=3), BLUE)


def test_the_last_of_many_pages(cpu):
    pdf = pdfs.write(*[pdfs.Page()] * 1999, pdf_page(BLUE, 8, 8))
    tiff = tiff_of([(flat(RED, 8, 8), {})] * 1999 + [(flat(BLUE, 8, 8), {})])
    for file in [pdf, tiff]:
        assert cpu.post("/info", file).json()["pages"] == 2000
        assert_color(render(cpu, file, page=2000), BLUE)
