"""With `gain_map`, an HDR JPEG stays one.

The maps here repeat their picture's red, so a result's map must repeat the result's, whatever was
done to it.
"""

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from service import Server

from . import profiles
from .archives import variants
from .checks import assert_alike, opened, resize, rgba
from .drawing import flat, linear, noise, photo, save
from .files import exif
from .gain_maps import (
    ISO_PREFIX,
    field,
    has_map,
    in_iso,
    in_xmp,
    joined,
    levels,
    map_of,
    shown_by_libultrahdr,
    shown_by_libvips,
    stops,
)
from .jpegs import END, SOS, offsets
from .test_color import P3
from .xmp import sequence

PICTURE = np.asarray(Image.fromarray(photo(64, 48, grain=0)).resize((256, 192), Image.BICUBIC))
LABELS = {"XMP": [in_xmp], "ISO": [in_iso], "both": [in_xmp, in_iso]}


def jpeg(pixels, **settings):
    return save(pixels, "JPEG", **{"quality": 95, "subsampling": 0} | settings)


def reduced(pixels, size=(64, 48)):
    return Image.fromarray(pixels).resize(size, Image.LANCZOS)


def hdr(picture=PICTURE, gains=None, labels="both", saved=None, **numbers):
    gains = reduced(picture[..., 0]) if gains is None else gains
    segments = [label(**numbers) for label in LABELS[labels]]
    return joined(jpeg(picture, **saved or {}), jpeg(gains), *segments)


SOURCE = hdr()
# Its gain is the highest everywhere, and no gain is level 85.
BRIGHT = hdr(gains=flat((255,) * 3, 64, 48)[..., 0], least=-1)


def kept(server, source, **options):
    """Pillow takes a result for MPO or for JPEG, so `resize` cannot check it."""
    reply = server.resize(source, **{"gain_map": True, "quality": 95} | options)
    assert reply.status == 200, reply
    assert reply.headers["Content-Type"] == "image/jpeg"
    assert reply.route["resize"] == ("host" if server.device == "cpu" else "device")
    return reply.body


def assert_follows(file):
    """The second bound is looser, since libultrahdr shifts a coarse map as it enlarges it."""
    red = rgba(file)[..., 0]
    assert np.abs(levels(file)[..., 0] - red).mean() < 3
    assert np.abs(stops(file)[..., 1] - red / 255 * 2).mean() < 0.08


@pytest.fixture(scope="module")
def shop(device, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "mark.png").write_bytes(save(flat((150, 150, 150), 40, 24), "PNG"))
    with Server(folder, 'watermarks.mark.file = "mark.png"', device=device) as server:
        yield server.wait_until_ready()


def test_a_grey_map_stays_grey(server):
    file = kept(server, SOURCE)
    assert opened(map_of(file)).mode == "L"
    assert np.abs(stops(file, shown_by_libvips) - stops(SOURCE, shown_by_libvips)).mean() < 0.03


@pytest.mark.parametrize("labels", LABELS)
def test_it_looks_the_same_in_hdr(server, labels):
    source = hdr(labels=labels, least=-0.5, most=[2.5], gamma=1.5)
    before, after = (shown_by_libultrahdr(it) for it in [source, kept(server, source)])
    assert before.max() > 2
    assert np.abs(np.log2(after / before)).mean() < 0.03


@pytest.mark.parametrize(
    "options",
    [
        {"width": 200},
        {"width": 61},
        {"width": 40},
        {"width": 500, "enlarge": True},
        {"width": 50, "height": 120, "fit": "cover", "gravity": "east"},
        {"width": 90, "height": 30, "fit": "cover", "gravity": "smart"},
        {"width": 60, "height": 150, "fit": "fill"},
        {"crop": "101,33,90,71"},
        {"crop": "101,33,90,71", "rotate": 90, "flip": "vertical", "width": 70},
        {"rotate": 180},
        {"flip": "horizontal"},
        {"width": 100, "linear": True},
        {"width": 100, "progressive": True},
        {"width": 100, "blur": 6},
        {"width": 100, "sharpen": 1},
    ],
    ids=str,
)
def test_the_map_follows_the_picture(server, options):
    file = kept(server, SOURCE, **options)
    assert_follows(file)
    assert_alike(file, resize(server, SOURCE, quality=95, **options).body)


@pytest.mark.parametrize("options", [{}, {"crop": "20,70,120,90", "rotate": 270}], ids=str)
@pytest.mark.parametrize("turn", range(1, 9))
def test_each_orientation(server, turn, options):
    assert_follows(kept(server, hdr(saved={"exif": exif(turn)}), width=100, **options))


@pytest.mark.parametrize("size", [(256, 192), (85, 64), (37, 29), (512, 384)], ids=str)
def test_a_map_of_any_size(server, size):
    source = hdr(gains=reduced(PICTURE[..., 0], size))
    assert_follows(kept(server, source, crop="30,20,200,150", width=100))


def test_a_trimmed_border(server):
    framed = np.pad(PICTURE, [(16, 48), (64, 0), (0, 0)], constant_values=255)
    file = kept(server, hdr(framed, framed[..., 0]), trim=True)
    assert opened(file).size == (256, 192)
    assert_follows(file)


@pytest.mark.parametrize("size", [(1, 1), (2, 90), (90, 1), (7, 5)], ids=str)
def test_a_tiny_result(server, size):
    file = kept(server, BRIGHT, width=size[0], height=size[1], fit="fill")
    assert np.abs(stops(file) - 2).max() < 0.15


@pytest.mark.parametrize("labels", LABELS)
def test_a_gain_for_each_colour(server, labels):
    source = hdr(gains=reduced(PICTURE), labels=labels, most=[1, 2, 3])
    file = kept(server, source, width=120, rotate=90)
    assert np.allclose(field(file, "max-content-boost"), [2, 4, 8])
    assert np.abs(levels(file) - rgba(file)[..., :3]).mean() < 4


def test_readers_of_either_standard_agree(server, exiftool):
    file = kept(server, hdr(labels="ISO", least=-0.5, most=[2.5], gamma=1.5), width=100)
    for_xmp = file.replace(ISO_PREFIX, ISO_PREFIX.upper())
    assert np.abs(stops(for_xmp) - stops(file)).max() < 0.001
    tags = exiftool.read(file)
    start, length = tags["MPImage2:MPImageStart"], tags["MPImage2:MPImageLength"]
    assert (tags["MPImage1:MPImageLength"], file[start:]) == (start, map_of(file))
    assert start + length == len(file)
    assert f'Item:Length="{length}"'.encode() in file[:start]


def test_fractions_that_use_all_their_bits(server):
    assert_follows(kept(server, hdr(labels="ISO", denominator=2_000_000_000), width=100))


def test_what_libultrahdr_writes(server):
    light = linear(PICTURE) * np.linspace(1, 6, 256)[:, None]
    scene = np.dstack([light, np.ones((192, 256))]).astype(np.float16)
    source = bytes(imagecodecs.ultrahdr_encode(scene, level=98))
    file = kept(server, source, flip="horizontal")
    before, after = (shown_by_libultrahdr(it) for it in [source, file])
    assert np.abs(after[:, ::-1] - before).mean() < 0.03 * before.mean()


def test_the_map_is_not_taken_for_colours(server):
    gains = jpeg(reduced(PICTURE[..., 0]), icc_profile=profiles.grey(profiles.gamma(1)))
    assert_follows(kept(server, joined(jpeg(PICTURE), gains, in_xmp()), width=100))


def test_with_wide_color(server):
    file = kept(server, hdr(saved={"icc_profile": P3}), colorspace="auto", width=100)
    assert opened(file).info["icc_profile"]
    assert np.abs(levels(file)[..., 0] - rgba(file)[..., 0]).mean() < 4


@pytest.mark.parametrize(
    "options",
    [
        {"padding": 24},
        {"width": 128, "height": 300, "fit": "contain"},
        {"radius": "max"},
        {"padding": 24, "colorspace": "p3", "background": "orange"},
    ],
    ids=str,
)
def test_the_background_has_no_gain(server, options):
    gains = levels(kept(server, BRIGHT, **options))
    assert np.abs(gains[:8, :8] - 85).max() <= 2
    assert gains[len(gains) // 2, gains.shape[1] // 2].min() >= 253


def test_no_gain_goes_by_the_gamma(server):
    file = kept(server, hdr(least=-1, gamma=0.5), padding=24)
    assert np.abs(stops(file)[:8, :8]).max() < 0.03


def test_a_watermark_has_no_gain(shop):
    gains = stops(kept(shop, BRIGHT, watermark="mark"))
    assert np.abs(gains[-16:, -32:]).max() < 0.1
    assert np.abs(gains[:100] - 2).max() < 0.1


def test_text_has_no_gain(server):
    gains = levels(kept(server, BRIGHT, text="H", text_size=150, text_gravity="center"))
    assert (np.abs(gains - 85) < 6).mean() > 0.02


@pytest.mark.parametrize("options", [{"pixelate": 16}, {"blur": 8}], ids=str)
def test_what_is_hidden_does_not_show_in_the_map(server, options):
    source = hdr(gains=noise(256, 192))
    assert levels(kept(server, source)).std() > 50
    assert levels(kept(server, source, **options)).std() < 8


def test_grayscale_is_grey_in_hdr(server):
    file = kept(server, hdr(gains=reduced(PICTURE)), grayscale=True)
    assert np.ptp(stops(file), axis=2).max() < 0.05


@pytest.mark.parametrize("options", [{}, {"padding": 4}], ids=str)
def test_max_bytes_counts_the_map(server, options):
    grainy = photo(256, 192, grain=12)
    source = hdr(grainy, grainy[..., 0])
    file = kept(server, source, max_bytes=9000, **options)
    assert 6000 < len(file) <= 9000
    assert len(map_of(file)) < len(file) / 2


@pytest.mark.parametrize("metadata", ["rights", "keep"])
def test_with_rights(server, exiftool, metadata):
    private = "<photoshop:City>Hidden</photoshop:City>"
    gains = jpeg(reduced(PICTURE[..., 0]), comment="Hidden")
    rights = sequence("dc:creator", "Ann") + private
    file = kept(server, joined(jpeg(PICTURE), gains, in_xmp(), rights=rights), metadata=metadata)
    assert_follows(file)
    assert_follows(file.replace(ISO_PREFIX, ISO_PREFIX.upper()))
    assert exiftool.read(file)["XMP-dc:Creator"] == "Ann"
    assert b"Hidden" not in file


def test_variants(server):
    options = {"widths": "200,90,45", "formats": "jpeg,webp", "quality": 95, "gain_map": True}
    files = variants(server, hdr(saved={"exif": exif(3)}), **options)
    for width in [200, 90, 45]:
        assert_follows(files[f"{width}.jpeg"])
        assert b"hdrgm" not in files[f"{width}.webp"]


def test_a_result_can_be_a_source(server):
    assert_follows(kept(server, kept(server, SOURCE, rotate=90), width=100))


def test_equal_requests_give_equal_bytes(server):
    assert len({kept(server, SOURCE, width=100, padding=3) for _ in range(3)}) == 1


def test_other_pictures_and_a_video_in_the_file(server):
    preview = jpeg(flat((9, 9, 9)))
    source = joined(jpeg(PICTURE), jpeg(reduced(PICTURE[..., 0])), in_xmp(), between=preview)
    file = kept(server, source + b"\0\0\0\x10ftypmp42" + noise(64, 64).tobytes(), width=100)
    assert_follows(file)
    assert file.endswith(map_of(file))


def test_it_is_dropped_unless_asked_for(server):
    file = resize(server, SOURCE, metadata="keep").body
    assert not has_map(file)
    assert b"hdrgm" not in file


@pytest.mark.parametrize("output", ["png", "webp", "avif", "gif"])
def test_it_changes_nothing_in_other_formats(server, output):
    options = {"format": output, "width": 40}
    asked = resize(server, SOURCE, gain_map=True, **options)
    assert asked.body == resize(server, SOURCE, **options).body


def with_map(gains, *labels):
    return joined(jpeg(PICTURE), gains, *labels or [in_xmp()])


GAINS = jpeg(noise(64, 48))
WITHOUT_A_MAP = {
    "plain": jpeg(PICTURE),
    "png": save(PICTURE, "PNG"),
    "a stereo pair": joined(jpeg(PICTURE), jpeg(PICTURE)),
    "lost": SOURCE[: SOURCE.index(END) + len(END)],
    "cut off": SOURCE[:-200],
    "cut off and ended": with_map(GAINS[:-1500] + END),
    "without a scan": with_map(GAINS[: offsets(GAINS, SOS)[0]] + END),
    "in CMYK": with_map(save(Image.new("CMYK", (64, 48)), "JPEG")),
    "a word for a number": with_map(GAINS, in_xmp(least="low")),
    "an infinite gain": with_map(GAINS, in_xmp(most=["inf"])),
    "gains in the wrong order": with_map(GAINS, in_xmp(least=3)),
    "a gamma of zero": with_map(GAINS, in_iso(gamma=0)),
    "a denominator of zero": with_map(GAINS, in_iso(denominator=0)),
    "from HDR to SDR": with_map(GAINS, in_xmp(more='hdrgm:BaseRenditionIsHDR="True"')),
}


@pytest.mark.parametrize("source", WITHOUT_A_MAP)
def test_without_a_sound_map_the_result_is_plain(server, source):
    file = WITHOUT_A_MAP[source]
    reply = server.resize(file, width=100, format="jpeg", gain_map=True)
    assert reply.body == server.resize(file, width=100, format="jpeg").body
    assert reply.status == 200
    assert "Pantograph-Warning" not in reply.headers


def test_a_map_beyond_the_limits_is_left_out(start, cpu):
    strict = start("limits.source_megapixels = 1")
    source = hdr(gains=np.zeros((1200, 1600), np.uint8))
    assert has_map(kept(cpu, source))
    assert not has_map(kept(strict, source))
