"""`colorspace` keeps the colours that sRGB lacks, and tags the result as Display P3."""

import io
import json

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from service import Server

from . import profiles
from .archives import variants
from .checks import assert_alike, assert_color, assert_grid, frames, opened, render, resize, rgba
from .drawing import animate, cutout, deep, flat, grid, photo, save
from .files import WRITERS, svg
from .profiles import gamma, matrix, to_srgb
from .test_color import ADOBE, ADOBE_IN_SRGB, COLORS, P3, RGB_PROFILES, TAGGED, with_code_points

SRGB = RGB_PROFILES["sRGB"]
# In P3, all but the last lie outside sRGB.
VIVID = [[(255, 0, 0), (241, 0, 0), (0, 220, 40), (90, 120, 160)]]
RED_IN_P3 = (234, 51, 35)
OUTPUTS = {
    "jpeg": {"format": "jpeg", "quality": 98},
    "progressive jpeg": {"format": "jpeg", "quality": 98, "progressive": True},
    "jpeg of a size": {"format": "jpeg", "quality": 98, "max_bytes": 50_000},
    "png": {"format": "png"},
    "palette png": {"format": "png", "palette": True},
    "webp": {"format": "webp", "quality": 98},
    "lossless webp": {"format": "webp", "lossless": True},
    "avif": {"format": "avif", "quality": 95},
}
WIDE = save(grid(VIVID), "PNG", icc_profile=P3)


def converted(picture, source, target=P3):
    if isinstance(picture, np.ndarray):
        picture = Image.fromarray(picture)
    spaces = io.BytesIO(source), io.BytesIO(target)
    return np.asarray(ImageCms.profileToProfile(picture, *spaces, outputMode="RGB"))


def is_p3(file):
    """A result that is not must be untagged, or tagged as sRGB."""
    picture = opened(file)
    if picture.format == "AVIF":
        return b"colrnclx\0\x0c\0\x0d" in file
    if not picture.info.get("icc_profile"):
        return False
    assert_alike(converted(photo(), picture.info["icc_profile"]), photo(), worst=1)
    return True


def in_p3(server, source, **options):
    file = resize(server, source, **{"format": "png", "colorspace": "p3"} | options).body
    assert is_p3(file)
    return rgba(file)


@pytest.fixture(scope="module")
def shop(device, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "red.png").write_bytes(save(flat((255, 0, 0), 8, 4), "PNG"))
    settings = 'watermarks.red.file = "red.png"\nwatermarks.tiled = {file = "red.png", tile = true}'
    with Server(folder, settings, device=device) as server:
        yield server.wait_until_ready()


@pytest.mark.parametrize("colorspace", ["p3", "auto"])
@pytest.mark.parametrize("output", OUTPUTS)
def test_each_output(server, output, colorspace):
    assert_grid(in_p3(server, WIDE, colorspace=colorspace, **OUTPUTS[output]), VIVID, 5)


@pytest.mark.parametrize("output", ["png", "palette png", "webp", "lossless webp", "avif"])
def test_with_alpha_and_metadata(server, output):
    tags = Image.Exif()
    tags[ExifTags.Base.Artist] = "Ann"
    source = save(cutout(), "PNG", icc_profile=P3, exif=tags)
    result = in_p3(server, source, metadata="keep", **OUTPUTS[output])
    assert_alike(result, cutout(), worst=60, mean=4)


@pytest.mark.parametrize("container", TAGGED)
def test_p3_in_each_container(server, container):
    assert_grid(in_p3(server, TAGGED[container](grid(VIVID), P3), colorspace="auto"), VIVID, 4)


@pytest.mark.parametrize("container", TAGGED)
def test_adobe_rgb_in_each_container(server, container):
    colors = [[(40, 170, 90), (70, 160, 190), *COLORS[0]]]
    result = in_p3(server, TAGGED[container](grid(colors), ADOBE), colorspace="auto", width=48)
    assert_grid(result, converted(grid(colors, 1), ADOBE), 10)


@pytest.mark.parametrize("container", ["jpeg", "png", "16-bit png"])
@pytest.mark.parametrize("name", RGB_PROFILES)
def test_profiles_agree_with_little_cms(server, name, container):
    file = TAGGED[container](photo(), RGB_PROFILES[name])
    decode = "device" if container != "16-bit png" and name != "table" else "host"
    expected = converted(opened(file), RGB_PROFILES[name])
    assert_alike(in_p3(server, file, decode=decode), expected, worst=32, mean=1)


@pytest.mark.parametrize("kind", WRITERS)
def test_an_srgb_source_looks_the_same(server, kind):
    file = WRITERS[kind](grid(COLORS))
    assert_grid(in_p3(server, file), converted(grid(COLORS, 1), SRGB), 4)


@pytest.mark.parametrize("kind", WRITERS)
def test_auto_leaves_an_srgb_source_alone(server, kind):
    file = WRITERS[kind](grid(COLORS))
    plain = resize(server, file, format="png").body
    assert resize(server, file, format="png", colorspace="auto").body == plain


NARROW = {
    "sRGB": save(photo(), "JPEG", icc_profile=SRGB),
    "another curve": save(photo(), "JPEG", icc_profile=matrix(profiles.SRGB, gamma(1.8))),
    "grey": save(photo()[..., 0], "JPEG", icc_profile=profiles.grey(gamma(1.4))),
    "broken": save(photo(), "JPEG", icc_profile=P3[:200]),
    "for another model": save(photo()[..., 0], "JPEG", icc_profile=P3),
    "inks without a profile": save(Image.fromarray(photo()).convert("CMYK"), "JPEG"),
}


@pytest.mark.parametrize("source", NARROW)
def test_auto_needs_a_wider_gamut(server, source):
    file = server.resize(NARROW[source], colorspace="auto").body
    assert file == server.resize(NARROW[source]).body
    assert not is_p3(file)


@pytest.mark.parametrize("output", ["jpeg", "png", "webp", "avif"])
def test_grey_stays_grey(server, output):
    greys = [[(level,) * 3 for level in [0, 30, 128, 255]]]
    source = save(grid(greys)[..., 0], "PNG")
    assert_grid(render(server, source, colorspace="p3", format=output, quality=95), greys, 2)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk(server, kind):
    samples = np.dstack([photo(), photo()[::-1, :, 0] // 3])
    inks = Image.frombytes("CMYK", (61, 45), samples.tobytes())
    file = save(inks, kind, icc_profile=profiles.cmyk())
    result = in_p3(server, file, colorspace="auto", decode="host")
    assert_alike(result, converted(opened(file), profiles.cmyk()), worst=8, mean=1.5)


@pytest.mark.parametrize("container", ["png", "avif", "heic"])
def test_code_points(server, container):
    file = with_code_points(container, deep(grid(VIVID)), 12, 13)
    assert_grid(in_p3(server, file, colorspace="auto"), VIVID, 4)


def test_jpeg_xl(server):
    file = bytes(imagecodecs.jpegxl_encode_jpeg(TAGGED["jpeg"](grid(VIVID), P3)))
    assert_grid(in_p3(server, file, colorspace="auto"), VIVID, 4)


@pytest.mark.parametrize("container", ["png", "avif", "heic"])
@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_hdr_keeps_more_of_its_colour(server, container, transfer):
    signals = np.array([[(0.4, 0.4, 0.4), (0.45, 0.4, 0.35), (0.5, 0, 0)]])
    file = with_code_points(container, grid(signals * 65535, dtype=np.uint16), 12, transfer)
    wide = in_p3(server, file, colorspace="auto")[8:9, 8::16, :3]
    narrow = render(server, file)[8:9, 8::16, :3]
    assert_alike(to_srgb(wide[:, :2].astype(np.uint8), P3), narrow[:, :2], worst=3)
    # The reddest that sRGB has would have a fifth as much green.
    assert wide[0, 2, 1] < wide[0, 2, 0] / 10


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "AVIF"])
@pytest.mark.parametrize("options", [{}, {"max_bytes": 50_000}], ids=str)
def test_an_animation_is_srgb(server, kind, options):
    """Chromium ignores the profile of an animated WebP."""
    shown = [flat(color) for color in COLORS[0]]
    source = animate(shown, kind, icc_profile=P3, duration=50, lossless=True, quality=100, speed=10)
    file = resize(server, source, colorspace="p3", format="webp", quality=98, **options).body
    assert not is_p3(file)
    for frame, color in zip(frames(file)[0], converted(grid(COLORS, 1), P3, SRGB)[0], strict=True):
        assert_color(frame, color, 5)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "AVIF"])
def test_the_first_frame_alone_stays_wide(server, kind):
    shown = [grid(VIVID), grid(COLORS)]
    source = animate(shown, kind, icc_profile=P3, duration=50, lossless=True, quality=100, speed=10)
    options = {"format": "webp", "quality": 98, "animated": False}
    assert_grid(in_p3(server, source, colorspace="auto", **options), VIVID, 5)


@pytest.mark.parametrize("colorspace", ["p3", "auto"])
def test_a_gif_is_srgb(server, colorspace):
    options = {"format": "gif", "padding": 2, "background": "red"}
    file = resize(server, WIDE, colorspace=colorspace, **options).body
    assert file == resize(server, WIDE, **options).body


@pytest.mark.parametrize("container", ["jpeg", "png"])
@pytest.mark.parametrize("profile", ["Display P3", "Adobe RGB", "sRGB"])
def test_variants_in_both_spaces(server, container, profile):
    icc = RGB_PROFILES[profile]
    source = TAGGED[container](grid(COLORS, 128), icc)
    options = {"widths": "256,64,32", "formats": "gif,png,avif", "quality": 95}
    files = variants(server, source, colorspace="p3", **options)
    for width in [256, 64, 32]:
        assert_grid(rgba(files[f"{width}.gif"]), converted(grid(COLORS, 1), icc, SRGB), 5)
        for name in [f"{width}.png", f"{width}.avif"]:
            assert is_p3(files[name])
            assert_grid(rgba(files[name]), converted(grid(COLORS, 1), icc), 5)


@pytest.mark.parametrize("profile", ["Display P3", "sRGB"])
def test_the_placeholder_is_srgb(server, profile):
    source = TAGGED["jpeg"](flat(COLORS[0][0], 800, 600), RGB_PROFILES[profile])
    manifest = json.loads(variants(server, source, widths=300, colorspace="p3")["manifest.json"])
    mean = np.array([*bytes.fromhex(manifest["color"][1:]), 255])
    assert_color(mean, converted(grid(COLORS, 1), RGB_PROFILES[profile], SRGB)[0, 0], 2)


@pytest.mark.parametrize("container", ["jpeg", "png"])
def test_linear_light(server, container):
    stripes = np.tile(np.uint8([[(255, 0, 0), (0, 255, 0)]]), (16, 32, 1))
    result = in_p3(server, TAGGED[container](stripes, P3), width=16, linear=True)
    assert_color(result[:, 4:-4], (188, 188, 0), 3)


@pytest.mark.parametrize(
    "options",
    [{"blur": 1}, {"sharpen": 1}, {"pixelate": 4}, {"width": 32}, {"flip": "vertical"}],
    ids=str,
)
def test_no_step_clips_the_colours(server, options):
    assert_grid(in_p3(server, WIDE, **options), VIVID, 2)


@pytest.mark.parametrize(
    "options", [{"grayscale": True}, {"saturation": 0.3}, {"contrast": 1.5}], ids=str
)
def test_adjusting_an_srgb_source_looks_the_same_in_p3(server, options):
    source = save(grid(VIVID), "PNG")
    plain = opened(resize(server, source, **options).body).convert("RGB")
    result = render(server, source, colorspace="p3", **options)
    assert_alike(result, converted(plain, SRGB), worst=2)


@pytest.mark.parametrize("options", [{"padding": 4}, {"radius": "max"}], ids=str)
@pytest.mark.parametrize("source", [WIDE, save(photo(), "PNG")], ids=["P3", "sRGB"])
def test_the_background_is_srgb(server, source, options):
    assert_color(in_p3(server, source, background="red", **options)[0, 0], RED_IN_P3, 1)


def test_the_background_under_transparency(server):
    assert_color(in_p3(server, svg(""), background="red"), RED_IN_P3, 1)


def test_blurred_padding_stays_wide(server):
    source = save(flat((255, 0, 0)), "PNG", icc_profile=P3)
    assert_color(in_p3(server, source, padding=8, background="blur"), (255, 0, 0), 1)


@pytest.mark.parametrize("name", ["red", "tiled"])
def test_a_watermark_is_srgb(shop, name):
    for colorspace, red in [("p3", RED_IN_P3), ("srgb", (255, 0, 0)), ("auto", RED_IN_P3)]:
        assert_color(render(shop, WIDE, watermark=name, colorspace=colorspace)[-2, -4], red, 1)


def test_text_is_srgb(server):
    source = save(flat((0, 0, 0), 96, 96), "PNG", icc_profile=P3)
    pixels = in_p3(server, source, text="H", text_size=64, text_color="red").reshape(-1, 4)
    assert_color(pixels[pixels[:, 0].argmax()], RED_IN_P3, 1)


@pytest.mark.parametrize("output", ["jpeg", "png", "webp", "avif"])
def test_equal_requests_give_equal_bytes(start, cpu, output):
    options = {"format": output, "colorspace": "p3"}
    assert resize(start(), WIDE, **options).body == resize(cpu, WIDE, **options).body


@pytest.mark.parametrize("output", ["jpeg", "png", "webp", "avif"])
def test_a_result_can_be_a_source(server, output):
    first = resize(server, WIDE, colorspace="p3", **OUTPUTS[output]).body
    assert_grid(in_p3(server, first, colorspace="auto"), VIVID, 5)


def from_a_camera(space, index, endian="<", **settings):
    tags = Image.Exif()
    tags.endian = endian
    tags[ExifTags.Base.WhitePoint] = (0.313, 0.329)
    tags[ExifTags.Base.PrimaryChromaticities] = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
    details = tags.get_ifd(ExifTags.IFD.Exif)
    details.update({ExifTags.Base.ColorSpace: space, ExifTags.Base.Gamma: 2.2})
    if index:
        details[ExifTags.IFD.Interop] = {ExifTags.Interop.InteropIndex: index}
    return save(grid(COLORS), "JPEG", quality=98, subsampling=0, exif=tags, **settings)


@pytest.mark.parametrize("stated", [(0xFFFF, "R03"), (0xFFFF, "R03", ">"), (2, None)], ids=str)
def test_adobe_rgb_stated_in_exif(server, stated):
    file = from_a_camera(*stated)
    assert_grid(render(server, file), ADOBE_IN_SRGB, 3)
    assert_grid(in_p3(server, file, colorspace="auto"), converted(grid(COLORS, 1), ADOBE), 3)


@pytest.mark.parametrize("stated", [(1, "R98"), (1, "R03"), (0xFFFF, "R98"), (0xFFFF, "")], ids=str)
def test_exif_that_does_not_state_adobe_rgb(server, stated):
    assert_grid(render(server, from_a_camera(*stated), colorspace="auto"), COLORS, 2)


@pytest.mark.parametrize("profile", [SRGB, P3], ids=["sRGB", "P3"])
def test_a_profile_wins_over_exif(server, profile):
    file = from_a_camera(0xFFFF, "R03", icc_profile=profile)
    assert_grid(render(server, file, colorspace="auto"), COLORS, 2)


@pytest.mark.parametrize("stated", [(0xFFFF, "R03"), (2, None)], ids=str)
def test_kept_exif_no_longer_states_adobe_rgb(server, exiftool, stated):
    file = resize(server, from_a_camera(*stated), metadata="keep", quality=98).body
    assert_grid(render(server, file), ADOBE_IN_SRGB, 4)
    names = {name.partition(":")[2] for name in exiftool.read(file, "EXIF")}
    assert not names & {"InteropIndex", "WhitePoint", "PrimaryChromaticities", "Gamma"}
