"""Small GIF, WebP and JPEG XL files that ask for far more memory or work than they show."""

import os
import signal
import struct
import time
from contextlib import closing
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image

from watching import eventually

from . import patches, webps
from .checks import assert_alike, assert_color, frames, opened, render, resize
from .drawing import BLUE, GREEN, RED, flat, moving_square, photo, save
from .files import box, jxl, patched
from .test_helper import helpers, peak_mib

SMALL_BUDGET = 'limits.memory_bytes = "256 MiB"'
NO_LIMITS = """
[limits]
memory_bytes = "64 GiB"
source_megapixels = 100000
result_megapixels = 100000
processing_timeout = "600s"
"""
# A GIF's signature and screen, and where the screen's size lies.
GIF_HEADER_BYTES, GIF_SIZE_AT = 13, 6
each_path = pytest.mark.parametrize("path", ["/info", "/resize"])


def gif_of_dots(count, side=1):
    """Frames of one pixel, red and blue in turn."""
    dots = [
        patches.Patch(0, 0, 1, 1, [RED, BLUE][index % 2], patches.Disposal.KEEP)
        for index in range(count)
    ]
    return patched(patches.gif(dots), GIF_SIZE_AT, "<HH", side, side)


def gif_with_a_second_frame_of(side):
    file = gif_of_dots(2)
    return patched(file, file.rindex(b",") + 5, "<HH", side, side)


def webp_dot(color=RED, inside=b""):
    return webps.frame(1, webps.lossless(1, webps.flat_stream(color)) + inside)


def webp_of_dots(count, side=1):
    return webps.animation(side, (webp_dot(RED) + webp_dot(BLUE)) * (count // 2))


def jxl_with(boxes):
    signature = box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl ")
    return signature + boxes + box(b"jxlc", jxl(photo(), usecontainer=False))


def brotli_box(kind, content):
    return box(b"brob", kind + imagecodecs.brotli_encode(content, level=2))


def processor_seconds(server):
    after_the_name = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2]
    return sum(map(int, after_the_name.split()[11:13])) / os.sysconf("SC_CLK_TCK")


def is_idle(server):
    before = processor_seconds(server)
    time.sleep(0.3)
    return processor_seconds(server) - before < 0.015


@each_path
@pytest.mark.parametrize("write", [gif_of_dots, webp_of_dots], ids=["gif", "webp"])
def test_tiny_frames_count_as_the_whole_canvas(cpu, write, path):
    detail = cpu.post(path, write(100, side=2000)).problem(413, "too_large")
    assert "limits.source_megapixels" in detail


@pytest.mark.parametrize("write", [gif_of_dots, webp_of_dots], ids=["gif", "webp"])
def test_as_many_frames_as_the_limit_are_read(cpu, write):
    assert cpu.post("/info", write(2000)).json()["frames"] == 2000
    assert "limits.frames" in cpu.post("/info", write(2002)).problem(413, "too_large")


@each_path
def test_a_gif_frame_off_its_screen_counts_in_full(cpu, path):
    detail = cpu.post(path, gif_with_a_second_frame_of(60_000)).problem(413, "too_large")
    assert "limits.source_megapixels" in detail


def test_a_gif_frame_off_its_screen_is_booked(start):
    reply = start(SMALL_BUDGET).resize(gif_with_a_second_frame_of(10_000))
    assert "limits.memory_bytes" in reply.problem(413, "too_large")


def test_gif_pixels_past_the_end_of_a_frame_are_not_kept(start):
    side = 8000
    large = save(np.zeros((side, side), np.uint8), "GIF", interlace=False)
    size = struct.pack("<HH", side, side)
    assert large.count(size) == 2
    server = start()
    before = peak_mib(server)
    assert_alike(
        render(server, large.replace(size, struct.pack("<HH", 4, 4))), flat((0,) * 3, 4, 4)
    )
    assert peak_mib(server) - before < 30


@pytest.mark.parametrize("name", [b"ICCRGBG1012", b"XMP DataXMP"])
def test_huge_gif_metadata_is_not_copied(start, name):
    mib = 48
    block = b"!\xff\x0b" + name + b"\xff" * (mib << 20) + b"\0"
    file = gif_of_dots(1)
    server = start()
    before = peak_mib(server)
    assert_color(render(server, file[:GIF_HEADER_BYTES] + block + file[GIF_HEADER_BYTES:]), RED)
    assert peak_mib(server) - before < 2 * mib


@each_path
@pytest.mark.parametrize("place", ["beside", "inside"])
@pytest.mark.parametrize("filler", [webps.chunk(b"JUNK"), webp_dot()], ids=["empty", "frames"])
def test_countless_webp_chunks_are_refused_before_they_are_listed(cpu, filler, place, path):
    chunks = filler * 100_000
    file = webps.animation(1, webp_dot() + chunks if place == "beside" else webp_dot(inside=chunks))
    assert "other chunks" in cpu.post(path, file).problem(413, "too_large")


def test_a_few_unknown_webp_chunks_are_passed_over(cpu):
    unknown = webps.chunk(b"JUNK", b"odd")
    file = webps.animation(1, webp_dot(RED, inside=unknown) + unknown + webp_dot(BLUE))
    first, second = frames(resize(cpu, file, format="gif").body)[0]
    assert_color(first, RED)
    assert_color(second, BLUE)


OPAQUE = (0, 255, 0)
PLACES_OF_GROUPS = {
    "a still": lambda side: webps.riff(webps.lossless(side, webps.stream_of_groups(side, BLUE))),
    "after a transform": lambda side: webps.riff(
        webps.lossless(side, webps.stream_of_groups(side, BLUE, transformed=True))
    ),
    "alpha": lambda side: webps.extended(
        side, webps.HAS_ALPHA, webps.lossy_with_alpha(side, webps.stream_of_groups(side, OPAQUE))
    ),
    "a later frame": lambda side: webps.animation(
        side,
        webp_dot(GREEN)
        + webps.frame(side, webps.lossless(side, webps.stream_of_groups(side, BLUE))),
    ),
    "a later frame's alpha": lambda side: webps.animation(
        side,
        webp_dot(GREEN)
        + webps.frame(side, webps.lossy_with_alpha(side, webps.stream_of_groups(side, OPAQUE))),
    ),
}


@pytest.mark.parametrize("place", PLACES_OF_GROUPS)
def test_the_tables_of_webp_prefix_codes_are_booked(start, place):
    write = PLACES_OF_GROUPS[place]
    server = start(SMALL_BUDGET)
    result = opened(resize(server, write(128), format="gif").body)
    result.seek(result.n_frames - 1)
    assert_alike(result, flat(BLUE, 128, 128), worst=4)
    assert "limits.memory_bytes" in server.resize(write(1024)).problem(413, "too_large")


@pytest.mark.parametrize("lossless", [False, True])
def test_a_webp_that_is_read_in_pieces_is_whole_or_refused(cpu, lossless):
    noise = np.random.default_rng(1).integers(0, 256, (600, 700, 4), np.uint8)
    file = save(noise, "WEBP", lossless=lossless, quality=95, method=0)
    assert len(file) > 512 << 10
    assert_alike(render(cpu, file), file, worst=1)
    cpu.resize(file[:-1000]).problem(422, "broken_image")


@pytest.fixture(scope="module")
def packed_zeros():
    return imagecodecs.brotli_encode(bytes(256 << 20), level=2)


@each_path
@pytest.mark.parametrize("kind", [b"Exif", b"xml "])
def test_a_brotli_box_is_unpacked_only_so_far(start, packed_zeros, kind, path):
    server = start(SMALL_BUDGET)
    before = peak_mib(server)
    reply = server.post(path, jxl_with(box(b"brob", kind + packed_zeros)))
    assert "metadata" in reply.problem(422, "broken_image")
    assert peak_mib(server) - before < 30
    assert helpers(server) == {}


@pytest.mark.parametrize("padding", [0, 4 << 20])
def test_exif_in_a_brotli_box_is_read(cpu, padding):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "A. Painter"
    block = exif.tobytes().removeprefix(b"Exif\0\0")
    file = jxl_with(brotli_box(b"Exif", bytes(4) + block + bytes(padding)))
    result = resize(cpu, file, format="png", metadata="keep").body
    assert opened(result).getexif()[ExifTags.Base.Artist] == "A. Painter"
    assert len(result) < 1 << 20
    assert_alike(result, photo(), worst=1)


@each_path
def test_the_frames_of_a_jxl_are_counted(start, path):
    server = start("limits.frames = 3")
    assert server.post(path, jxl(np.stack(moving_square(count=3)))).status == 200
    reply = server.post(path, jxl(np.stack(moving_square(count=4))))
    assert "limits.frames" in reply.problem(413, "too_large")


def test_a_jxl_is_measured_before_the_rest_is_read(start):
    file = jxl(flat(BLUE, 1500, 1000), effort=1)
    reply = start("limits.source_megapixels = 1").post("/info", file[: len(file) // 2])
    assert "limits.source_megapixels" in reply.problem(413, "too_large")


def test_the_planes_of_a_jxl_are_booked(start):
    reply = start(SMALL_BUDGET).resize(jxl(flat(BLUE, 2500, 2000), effort=1), width=16)
    assert "limits.memory_bytes" in reply.problem(413, "too_large")


@pytest.mark.parametrize(
    ("write", "query"),
    [
        (gif_of_dots, "format=gif"),
        (gif_of_dots, "format=webp"),
        (gif_of_dots, "format=gif&trim=true"),
        (webp_of_dots, "format=webp&lossless=true"),
    ],
)
def test_an_animation_stops_when_its_client_leaves(start, write, query):
    server = start(NO_LIMITS)
    before = processor_seconds(server)
    with closing(server.connect()) as connection:
        # Eight gigapixels, which would take minutes.
        connection.request("POST", f"/resize?{query}", write(2000, side=2000))
        assert eventually(lambda: processor_seconds(server) > before + 0.2)
    assert eventually(lambda: is_idle(server), bound=10)


def test_a_jxl_helper_is_ended_when_its_client_leaves(start):
    server = start(NO_LIMITS)

    def decoding():
        return [id for id, line in helpers(server).items() if b'"Frames"' in line]

    with closing(server.connect()) as connection:
        connection.request("POST", "/resize?width=16", jxl(flat(BLUE, 3000, 3000), effort=1))
        [helper] = eventually(decoding)
        # So that it cannot end by finishing.
        os.kill(helper, signal.SIGSTOP)
    try:
        assert eventually(lambda: not helpers(server), bound=10)
    finally:
        if helper in helpers(server):
            os.kill(helper, signal.SIGKILL)
