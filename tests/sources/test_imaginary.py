"""imaginary's API."""

import io
import json

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags

from watching import eventually

from .samples import (
    CLEAR,
    JPEG,
    MAP,
    PNG,
    SIDEWAYS,
    WHITE,
    assert_shows,
    camera_exif,
    detail_on_the_right,
    opened,
    padded,
    pixels,
    save,
    scaled,
    stage_count,
)

HALF = scaled(MAP, 60, 40)
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="120" height="80"><circle r="50"/></svg>'
PROCESSING = "Error while processing the image: "
PARAMETERS = "Error while processing parameters, "


def post(server, path, body=PNG, headers=None):
    return server.post(f"/imaginary/{path}", body, headers)


def step(operation, **params):
    return {"operation": operation} | ({"params": params} if params else {})


def pipeline(server, *steps, body=PNG):
    return server.post("/imaginary/pipeline", body, operations=json.dumps(steps), key="")


def preview(operation, kind="jpeg"):
    """The last step of Nextcloud's requests."""
    words = {"stripmeta": "true", "norotation": "true", "quality": "80"}
    return step(operation, width=60, height=60, type=kind, **words)


def message(reply, status):
    assert (reply.status, reply.headers["Content-Type"]) == (status, "application/json"), reply
    assert reply.json()["status"] == status
    return reply.json()["message"]


def test_it_is_off_by_default(start):
    post(start(), "resize?width=60").problem(404, "not_found")


PICTURES = {
    "resize?width=60": HALF,
    "resize?width=-59.5&width=10&unknown=1": HALF,
    "resize?width=240": MAP,
    "resize?width=60&height=61&extend=white": padded(HALF, 10, 0, 11, 0, WHITE),
    "resize?width=60&height=60&extend=background&background=255,0,0": padded(HALF, 10, 0, 10, 0),
    "resize?width=60&height=44&extend=background&background=255,0,0,9": padded(HALF, 2, 0, 2, 0),
    "resize?width=40&height=40&nocrop=false": HALF[:, 10:50],
    "resize?width=60&height=60&force=true": scaled(MAP, 60, 60),
    "fit?width=60&height=60": HALF,
    "crop?width=39&height=40": HALF[:, 11:50],
    "crop?width=40&height=40&gravity=east": HALF[:, 20:],
    "crop?width=40": MAP[:, 40:80],
    "crop?width=60&aspectratio=3:1&gravity=north": HALF[:20],
    "thumbnail?width=60&height=60": scaled(MAP, 60, 60),
    "enlarge?width=160&height=160": scaled(MAP, 240, 160)[:, 40:200],
    "enlarge?width=240&height=240&nocrop=true": scaled(MAP, 240, 160),
    "extract?left=3&top=7&areawidth=40&areaheight=20": MAP[7:27, 3:43],
    "extract?width=60&left=3&top=7&areawidth=40&areaheight=20": HALF[7:27, 3:43],
    "rotate?rotate=90": np.rot90(MAP, -1),
    "rotate?rotate=90&flip=true": np.rot90(MAP, -1)[:, ::-1],
    "flip": MAP[:, ::-1],
    "flop": MAP[::-1],
    "autorotate?width=10": MAP,
}


@pytest.mark.parametrize("path", PICTURES)
def test_routes_give_the_right_pixels(site, path):
    assert_shows(post(site, path), PICTURES[path])


def test_a_picture_comes_as_a_form_a_file_or_a_url(start_web, origin, local):
    server = start_web(f"{local}[imaginary]\nenabled = true")
    head = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.png"\r\n\r\n'
    form = head + PNG + b"\r\n--x--\r\n", {"Content-Type": "multipart/form-data; boundary=x"}
    assert_shows(post(server, "resize?width=60", *form), HALF)
    assert_shows(server.get("/imaginary/resize", width=60, file="map.png"), HALF)
    assert_shows(server.get("/imaginary/resize", width=60, url=f"{origin.url}/base/map.png"), HALF)


def test_smartcrop_blur_and_grey(site):
    detail = save(detail_on_the_right())
    assert pixels(post(site, "smartcrop?width=30&height=80", detail)).std() > 60
    assert pixels(post(site, "blur?sigma=3", detail))[:, 90:].std() < 15
    assert np.ptp(pixels(post(site, "flip?colorspace=bw")), axis=2).max() == 0


def test_formats_and_quality(site):
    plain, stated, low = (
        opened(post(site, f"convert?type=jpeg&quality={it}")).quantization for it in ("", 75, 30)
    )
    assert plain == stated != low
    assert opened(post(site, "convert?type=jpeg&interlace=true")).info["progressive"]
    reply = post(site, "convert?type=auto", JPEG, {"Accept": "image/png;q=0.1, image/webp"})
    assert (opened(reply).format, reply.headers["Vary"]) == ("PNG", "Accept")


@pytest.mark.parametrize("query", ["interlace=true", "interlace=true&type=png"])
def test_interlacing_a_png_is_refused(site, query):
    assert "interlace" in message(post(site, f"resize?width=60&{query}"), 400)


def test_only_a_background_flattens_transparency(site):
    assert (pixels(post(site, "flip?background=0,255,0", CLEAR), "RGBA") == (0, 255, 0, 255)).all()
    assert pixels(post(site, "resize?width=60&extend=white", CLEAR), "RGBA")[..., 3].max() == 0


def test_orientation_is_applied_once(site):
    assert_shows(post(site, "fit?width=60&height=60&type=png", SIDEWAYS), HALF, within=8)
    assert_shows(post(site, "convert?type=png&norotation=true", SIDEWAYS), np.rot90(MAP), within=8)
    assert_shows(post(site, "rotate?rotate=90&type=png", SIDEWAYS), MAP, within=8)


def test_metadata_is_kept_without_the_place(site):
    exif = opened(post(site, "autorotate", SIDEWAYS)).getexif()
    assert (exif[ExifTags.Base.Make], exif.get(ExifTags.Base.Orientation, 1)) == ("Maker", 1)
    assert not exif.get_ifd(ExifTags.IFD.GPSInfo)
    assert not opened(post(site, "flip?stripmeta=true", SIDEWAYS)).getexif()


def test_info_describes_the_picture_as_stored(site):
    assert post(site, "info", SIDEWAYS).json() == {
        "width": 80,
        "height": 120,
        "type": "jpeg",
        "space": "srgb",
        "hasAlpha": False,
        "hasProfile": False,
        "channels": 3,
        "orientation": 6,
    }
    clear = site.get("/imaginary/info", file="clear.png").json()
    assert (clear["hasAlpha"], clear["channels"], clear["orientation"]) == (True, 4, 0)


def test_health(site):
    health = site.get("/imaginary/health").json()
    assert isinstance(health["uptime"], int)
    assert health["cpus"] >= 1 and health["OSMemoryObtained"] > 0


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("resize", PNG, 400, PROCESSING + "Missing required param: height or width"),
        ("fit?width=9", PNG, 400, PROCESSING + "Missing required params: height, width"),
        ("pipeline", PNG, 400, PROCESSING + "Missing or invalid pipeline operations JSON"),
        ("extract?left=100&areawidth=40&areaheight=9", PNG, 400, PROCESSING),
        ("resize?width=wide", PNG, 400, PARAMETERS),
        ("flip?force=yes", PNG, 400, PARAMETERS),
        ("flip?background=1,2", PNG, 400, PARAMETERS),
        ("convert?type=tiff", PNG, 400, "Unsupported output image format"),
        ("flip", b"", 400, "Empty or unreadable image"),
        ("flip", PNG[: len(PNG) // 2], 400, PROCESSING),
        ("flip", b"%!PS-Adobe-3.0 and so on", 406, "Unsupported media type"),
        ("thumbnail?width=99999", PNG, 422, "Image resolution is too big"),
        ("absent", PNG, 404, "Not found"),
        ("zoom?factor=2", PNG, 501, "Not implemented endpoint"),
        ("watermark?text=a", PNG, 501, "Not implemented endpoint"),
    ],
    ids=lambda value: "picture" if isinstance(value, bytes) else None,
)
def test_errors(site, path, body, status, words):
    assert message(post(site, path, body), status).startswith(words)


def test_errors_of_methods_and_sources(site):
    assert message(site.request("PUT", "/imaginary/flip"), 405).startswith("HTTP method not")
    assert "missing or invalid params" in message(site.get("/imaginary/flip"), 400)
    assert message(site.get("/imaginary/flip?file=absent.png"), 400) == "Invalid file path"


@pytest.mark.parametrize(
    "parameter",
    ["speed=3", "compression=9", "minampl=0.2", "text=a", "extend=copy", "sign=a"],
)
def test_what_is_not_carried_out_is_refused_by_name(site, parameter):
    assert parameter.split("=")[0] in message(post(site, f"resize?width=60&{parameter}"), 400)


def test_the_key(start):
    server = start('[auth]\napi_keys = ["right"]\n[imaginary]\nenabled = true')
    for path in "flip", "flip?key=", "flip?key=wrong", "info", "health", "pipeline":
        assert message(post(server, path), 401) == "Invalid or missing API key"
    assert post(server, "flip?key=right").status == 200
    assert post(server, "flip", headers={"API-Key": "right"}).status == 200
    assert post(server, "flip", headers={"Authorization": "Bearer right"}).status == 200
    server.stop()
    assert "key=right" not in server.log


def test_each_step_of_a_pipeline_works_on_the_last_ones_result(site):
    reply = pipeline(
        site,
        step("resize", width=60.9),
        step("rotate", rotate="90"),
        step("extract", left=3, top=7, areawidth=20, areaheight=30),
        step("flip"),
    )
    assert_shows(reply, np.rot90(HALF, -1)[7:37, 3:23][:, ::-1])


def test_the_keys_of_a_step_may_be_capitalised(site):
    assert_shows(pipeline(site, {"Operation": "resize", "Params": {"width": 60}}), HALF)


def test_an_ignored_failure_keeps_the_picture(site):
    outside = step("extract", areawidth=999, areaheight=9)
    assert_shows(pipeline(site, outside | {"ignore_failure": True}, step("flop")), MAP[::-1])
    assert message(pipeline(site, outside, step("flop")), 400).startswith(PROCESSING)


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([step("flip")] * 11, "Maximum allowed pipeline operations exceeded"),
        ([step("info")], "Unsupported operation name: info"),
        ([step("flip") | {"extra": 1}], "extra"),
        ([step("blur", sigma=2), step("resize", width=60)], "after blur"),
    ],
)
def test_pipelines_that_are_refused(site, steps, words):
    assert words in message(pipeline(site, *steps), 400)


@pytest.mark.parametrize(("operation", "size"), [("fit", (60, 40)), ("smartcrop", (60, 60))])
@pytest.mark.parametrize("source", ["sideways", "PNG", "GIF", "BMP", "TIFF", "WEBP", "svg"])
def test_nextclouds_previews(site, source, operation, size):
    body = {"sideways": SIDEWAYS, "svg": SVG}.get(source) or save(MAP, source)
    first = step("convert", type="png") if source == "svg" else step("autorotate")
    picture = opened(pipeline(site, first, preview(operation), body=body))
    assert (picture.format, picture.size, dict(picture.getexif())) == ("JPEG", size, {})


def test_nextclouds_preview_of_a_turned_heic_is_upright(site):
    file = io.BytesIO()
    stored = pillow_heif.from_bytes("RGB", (80, 120), np.rot90(MAP).tobytes())
    stored.save(file, quality=95, exif=camera_exif(6))
    assert_shows(pipeline(site, preview("fit", "png"), body=file.getvalue()), HALF, within=12)


def test_nextclouds_preview_costs_one_decode_and_one_encode(start):
    server = start("[imaginary]\nenabled = true")
    reply = pipeline(server, step("autorotate"), preview("fit"), body=SIDEWAYS)
    direct = server.resize(SIDEWAYS, width=60, height=60, quality=80)
    assert reply.body == direct.body
    stages = "decode", "resize", "encode"
    assert eventually(lambda: [stage_count(server, stage) for stage in stages] == [2, 2, 2])


def test_it_runs_where_our_own_api_does(site):
    place = "host" if site.device == "cpu" else "device"
    assert set(post(site, "resize?width=60", JPEG).route.values()) == {place}
    reply = pipeline(site, step("autorotate"), preview("smartcrop"), body=SIDEWAYS)
    assert set(reply.route.values()) == {place}


def test_palette_makes_a_png_of_indexed_colours(site):
    assert opened(post(site, "resize?width=60&type=png&palette=true")).mode == "P"
    assert opened(post(site, "resize?width=60&type=png")).mode == "RGB"
