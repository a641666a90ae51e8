"""Embedded colour descriptions become sRGB."""

import struct

import numpy as np
import pytest
from PIL import Image

from watching import sooner_than

from . import jpegs, pngs, profiles
from .checks import assert_alike, assert_grid, opened, render, resize, rgba
from .drawing import cutout, deep, grid, photo, save
from .files import avif, heic, tiff
from .profiles import gamma, matrix, to_srgb
from .test_helper import peak_mib

COLORS = [[(180, 70, 60), (110, 160, 80), (80, 100, 180), (200, 150, 70)]]
ADOBE = matrix(profiles.ADOBE_RGB, gamma(2.2))
ADOBE_IN_SRGB = [[(207, 68, 57), (78, 161, 73), (68, 100, 184), (217, 151, 61)]]
P3 = matrix(profiles.DISPLAY_P3, profiles.srgb_curve(), version=4)
RGB_PROFILES = {
    "sRGB": matrix(profiles.SRGB, profiles.srgb_curve(), version=4),
    "Adobe RGB": ADOBE,
    "Display P3": P3,
    "ProPhoto": matrix(profiles.PROPHOTO, profiles.sampled_curve(1.8)),
    "linear": matrix(profiles.SRGB, gamma(1)),
    "table": profiles.rgb_table(),
}
TAGGED = {
    "jpeg": lambda pixels, icc: save(pixels, "JPEG", quality=98, subsampling=0, icc_profile=icc),
    "png": lambda pixels, icc: save(pixels, "PNG", icc_profile=icc),
    "16-bit png": lambda pixels, icc: pngs.png(deep(pixels), 16, before=pngs.profile_chunk(icc)),
    "webp": lambda pixels, icc: save(pixels, "WEBP", lossless=True, icc_profile=icc),
    "lossy webp": lambda pixels, icc: save(pixels, "WEBP", quality=100, icc_profile=icc),
    "tiff": lambda pixels, icc: tiff(pixels, iccprofile=icc),
    "heic": lambda pixels, icc: heic(pixels, icc_profile=icc),
    "avif": lambda pixels, icc: save(pixels, "AVIF", quality=100, speed=10, icc_profile=icc),
}


@pytest.mark.parametrize("container", TAGGED)
def test_a_profile_in_each_container(server, container):
    assert_grid(render(server, TAGGED[container](grid(COLORS), ADOBE), width=32), ADOBE_IN_SRGB, 5)


@pytest.mark.parametrize("container", ["jpeg", "png", "16-bit png", "lossy webp"])
@pytest.mark.parametrize("name", RGB_PROFILES)
def test_rgb_profiles_agree_with_little_cms(server, name, container):
    file = TAGGED[container](photo(), RGB_PROFILES[name])
    expected = to_srgb(opened(file), RGB_PROFILES[name])
    decode = "device" if container != "16-bit png" and name != "table" else "host"
    # At the edge of sRGB's gamut, one level in the source is many in the result.
    assert_alike(render(server, file, decode=decode), expected, worst=32, mean=1)


@pytest.mark.parametrize("exponent", [1.4, 1.8, 2.2])
def test_a_channel_at_zero(server, exponent):
    profile = matrix(profiles.PROPHOTO, gamma(exponent))
    shadows = grid([[(0, 0, 0), (0, 40, 80), (60, 0, 0)]])
    file = save(shadows, "JPEG", quality=100, subsampling=0, keep_rgb=True, icc_profile=profile)
    assert_alike(render(server, file), to_srgb(opened(file), profile), worst=2)


def test_a_profile_leaves_alpha_alone(server):
    expected = np.dstack([to_srgb(photo(), P3), cutout()[..., 3]])
    assert_alike(render(server, save(cutout(), "PNG", icc_profile=P3)), expected, worst=3)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "AVIF"])
def test_grey_profile(server, kind):
    profile = profiles.grey(gamma(1.4))
    settings = {"subsampling": "4:0:0"} if kind == "AVIF" else {}
    file = save(photo()[..., 1], kind, icc_profile=profile, **settings)
    expected = to_srgb(opened(file).convert("L"), profile)
    assert_alike(render(server, file), expected, worst=2)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_profile(server, kind):
    inks = Image.frombytes(
        "CMYK", (61, 45), np.dstack([photo(), photo()[::-1, :, 0] // 3]).tobytes()
    )
    file = save(inks, kind, icc_profile=profiles.cmyk())
    expected = to_srgb(opened(file), profiles.cmyk())
    assert_alike(render(server, file, decode="host"), expected, worst=8, mean=1.5)


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]])
def test_a_profile_split_over_markers(server, order):
    parts = jpegs.profile_segments(ADOBE, 3)
    file = jpegs.with_segments(
        jpegs.cjpeg(grid(COLORS), "-sample 1x1"), *[parts[at] for at in order]
    )
    assert_grid(render(server, file), ADOBE_IN_SRGB, 4)


BROKEN = {
    "cut off": ADOBE[:200],
    "not a profile": bytes(range(256)),
    "without primaries": matrix([(0, 0, 0)] * 3, gamma(2.2)),
    "with a gamma of zero": matrix(profiles.ADOBE_RGB, gamma(0)),
    "for grey": profiles.grey(gamma(1)),
    "for CMYK": profiles.cmyk(),
}


@pytest.mark.parametrize("container", ["jpeg", "png"])
@pytest.mark.parametrize("flaw", BROKEN)
def test_a_broken_profile_is_ignored(server, flaw, container):
    assert_grid(render(server, TAGGED[container](grid(COLORS), BROKEN[flaw])), COLORS, 2)


def with_description(profile, text, listed):
    """Adds a tag, and lists it this many times."""
    [count] = struct.unpack_from(">I", profile, 128)
    data_at = 132 + 12 * count
    shift = 12 * listed
    entries = [
        struct.pack(">4sII", name, offset + shift, size)
        for name, offset, size in struct.iter_unpack(">4sII", profile[132:data_at])
    ]
    entries += [struct.pack(">4sII", b"desc", len(profile) + shift, len(text))] * listed
    rest = struct.pack(">I", len(entries)) + b"".join(entries) + profile[data_at:] + text
    return struct.pack(">I", 128 + len(rest)) + profile[4:128] + rest


def one_text_for_all(languages, size):
    record = b"enUS" + struct.pack(">II", size, 16 + 12 * languages)
    return b"mluc" + struct.pack(">4xII", languages, 12) + record * languages + b"N" * size


@pytest.mark.parametrize(("languages", "listed"), [(2000, 1), (1, 20_000)])
def test_tags_that_share_their_data_cost_nothing(start, languages, listed):
    profile = with_description(ADOBE, one_text_for_all(languages, 100_000), listed)
    file = TAGGED["png"](grid(COLORS), profile)
    server = start()
    before = peak_mib(server)
    with sooner_than(2):
        assert_grid(render(server, file), ADOBE_IN_SRGB, 2)
    assert peak_mib(server) - before < 50


@pytest.mark.parametrize("output", ["jpeg", "png", "webp"])
def test_the_result_does_not_carry_the_old_profile(server, output):
    reply = resize(server, TAGGED["jpeg"](grid(COLORS), ADOBE), format=output, metadata="keep")
    assert not opened(reply.body).info.get("icc_profile")
    assert_grid(rgba(reply.body), ADOBE_IN_SRGB, 8)


def with_code_points(container, samples, primaries, transfer):
    """`samples` have 16 bits."""
    if container == "png":
        return pngs.png(samples, 16, before=pngs.chunk(b"cICP", bytes([primaries, transfer, 0, 1])))
    if container == "avif":
        return avif(samples >> 6, bitspersample=10, primaries=primaries, transfer=transfer)
    return heic(samples, color_primaries=primaries, transfer_characteristics=transfer)


@pytest.mark.parametrize("container", ["png", "avif", "heic"])
def test_code_points_for_display_p3(server, container):
    file = with_code_points(container, deep(grid(COLORS)), 12, 13)
    assert_grid(render(server, file), np.asarray(to_srgb(grid(COLORS, 1), P3)), 4)


@pytest.mark.parametrize("container", ["png", "avif", "heic"])
@pytest.mark.parametrize(
    ("transfer", "signals"),
    # Black, 18% grey, reference white and two highlights, by ITU-R BT.2408.
    [(16, [0, 0.38, 0.58, 0.66, 0.75]), (18, [0, 0.38, 0.75, 0.88, 1])],
    ids=["PQ", "HLG"],
)
def test_hdr_is_tone_mapped(server, container, transfer, signals):
    samples = grid([[[round(signal * 65535)] * 3 for signal in signals]], dtype=np.uint16)
    greys = render(server, with_code_points(container, samples, 9, transfer))[8, 8::16, :3]
    assert np.ptp(greys, axis=1).max() <= 2
    black, middle, white, bright, peak = greys[:, 1]
    assert black <= 2
    assert 85 <= middle <= 135
    assert 200 <= white < bright < peak
