"""JPEG as cameras, phones, webcams and editors write it, against libjpeg-turbo's pixels."""

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from . import jpegs
from .checks import assert_alike, assert_color, assert_grid, opened, render
from .drawing import BLUE, QUADRANTS, animate, flat, photo, quadrants, save
from .files import patched
from .jpegs import cjpeg, offsets, segment, with_segments, without

BASELINE = [
    "-sample 1x1",
    "-sample 2x1",
    "-sample 1x2",
    "-sample 2x2",
    "-grayscale",
    "-grayscale -sample 2x2",
    "-optimize",
    "-restart 1",
    "-restart 1B",
    "-quality 100",
    "-quality 3",
    "-rgb",
    "-sample 2x2,2x1,1x2",
    "-sample 1x1,2x2,2x2",
]
PROGRESSIVE = ["-progressive", "-progressive -grayscale", "-progressive -restart 2B"]
ARITHMETIC = ["-arithmetic", "-arithmetic -progressive", "-arithmetic -restart 1"]
COARSE_CHROMA = ["-sample 4x1", "-sample 4x2", "-sample 1x4", "-sample 3x1"]


def place_for(flags):
    return "host" if flags in ARITHMETIC else "device"


def assert_as_libjpeg(actual, file):
    assert_alike(actual, file, worst=6, mean=0.8)


@pytest.mark.parametrize("flags", COARSE_CHROMA)
def test_coarse_chroma(server, flags):
    # libjpeg repeats these samples, and the kernels interpolate them.
    file = cjpeg(photo(), flags)
    assert_alike(render(server, file), file, worst=24, mean=4)


@pytest.mark.parametrize("flags", BASELINE + PROGRESSIVE + ARITHMETIC)
def test_coding(server, flags):
    file = cjpeg(photo(), flags)
    assert_as_libjpeg(render(server, file, decode=place_for(flags)), file)


@pytest.mark.parametrize(
    "flags", ["-sample 1x1", "-sample 2x1", "-sample 2x2", "-progressive", "-sample 4x1"]
)
@pytest.mark.parametrize("size", [(80, 60), (40, 30), (20, 15)])
def test_a_reduced_decode_is_like_a_full_one(server, flags, size):
    file = cjpeg(Image.fromarray(photo(grain=0)).resize((323, 243)), flags)
    result = render(server, file, width=size[0], decode=place_for(flags))
    expected = opened(file).resize(size, Image.Resampling.LANCZOS)
    assert_alike(result, expected, worst=30, mean=3)


@pytest.mark.parametrize("flags", ["-sample 1x1", "-sample 2x1", "-sample 2x2", "-progressive"])
@pytest.mark.parametrize("size", [(330, 250), (334, 256), (336, 254), (329, 249)])
def test_what_a_lossless_crop_leaves_in_the_padding_does_not_show(server, flags, size):
    # A chroma sample that the edge cuts through holds some of both sides.
    beyond = (0, 0, 0) if size[0] % 2 else (200, 0, 0)
    pixels = np.full((256, 336, 3), beyond, np.uint8)
    pixels[: size[1], : size[0]] = 230
    file = cjpeg(pixels, f"-quality 100 {flags}")
    frame = offsets(file, 0xC2 if flags == "-progressive" else jpegs.SOF0)[0]
    file = patched(file, frame + 5, ">HH", size[1], size[0])
    for width in 80, 40, 20:
        result = render(server, file, width=width, decode=place_for(flags))
        assert_color(result, (230, 230, 230), within=2)


@pytest.mark.parametrize("size", [(1, 1), (1, 17), (17, 1), (7, 9), (16, 16), (17, 33)])
def test_sizes_around_a_block(server, size):
    file = cjpeg(photo(*size))
    assert_alike(render(server, file), file, worst=6)


@pytest.mark.parametrize("scans", ["0; 1; 2;", "0; 1 2;", "0 1 2: 0 0 0 0; 0: 1 5 0 0;"])
def test_several_scans(server, scans):
    file = cjpeg(photo(), scans=scans)
    assert_as_libjpeg(render(server, file, decode="host"), file)


def test_cmyk_as_adobe_writes_it(server):
    file = save(Image.fromarray(quadrants()).convert("CMYK"), "JPEG", quality=95)
    assert_grid(render(server, file, decode="host"), QUADRANTS, 3)


def test_ycck(server):
    inks = np.dstack([255 - photo(), photo()[..., 0] // 3])
    file = bytes(imagecodecs.jpeg8_encode(255 - inks, 95, colorspace="cmyk", outcolorspace="ycck"))
    assert opened(file).info["adobe_transform"] == 2
    assert_as_libjpeg(render(server, file, decode="host"), file)


def test_rgb_known_only_by_its_component_names(server):
    file = without(cjpeg(quadrants(), "-rgb"), jpegs.APP14)
    assert_grid(render(server, file), QUADRANTS, 3)


def test_a_webcam_frame_without_huffman_tables(server):
    file = cjpeg(photo(), "-sample 2x1")
    assert_as_libjpeg(render(server, without(file, jpegs.DHT), decode="host"), file)


def test_mpo_gives_its_first_picture(server):
    assert_grid(render(server, animate([quadrants(), flat(BLUE)], "MPO", quality=95)), QUADRANTS, 3)


def before(marker, extra):
    return lambda file: file[: offsets(file, marker)[0]] + extra + file[offsets(file, marker)[0] :]


HARMLESS = {
    "zeros after the end": lambda file: file + bytes(999),
    "a video after the end": lambda file: file + b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 9,
    "a gain map after the end": lambda file: file + cjpeg(flat(BLUE), "-grayscale"),
    "stray bytes before a table": before(jpegs.DQT, b"stray bytes"),
    "stray bytes before the scan": before(jpegs.SOS, bytes(3)),
    "fill bytes before a marker": before(jpegs.DQT, b"\xff" * 5),
    "an empty comment": before(jpegs.DQT, segment(0xFE, b"")),
    "a thumbnail in a segment": before(jpegs.DQT, segment(0xED, cjpeg(flat(BLUE)))),
    "garbled EXIF": lambda file: with_segments(
        file, segment(jpegs.APP1, b"Exif\0\0II*\0\xff\xff\xff\x7f")
    ),
    "no JFIF segment": lambda file: without(file, jpegs.APP0),
}
CUT_ENDINGS = {
    "no end marker": lambda file: file[:-2],
    "half an end marker": lambda file: file[:-1],
}
LONG_ENDINGS = {
    "stray bytes before the end marker": lambda file: file[:-2] + b"stray bytes" + jpegs.END,
    "zeros in place of the end marker": lambda file: file[:-2] + bytes(99),
}
FLAWS = HARMLESS | CUT_ENDINGS | LONG_ENDINGS


@pytest.mark.parametrize("flags", ["", "-restart 1", "-progressive", "-arithmetic"])
@pytest.mark.parametrize("flaw", FLAWS)
def test_flaws_that_lose_no_picture_data(server, flaw, flags):
    whole = cjpeg(photo(), flags)
    file = FLAWS[flaw](whole)
    if flags == "-arithmetic" and flaw in CUT_ENDINGS:
        # Only the end marker tells such a file from one that is cut off.
        assert server.resize(file).headers["Pantograph-Warning"] == "partial"
    else:
        assert "Pantograph-Warning" not in server.resize(file).headers
    assert_as_libjpeg(render(server, file, decode=place_for(flags)), whole)


def test_twelve_bits_are_named(cpu):
    file = bytes(imagecodecs.jpeg8_encode(photo().astype(np.uint16), bitspersample=12))
    assert "12-bit" in cpu.resize(file).problem(415, "unsupported_format")


def test_a_hierarchical_file_does_not_pass_for_its_first_frame(cpu):
    small = cjpeg(photo(64, 48))
    frame = small[offsets(small, jpegs.SOF0)[0] + 4 :][:15]
    file = with_segments(small, segment(0xDE, patched(frame, 1, ">HH", 96, 128)))
    assert "Hierarchical" in cpu.resize(file).problem(415, "unsupported_format")


def test_sampling_that_does_not_divide_is_named(cpu):
    file = cjpeg(photo(), "-sample 3x1,1x1,1x1")
    file = patched(file, offsets(file, jpegs.SOF0)[0] + 14, "B", 0x21)
    for reply in cpu.resize(file), cpu.post("/info", file):
        assert "Fractionally sampled" in reply.problem(415, "unsupported_format")


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_bits_that_are_no_huffman_code_are_refused(server, share):
    whole = cjpeg(photo(400, 300))
    at = int(len(whole) * share)
    at += whole[at - 1] == 0xFF
    server.resize(whole[:at] + b"\xff\x00" * 6 + whole[at:]).problem(422, "broken_image")


def test_a_short_jfif_segment_does_not_outrank_adobes(server):
    file = cjpeg(photo(), "-rgb")
    assert_as_libjpeg(render(server, with_segments(file, segment(jpegs.APP0, b"JFIF\0"))), file)


@pytest.mark.parametrize("quality", [40, 66, 75, 90])
@pytest.mark.parametrize("width", [200, 100])
def test_skipped_scans_leave_a_thumbnail_within_44_db_of_a_full_decode(server, quality, width):
    file = save(photo(816, 608), "JPEG", quality=quality, progressive=True)
    fast, full = (render(server, file, width=width, fast_decode=it) for it in [True, False])
    assert 10 * np.log10(255**2 / np.mean((fast - full)[..., :3] ** 2)) >= 44


@pytest.mark.parametrize("quality", [40, 90])
def test_scans_are_skipped_only_under_fast_decode_and_with_fine_steps(server, quality):
    files = [save(photo(408, 304), "JPEG", quality=quality, progressive=it) for it in [True, False]]
    for fast in [True, False]:
        progressive, baseline = (render(server, it, width=100, fast_decode=fast) for it in files)
        assert np.array_equal(progressive, baseline) == (not fast or quality == 40)


def test_a_progressive_file_with_a_script_of_its_own(server, tmp_path):
    script = tmp_path / "scans"
    bands = ["0-0,0,2", "1-9,0,3", "10-63,0,0", "0-0,2,1", "1-9,3,2", "1-4,2,1", "5-9,2,1"]
    bands += ["1-9,1,0", "0-0,1,0"]
    script.write_text("".join(f"{component}:{band};\n" for band in bands for component in range(3)))
    file = cjpeg(photo(131, 77), f"-scans {script} -restart 5B")
    assert_alike(render(server, file), render(server, cjpeg(photo(131, 77))))
