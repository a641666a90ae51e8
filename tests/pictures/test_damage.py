"""A file that lacks picture data is a 422, and never a partly grey picture or a 500.

test_cut_off_jpeg.py has the cuts that are served.
"""

import random
import re
import struct
import uuid

import numpy as np
import pytest

from watching import eventually, metric

from . import jpegs, pngs
from .checks import opened
from .drawing import CLEAR, animate, moving_square, photo
from .files import WRITERS, jxl, patched, tiff
from .jpegs import cjpeg, offsets

CODINGS = ["", "-restart 1", "-progressive", "-arithmetic", "-arithmetic -progressive"]
ANIMATIONS = {
    "gif": lambda shown: animate(shown, "GIF", duration=50, disposal=2),
    "png": lambda shown: animate(shown, "PNG", duration=50),
    "webp": lambda shown: animate(shown, "WEBP", duration=50),
    "jxl": lambda shown: jxl(np.stack(shown)),
    "avif": lambda shown: animate(shown, "AVIF", duration=50, speed=10),
}
each_animated_output = pytest.mark.parametrize("output", ["gif", "webp"])


@pytest.fixture(autouse=True)
def no_panic_of_ours(server):
    """Only a third party's decoder may panic on a file, and only such a panic may be counted."""
    log_before = len(server.log)
    counted_before = panics_in_the_server(server)
    yield
    counted = panics_in_the_server(server) - counted_before
    # Our paths are relative, and those of other crates are not.
    places = re.findall(r"panicked at (\S+)", whole_log(server)[log_before:])
    assert [place for place in places if place.startswith("src/")] == []
    assert counted <= len(places)


def panics_in_the_server(server):
    """Those of a helper process are counted too, but leave no place in the log."""
    in_helpers = ["svg", "heic", "avif", "jxl"]
    elsewhere = sum(metric(server, "decoder_panics_total", format=name) for name in in_helpers)
    return metric(server, "decoder_panics_total") - elsewhere


def whole_log(server):
    """The log up to now, which is known once the line of a later request has come."""
    mark = uuid.uuid4().hex
    server.get("/no-such-route", {"X-Request-Id": mark})
    assert eventually(lambda: mark in server.log)
    return server.log


def changed(file, chance, within):
    """The file with three of its first `within` bytes set by chance."""
    file = bytearray(file)
    for _ in range(3):
        file[chance.randrange(min(len(file), within))] = chance.randrange(256)
    return bytes(file)


def assert_broken(server, file, **options):
    reply = server.resize(file, **options)
    assert reply.status == 422, f"{len(file)} bytes gave {reply}"
    reply.problem(422, "broken_image")


@pytest.mark.parametrize("kind", [kind for kind in WRITERS if kind != "jpeg"])
def test_every_format_cut_off(server, kind):
    file = WRITERS[kind](photo(40, 32))
    for share in [0.1, 0.3, 0.5, 0.7, 0.9, 0.97]:
        assert_broken(server, file[: int(len(file) * share)], width=20)


@each_animated_output
@pytest.mark.parametrize("kind", ANIMATIONS)
def test_an_animation_cut_off(server, kind, output):
    file = ANIMATIONS[kind]([*moving_square(), photo(48, 32)])
    in_the_last_frame = len(file) - 60
    for length in [len(file) // 10, len(file) // 3, len(file) * 2 // 3, in_the_last_frame]:
        assert_broken(server, file[:length], format=output)


@pytest.mark.parametrize("flags", CODINGS)
def test_jpeg_cut_off_anywhere_before_its_last_row(server, flags):
    file = cjpeg(photo(24, 320), flags)
    late = jpegs.within_last_scan(file, 0.85)
    for length in [*range(2, late, 97), late]:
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


@pytest.mark.parametrize("bits", [1, 8, 16])
def test_a_tiff_whose_count_of_samples_has_an_unknown_type(server, bits):
    # A reader that skips the entry expects one sample a pixel, and one that does not, three.
    file = tiff(photo(24, 16))
    samples_per_pixel = file.index(struct.pack("<HHI", 277, 3, 1))
    file = patched(file, samples_per_pixel + 2, "<H", 999)
    # Its three depths would give the true count away.
    bits_per_sample = file.index(struct.pack("<HHI", 258, 3, 3))
    file = patched(file, bits_per_sample + 4, "<II", 1, bits)
    reply = server.resize(file)
    assert reply.status in {415, 422}, reply


@pytest.mark.parametrize("kind", WRITERS)
def test_changed_bytes_never_earn_a_500(server, kind):
    whole = WRITERS[kind](photo(24, 16))
    chance = random.Random(kind)
    for attempt in range(12):
        reply = server.resize(changed(whole, chance, 700), width=12, height=12, format="png")
        assert reply.status in {200, 413, 415, 422}, (attempt, reply)


@each_animated_output
@pytest.mark.parametrize("kind", ANIMATIONS)
def test_changed_bytes_in_an_animation_never_earn_a_500(server, kind, output):
    whole = ANIMATIONS[kind](moving_square(CLEAR))
    options = {"width": 12, "height": 12, "format": output}
    assert opened(server.resize(whole, **options).body).n_frames == 4
    chance = random.Random(kind + output)
    for attempt in range(16):
        file = changed(whole, chance, len(whole))
        if kind == "png":
            file = pngs.with_sound_checksums(file)
        reply = server.resize(file, trim=attempt % 2 == 1, **options)
        assert reply.status in {200, 413, 415, 422}, (attempt, reply)
