"""imgproxy's options and settings for metadata, colour, borders, tiles, formats and limits."""

import base64

import numpy as np
import pytest
from PIL import ExifTags, Image

from pictures.gain_maps import has_map, in_xmp, joined
from pictures.test_wide_color import WIDE, is_p3

from .samples import MAP, RED, WHITE, assert_shows, flat, opened, padded, save
from .test_imgproxy import HALF, get

BLUE = (0, 0, 255)
MODERN = {"Accept": "image/avif,image/webp,*/*"}


@pytest.fixture
def start_with(start, tmp_path):
    """Starts a server whose one file is `content`, by the name `map.png`."""

    def start_server(content, settings=""):
        (tmp_path / "map.png").write_bytes(content)
        local = f'[sources.local]\nlocation = "{tmp_path}"\n'
        return start(f"{local}[imgproxy]\nenabled = true\n{settings}")

    return start_server


def credited():
    exif = Image.Exif()
    exif[ExifTags.Base.Copyright] = "The owner"
    exif[ExifTags.Base.Make] = "Maker"
    return save(MAP, "JPEG", exif=exif.tobytes())


def kept(reply):
    return set(opened(reply).getexif().values()) & {"The owner", "Maker"}


def test_copyright_may_be_kept_alone(start_with):
    server = start_with(credited())
    assert kept(get(server, "w:60")) == set()
    assert kept(get(server, "kcr:1")) == {"The owner"}
    assert kept(get(server, "sm:0/kcr:0")) == {"The owner", "Maker"}
    server = start_with(credited(), "keep_copyright = true")
    assert kept(get(server, "w:60")) == {"The owner"}
    assert kept(get(server, "kcr:0")) == set()


def test_a_wide_gamut_may_be_kept(start_with):
    server = start_with(WIDE)
    assert is_p3(get(server, "scp:0").body)
    assert "icc_profile" not in opened(get(server, "scp:1")).info


def test_a_gain_map_may_be_kept(start_with):
    server = start_with(joined(save(MAP, "JPEG"), save(MAP[..., 0], "JPEG"), in_xmp()))
    assert has_map(get(server, "w:60/ph:1").body)
    assert not has_map(get(server, "w:60").body)


def test_options_that_find_nothing_to_keep_change_nothing(site):
    assert_shows(get(site, "ph:1/eth:1/scp:0/kcr:1"), MAP)


def test_trim_takes_a_colour_and_cuts_equally(site):
    assert_shows(get(site, "t:10:ffffff", "framed.png"), MAP)
    assert get(site, "t:10:00f", "framed.png").size == (150, 100)
    assert_shows(get(site, "t:10::1", "framed.png"), padded(MAP, 0, 0, 0, 10, WHITE))
    assert_shows(get(site, "t:10:::1", "framed.png"), padded(MAP, 0, 0, 10, 0, WHITE))
    assert_shows(get(site, "t:10:00f:1:1/t:10", "framed.png"), padded(MAP, 0, 0, 10, 10, WHITE))


def test_trim_finds_its_colour_away_from_the_corner(start_with):
    server = start_with(save(padded(MAP, 0, 7, 9, 0, BLUE)))
    assert_shows(get(server, "t:10:0000ff"), MAP)


def tiled(side, gap_x, gap_y):
    rows, columns = np.mgrid[:80, :120]
    across = (columns - gap_x // 2) % (side + gap_x) < side
    down = (rows - gap_y // 2) % (side + gap_y) < side
    return np.where((across & down)[..., None], RED, MAP)


def test_a_watermark_is_tiled_with_gaps(site):
    assert_shows(get(site, "wm:1:re"), flat(RED))
    assert_shows(get(site, "wm:1:re:-4:-4"), flat(RED))
    assert_shows(get(site, "wm:1:re:6:10"), tiled(10, 6, 10))
    assert_shows(get(site, "wm:1:soea:6:10/wm:1:re"), tiled(10, 6, 10))
    assert_shows(get(site, "wm:1:re:0.1:0.1:0.25"), tiled(20, 12, 8))
    assert_shows(get(site, "wm:1:re:3:5/w:60/dpr:2"), tiled(10, 6, 10))


def test_an_enforced_format_overrides_the_urls(start_imgproxy):
    server = start_imgproxy('enforced_formats = ["avif", "webp"]\nanimated = true')
    reply = get(server, "f:png", headers=MODERN)
    assert (opened(reply).format, reply.headers["Vary"]) == ("AVIF", "Accept")
    assert opened(get(server, "w:60", headers={"Accept": "image/webp"})).format == "WEBP"
    assert opened(get(server, "f:gif", "moving.gif", MODERN)).format == "WEBP"
    assert opened(get(server, "f:jpg")).format == "JPEG"


def test_preferred_formats(start_imgproxy):
    server = start_imgproxy('preferred_formats = ["jpeg", "webp"]')
    files = ["map.png", "clear.png", "map.webp", "map.png@png"]
    formats = [opened(get(server, "w:60", file)).format for file in files]
    assert formats == ["JPEG", "WEBP", "WEBP", "PNG"]


def test_default_qualities_give_way_to_the_urls(start_imgproxy):
    server = start_imgproxy('quality = 30\nformat_quality = ["jxl=50", "webp=20"]')

    def body(options):
        return get(server, options, "noise.png").body

    assert body("f:jpg") == body("f:jpg/q:30") != body("f:jpg/fq:jpg:80")
    assert body("f:webp") == body("f:webp/q:20") != body("f:webp/q:30")


def test_defaults_for_encoders_and_options(start_imgproxy):
    switches = "progressive = true\npalette = true\nauto_rotate = false\nreturn_attachment = true"
    server = start_imgproxy(switches)
    reply = get(server, "q:80", "sideways.jpg")
    assert (reply.size, opened(reply).info["progressive"]) == ((80, 120), 1)
    assert reply.headers["Content-Disposition"].startswith("attachment")
    assert get(server, "ar:1", "sideways.jpg").size == (120, 80)
    assert opened(get(server, "w:60")).mode == "P"


def test_another_argument_separator(start_imgproxy):
    server = start_imgproxy('argument_separator = ","\npresets = { half = "rs,fit,60,60" }')
    assert_shows(get(server, "pr,half", "map.png@png"), HALF)
    assert get(server, "w:60").status == 404


def test_a_file_name_may_follow_a_base64_source(start_imgproxy):
    server = start_imgproxy("base64_file_names = true")
    source = base64.urlsafe_b64encode(b"local:///map.png").decode()
    assert opened(server.get(f"/imgproxy/_/{source[:4]}/{source[4:]}.gif/a.b.jpg")).format == "GIF"
    assert_shows(server.get(f"/imgproxy/_/{source}"), MAP)


def test_only_allowed_options_are_taken_but_a_preset_may_use_any(start_imgproxy):
    server = start_imgproxy('allowed_options = ["w", "pr"]\npresets = { turned = "rot:90" }')
    assert get(server, "w:40/pr:turned", "map.png@jpg").size == (40, 60)
    assert {get(server, option).status for option in ("width:40", "rot:90", "raw:1")} == {404}


def test_limits_from_the_settings(start_imgproxy):
    server = start_imgproxy("max_src_resolution = 0.01\nmax_result_dimension = 60")
    assert_shows(get(server, "w:100"), HALF)
    for options in "w:10", "t:10", "c:10:10":
        reply = get(server, options, "framed.png")
        assert (reply.status, b"max_src_resolution" in reply.body) == (422, True)


def test_limits_from_the_url_if_that_is_allowed(start_imgproxy):
    server = start_imgproxy("allow_security_options = true\nmax_src_resolution = 0.01")
    assert_shows(get(server, "mrd:60/msfs:0/mafr:1"), HALF)
    assert get(server, "msr:1", "framed.png").size == (150, 100)
    assert get(server, "msr:0.001").status == 422
    assert opened(get(server, "maf:10", "moving.gif")).n_frames == 2
    assert get(server, "msfs:10").status == get(server, "maf:10/mafr:1").status == 403
