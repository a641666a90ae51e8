"""The picture that stands in for a file that is missing, failing or unreadable."""

import base64
import io
import re
import time

import pytest
from PIL import Image

from watching import metric

from .origin import answer, silent
from .samples import MAP, PNG, RED, assert_shows, flat, save
from .test_access import BEARER, signed

STAND_IN = flat(RED, 60, 60)


@pytest.fixture(scope="module")
def fallback(tmp_path_factory):
    """The line that gives a source its fallback picture."""
    file = tmp_path_factory.mktemp("fallback") / "missing.png"
    file.write_bytes(save(STAND_IN))
    return f'fallback = "{file}"\n'


def stand_in(reply, status):
    """Asserts that this is the fallback picture, and returns it."""
    assert (reply.status, reply.headers["Pantograph-Warning"]) == (status, "fallback"), reply
    picture = Image.open(io.BytesIO(reply.body))
    assert picture.size == reply.size
    assert picture.convert("RGB").getpixel((5, 5)) == pytest.approx(RED, abs=4)
    return picture


def test_a_missing_or_unreadable_file_gets_it_with_the_errors_status(start, local, fallback):
    server = start(local + fallback)
    for name, status in ("absent.png", 404), ("words.txt", 415), ("cut.png", 422):
        reply = server.get(f"/image/local/{name}")
        assert stand_in(reply, status).size == (60, 60)
        assert reply.headers["Cache-Control"] == "public, max-age=60"
        assert "ETag" not in reply.headers
    assert metric(server, "fallback_pictures_total") == 3

    good = server.get("/image/local/map.png")
    assert_shows(good, MAP)
    assert "Pantograph-Warning" not in good.headers


def test_a_failing_origin_gets_it(start_web, origin, fallback):
    server = start_web(f'{fallback}timeout = "300ms"\n[limits]\nupload_bytes = "10 KiB"')
    for respond, status in [
        (answer(status=500), 502),
        (answer(status=403), 502),
        (answer(PNG[:50], Content_Length=len(PNG)), 502),
        (silent, 502),
        (answer(), 415),
        (answer(PNG + bytes(20_000)), 413),
    ]:
        origin.routes["/base/bad.png"] = respond
        stand_in(server.get("/image/web/bad.png"), status)


def test_it_is_made_with_the_requests_options(start, local, fallback):
    server = start(local + fallback)
    path = "/image/local/absent.png"
    picture = stand_in(server.get(path, width=30, height=20, fit="cover", format="jpeg"), 404)
    assert (picture.size, picture.format) == ((30, 20), "JPEG")

    reply = server.get(path, {"Accept": "image/webp"}, format="auto")
    assert stand_in(reply, 404).format == "WEBP"
    assert reply.headers["Vary"] == "Accept"

    # These two are about the file that is not there.
    assert stand_in(server.get(path, crop="500,500,9,9", page=3), 404).size == (60, 60)
    server.get(path, format="jpeg", max_bytes=10).problem(404, "not_found")


def test_its_status_and_age_can_be_set(start, local, fallback):
    server = start(f"""{local}{fallback}
        fallback_status = 200
        fallback_max_age = "5s"
        cache_control = "private, max-age=900, s-maxage=900, stale-if-error=900"
    """)
    reply = server.get("/image/local/absent.png", {"If-None-Match": "*"})
    stand_in(reply, 200)
    assert reply.headers["Cache-Control"] == "private, max-age=5, s-maxage=5"
    head = server.request("HEAD", "/image/local/absent.png")
    assert (head.status, int(head.headers["Content-Length"])) == (200, len(reply.body))
    server.stop()
    assert "The source has no file" in server.log


def test_no_cache_keeps_it_past_the_urls_expiry(start, local, fallback):
    reply = start(local + fallback).get("/image/local/absent.png", expires=int(time.time()) + 30)
    stand_in(reply, 404)
    assert int(re.search(r"max-age=(\d+)", reply.headers["Cache-Control"])[1]) <= 30


def test_a_file_that_arrives_is_served_at_once(start_web, origin, fallback):
    server = start_web(fallback)
    stand_in(server.get("/image/web/new.png"), 404)
    origin.routes["/base/new.png"] = answer(PNG)
    assert_shows(server.get("/image/web/new.png"), MAP)


def test_a_stale_result_comes_before_it_until_a_takedown(start_web, origin, fallback):
    server = start_web(f'{fallback}[cache]\ntime_to_live = "1us"')
    assert_shows(server.get("/image/web/map.png"), MAP)
    origin.routes["/base/map.png"] = answer(status=500)
    assert_shows(server.get("/image/web/map.png"), MAP)
    stand_in(server.get("/image/web/map.png", width=30), 502)
    origin.routes["/base/map.png"] = answer(status=410)
    stand_in(server.get("/image/web/map.png"), 404)


def test_the_other_apis_give_it_their_own_statuses(start, local, fallback):
    server = start(f"imgproxy.enabled = true\nimaginary.enabled = true\n{local}{fallback}")
    for path, status in {
        "/imgproxy/_/w:30/plain/local:///absent.png": 404,
        "/imgproxy/_/w:30/plain/local:///words.txt": 422,
        "/imaginary/resize?width=30&file=absent.png": 400,
        "/imaginary/resize?width=30&file=words.txt": 406,
    }.items():
        assert stand_in(server.get(path), status).size == (30, 30)


def test_a_refused_or_badly_worded_request_does_not_get_it(start, local, fallback):
    auth = '[auth]\napi_keys = ["api-key"]\nsigning_keys = ["signing-key"]\n'
    server = start(f"{auth}{local}{fallback}fallback_status = 200")
    path = "/image/local/absent.png"
    stand_in(server.get(signed(path)), 200)
    server.get(path).problem(401, "unauthorized")
    server.get(signed(path, b"another-key")).problem(403, "forbidden")
    server.get(signed(f"{path}?expires=1")).problem(403, "forbidden")
    server.get(path, BEARER, width="wide").problem(400, "invalid_option")
    server.get("/image/local/map.png?crop=500,500,9,9", BEARER).problem(400, "invalid_option")
    server.get("/image/local/map.png?page=2", BEARER).problem(400, "invalid_option")
    server.get("/image/local/..%2Fsecret.png", BEARER).problem(404, "not_found")
    server.get("/image/absent/map.png", BEARER).problem(404, "not_found")
    server.get("/info/local/absent.png", BEARER).problem(404, "not_found")


def test_a_good_file_that_is_asked_for_too_large_does_not_get_it(start, local, fallback):
    server = start(f"limits.result_megapixels = 1\n{local}{fallback}fallback_status = 200")
    # The square stand-in would stay within the limit.
    server.get("/image/local/map.png?height=900&enlarge=true").problem(413, "too_large")


def test_it_may_be_given_in_base64(start, local):
    data = base64.encodebytes(save(STAND_IN)).decode()
    stand_in(start(f'{local}fallback_data = """{data}"""').get("/image/local/absent.png"), 404)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ('fallback = "{folder}/absent.png"', "absent.png"),
        ('fallback = "{folder}/words.txt"', "fallback"),
        ('fallback = "{folder}/cut.png"', "fallback"),
        ('fallback_data = "?"', "base64"),
        ('fallback = "{folder}/map.png"\nfallback_data = "AAAA"', "not both"),
        ('fallback = "{folder}/map.png"\nfallback_status = 304', "fallback_status"),
    ],
)
def test_a_bad_one_stops_the_start(start, local, folder, settings, named):
    server = start(local + settings.format(folder=folder), wait=False)
    assert server.process.wait(10) != 0
    assert "sources.local" in server.log
    assert named in server.log
