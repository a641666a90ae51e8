"""A JPEG that is cut off in its last row of blocks is served, and with `partial` any other."""

import pytest
from PIL import Image

from . import jpegs
from .checks import assert_alike, assert_color, resize, rgba
from .drawing import photo, save
from .jpegs import END, cjpeg, offsets, segment, within_last_scan

PICTURE = photo(96, 160)
GREY = (128, 128, 128)
ONE_SCAN = ["", "-sample 1x1", "-grayscale", "-restart 1", "-restart 2B", "-arithmetic"]
PROGRESSIVE = ["-progressive", "-progressive -restart 1", "-progressive -arithmetic"]
CODINGS = ONE_SCAN + PROGRESSIVE
HUFFMAN = [flags for flags in CODINGS if "-arithmetic" not in flags]


def salvaged(server, file, **options):
    reply = resize(server, file, decode="host", format="png", **options)
    assert reply.headers["Pantograph-Warning"] == "partial"
    return rgba(reply.body)


def assert_broken(server, file, **options):
    server.resize(file, **options).problem(422, "broken_image")


def assert_same_top(pixels, whole, rows):
    assert_alike(pixels[:rows], rgba(whole)[:rows], worst=6, mean=0.8)


@pytest.mark.parametrize("flags", CODINGS)
def test_a_file_that_lacks_its_last_bytes(server, flags):
    whole = cjpeg(PICTURE, flags)
    assert_same_top(salvaged(server, whole[:-8]), whole, 140)


def test_the_last_bytes_of_cmyk_and_of_separate_scans(server):
    inks = save(Image.fromarray(PICTURE).convert("CMYK"), "JPEG", quality=95)
    for whole in inks, cjpeg(PICTURE, scans="0; 1; 2;"):
        assert_same_top(salvaged(server, whole[:-6]), whole, 140)


@pytest.mark.parametrize("flags", ["", "-progressive", "-arithmetic"])
@pytest.mark.parametrize("width", [24, 12, 6])
def test_a_reduced_decode_draws_the_line_at_the_same_place(server, flags, width):
    whole = cjpeg(PICTURE, flags)
    assert salvaged(server, whole[:-8], width=width).shape[1] == width
    assert_broken(server, whole[: within_last_scan(whole, 0.8)], width=width)


def test_the_line_is_the_start_of_the_last_row(server):
    whole = cjpeg(photo(96, 48), "-restart 1")
    [last_restart] = offsets(whole, 0xD1)
    assert_broken(server, whole[: last_restart - 4])
    assert_same_top(salvaged(server, whole[: last_restart + 12]), whole, 30)


@pytest.mark.parametrize("flags", HUFFMAN)
@pytest.mark.parametrize("ending", [END, END + bytes(99)], ids=["alone", "padded"])
def test_an_end_marker_after_the_cut_changes_nothing(server, flags, ending):
    whole = cjpeg(PICTURE, flags)
    assert_same_top(salvaged(server, whole[:-8] + ending), whole, 140)
    half = whole[: within_last_scan(whole, 0.5)] + ending
    assert_broken(server, half)
    assert_same_top(salvaged(server, half, partial=True), whole, 48)


@pytest.mark.parametrize("ending", [b"", END])
def test_the_last_row_of_an_earlier_scan_is_not_the_last_row(server, ending):
    whole = cjpeg(PICTURE, "-progressive")
    after_first_scan = next(
        at for at in offsets(whole, jpegs.DHT) if at > offsets(whole, jpegs.SOS)[0]
    )
    assert_broken(server, whole[: after_first_scan - 3] + ending)


@pytest.mark.parametrize("flags", ONE_SCAN)
def test_what_is_cut_off_is_grey(server, flags):
    whole = cjpeg(PICTURE, flags)
    pixels = salvaged(server, whole[: within_last_scan(whole, 0.5)], partial=True)
    assert_same_top(pixels, whole, 48)
    assert_color(pixels[112:], GREY)


@pytest.mark.parametrize("flags", PROGRESSIVE)
def test_a_progressive_file_has_the_precision_that_it_reached(server, flags):
    whole = cjpeg(PICTURE, flags)
    scans = offsets(whole, jpegs.SOS)
    # Before each scan's header, at it, inside it, and after it.
    # The block with the cut may hold anything, so only the mean error is bounded.
    for length in [at + shift for at in scans[2:] for shift in (-5, 0, 3, 20)]:
        assert_alike(salvaged(server, whole[:length], partial=True), whole, worst=255, mean=15)
    late = salvaged(server, whole[: within_last_scan(whole, 0.3)], partial=True)
    assert_alike(late, whole, worst=255, mean=2)


@pytest.mark.parametrize("flags", CODINGS)
def test_partial_serves_any_cut_once_the_data_has_begun(server, flags):
    whole = cjpeg(photo(), flags)
    header = offsets(whole, jpegs.SOS)[0]
    data = header + 2 + whole[header + 3]
    for length in header, data - 1, data:
        assert_broken(server, whole[:length], partial=True)
    for length in range(data + 1, len(whole) - 4, 61):
        assert salvaged(server, whole[:length], partial=True).shape == (45, 61, 4)


@pytest.mark.parametrize("flags", CODINGS)
def test_a_whole_file_gets_no_warning(server, flags):
    whole = cjpeg(PICTURE, flags)
    plain = server.resize(whole, format="png")
    for file in whole, whole + b"a trailer", whole[:-2] + segment(0xFE, b"a comment")[:-3]:
        reply = server.resize(file, format="png", partial=True)
        assert reply.status == 200, reply
        assert "Pantograph-Warning" not in reply.headers
        assert_alike(reply.body, plain.body, worst=6)


DAMAGE = {
    "bits that are no code": b"\xff\x00" * 6,
    "an end marker": END,
    "a restart marker": b"\xff\xd5",
    "a segment that runs past the end": b"\xff\xfe\xff\xf0",
}


@pytest.mark.parametrize("flags", ["", "-restart 1", "-progressive"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_partial_does_not_excuse_damage(server, flags, damage):
    whole = cjpeg(PICTURE, flags)
    # Just inside the last scan's data, where no restart marker is due.
    at = within_last_scan(whole, 0) + 2
    at += whole[at - 1] == 0xFF
    assert_broken(server, whole[:at] + DAMAGE[damage] + whole[at:], partial=True)


def test_partial_does_not_excuse_a_missing_restart_interval(server):
    whole = cjpeg(PICTURE, "-restart 1")
    file = whole[: offsets(whole, 0xD1)[0]] + whole[offsets(whole, 0xD2)[0] :]
    assert_broken(server, file, partial=True)
