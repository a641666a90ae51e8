"""`--as imgproxy`: its defaults, and the variables that change a reply."""

import base64

import pytest
from PIL import Image

from service import HOST, run

from .origin import answer
from .samples import MAP, PNG, RED, assert_shows, flat, opened, pixels
from .test_imgproxy import marked
from .test_imgproxy_options import MODERN, credited, kept
from .test_imgproxy_unprocessed import DRAWING, is_sandboxed


def get(server, options, file="map.png", headers=None):
    return server.get(f"/_/{options}/plain/local:///{file}", headers)


def test_the_defaults_are_imgproxys(start_as, tmp_path):
    (tmp_path / "credited.jpg").write_bytes(credited())
    (tmp_path / "drawing.svg").write_bytes(DRAWING)
    Image.new("1", (8000, 6400)).save(tmp_path / "large.png")
    server = start_as(LOCAL_FILESYSTEM_ROOT=tmp_path)

    reply = get(server, "w:60", "credited.jpg", MODERN)
    assert (opened(reply).format, kept(reply)) == ("JPEG", {"The owner"})
    assert reply.headers["Cache-Control"] == "max-age=31536000, public"
    assert reply.headers["ETag"] and reply.headers["Last-Modified"]
    assert reply.body == get(server, "w:60/q:80", "credited.jpg").body
    assert get(server, "w:60", "large.png").status == 422

    drawing = get(server, "w:60", "drawing.svg")
    assert (drawing.body, is_sandboxed(drawing)) == (DRAWING, True)
    assert get(server, "w:60", "drawing.svg@png").size == (60, 30)
    server = start_as(LOCAL_FILESYSTEM_ROOT=tmp_path, ALWAYS_RASTERIZE_SVG="true")
    assert get(server, "w:60", "drawing.svg").size == (60, 30)


@pytest.mark.parametrize(
    ("variables", "file", "kind"),
    [
        ({"AUTO_WEBP": "true"}, "map.png", "WEBP"),
        ({"AUTO_WEBP": "true"}, "map.png@jpg", "JPEG"),
        ({"ENABLE_WEBP_DETECTION": "true"}, "map.png", "WEBP"),
        ({"ENABLE_WEBP_DETECTION": "true", "AUTO_WEBP": "false"}, "map.png", "PNG"),
        ({"AUTO_AVIF": "1", "ENFORCE_WEBP": "1"}, "map.png", "AVIF"),
        ({"AUTO_AVIF": "1", "ENFORCE_WEBP": "1"}, "map.png@jpg", "WEBP"),
        ({"PREFERRED_FORMATS": "jxl,webp"}, "map.png", "WEBP"),
    ],
)
def test_formats(start_as, variables, file, kind):
    assert opened(get(start_as(**variables), "w:60", file, MODERN)).format == kind


def test_qualities_keep_the_defaults_that_they_do_not_name(start_as):
    server = start_as(QUALITY=30, FORMAT_QUALITY="avif=20")
    for format_, quality in ("jpg", 30), ("avif", 20), ("webp", 79):
        assert get(server, f"f:{format_}").body == get(server, f"f:{format_}/q:{quality}").body


def test_animations_and_limits(start_as):
    assert opened(get(start_as(MAX_SRC_RESOLUTION=0.01), "w:60", "moving.gif")).n_frames == 1
    assert opened(get(start_as(MAX_ANIMATION_FRAMES=9), "w:60", "moving.gif")).n_frames == 2
    summed = start_as(MAX_ANIMATION_FRAMES=9, MAX_SRC_RESOLUTION=0.01)
    assert get(summed, "w:60", "moving.gif").status == 422
    small = start_as(MAX_SRC_FILE_SIZE=len(PNG))
    assert (get(small, "w:60").status, get(small, "w:60", "noise.png").status) == (200, 422)


def test_linear_light(start_as, site):
    ours = site.get("/image/local/noise.png?width=30&linear=true")
    reply = get(start_as(USE_LINEAR_COLORSPACE="true"), "w:30", "noise.png")
    assert_shows(reply, pixels(ours), within=2)


def test_keeping_the_copyright_keeps_a_job_on_the_device(start, device, tmp_path):
    (tmp_path / "map.jpg").write_bytes(credited())
    env = {"PANTOGRAPH_AS": "imgproxy", "IMGPROXY_LOCAL_FILESYSTEM_ROOT": str(tmp_path)}
    reply = get(start(device=device, env=env), "w:60", "map.jpg")
    assert kept(reply) == {"The owner"}
    assert set(reply.route.values()) == {"host" if device == "cpu" else "device"}


def test_headers(start_as):
    server = start_as(TTL=0, USE_ETAG="false", USE_LAST_MODIFIED="false", ALLOW_ORIGIN="*")
    headers = get(server, "w:60", headers={"Origin": "https://shop.example"}).headers
    assert (headers["Cache-Control"], headers["Access-Control-Allow-Origin"]) == ("no-cache", "*")
    assert headers["ETag"] is headers["Last-Modified"] is None


def test_presets_come_from_the_variable_and_a_file(start_as, tmp_path):
    file = tmp_path / "presets"
    file.write_text("# Sizes\n\nsmall = w:30\nv1.Half=w:60\n")
    presets = {"PRESETS": "small=w:9;turned=rot:90", "PRESETS_SEPARATOR": ";", "PRESETS_PATH": file}
    server = start_as(ONLY_PRESETS="true", **presets)
    assert get(server, "small:turned").size == (30, 45)
    assert get(server, "v1.Half").size == (60, 40)
    assert get(server, "raw:1").status == 404


@pytest.fixture(params=["data", "path", "origin", "local"])
def mark(request, folder, origin):
    """The end of a variable's name, and its value, for each way of giving a picture."""
    file = folder / "mark.png"
    origin.routes["/mark.png"] = answer(file.read_bytes())
    return {
        "data": ("DATA", base64.encodebytes(file.read_bytes()).decode()),
        "path": ("PATH", file),
        "origin": ("URL", f"{origin.url}/mark.png"),
        "local": ("URL", "local:///mark.png"),
    }[request.param]


def test_the_watermark_and_the_fallback_picture(start_as, mark):
    ending, value = mark
    pictures = {f"WATERMARK_{ending}": value, f"FALLBACK_IMAGE_{ending}": value}
    server = start_as(WATERMARK_OPACITY=0.5, TTL=77, **pictures)
    assert_shows(get(server, "wm:1:nowe"), MAP / 2 + marked(0, 0) / 2)
    reply = get(server, "w:5", "absent.png")
    assert_shows(reply, flat(RED, 5, 5))
    assert "max-age=77" in reply.headers["Cache-Control"]


@pytest.mark.parametrize(("code", "status"), [(0, 404), (410, 410)])
def test_the_fallbacks_status_and_age(start_as, folder, code, status):
    server = start_as(
        FALLBACK_IMAGE_PATH=folder / "mark.png", FALLBACK_IMAGE_HTTP_CODE=code, FALLBACK_IMAGE_TTL=5
    )
    reply = get(server, "w:5", "absent.png")
    assert (reply.status, reply.size) == (status, (5, 5))
    assert "max-age=5" in reply.headers["Cache-Control"].split(", ")


def test_a_picture_that_cannot_be_downloaded_stops_the_start(origin):
    env = {"IMGPROXY_WATERMARK_URL": f"{origin.url}/absent.png?token=hush"}
    done = run("--as", "imgproxy", "--listen", f"{HOST}:0", env=env)
    assert (done.returncode, "IMGPROXY_WATERMARK_URL" in done.stderr) == (1, True)
    assert "hush" not in done.stderr
