"""Lossless JPEG gives back the samples that went into it."""

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from . import jpegs, profiles
from .checks import assert_alike, assert_color, render, resize, rgba
from .drawing import photo
from .files import patched
from .jpegs import offsets, with_segments
from .lossless_jpegs import DRI, JFIF, PREDICTORS, RST0, SOF3, adobe, write

PICTURE = photo(23, 19)
PLANES = list(PICTURE.transpose(2, 0, 1))
SCANS = [None, [[0], [1], [2]], [[0], [1, 2]]]


def read(server, file, **options):
    return render(server, file, decode="host", **options)


def noise(precision, shape=(19, 23)):
    return np.random.default_rng(precision).integers(0, 1 << precision, shape)


@pytest.mark.parametrize("picture", [PICTURE, PLANES[0].copy()], ids=["colour", "grey"])
def test_as_libjpeg_turbo_writes_it(server, picture):
    file = bytes(imagecodecs.jpeg8_encode(picture, lossless=True, predictor=4))
    assert_alike(read(server, file), picture)


@pytest.mark.parametrize("restart_rows", [0, 2])
@pytest.mark.parametrize("scans", SCANS)
@pytest.mark.parametrize("predictor", PREDICTORS)
def test_predictors_scans_and_restarts(server, predictor, scans, restart_rows):
    file = write(PLANES, predictor=predictor, scans=scans, restart_rows=restart_rows)
    assert_alike(imagecodecs.jpeg8_decode(file), PICTURE)
    assert_alike(read(server, file), PICTURE)


@pytest.mark.parametrize("precision", range(2, 17))
def test_each_precision_spans_black_to_white(server, precision):
    samples = noise(precision)
    # At 16 bits these make the one difference that has no bits after its code.
    samples[0, :2] = 0, 1 << (precision - 1)
    file = write([samples], precision, predictor=4 + precision % 4)
    assert np.array_equal(imagecodecs.jpeg8_decode(file), samples)
    assert_alike(read(server, file), samples * 255 / ((1 << precision) - 1))


def test_a_point_transform(server):
    samples = noise(12)
    file = write([samples], 12, point_transform=5, predictor=7)
    assert_alike(read(server, file), imagecodecs.jpeg8_decode(file) / 4095 * 255)


@pytest.mark.parametrize("restart_rows", [0, 2])
@pytest.mark.parametrize("scans", SCANS)
def test_subsampled_components_are_repeated(server, scans, restart_rows):
    planes = [PLANES[0], PLANES[1][::2, ::2], PLANES[2][::2]]
    factors = [(2, 2), (1, 1), (2, 1)]
    file = write(planes, factors=factors, scans=scans, restart_rows=restart_rows, predictor=6)
    assert_alike(read(server, file), imagecodecs.jpeg8_decode(file))


@pytest.mark.parametrize(
    ("marker", "is_ycbcr"), [(JFIF, True), (adobe(1), True), (adobe(0), False)]
)
def test_markers_state_the_colours(server, marker, is_ycbcr):
    picture = Image.frombytes("YCbCr" if is_ycbcr else "RGB", (23, 19), PICTURE.tobytes())
    assert_alike(read(server, with_segments(write(PLANES), marker)), picture, worst=2 * is_ycbcr)


def test_neutral_chroma_of_few_bits_is_grey(server):
    planes = [np.full((4, 4), level) for level in (1, 2, 2)]
    assert_color(read(server, with_segments(write(planes, 2), JFIF)), (85, 85, 85))


def test_a_grey_profile_is_applied(server):
    linear = jpegs.profile_segments(profiles.grey(profiles.gamma(1)), 1)
    file = with_segments(write([np.full((4, 4), 55)]), *linear)
    assert_color(read(server, file), (128, 128, 128), within=1)


@pytest.mark.parametrize("size", [(1, 1), (1, 300), (300, 1)])
def test_thin_pictures(server, size):
    samples = noise(8, size)
    assert_alike(read(server, write([samples], predictor=4)), samples)


def test_a_stream_longer_than_the_decoders_window(server):
    picture = noise(8, (200, 300, 3)).astype(np.uint8)
    assert_alike(read(server, bytes(imagecodecs.jpeg8_encode(picture, lossless=True))), picture)


@pytest.mark.parametrize("size", [(80, 60), (40, 30), (20, 15)])
def test_a_reduced_decode_is_like_a_full_one(server, size):
    picture = Image.fromarray(photo(grain=0)).resize((323, 243))
    file = bytes(imagecodecs.jpeg8_encode(np.array(picture), lossless=True))
    expected = picture.resize(size, Image.Resampling.LANCZOS)
    assert_alike(read(server, file, width=size[0]), expected, worst=30, mean=3)


@pytest.mark.parametrize("scans", SCANS)
def test_a_cut_in_the_last_row_is_served(server, scans):
    reply = resize(server, write(PLANES, scans=scans)[:-6], decode="host", format="png")
    assert reply.headers["Pantograph-Warning"] == "partial"
    assert_alike(rgba(reply.body)[:-1], PICTURE[:-1])


@pytest.mark.parametrize("restart_rows", [0, 2])
def test_an_earlier_cut_needs_partial(server, restart_rows):
    whole = write(PLANES, restart_rows=restart_rows)
    file = whole[: jpegs.within_last_scan(whole, 0.5)]
    server.resize(file).problem(422, "broken_image")
    reply = resize(server, file, decode="host", format="png", partial=True)
    assert reply.headers["Pantograph-Warning"] == "partial"
    assert_alike(rgba(reply.body)[:7], PICTURE[:7])
    assert_color(rgba(reply.body)[13:], (128, 128, 128))


def test_missing_scans_need_partial(server):
    whole = write(PLANES, scans=[[0], [1], [2]])
    file = whole[: offsets(whole, jpegs.SOS)[2]]
    server.resize(file).problem(422, "broken_image")
    expected = np.dstack([PICTURE[..., :2], np.full((19, 23), 128)])
    assert_alike(read(server, file, partial=True), expected)


DAMAGE = {
    "no such predictor": lambda file: patched(file, offsets(file, jpegs.SOS)[0] + 11, "B", 8),
    "no bits left": lambda file: patched(file, offsets(file, jpegs.SOS)[0] + 13, "B", 8),
    "a component twice": lambda file: patched(file, offsets(file, jpegs.SOS)[0] + 7, "B", 1),
    "one bit a sample": lambda file: patched(file, offsets(file, SOF3)[0] + 4, "B", 1),
    "a restart inside a row": lambda file: patched(file, offsets(file, DRI)[0] + 4, ">H", 30),
    "a wrong restart marker": lambda file: patched(file, offsets(file, RST0)[0] + 1, "B", RST0 + 3),
    "no table": lambda file: jpegs.without(file, jpegs.DHT),
    "no code": lambda file: patched(file, offsets(file, RST0)[0] + 2, "B", 0xFE),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_refused(server, damage):
    file = DAMAGE[damage](write(PLANES, restart_rows=4))
    server.resize(file, partial=True).problem(422, "broken_image")


def test_kinds_that_are_not_read_are_named(cpu):
    inks = write([*PLANES, PLANES[0]])
    assert "Lossless CMYK" in cpu.resize(inks).problem(415, "unsupported_format")
    arithmetic = patched(write(PLANES), 3, "B", 0xCB)
    assert "Lossless arithmetic" in cpu.resize(arithmetic).problem(415, "unsupported_format")
