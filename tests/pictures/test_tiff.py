"""TIFF in its many layouts."""

import io
from fractions import Fraction

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from . import jpegs, tiffs
from .checks import assert_alike, render
from .drawing import BLUE, animate, cutout, deep, flat, linear, photo, save
from .files import tiff
from .tiffs import Tag

LAYOUTS = {
    "one strip": {},
    "short strips": {"rowsperstrip": 7},
    "tiles": {"tile": (16, 32)},
    "big-endian": {"byteorder": ">"},
    "BigTIFF": {"bigtiff": True},
    "LZW": {"compression": "lzw"},
    "LZW with a predictor": {"compression": "lzw", "predictor": True, "rowsperstrip": 7},
    "deflated tiles with a predictor": {"compression": "zlib", "predictor": True, "tile": (16, 16)},
    "PackBits": {"compression": "packbits"},
    "Zstandard": {"compression": "zstd"},
    "Zstandard tiles with a predictor": {
        "compression": "zstd",
        "predictor": True,
        "tile": (32, 16),
    },
}
GREY = photo()[..., 1]
BILEVEL = GREY > 128


def test_a_compression_that_is_not_read_is_named(cpu):
    file = tiff(photo(), compression="lzma")
    assert "compression 34925" in cpu.resize(file).problem(415, "unsupported_format")


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(server, layout, bits, planar):
    samples = deep(photo()) if bits == 16 else photo()
    samples, config = (np.moveaxis(samples, 2, 0), "separate") if planar else (samples, "contig")
    file = tiff(samples, photometric="rgb", planarconfig=config, **LAYOUTS[layout])
    assert_alike(render(server, file), photo())


@pytest.mark.parametrize("tile", [None, (16, 16)])
@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
@pytest.mark.parametrize("bits", [1, 2, 4, 8, 16])
def test_grey(server, bits, photometric, tile):
    samples = deep(GREY) >> (16 - bits)
    stored = samples.astype({1: bool, 16: np.uint16}.get(bits, np.uint8))
    file = tiff(stored, photometric=photometric, bitspersample=bits, tile=tile)
    levels = samples / (2**bits - 1) * 255
    assert_alike(render(server, file), levels if photometric == "minisblack" else 255 - levels)


@pytest.mark.parametrize("fill_order", [1, 2])
@pytest.mark.parametrize("compression", ["group4", "tiff_lzw"])
def test_faxes_and_scans(server, compression, fill_order):
    file = save(BILEVEL, "TIFF", compression=compression, tiffinfo={266: fill_order})
    assert_alike(render(server, file), BILEVEL * 255)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_palette(server, compression):
    picture = Image.fromarray(photo()).quantize(200)
    assert_alike(render(server, save(picture, "TIFF", compression=compression)), picture, worst=1)


def test_cmyk(server):
    assert_alike(render(server, save(Image.fromarray(photo()).convert("CMYK"), "TIFF")), photo())


@pytest.mark.parametrize("mode", ["RGB", "YCbCr", "L", "CMYK"])
def test_jpeg_strips_with_shared_tables(server, mode):
    picture = Image.fromarray(photo()).convert(mode)
    file = save(picture, "TIFF", compression="jpeg", quality=95, strip_size=2000)
    assert_alike(render(server, file), picture, worst=16, mean=2)


def in_one_jpeg_strip(strip, tables=b""):
    tables = b"\xff\xd8" + tables + jpegs.END
    settings = {
        "compression": "jpeg",
        "photometric": "ycbcr",
        "subsampling": (1, 1),
        "jpegtables": tables,
    }
    return tiff(iter([strip]), shape=photo().shape, dtype="uint8", **settings)


def test_a_restart_interval_in_the_shared_tables_does_not_count(server):
    file = in_one_jpeg_strip(jpegs.cjpeg(photo(), "-sample 1x1"), jpegs.segment(0xDD, b"\0\2"))
    assert_alike(render(server, file), photo(), worst=24, mean=3)


def test_a_jpeg_strip_of_several_scans_is_named(cpu):
    file = in_one_jpeg_strip(jpegs.cjpeg(photo(), "-sample 1x1", "0; 1; 2;"))
    assert "several scans" in cpu.resize(file).problem(415, "unsupported_format")


def test_subsampled_jpeg_tiles(server):
    file = tiff(photo(), compression="jpeg", compressionargs={"level": 95}, tile=(32, 32))
    assert_alike(render(server, file), photo(), worst=60, mean=3)


@pytest.mark.parametrize("layout", ["one strip", "LZW with a predictor", "tiles"])
@pytest.mark.parametrize("channels", [[0, 1, 2, 3], [1, 3]])
def test_straight_alpha(server, channels, layout):
    samples = cutout()[..., channels]
    photometric = "rgb" if len(channels) == 4 else "minisblack"
    file = tiff(samples, photometric=photometric, extrasamples=["unassalpha"], **LAYOUTS[layout])
    assert_alike(render(server, file), samples, worst=1)


def test_premultiplied_alpha(server):
    samples = np.asarray(Image.fromarray(cutout()).convert("RGBa"))
    file = tiff(samples, photometric="rgb", extrasamples=["assocalpha"])
    assert_alike(render(server, file), cutout(), worst=2)


def test_an_extra_channel_that_is_not_alpha(server):
    file = tiff(cutout(), photometric="rgb", extrasamples=["unspecified"])
    assert_alike(render(server, file), photo())


@pytest.mark.parametrize("layout", ["one strip", "big-endian", "deflated tiles with a predictor"])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floats_are_linear_light(server, dtype, layout):
    file = tiff(linear(photo()).astype(dtype), photometric="rgb", **LAYOUTS[layout])
    assert_alike(render(server, file), photo(), worst=1)


def test_the_first_page_is_taken(server):
    assert_alike(render(server, animate([photo(), flat(BLUE, 90, 90)], "TIFF")), photo())


@pytest.mark.parametrize("compression", ["lzw", "zlib", "packbits", "zstd", None])
@pytest.mark.parametrize("size", [(700, 400), (100_000, 2), (1, 100_000)], ids=str)
def test_a_strip_that_is_unpacked_in_several_batches(cpu, size, compression):
    picture = photo(*size)
    file = tiff(picture, photometric="rgb", compression=compression, rowsperstrip=size[1])
    assert_alike(render(cpu, file), picture)


def test_zstandard_as_libtiff_writes_it(server):
    file = save(photo(), "TIFF", compression="zstd", strip_size=2000)
    assert_alike(render(server, file), photo())


def test_planar_jpeg_tiles(server):
    planes = np.moveaxis(photo(), 2, 0)
    tiles = [save(plane, "JPEG", quality=95) for plane in np.pad(planes, [(0, 0), (0, 3), (0, 3)])]
    tags = {Tag.Compression: 7, Tag.PlanarConfiguration: 2, Tag.TileWidth: 64, Tag.TileLength: 48}
    file = tiffs.build(tiffs.describe(photo()) | tags, tiles)
    assert_alike(render(server, file), photo(), worst=24, mean=2)


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits"])
@pytest.mark.parametrize("rows", [45, 15])
@pytest.mark.parametrize(
    "missing",
    [[Tag.StripByteCounts], [Tag.RowsPerStrip], [Tag.StripByteCounts, Tag.RowsPerStrip]],
    ids=["counts", "rows", "both"],
)
def test_missing_strip_tags(cpu, missing, rows, compression):
    tags, strips = tiffs.take_apart(tiff(photo(), compression=compression, rowsperstrip=rows))
    file = tiffs.build(tags | dict.fromkeys(missing), strips)
    assert_alike(render(cpu, file), photo())


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits", "zstd"])
def test_a_strip_that_ends_too_soon(cpu, compression):
    tags, [strip] = tiffs.take_apart(tiff(photo(), compression=compression))
    cpu.resize(tiffs.build(tags, [strip[: len(strip) // 2]])).problem(422, "broken_image")


def lab_and_its_colors():
    """L*, a* and b*, and what Little CMS makes of them."""
    profiles = [ImageCms.createProfile(name) for name in ["sRGB", "LAB"]]
    muted = Image.fromarray(photo() // 2 + 64)
    lab = ImageCms.profileToProfile(muted, *profiles, outputMode="LAB")
    exact = ImageCms.Flags.NOOPTIMIZE
    colors = ImageCms.profileToProfile(lab, *profiles[::-1], outputMode="RGB", flags=exact)
    stored = tifffile.imread(io.BytesIO(save(lab, "TIFF")))
    return np.dstack([stored[..., 0] / 2.55, stored[..., 1:].view(np.int8)]), colors


CIELAB, ICCLAB = 8, 9
# The steps of L*, a* and b* in one unit, and the level at which each is zero.
LAB_ENCODINGS = {
    (CIELAB, 8): ([2.55, 1, 1], [0, 0, 0]),
    (CIELAB, 16): ([655.35, 256, 256], [0, 0, 0]),
    (ICCLAB, 8): ([2.55, 1, 1], [0, 128, 128]),
    (ICCLAB, 16): ([652.8, 256, 256], [0, 32768, 32768]),
}


def lab_file(lab, photometric=CIELAB, bits=8, more_tags=()):
    steps, zero = LAB_ENCODINGS[photometric, bits]
    levels = (lab * steps + zero).round().astype(int).astype(f"<u{bits // 8}")
    tags = tiffs.describe(levels) | {Tag.PhotometricInterpretation: photometric} | dict(more_tags)
    return tiffs.build(tags, [levels.tobytes()])


@pytest.mark.parametrize(("photometric", "bits"), LAB_ENCODINGS)
def test_lab(server, photometric, bits):
    lab, colors = lab_and_its_colors()
    assert_alike(render(server, lab_file(lab, photometric, bits)), colors, worst=2, mean=0.5)


def test_lab_with_a_white_point_of_d65(cpu):
    red_under_d65 = np.full((4, 4, 3), [53.2408, 80.0925, 67.2032])
    white_point = {Tag.WhitePoint: [Fraction(3127, 10_000), Fraction(3290, 10_000)]}
    file = lab_file(red_under_d65, bits=16, more_tags=white_point)
    assert_alike(render(cpu, file), flat((255, 0, 0), 4, 4), worst=1)
