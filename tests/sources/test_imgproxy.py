"""imgproxy's URLs."""

import base64
import hmac
import time
from urllib.parse import quote

import numpy as np
import pytest
from imgproxy import ImgProxy
from PIL import ExifTags

from .samples import MAP, RED, WHITE, assert_shows, flat, opened, padded, pixels, scaled

KEY, SALT = b"first key".hex(), b"first salt".hex()
OTHER_KEY, OTHER_SALT = b"second key".hex(), b"second salt".hex()
HALF = scaled(MAP, 60, 40)


def get(server, options, file="map.png", headers=None):
    return server.get(f"/imgproxy/_/{options}/plain/local:///{file}", headers)


def client(*options, url="local:///map.png", **settings):
    return ImgProxy(url, proxy_host="/imgproxy", **settings)(*options)


def signed(path, size=32):
    digest = hmac.digest(bytes.fromhex(KEY), bytes.fromhex(SALT) + path.encode(), "sha256")
    return f"/imgproxy/{base64.urlsafe_b64encode(digest[:size]).decode().rstrip('=')}{path}"


def marked(x, y, side=10):
    samples = MAP.copy()
    samples[y : y + side, x : x + side] = RED
    return samples


def test_it_is_off_by_default(start, local):
    get(start(local), "w:60").problem(404, "not_found")


def test_the_clients_urls_are_served(site):
    assert_shows(site.get(client(width=60)), HALF)
    assert_shows(site.get(client(width=40, height=40, resizing_type="fill")), HALF[:, 10:50])
    picture = opened(site.get(client("q:50", width=240, enlarge=True, extension="webp")))
    assert (picture.format, picture.size) == ("WEBP", (240, 160))


def test_the_clients_signatures_are_checked_against_every_key(start_imgproxy, origin):
    server = start_imgproxy(
        f'key = "{KEY},{OTHER_KEY}"\nsalt = "{SALT},{OTHER_SALT}"\n'
        f'[sources.web]\nlocation = "{origin.url}/base"'
    )
    url = f"{origin.url}/base/map.png"
    good = client(url=url, key=KEY, salt=SALT, width=60)
    assert_shows(server.get(good), HALF)
    assert_shows(server.get(good.replace(":", "%3A") + "?unsigned=1"), HALF)
    assert_shows(server.get(client(url=url, key=OTHER_KEY, salt=OTHER_SALT)), MAP)
    assert_shows(server.get(signed(f"/w:60/plain/{url}").replace("://", ":/")), HALF)
    for wrong in [
        good.replace(":60:", ":61:"),
        good.replace("/g:", "=/g:"),
        client(url=url),
        client(url=url, key=KEY, salt=OTHER_SALT),
        signed(f"/plain/{url}", size=8),
        f"/imgproxy//plain/{url}",
    ]:
        reply = server.get(wrong)
        assert (reply.status, reply.body[:9]) == (403, b"Forbidden"), wrong


def test_signatures_may_be_truncated(start_imgproxy):
    server = start_imgproxy(f'key = "{KEY}"\nsalt = "{SALT}"\nsignature_size = 8')
    statuses = [server.get(signed("/plain/local:///map.png", size)).status for size in (7, 8, 32)]
    assert statuses == [403, 200, 403]


def test_sources_are_plain_or_base64(site):
    url = "local:///a b+c@é.png"
    encoded = base64.urlsafe_b64encode(url.encode()).decode()
    for source in [
        f"plain/{quote(url, safe=':/+')}@gif",
        f"{encoded}.gif",
        f"{encoded[:5]}/{encoded[5:].rstrip('=')}.gif",
    ]:
        assert opened(site.get(f"/imgproxy/_/f:webp/{source}")).format == "GIF"


PICTURES = {
    "rs:fit:60:60": HALF,
    "s:60:60": HALF,
    "h:40": HALF,
    "w:10/width:60": HALF,
    "w:30/dpr:2": HALF,
    "w:30/z:2": HALF,
    "w:240": MAP,
    "w:240/el:1": scaled(MAP, 240, 160),
    "w:240/el:yes": MAP,
    "w:30/mh:40": HALF[:, 16:46],
    "h:20/mw:60": HALF[10:30],
    "rt:force/w:60": scaled(MAP, 60, 80),
    "rs:auto:40:40": HALF[:, 10:50],
    "rs:fill:100:100": MAP[:, 10:110],
    "rs:fill-down:100:100": MAP[:, 20:100],
    "rs:fill:40:40/g:we": HALF[:, :40],
    "rs:fill:40:40/g:ea:4:0": HALF[:, 16:56],
    "rs:fill:40:40/g:fp:0.4:0.5": HALF[:, 4:44],
    "c:40:20": MAP[30:50, 40:80],
    "c:38:18": MAP[32:50, 42:80],
    "c:39:19": MAP[31:50, 41:80],
    "c:0.5:0:soea": MAP[:, 60:],
    "c:40:20/g:nowe:4:8": MAP[8:28, 4:44],
    "c:40:20:nowe:3:7": MAP[7:27, 3:43],
    "c:40:20:nowe:0.1:0.1": MAP[8:28, 12:52],
    "rs:fit:60:60/ex:1/bg:ff0000": padded(HALF, 10, 0, 10, 0),
    "rs:fit:60:60:0:1:so/bg:255:0:0": padded(HALF, 20, 0, 0, 0),
    "rs:fit:200:200/exar:1/bg:f00": padded(MAP, 20, 0, 20, 0),
    "pd:2:4:6:8/bg:f00": padded(MAP, 2, 4, 6, 8),
    "pd:2:4/w:30/dpr:2/bg:f00": padded(HALF, 4, 8, 4, 8),
    "pd:5/bg:f00": padded(MAP, 5, 5, 5, 5),
    "rot:90": np.rot90(MAP, -1),
    "fl:1": MAP[:, ::-1],
    "fl:0:1": MAP[::-1],
    "fl:1/rot:90/c:20:40:nowe": np.rot90(MAP, -1)[:, ::-1][:40, :20],
    "wm:1": marked(55, 35),
    "wm:1:soea:4:6": marked(106, 64),
    "wm:1:nowe:60:40": marked(60, 40),
    "wm:1:nowe:0:0:0.25": marked(0, 0, 20),
    "wm:0": MAP,
    "wm:0.5:soea:4:6/wm:1": marked(106, 64),
    "wm:0:nowe:4:6:0.25/wm:1:::8": marked(4, 8, 20),
    "wm:1:re/wm:1:nowe": marked(0, 0),
    "wm:1:soea:4:6/wm:1:ce": marked(59, 41),
    "wm:1:no:-5:0.1": marked(50, 8),
    "wm:1:nowe:4:6:::": marked(4, 6),
    "wm:1:nowe:4:6/dpr:2": marked(4, 6),
    "wm:1:nowe:4:6/w:40/dpr:4": marked(12, 18),
    "wm:1:nowe:3:5/w:48/dpr:2.5": marked(8, 12),
    "rs:fit:60:60:0::": HALF,
    "s:60:60:::::": HALF,
    "rs:fit:60:60:0::junk": HALF,
    "rs:fit:60:60/ex:1/ex:": HALF,
    "rs:fit:60:60/ex:0:so/ex:1/bg:f00": padded(HALF, 20, 0, 0, 0),
    "pd:2:4:6:8/pd::5/bg:f00": padded(MAP, 2, 5, 2, 5),
    "pd::5/pd:::7/bg:f00": padded(MAP, 0, 5, 7, 5),
    "rs:fill:40:40/g:fp:0.4:0.5/g:fp::": HALF[:, 4:44],
    "c:40:20/g:nowe:4:8/g:sm/g:nowe": MAP[:20, :40],
    "exp:-1/exp:0": MAP,
    "cb:1/raw:0/kcr:0/scp:1/ph:0/eth:0": MAP,
}


@pytest.mark.parametrize("options", PICTURES)
def test_options_give_the_right_pixels(site, options):
    assert_shows(get(site, options), PICTURES[options])


def test_trim_cuts_the_border(site):
    assert_shows(get(site, "t:10", "framed.png"), MAP)
    for options in "t:10/t:", "t:10/t::ffffff::":
        assert get(site, options, "framed.png").size == (150, 100)


def test_smart_gravity_finds_the_detail(site):
    for options in "rs:fill:30:80/g:sm", "c:30:80:sm":
        assert pixels(get(site, options, "detail.png")).std() > 60


def test_filters_change_the_pixels(site):
    blurred, sharpened = (pixels(get(site, it, "step.png"))[40, :, 0] for it in ("bl:3", "sh:2"))
    assert blurred[0] == 64 < blurred[57] < blurred[62] < blurred[-1] == 192
    assert sharpened[59] < 64 and sharpened[60] > 192
    means = MAP.reshape(10, 8, 15, 8, 3).mean(axis=(1, 3))
    assert_shows(get(site, "pix:8"), means.repeat(8, 0).repeat(8, 1))


def test_a_watermark_may_be_faint(site):
    assert_shows(get(site, "wm:0.5:nowe"), MAP / 2 + marked(0, 0) / 2)


def test_transparency_lasts_until_it_is_flattened(site):
    assert pixels(get(site, "pd:4"), "RGBA")[0, 0, 3] == 0
    assert pixels(get(site, "bg:f00/bg:", "clear.png"), "RGBA")[..., 3].max() == 0
    assert_shows(get(site, "bg:f00", "clear.png"), flat(RED))
    assert_shows(get(site, "f:jpg", "clear.png"), flat(WHITE))


def test_orientation_and_metadata(site):
    assert_shows(get(site, "f:png", "sideways.jpg"), MAP, within=8)
    assert_shows(get(site, "f:png/ar:0", "sideways.jpg"), np.rot90(MAP), within=8)
    assert not opened(get(site, "sm:1", "sideways.jpg")).getexif()
    assert opened(get(site, "sm:0", "sideways.jpg")).getexif()[ExifTags.Base.Make] == "Maker"


def test_quality_has_an_order_of_precedence(site):
    def jpeg(options):
        return opened(get(site, f"f:jpg/{options}")).quantization

    assert jpeg("q:0") == jpeg("q:80") == jpeg("fq:webp:30") != jpeg("q:30")
    assert jpeg("fq:jpeg:30/fq:jpeg:0") == jpeg("q:80")
    assert jpeg("q:30") == jpeg("fq:jpeg:30") == jpeg("q:30/fq:jpeg:90")


def test_max_bytes_is_met_if_it_can_be(site):
    whole, within, beyond = (get(site, f"f:jpg/mb:{it}", "noise.png") for it in (0, 4000, 10))
    assert (whole.status, within.status, beyond.status) == (200, 200, 200)
    assert len(beyond.body) <= len(within.body) <= 4000 < len(whole.body)


@pytest.mark.parametrize(
    ("file", "kind"),
    [("map.jpg", "JPEG"), ("map.webp", "JPEG"), ("moving.gif", "GIF"), ("map.png@avif", "AVIF")],
)
def test_the_format_of_the_result(site, file, kind):
    picture = opened(get(site, "w:30", file, {"Accept": "image/webp"}))
    assert (picture.format, getattr(picture, "n_frames", 1)) == (kind, 1)


def test_settings_for_formats_animations_and_the_base_url(start_imgproxy):
    server = start_imgproxy('auto_formats = ["webp"]\nanimated = true\nbase_url = "local:///"')
    reply = server.get("/imgproxy/_/plain/moving.gif", {"Accept": "image/webp"})
    assert (opened(reply).format, opened(reply).n_frames) == ("WEBP", 2)
    assert reply.headers["Vary"] == "Accept"
    assert opened(get(server, "w:30")).format == "PNG"


def test_presets(site, start_imgproxy):
    picture = opened(get(site, "pr:lossy/h:20"))
    assert (picture.format, picture.size) == ("WEBP", (30, 20))
    server = start_imgproxy(
        'only_presets = true\npresets = { default = "f:jpg", half = "w:60", turned = "rot:90" }'
    )
    picture = opened(get(server, "half:turned"))
    assert (picture.format, picture.size) == ("JPEG", (60, 90))
    assert get(server, "w:60").status == get(server, "half/w:30").status == 404


def test_presets_may_name_each_other(start_imgproxy):
    server = start_imgproxy('presets = { one = "w:60/pr:two", two = "w:30/pr:one:two" }')
    assert get(server, "pr:one").size == (30, 20)
    assert get(server, "pr:two").size == (60, 40)


@pytest.mark.parametrize(
    "option",
    [
        *["raw:1:1", "skp:doc", "t:10:white", "t:10::::"],
        *["f:jxl", "f:heic", "f:tiff", "f:bmp", "f:ico", "f:svg", "wm:1:we:-5"],
        *["wm:0:we:-5/wm:1", "wm:1:::::::", "rs:fit:60:60::::::", "g:fp:0.5"],
        *["saturation:2", "w:-1", "w:1:2", "rot:45", "q:101", "g:fp:2:0", "ex:1:sm", "bl:101"],
    ],
)
def test_what_is_not_carried_out_is_refused_by_name(site, option):
    reply = get(site, option)
    assert (reply.status, reply.headers.get_content_type()) == (404, "text/plain")
    assert reply.body.startswith(b"Invalid URL")
    assert f'"{option.split(":")[0]}' in reply.body.decode().replace("'", '"')


@pytest.mark.parametrize("name", ["msr", "msfs", "maf", "mafr", "mrd", "max_src_resolution"])
def test_security_options_are_forbidden(site, name):
    reply = get(site, f"{name}:1")
    assert reply.status == 403
    assert name in reply.body.decode()


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "health", 200),
        ("HEAD", "anything", 200),
        ("POST", "_/plain/local:///map.png", 404),
        ("GET", "w:60/plain/local:///map.png", 403),
        ("GET", "_", 404),
        ("GET", "_/fit/60/60/ce/0/plain/local:///map.png", 404),
        ("GET", "_/plain/local:///map.png@png@png", 404),
        ("GET", "_/pr:absent/plain/local:///map.png", 404),
        ("GET", "_/exp:1/plain/local:///map.png", 404),
        ("GET", "_/plain/local:///absent.png", 404),
        ("GET", "_/plain/local:///words.txt", 422),
        ("GET", "_/plain/local:///cut.png", 422),
        ("GET", "_/rs:force:99999:99999:1/plain/local:///map.png", 422),
    ],
)
def test_statuses(site, method, path, status):
    assert site.request(method, f"/imgproxy/{path}").status == status


def test_headers(site):
    headers = get(site, "f:jpg").headers
    assert headers["Content-Disposition"] == 'inline; filename="map.jpg"'
    assert get(site, "f:jpg", headers={"If-None-Match": headers["ETag"]}).status == 304
    for options in "att:1/fn:cat", "att:1/fn:Y2F0:1":
        assert get(site, options).headers["Content-Disposition"] == 'attachment; filename="cat.png"'
    assert 'filename="a___b.png"' in get(site, "fn:a%22%0D%0Ab").headers["Content-Disposition"]
    capped = get(site, f"exp:{int(time.time()) + 1000}").headers["Cache-Control"]
    assert 0 < int(capped.removeprefix("public, max-age=")) <= 1000


def test_it_runs_where_our_own_api_does(site):
    route = get(site, "rs:fill:40:40", "map.jpg").route
    assert route == site.get("/image/local/map.jpg?width=40&height=40&fit=cover").route
    assert set(route.values()) == {"host" if site.device == "cpu" else "device"}
