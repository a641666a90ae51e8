"""Each limit refuses what is past it, naming its setting, and nothing else."""

import re

import pytest
from PIL import Image

from watching import metric

from .samples import PHOTO, animation, decode, encode, flat, form, noise, part, svg
from .wire import MIB, comes_to_rest

SCANS = noise((60, 40), "JPEG", progressive=True)
FILTERS = '<filter id="f">' + '<feOffset dx="1"/>' * 9 + "</filter>"
COSTLY = '<filter id="f"><feMorphology radius="9"/></filter>'
FILTERED = '<rect width="90" height="60" filter="url(#f)"/>'
CASES = {
    "upload_bytes": ("900", PHOTO, {}, ["900", str(len(PHOTO))]),
    "source_megapixels": ("0.5", flat((1000, 600)), {}, ["0.5", "1000x600"]),
    "result_megapixels": ("0.5", PHOTO, {"width": 1200, "enlarge": 1}, ["0.5", "1200x800"]),
    "avif_megapixels": ("0.5", PHOTO, {"width": 1200, "enlarge": 1, "format": "avif"}, ["0.5"]),
    "frames": ("3", animation(4), {}, ["3", "4"]),
    "jpeg_scans": ("3", SCANS, {}, ["3"]),
    "svg_elements": ("5", svg("<g/>" * 9), {}, ["5"]),
    "svg_depth": ("5", svg("<g>" * 9 + "</g>" * 9), {}, ["5"]),
    "svg_filters": ("5", svg(FILTERS + FILTERED), {}, ["5"]),
    "svg_time": ('"1s"', svg(COSTLY + FILTERED * 200), {"width": 900}, ["1"]),
    "memory_bytes": ('"8 MiB"', flat((2000, 2000)), {}, ["8.0 MiB"]),
}


@pytest.mark.parametrize("key", CASES)
def test_a_limit_names_its_setting(start, key):
    limit, picture, options, figures = CASES[key]
    server = start(f"limits.{key} = {limit}")
    detail = server.resize(picture, **options).problem(413, "too_large")
    assert [word for word in [f"limits.{key}", *figures] if word not in detail] == [], detail
    assert server.resize(flat((9, 9))).status == 200
    assert comes_to_rest(server)


def test_the_default_limit_of_avif(cpu):
    reply = cpu.resize(PHOTO, width=8700, enlarge=True, format="avif")
    assert re.search(r"\b50\b.*limits.avif_megapixels", reply.problem(413, "too_large")), reply


def test_frames_are_summed(start):
    server = start("limits.source_megapixels = 0.035")
    assert server.resize(animation(3, (100, 100))).status == 200
    detail = server.resize(animation(4, (100, 100))).problem(413, "too_large")
    assert "limits.source_megapixels" in detail


@pytest.mark.parametrize(
    "send",
    [lambda file: (file,), lambda file: (iter([file]),), lambda file: form(part("f", file, "f"))],
    ids=["raw", "chunked", "form"],
)
def test_the_upload_limit_is_the_files_size(start, send):
    server = start(f"limits.upload_bytes = {len(PHOTO)}")
    assert "limits.upload_bytes" in server.resize(*send(PHOTO + b"\0")).problem(413, "too_large")
    assert server.resize(*send(PHOTO)).status == 200


def test_an_upload_that_could_never_fit_in_memory(start):
    server = start('limits.memory_bytes = "2 MiB"')
    for body in [bytes(3 * MIB), iter([bytes(MIB)] * 3)]:
        assert "limits.memory_bytes" in server.resize(body).problem(413, "too_large")


def test_input_formats_narrows_what_is_read(start):
    server = start('limits.input_formats = ["png"]')
    assert "limits.input_formats" in server.resize(PHOTO).problem(415, "unsupported_format")
    assert server.resize(flat((9, 9))).status == 200


@pytest.fixture(scope="module")
def panorama():
    picture = Image.new("RGB", (30_000, 200), "red")
    picture.paste("blue", (15_000, 0, 30_000, 200))
    return encode(picture, "JPEG")


def assert_is_the_panorama(reply):
    result = decode(reply.body)
    assert result.size == (1500, 10)
    assert result.getpixel((0, 5)) == pytest.approx((255, 0, 0), abs=8)
    assert result.getpixel((1499, 5)) == pytest.approx((0, 0, 255), abs=8)


def test_a_panorama_is_ordinary(cpu, panorama):
    assert_is_the_panorama(cpu.resize(panorama, width=1500))
    assert cpu.resize(panorama).size == (30_000, 200)


def test_the_host_finishes_what_the_device_cannot_hold(cramped_opencl, panorama):
    server = cramped_opencl
    reply = server.resize(panorama, width=1500, fast_decode=False)
    assert_is_the_panorama(reply)
    assert set(reply.route.values()) == {"host"}
    assert metric(server, "fallbacks_total", reason="too_large") == 1
    assert set(server.resize(PHOTO, width=60).route.values()) == {"device"}
