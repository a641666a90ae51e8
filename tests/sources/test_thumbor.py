"""thumbor's URLs. The expected sizes, places and levels are those that thumbor 7.8 gives."""

import base64
import hmac
import json
from email.utils import parsedate_to_datetime
from urllib.parse import quote

import numpy as np
import pytest

from service import Server, run

from . import samples
from .origin import answer, silent
from .samples import MAP, RED, WHITE, assert_shows, flat, opened, padded, pixels, save, scaled

KEY = "peer-key-01"
BLUE = (0, 0, 255)
HALF = scaled(MAP, 60, 40)
OPEN = "[thumbor]\nenabled = true\nallow_unsafe = true\n"


def get(server, options, file="map.png", headers=None):
    return server.get("/".join(filter(None, ["/thumbor/unsafe", options, file])), headers)


def signed(path, key=KEY, prefix="/thumbor"):
    digest = hmac.digest(key.encode(), path.encode(), "sha1")
    return f"{prefix}/{base64.urlsafe_b64encode(digest).decode()}/{path}"


def marked(*corners, width=10, height=10):
    expected = MAP.copy()
    for x, y in corners:
        expected[max(y, 0) : y + height, max(x, 0) : x + width] = RED
    return expected


def levels(values):
    return np.clip(np.round(values), 0, 255)


@pytest.fixture(scope="module")
def thumbor(device, local, tmp_path_factory):
    settings = f'{local}[cache]\nbytes = 0\n{OPEN}source = "local"'
    with Server(tmp_path_factory.mktemp(device), settings, device=device) as shared:
        yield shared.wait_until_ready()


@pytest.fixture
def start_thumbor(start, local):
    return lambda settings: start(f'{local}[thumbor]\nenabled = true\nsource = "local"\n{settings}')


def test_it_is_off_by_default(start, local):
    get(start(local), "60x40").problem(404, "not_found")


def test_the_health_check(thumbor):
    reply = thumbor.get("/thumbor/healthcheck")
    assert (reply.status, reply.body, reply.headers["Cache-Control"]) == (
        200,
        b"WORKING",
        "no-cache",
    )


def test_signatures(start_thumbor):
    server = start_thumbor(f'key = "{KEY}"')
    path = signed("60x40/map.png")
    assert_shows(server.get(path), HALF)
    assert_shows(server.get(path.replace("=", "%3D")), HALF)
    assert_shows(server.get(signed(quote("a b+c@é.png"))), MAP)
    for refused in (
        path.replace("=", ""),
        path.replace("60x40", "61x40"),
        signed("60x40/map.png", "another key"),
        "/thumbor/unsafe/60x40/map.png",
        "/thumbor/map.png",
    ):
        reply = server.get(refused)
        assert (reply.status, reply.body) == (400, b""), refused


def test_a_signature_of_libthumbors_is_accepted(start_thumbor):
    path = "/thumbor/YakZ76pENoU7ZQI-Ry70hBg_eOY=/10x20:410x320/fit-in/-200x0/left/top/a.jpg"
    assert start_thumbor(f'key = "{KEY}"').get(path).status == 404
    assert start_thumbor('key = "another"').get(path).status == 400


def test_any_key_of_a_file_signs_at_the_root(start_thumbor, tmp_path):
    (tmp_path / "keys").write_text("old key\nnew, with a comma\n")
    server = start_thumbor(f'prefix = ""\nkey_file = "{tmp_path}/keys"')
    for key in ("old key", "new, with a comma"):
        assert_shows(server.get(signed("60x40/map.png", key, prefix="")), HALF)
    assert server.get("/healthcheck").body == b"WORKING"
    assert server.get("/image/local/map.png").status == 200


def test_unsafe_does_not_open_a_server_that_has_keys(start_thumbor):
    server = start_thumbor(f'allow_unsafe = true\nkey = "{KEY}"\n[auth]\napi_keys = ["secret"]')
    assert get(server, "60x40").status == 401
    assert_shows(get(server, "60x40", headers={"Authorization": "Bearer secret"}), HALF)
    assert_shows(server.get(signed("60x40/map.png")), HALF)


def test_a_source_with_rules_needs_a_signature_even_for_a_watermark(start, folder, origin):
    server = start(f"""
        [sources.local]
        location = "{folder}"
        [sources.web]
        location = "{origin.url}/base/"
        public = true
        widths = [60]
        {OPEN}
        key = "{KEY}"
        source = "local"
    """)
    for path in (
        f"{origin.url}/base/map.png",
        f"filters:watermark({origin.url}/base/map.png,0,0,0)/map.png",
    ):
        assert get(server, "", path).status == 400
        assert_shows(server.get(signed(path)), MAP)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("", "thumbor.key or thumbor.allow_unsafe"),
        ('allow_unsafe = true\nsource = "none"', "no sources.none"),
        ('allow_unsafe = true\nsource = "any"\n[sources.any]\nlocation = "*"', "wildcard"),
    ],
)
def test_settings_that_cannot_work_stop_the_start(tmp_path, settings, words):
    (tmp_path / "settings.toml").write_text(f"[thumbor]\nenabled = true\n{settings}")
    done = run("--listen", "127.0.0.1:0", "--device", "cpu", "--config", tmp_path / "settings.toml")
    assert done.returncode != 0
    assert words in done.stderr


def test_whole_urls_name_a_source(start_web, origin, elsewhere):
    server = start_web(OPEN)
    url = f"{origin.url}/base/map.png"
    for name in (url, quote(url, safe=""), url.removeprefix("http://"), url.replace("://", ":/")):
        assert_shows(get(server, "60x40", name), HALF)
    origin.routes["/base/map.png?v=2"] = answer(save(flat(RED)))
    assert_shows(get(server, "", quote(f"{url}?v=2", safe="")), flat(RED))

    for outside in (f"{origin.url}/secret.png", f"{elsewhere.url}/base/map.png"):
        assert get(server, "", outside).status == 400
        assert get(server, f"filters:watermark({outside},0,0,0)", url).status == 400
    assert "/secret.png" not in origin.requests


def test_an_origins_failures(start_web, origin):
    server = start_web(f'timeout = "300ms"\n{OPEN}')
    origin.routes["/base/failing.png"] = answer(status=500)
    origin.routes["/base/slow.png"] = silent
    for name, status in {"none.png": 404, "failing.png": 502, "slow.png": 504}.items():
        assert get(server, "", f"{origin.url}/base/{name}").status == status


@pytest.mark.parametrize(
    ("options", "file", "status"),
    [
        ("60x40", "none.png", 404),
        ("60x40", "..%2Fsecret.png", 404),
        ("fit-in/60x40/fit-in", "map.png", 404),
        ("60x40", "words.txt", 400),
        ("99999999999x99999999999", "map.png", 400),
        ("fit-in/60000x60000/filters:fill(red):proportion(0.001)", "map.png", 400),
        ("filters:fill(nocolour)", "map.png", 400),
        ("filters:watermark(none.png,0,0,0)", "map.png", 400),
        ("filters:watermark(words.txt,0,0,0)", "map.png", 400),
        ("filters:watermark(../secret.png,0,0,0)", "map.png", 400),
        ("filters:" + ":".join(["watermark(mark.png,0,0,0)"] * 9), "map.png", 400),
        ("filters:" + ":".join(["blur(1)"] * 33), "map.png", 400),
    ],
)
def test_refusals_have_no_body(thumbor, options, file, status):
    reply = get(thumbor, options, file)
    assert (reply.status, reply.body) == (status, b"")


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ("", (120, 80)),
        ("0x0", (120, 80)),
        ("x7", (10, 7)),
        ("x9", (14, 9)),
        ("origx30", (120, 30)),
        ("200x200", (200, 200)),
        ("200x50/filters:no_upscale()", (120, 50)),
        ("fit-in/300x7", (11, 7)),
        ("fit-in/200x200", (120, 80)),
        ("fit-in/200x200/filters:upscale()", (200, 133)),
        ("fit-in/200x0/filters:upscale()", (120, 80)),
        ("full-fit-in/30x30", (45, 30)),
        ("adaptive-fit-in/20x30", (30, 20)),
        ("fit-in/50x0/filters:fill(red)", (50, 33)),
        ("adaptive-fit-in/40xorig/filters:fill(red)", (120, 40)),
        ("filters:proportion(0.33)", (39, 26)),
        ("filters:proportion(0.5):proportion(0.5):proportion(2)", (30, 20)),
        ("50x50:10x10", (120, 80)),
        ("100x60:500x500", (20, 20)),
    ],
)
def test_sizes(thumbor, options, size):
    assert opened(get(thumbor, options)).size == size


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("40x80", MAP[:, 40:80]),
        ("40x80/left", MAP[:, :40]),
        ("120x20/right/bottom", MAP[60:]),
        ("-40x80/left", MAP[:, 39::-1]),
        ("-0x-0", MAP[::-1, ::-1]),
        ("10x20:50x60", MAP[20:60, 10:50]),
        ("40x80/left/filters:focal(80x0:100x10)", MAP[:, 70:110]),
        ("40x80/filters:focal(20x0:40x10):focal(80x0:100x30)", MAP[:, 55:95]),
        ("60x0:120x80/20x80/left/filters:focal(0x0:10x10)", MAP[:, 60:80]),
        ("60x80/filters:stretch()", scaled(MAP, 60, 80)),
        ("filters:rotate(90)", np.rot90(MAP)),
        ("filters:brightness(0):rotate(-90)", np.rot90(MAP, -1)),
        ("filters:rotate(45):no_such_filter(1):blur(x):noise(40)", MAP),
        ("fit-in/125x90/filters:fill(red)", padded(MAP, 5, 3, 5, 2)),
        ("fit-in/125x90/filters:fill(ff0000):rotate(90)", np.rot90(padded(MAP, 5, 3, 5, 2))),
        ("fit-in/120x81/filters:rotate(90):fill(f00)", padded(np.rot90(MAP)[20:101], 0, 20, 0, 20)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_geometry(thumbor, options, expected):
    assert_shows(get(thumbor, options), expected)


def test_smart_keeps_the_detail(thumbor):
    assert pixels(get(thumbor, "30x80/smart", "detail.png")).std() > 50
    assert pixels(get(thumbor, "30x80", "detail.png")).std() == 0


def test_trim_comes_first_and_a_crop_is_on_the_untrimmed_picture(thumbor):
    assert_shows(get(thumbor, "trim", "framed.png"), MAP)
    assert_shows(get(thumbor, "trim:bottom-right:10/60x0", "framed.png"), HALF)
    assert_shows(get(thumbor, "trim/0x0:50x45", "framed.png"), MAP[:40, :30])
    assert get(thumbor, "trim:top-left:442", "framed.png").size == (150, 100)


def test_orientation_counts_only_if_the_settings_say_so(thumbor, start_thumbor):
    assert get(thumbor, "", "sideways.jpg").size == (80, 120)
    upright = get(
        start_thumbor("allow_unsafe = true\nrespect_orientation = true"), "", "sideways.jpg"
    )
    assert_shows(upright, MAP, within=12)
    assert not opened(upright).getexif()


LUMA = [0.299, 0.587, 0.114]
INTENSITY = np.sqrt(MAP.astype(float) ** 2 @ LUMA)[..., None]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("brightness(20)", MAP + 51.0),
        ("brightness(60):brightness(-60)", np.minimum(MAP, 102)),
        ("brightness(-60):brightness(60)", np.maximum(MAP, 153)),
        ("contrast(20)", (MAP - 128.0) * 1.44 + 128),
        ("rgb(10,%20-20,0)", MAP + np.array([25, -51, 0])),
        ("saturation(1.5)", INTENSITY + 1.5 * (MAP - INTENSITY)),
        ("colorize(50,100,0,ff1000)", MAP * [0.5, 0, 1] + [127.5, 16, 0]),
        ("grayscale()", np.dstack([MAP @ LUMA] * 3)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_tones(thumbor, filters, expected):
    assert_shows(get(thumbor, f"filters:{filters}"), levels(expected))


def test_a_filter_changes_only_what_is_there_before_it(thumbor):
    assert tuple(pixels(get(thumbor, "fit-in/120x120/filters:fill(red):grayscale()"))[0, 0]) == (
        76,
        76,
        76,
    )
    assert tuple(pixels(get(thumbor, "fit-in/120x120/filters:grayscale():fill(red)"))[0, 0]) == RED


def test_a_blur_ends_at_its_radius_and_sharpening_overshoots(thumbor):
    row = pixels(get(thumbor, "filters:blur(2,1000)", "step.png"))[40, 57:63, 0]
    assert np.abs(row - np.linspace(64, 192, 6)).max() <= 1
    row = pixels(get(thumbor, "filters:sharpen(2,0,true)", "step.png"))[40, :, 0]
    assert row[59] < row[0] == 64
    assert row[60] > row[-1] == 192


@pytest.mark.parametrize(
    ("filters", "around", "inside"),
    [
        ("fill(red)", (*RED, 255), (0, 0, 0, 0)),
        ("fill(red,true)", (*RED, 255), (*RED, 255)),
        ("fill(transparent)", (0, 0, 0, 0), (0, 0, 0, 0)),
        ("fill(red):background_color(blue)", (*RED, 255), (*BLUE, 255)),
    ],
)
def test_fill_and_transparency(thumbor, filters, around, inside):
    result = pixels(get(thumbor, f"fit-in/120x120/filters:{filters}", "clear.png"), "RGBA")
    shown = result * (result[..., 3:] > 0)
    assert (tuple(shown[0, 0]), tuple(shown[60, 60])) == (around, inside)


def test_fill_with_the_pictures_own_colours(thumbor):
    mean = pixels(get(thumbor, "fit-in/120x120/filters:fill(auto)"))
    assert np.abs(mean[0, 0] - MAP.mean(axis=(0, 1))).max() <= 2
    blurred = pixels(get(thumbor, "fit-in/120x120/filters:fill(blur)", "step.png"))[..., 0].astype(
        int
    )
    assert list(blurred[60, 59:61]) == [64, 192]
    assert blurred[0, 0] < 70 < 186 < blurred[0, -1]
    assert np.abs(np.diff(blurred[0])).max() <= 3


def test_round_corners(thumbor):
    painted = pixels(get(thumbor, "filters:round_corner(40|10,255,255,255)"))
    assert all(tuple(painted[y, x]) == WHITE for y in (1, -2) for x in (0, 15, -15, -1))
    assert (painted[10:70] == MAP[10:70]).all()
    assert (painted[:, 40:80] == MAP[:, 40:80]).all()
    cut = pixels(get(thumbor, "filters:round_corner(500,0,0,0,true)"), "RGBA")[..., 3]
    assert (cut[0, 0], cut[-1, -1], cut[40, 60]) == (0, 0, 255)
    assert cut.mean() / 255 == pytest.approx(np.pi / 4, abs=0.02)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("3,4,0", marked((3, 4))),
        ("-0,-5,0", marked((110, 65))),
        ("center,25p,0", marked((55, 20))),
        ("-10p,center,0", marked((98, 35))),
        ("115,-75,0", marked((115, -5))),
        ("500,0,0", MAP),
        ("0,0,0,25", marked((0, 0), width=30, height=30)),
        ("0,0,0,50,25", marked((0, 0), width=20, height=20)),
        ("center,0,0,none,200", flat(RED)),
        ("repeat,0,0,30", marked((0, 0), (42, 0), (84, 0), width=36, height=36)),
        ("0,repeat,0,none,9", marked(*((0, 7 * row) for row in range(11)), width=7, height=7)),
        (
            "repeat,repeat,0,5",
            marked(*((22 * x, 14 * y) for x in range(6) for y in range(6)), width=6, height=6),
        ),
        ("0,0,40", levels(MAP * 0.4 + marked((0, 0)) * 0.6)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_watermarks(thumbor, arguments, expected):
    assert_shows(get(thumbor, f"filters:watermark(mark.png,{arguments})"), expected)


def test_watermarks_take_their_turn(thumbor):
    filters = "watermark(mark.png,0,0,0):rotate(180):watermark(mark.png,20,0,0):rotate(180)"
    assert_shows(get(thumbor, f"filters:{filters}"), marked((0, 0), (90, 70)))


def test_a_changed_watermark_changes_the_result(start, tmp_path):
    (tmp_path / "map.png").write_bytes(samples.PNG)
    (tmp_path / "mark.png").write_bytes(save(flat(RED, 10, 10)))
    server = start(f'[sources.a]\nlocation = "{tmp_path}"\n{OPEN}source = "a"')
    first, again = (get(server, "filters:watermark(mark.png,0,0,0)") for _ in range(2))
    assert again.headers["Pantograph-Cache"] == "memory"

    (tmp_path / "mark.png").write_bytes(save(flat(RED, 30, 20)))
    changed = get(server, "filters:watermark(mark.png,0,0,0)")
    assert_shows(changed, marked((0, 0), width=30, height=20))
    assert changed.headers["ETag"] != first.headers["ETag"]


def test_a_watermark_is_held_to_the_memory_budget(start, tmp_path):
    (tmp_path / "map.png").write_bytes(samples.PNG)
    (tmp_path / "large.png").write_bytes(save(flat(RED, 4000, 4000)))
    limits = '[limits]\nmemory_bytes = "64 MiB"\n'
    server = start(f'{limits}[sources.a]\nlocation = "{tmp_path}"\n{OPEN}source = "a"')
    assert get(server, "filters:watermark(large.png,0,0,0,10)").status == 400
    assert_shows(get(server, "filters:watermark(map.png,0,0,0)"), MAP)


def test_every_frame_is_edited(thumbor):
    moving = opened(
        get(thumbor, "filters:watermark(mark.png,0,0,0):rgb(-100,0,100):rotate(90)", "moving.gif")
    )
    assert (moving.n_frames, moving.size) == (2, (80, 120))
    moving.seek(1)
    assert moving.convert("RGB").getpixel((40, 60)) == BLUE


@pytest.mark.parametrize(
    ("filters", "file", "kind"),
    [
        ("strip_exif()", "map.webp", "WEBP"),
        ("format(png):format(JPG)", "map.png", "JPEG"),
        ("format(png):format(bmp)", "map.jpg", "JPEG"),
        ("autojpg()", "map.png", "JPEG"),
        ("autojpg(false)", "map.png", "PNG"),
        ("autojpg()", "clear.png", "PNG"),
    ],
)
def test_formats(thumbor, filters, file, kind):
    assert opened(get(thumbor, f"filters:{filters}", file)).format == kind


def test_automatic_formats(start_thumbor):
    server = start_thumbor('allow_unsafe = true\nauto_formats = ["webp"]')
    for accept, kind in {"image/webp,*/*": "WEBP", "*/*": "PNG"}.items():
        reply = get(server, "", headers={"Accept": accept})
        assert (opened(reply).format, reply.headers["Vary"]) == (kind, "Accept")
    named = get(server, "filters:format(jpeg)", headers={"Accept": "image/webp"})
    assert (opened(named).format, named.headers["Vary"]) == ("JPEG", None)


def test_quality_and_max_bytes(thumbor):
    def length(filters):
        return len(get(thumbor, f"filters:format(jpeg):{filters}", "noise.png").body)

    usual = length("strip_icc()")
    assert length("quality(30)") < length("quality(80)") == usual
    assert usual / 4 < length(f"max_bytes({usual // 2})") <= usual // 2
    assert length("max_bytes(10)") == usual
    assert_shows(get(thumbor, "filters:format(webp):quality(100)"), MAP, within=0)


def test_caching_headers(thumbor):
    assert "max-age=86400" in get(thumbor, "").headers["Cache-Control"]
    headers = get(thumbor, "filters:max_age(60)").headers
    assert headers["Cache-Control"] == "max-age=60,public"
    lifetime = parsedate_to_datetime(headers["Expires"]) - parsedate_to_datetime(headers["Date"])
    assert lifetime.total_seconds() == pytest.approx(60, abs=5)
    assert get(thumbor, "", headers={"If-None-Match": headers["ETag"]}).status == 304


def test_max_age_does_not_make_a_private_source_public(start, local):
    server = start(f'{local}cache_control = "private, max-age=5"\n{OPEN}source = "local"')
    assert get(server, "filters:max_age(60)").headers["Cache-Control"] == "private, max-age=5"


def test_meta(thumbor):
    reply = get(thumbor, "meta/trim/20x5:120x85/-20x40/left/filters:rotate(90)", "framed.png")
    assert reply.headers["Content-Type"] == "application/json"
    assert reply.json()["thumbor"] == {
        "source": {"url": "framed.png", "width": 40, "height": 20, "frameCount": 1},
        "operations": [
            {"type": "crop", "left": 20, "top": 5, "right": 140, "bottom": 85},
            {"type": "crop", "left": 0, "top": 0, "right": 100, "bottom": 80},
            {"type": "crop", "left": 0, "top": 0, "right": 40, "bottom": 80},
            {"type": "resize", "width": 20, "height": 40},
            {"type": "flip_horizontally"},
        ],
        "target": {"width": 20, "height": 40},
        "focal_points": [{"x": 0, "y": 40, "z": 1, "width": 1, "height": 1, "origin": "alignment"}],
    }
    assert get(thumbor, "meta", "none.png").status == 404


def test_meta_is_passed_to_a_callback_that_is_only_a_name(thumbor):
    reply = get(thumbor, "meta", "map.png?callback=page.show")
    assert reply.headers["Content-Type"] == "text/javascript"
    described = json.loads(reply.body.removeprefix(b"page.show(").removesuffix(b");"))
    assert described["thumbor"]["target"] == {"width": 120, "height": 80}
    assert get(thumbor, "meta", "map.png?callback=a();b").status == 400
