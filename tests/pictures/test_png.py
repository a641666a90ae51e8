"""PNG in every depth, colour type and interlace."""

import struct

import numpy as np
import pytest

from . import pngs
from .checks import assert_alike, frames, opened, render, resize
from .drawing import flat, photo
from .pngs import chunk, png

DIRECT = [
    *[(pngs.GREY, 1, depth) for depth in [1, 2, 4, 8, 16]],
    *[(pngs.GREY_ALPHA, 2, depth) for depth in [8, 16]],
    *[(pngs.RGB, 3, depth) for depth in [8, 16]],
    *[(pngs.RGBA, 4, depth) for depth in [8, 16]],
]


def noise(depth, *shape):
    return np.random.default_rng(depth).integers(0, 2**depth, shape)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(("color_type", "channels", "depth"), DIRECT)
def test_direct_colour(server, color_type, channels, depth, interlaced):
    samples = noise(depth, 11, 13, channels)
    file = png(samples, depth, color_type, interlaced=interlaced)
    assert_alike(render(server, file), samples.squeeze() * 255 / (2**depth - 1), worst=1)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_palette_with_alpha_for_some_entries(server, depth, interlaced):
    indices, palette = noise(depth, 11, 13), noise(8, 2**depth, 4).astype(np.uint8)
    listed = len(palette) // 2
    palette[listed:, 3] = 255
    tables = chunk(b"PLTE", palette[:, :3].tobytes()) + chunk(
        b"tRNS", palette[:listed, 3].tobytes()
    )
    file = png(indices, depth, pngs.PALETTE, interlaced=interlaced, before=tables)
    assert_alike(render(server, file), palette[indices], worst=1)


@pytest.mark.parametrize(
    ("color_type", "channels", "depth"), [kind for kind in DIRECT if kind[1] in {1, 3}]
)
def test_one_transparent_colour(server, color_type, channels, depth):
    samples = noise(depth, 11, 13, channels)
    key = chunk(b"tRNS", samples[0, 0].astype(">u2").tobytes())
    result = render(server, png(samples, depth, color_type, before=key))
    assert np.array_equal(result[..., 3], 255 * (samples != samples[0, 0]).any(axis=2))


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (5, 1)])
def test_interlace_with_empty_passes(server, size):
    assert_alike(render(server, png(photo(*size), interlaced=True)), photo(*size))


IGNORED = {
    "gamma": chunk(b"gAMA", struct.pack(">I", 100_000)),
    "chromaticities": chunk(
        b"cHRM", struct.pack(">8I", 31270, 32900, 70800, 29200, 17000, 79700, 13100, 4600)
    ),
    "background": chunk(b"bKGD", bytes(6)),
    "private": chunk(b"prVt", b"anything"),
    "text with a wrong checksum": chunk(b"tEXt", b"Title\0text")[:-4] + bytes(4),
    "a profile that does not inflate": chunk(b"iCCP", b"name\0\0not zlib"),
    "a transparent colour of the wrong length": chunk(b"tRNS", b"\0"),
    "a garbled EXIF block": chunk(b"eXIf", b"II"),
}


@pytest.mark.parametrize("kind", IGNORED)
def test_chunks_that_change_nothing(server, kind):
    assert_alike(render(server, png(photo(), before=IGNORED[kind])), photo())


def test_bytes_after_the_end(server):
    assert_alike(render(server, png(photo()) + b"left over from a larger file"), photo())


def test_an_interlaced_patch_narrower_than_its_canvas(server):
    first, patch = photo(24, 20), photo(9, 11)[::-1]
    file = pngs.apng([first, patch], interlaced=True)
    second = first.copy()
    second[:11, :9] = patch
    shown, _ = frames(resize(server, file, format="webp", lossless=True).body)
    assert_alike(shown[1], second)


def test_many_wide_frames(cpu):
    """Their first rows alone are 18 MB."""
    strips = [flat((index % 2 * 255, 0, 0, 255), 9000, 1) for index in range(500)]
    reply = resize(cpu, pngs.apng(strips, level=1), width=9, format="gif")
    assert opened(reply.body).n_frames == len(strips)


def test_a_profile_that_inflates_without_measure_is_ignored(cpu):
    file = png(photo(), before=pngs.profile_chunk(bytes(9 << 20)))
    assert_alike(render(cpu, file), photo())


def test_frame_controls_without_frames_count_against_the_limit(cpu):
    controls = b"".join(pngs.frame_control(index, 61, 45) for index in range(2001))
    assert "limits.frames" in cpu.resize(png(photo(), before=controls)).problem(413, "too_large")
