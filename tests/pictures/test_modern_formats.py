"""Still WebP, JPEG XL, HEIC and AVIF."""

import io

import imagecodecs
import numpy as np
import pillow_heif
import pytest

from .checks import assert_alike, assert_grid, render
from .drawing import BLUE, QUADRANTS, cutout, deep, flat, grid, linear, photo, quadrants, save
from .files import WRITERS, avif, heic, jxl

PICTURES = {"colour": photo(), "alpha": cutout(), "grey": photo()[..., 1].copy()}


def assert_near(actual, expected):
    assert_alike(actual, expected, worst=30, mean=3)


@pytest.mark.parametrize("lossless", [False, True])
@pytest.mark.parametrize("picture", PICTURES)
def test_webp(server, picture, lossless):
    file = save(PICTURES[picture], "WEBP", lossless=lossless)
    assert_alike(render(server, file), file, worst=1)


@pytest.mark.parametrize("picture", PICTURES)
def test_lossless_jxl(server, picture):
    assert_alike(render(server, jxl(PICTURES[picture])), PICTURES[picture], worst=1)


@pytest.mark.parametrize(("dtype", "white"), [(np.uint16, 65535), (np.float32, 1)])
@pytest.mark.parametrize("picture", ["colour", "grey"])
def test_deep_jxl_in_linear_light(server, picture, dtype, white):
    file = jxl((linear(PICTURES[picture]) * white).astype(dtype))
    assert_alike(render(server, file), PICTURES[picture], worst=1)


@pytest.mark.parametrize("container", [False, True])
@pytest.mark.parametrize("picture", PICTURES)
def test_lossy_jxl(server, picture, container):
    file = jxl(PICTURES[picture], lossless=False, distance=1, usecontainer=container)
    assert_alike(render(server, file), imagecodecs.jpegxl_decode(file), worst=3)


def test_jxl_made_from_a_jpeg(server):
    jpeg = WRITERS["jpeg"](photo())
    assert_near(render(server, bytes(imagecodecs.jpegxl_encode_jpeg(jpeg))), jpeg)


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("picture", PICTURES)
def test_heic(server, picture, bits):
    pixels = PICTURES[picture]
    if bits == 10 and picture == "grey":
        pixels = np.dstack([pixels] * 3)
    assert_near(render(server, heic(deep(pixels) if bits == 10 else pixels)), pixels)


@pytest.mark.parametrize("chroma", [422, 444])
def test_heic_chroma(server, chroma):
    assert_near(render(server, heic(photo(), chroma=chroma)), photo())


def test_heic_in_tiles_as_phones_write_it(server):
    assert_near(render(server, heic(photo(150, 100), tile_size=64)), photo(150, 100))


def test_heic_gives_its_primary_picture(server):
    pictures, file = pillow_heif.HeifFile(), io.BytesIO()
    for pixels in [flat(BLUE), quadrants()]:
        pictures.add_frombytes("RGB", (48, 32), pixels.tobytes())
    pictures.save(file, primary_index=1, quality=95)
    assert_grid(render(server, file.getvalue()), QUADRANTS, 4)


@pytest.mark.parametrize("bits", [8, 10, 12])
@pytest.mark.parametrize("picture", PICTURES)
def test_avif(server, picture, bits):
    pixels = PICTURES[picture]
    file = avif(pixels if bits == 8 else deep(pixels) >> (16 - bits), bitspersample=bits)
    assert_near(render(server, file), pixels)


@pytest.mark.parametrize("levels", ["full", "limited"])
@pytest.mark.parametrize("subsampling", ["4:2:0", "4:2:2", "4:4:4"])
def test_avif_chroma_and_range(server, subsampling, levels):
    file = save(photo(), "AVIF", quality=95, speed=10, subsampling=subsampling, range=levels)
    assert_alike(render(server, file), file, worst=14, mean=2)


@pytest.mark.parametrize("levels", ["full", "limited"])
@pytest.mark.parametrize("subsampling", ["4:0:0", "4:2:0"])
def test_avif_keeps_black_and_white(server, subsampling, levels):
    greys = [[(level,) * 3 for level in [0, 20, 128, 235, 255]]]
    file = save(grid(greys), "AVIF", quality=95, speed=10, subsampling=subsampling, range=levels)
    assert_grid(render(server, file), greys, 2)


def test_avif_with_premultiplied_alpha(server):
    file = save(cutout(), "AVIF", quality=95, speed=10, alpha_premultiplied=True)
    assert_near(render(server, file), cutout())


def test_heic_in_tiles_that_is_cut_off_is_refused(cpu):
    file = heic(photo(300, 200), tile_size=64)
    cpu.resize(file[: len(file) * 3 // 4]).problem(422, "broken_image")


def test_webp_with_endless_chunks_is_refused(cpu):
    body = save(cutout(), "WEBP")[8:] + b"JUNK\0\0\0\0" * 100_000
    file = b"RIFF" + len(body).to_bytes(4, "little") + body
    assert "limits.frames" in cpu.post("/info", file).problem(413, "too_large")
