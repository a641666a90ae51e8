"""A file that lacks picture data is a 422, and never a partly grey picture or a 500."""

import random

import pytest

from . import jpegs
from .drawing import animate, moving_square, photo
from .files import WRITERS
from .jpegs import cjpeg, offsets

CODINGS = ["", "-restart 1", "-progressive", "-arithmetic", "-arithmetic -progressive"]


def assert_broken(server, file, **options):
    reply = server.resize(file, **options)
    assert reply.status == 422, f"{len(file)} bytes gave {reply}"
    reply.problem(422, "broken_image")


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_cut_off(server, kind):
    file = WRITERS[kind](photo(40, 32))
    for share in [0.1, 0.3, 0.5, 0.7, 0.9, 0.97]:
        assert_broken(server, file[: int(len(file) * share)], width=20)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
def test_an_animation_cut_off_in_its_last_frame(server, kind):
    file = animate([*moving_square(), photo(48, 32)], kind, duration=50)
    assert_broken(server, file[:-60], format="webp")


@pytest.mark.parametrize("flags", CODINGS)
def test_jpeg_cut_off_anywhere(server, flags):
    file = cjpeg(photo(), flags)
    for length in [*range(2, len(file) - 8, 97), len(file) - 8]:
        assert_broken(server, file[:length])


@pytest.mark.parametrize(
    ("flags", "scans"),
    [("-progressive", None), ("-progressive -arithmetic", None), ("", "0; 1; 2;")],
)
def test_jpeg_cut_off_between_scans(server, flags, scans):
    file = cjpeg(photo(), flags, scans)
    assert len(offsets(file, jpegs.SOS)) >= 3
    for length in offsets(file, jpegs.SOS) + offsets(file, jpegs.DHT):
        assert_broken(server, file[:length])


def test_jpeg_cut_off_at_a_restart_marker(server):
    file = cjpeg(photo(), "-restart 1")
    [at] = offsets(file, 0xD1)
    for rest in [b"", file[at : at + 2], jpegs.END]:
        assert_broken(server, file[:at] + rest)


@pytest.mark.parametrize("width", [320, 20])
def test_jpeg_cut_off_and_given_an_end_marker(server, width):
    file = cjpeg(photo(320, 240))
    assert_broken(server, file[: len(file) // 2] + jpegs.END, width=width)


def test_jpeg_without_one_restart_interval(server):
    file = cjpeg(photo(), "-restart 1")
    assert_broken(server, file[: offsets(file, 0xD0)[0]] + file[offsets(file, 0xD1)[0] :])


@pytest.mark.parametrize("kind", WRITERS)
def test_changed_bytes_never_earn_a_500(server, kind):
    whole, chance = WRITERS[kind](photo(24, 16)), random.Random(kind)
    for attempt in range(12):
        file = bytearray(whole)
        for _ in range(3):
            file[chance.randrange(min(len(file), 700))] = chance.randrange(256)
        reply = server.resize(bytes(file), width=12, height=12, format="png")
        assert reply.status in {200, 413, 415, 422}, (attempt, reply)
