"""Coloured edges: AVIF keeps all their chroma, and WebP makes up for the loss in luma."""

import subprocess

import numpy as np
import pytest

from .checks import resize, rgba
from .drawing import BLACK, BLUE, RED, WHITE, flat, linear, photo, save, text

PURE_RED = (255, 0, 0)


def ruled(thickness, offset):
    picture = flat(WHITE, 200, 96)
    picture[(np.arange(96) - offset) % 12 < thickness] = PURE_RED
    picture[:, (np.arange(200) - offset) % 20 < thickness] = BLUE
    return picture


PICTURES = {
    "photo": photo(200, 96),
    "black text": text(BLACK),
    "red text": text(PURE_RED),
    "blue text": text(BLUE),
    "thin lines": ruled(1, 0),
    "thick lines at odd places": ruled(2, 1),
    "thick lines at even places": ruled(2, 0),
    "doubled red text": text(PURE_RED).repeat(2, 0).repeat(2, 1),
}


def subsampling_of(file):
    """What the av1C box says, which must suit its profile."""
    at = file.index(b"av1C") + 4
    profile, across_and_down = file[at + 1] >> 5, file[at + 2] >> 2 & 0b11
    return {(0, 0b11): 420, (1, 0b00): 444}[profile, across_and_down]


def avif_of(server, picture, **options):
    return resize(server, save(PICTURES[picture], "PNG"), format="avif", **options).body


@pytest.mark.parametrize("picture", PICTURES)
def test_avif_halves_chroma_unless_there_are_coloured_edges(server, picture):
    expected = 420 if picture in ["photo", "black text"] else 444
    file = avif_of(server, picture)
    assert subsampling_of(file) == expected
    assert file == avif_of(server, picture, subsampling=expected)


@pytest.mark.parametrize(
    ("picture", "options", "expected"),
    [
        ("photo", {"quality": 89}, 420),
        ("photo", {"quality": 90}, 444),
        ("photo", {"subsampling": 444}, 444),
        ("photo", {"quality": 95, "subsampling": 420}, 420),
        ("red text", {"quality": 1}, 444),
        ("red text", {"subsampling": 420}, 420),
    ],
    ids=str,
)
def test_the_options_that_decide_on_avifs_chroma(server, picture, options, expected):
    assert subsampling_of(avif_of(server, picture, **options)) == expected


def test_full_chroma_shows(server):
    halved, full = (
        np.abs(rgba(avif_of(server, "red text", subsampling=it)) - rgba(text(PURE_RED))).mean()
        for it in [420, 444]
    )
    assert full < halved / 2


def lab(picture):
    """CIELAB, with sRGB's own white."""
    primaries = [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    xyz = linear(rgba(picture)[..., :3]) @ np.transpose(primaries) / np.sum(primaries, axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).transpose(2, 0, 1)
    return np.dstack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def errors(file, picture):
    """The root mean square error in lightness, and the mean distance in colour."""
    difference = lab(file) - lab(picture)
    return np.sqrt(np.mean(difference[..., 0] ** 2)), np.linalg.norm(difference, axis=2).mean()


def sharp_cwebp(source, least_bytes):
    """At the lowest quality that takes so many bytes."""
    for quality in range(40, 101):
        command = ["cwebp", "-quiet", "-sharp_yuv", "-q", str(quality), "-o", "-", "--", "-"]
        file = subprocess.run(command, input=source, capture_output=True, check=True).stdout
        if len(file) >= least_bytes:
            return file
    pytest.fail("cwebp is smaller even at its highest quality")


@pytest.mark.parametrize("quality", [80, 90])
@pytest.mark.parametrize("colors", [(PURE_RED, WHITE), (RED, WHITE), (PURE_RED, BLACK)], ids=str)
def test_thin_red_text_in_webp_against_cwebps_sharp_yuv(server, colors, quality):
    """Strokes this thin are read by their lightness, so a little of their hue may go for it."""
    picture = text(*colors)
    source = save(picture, "PNG")
    ours = resize(server, source, format="webp", quality=quality).body
    lightness, color = errors(ours, picture)
    their_lightness, their_color = errors(sharp_cwebp(source, len(ours)), picture)
    assert lightness <= their_lightness
    assert color <= 1.05 * their_color
