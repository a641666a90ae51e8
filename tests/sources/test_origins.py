"""HTTP origins as sources."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from service import HOST, free_port
from watching import eventually, metric, sooner_than

from .origin import answer, endless, held, redirect, silent
from .samples import MAP, PNG, assert_shows, noise, save

DIALECTS = "[imgproxy]\nenabled = true\n[imaginary]\nenabled = true\n"


def through_imgproxy(server, url):
    return server.get("/imgproxy/_/plain/" + quote(url, safe=":/"))


def through_imaginary(server, url):
    return server.get("/imaginary/resize", width=60, url=url)


def test_the_origin_sees_only_the_path(start_web, origin):
    headers = {"Authorization": "Bearer private", "Cookie": "private=1"}
    assert_shows(start_web().get("/image/web/map.png", headers, format="png", v=2), MAP)
    assert origin.requests == ["/base/map.png"]
    assert "private" not in str(origin.last_headers)


def test_no_path_leads_outside_the_base(start_web, origin, elsewhere):
    server = start_web()
    for path in [
        "../secret.png",
        "%2e%2e/secret.png",
        "..%2Fsecret.png",
        "..%5Csecret.png",
        "..;/secret.png",
        ".%09./secret.png",
        "%252e%252e/secret.png",
        "map.png%3Fquery",
        f"/{HOST}:{elsewhere.server_port}/base/map.png",
        f"{elsewhere.url}/base/map.png",
    ]:
        server.get(f"/image/web/{path}").problem(404, "not_found")
    assert origin.requests == [
        "/base/%252e%252e/secret.png",
        "/base/map.png%3Fquery",
        f"/base/{HOST}:{elsewhere.server_port}/base/map.png",
        f"/base/http:/{HOST}:{elsewhere.server_port}/base/map.png",
    ]


def test_whole_urls_must_lie_under_the_base(start_web, origin, elsewhere):
    server = start_web(DIALECTS)
    for url in [
        f"{elsewhere.url}/base/map.png",
        f"{origin.url}@{HOST}:{elsewhere.server_port}/base/map.png",
        f"{origin.url}/secret.png",
        f"{origin.url}/basement/map.png",
        f"{origin.url}/base/../secret.png",
        f"{origin.url}/base/..%2Fsecret.png",
        "local:///map.png",
    ]:
        assert through_imgproxy(server, url).status == 404, url
        assert through_imaginary(server, url).json()["message"].startswith("not allowed remote URL")
    assert origin.requests == []


@pytest.mark.parametrize("target", ["a%20b.png?token=x%2By", "a%2Bb.png", "a%2Fb.png"])
def test_a_whole_url_reaches_the_origin_as_written(start_web, origin, target):
    origin.routes[f"/base/{target}"] = answer(PNG)
    reply = through_imgproxy(start_web(DIALECTS), f"{origin.url}/base/{target}")
    assert origin.requests == [f"/base/{target}"]
    assert_shows(reply, MAP)


def test_redirects_are_followed_inside_the_base(start_web, origin):
    origin.routes["/base/old.png"] = redirect(f"{origin.url}/base/newer.png", 301)
    origin.routes["/base/newer.png"] = redirect("map.png", 307)
    assert_shows(start_web().get("/image/web/old.png"), MAP)


def test_redirects_are_not_followed_outside(start_web, origin, elsewhere):
    server = start_web()
    for location in [
        f"{elsewhere.url}/base/map.png",
        f"//{HOST}:{elsewhere.server_port}/base/map.png",
        "/secret.png",
        "../secret.png",
        "/base/..%2Fsecret.png",
        "/basement/map.png",
        "/base/away.png",
    ]:
        origin.routes["/base/away.png"] = redirect(location)
        server.get("/image/web/away.png").problem(502, "source_failed")
    assert set(origin.requests) == {"/base/away.png"}


@pytest.mark.parametrize(
    ("behaviour", "status", "code", "imgproxy", "imaginary"),
    [
        pytest.param(answer(status=404), 404, "not_found", 404, 404, id="absent"),
        pytest.param(answer(status=403), 502, "source_failed", 403, 403, id="refusing"),
        pytest.param(answer(status=407), 502, "source_failed", 502, 503, id="behind a proxy"),
        pytest.param(answer(PNG, 500), 502, "source_failed", 502, 500, id="failing"),
        pytest.param(lambda _: None, 502, "source_failed", 502, 503, id="hanging up"),
        pytest.param(answer(PNG, Content_Length=9999), 502, "source_failed", 502, 503, id="cut"),
        pytest.param(answer(b"<html>"), 415, "unsupported_format", 422, 406, id="a page"),
        pytest.param(answer(), 415, "unsupported_format", 422, 406, id="empty"),
        pytest.param(held(bytes(2 << 20)), 413, "too_large", 422, 422, id="oversized"),
        pytest.param(endless(bytes(65536)), 413, "too_large", 422, 422, id="endless"),
    ],
)
def test_a_failure_is_reported_and_not_remembered(
    start_web, origin, behaviour, status, code, imgproxy, imaginary
):
    server = start_web(DIALECTS + '[limits]\nupload_bytes = "1 MiB"')
    origin.routes["/base/odd.png"] = behaviour
    server.get("/image/web/odd.png").problem(status, code)
    assert through_imgproxy(server, f"{origin.url}/base/odd.png").status == imgproxy
    assert through_imaginary(server, f"{origin.url}/base/odd.png").status == imaginary
    assert eventually(lambda: metric(server, "memory_reserved_bytes") == 0)
    origin.routes["/base/odd.png"] = answer(PNG)
    assert_shows(server.get("/image/web/odd.png"), MAP)


@pytest.mark.parametrize(
    "behaviour", [silent, held(PNG, 50), endless(b"x", 0.02)], ids=["silent", "stalled", "dripping"]
)
def test_a_slow_origin_is_given_up(start_web, origin, behaviour):
    server = start_web('timeout = "200ms"\n' + DIALECTS)
    origin.routes["/base/slow.png"] = behaviour
    with sooner_than(8):
        assert "in time" in server.get("/image/web/slow.png").problem(502, "source_failed")
        assert through_imgproxy(server, f"{origin.url}/base/slow.png").status == 504


def test_an_origin_that_is_down_does_not_give_away_its_password(start):
    server = start(f'[sources.web]\nlocation = "http://user:hunter2@{HOST}:{free_port()}/"')
    detail = server.get("/image/web/map.png").problem(502, "source_failed")
    server.stop()
    assert "hunter2" not in detail + server.log


def test_a_download_counts_in_the_memory_budget(start_web, origin):
    large = save(noise(1000, 700))
    origin.routes["/base/large.png"] = held(large, len(large) - 1)
    server = start_web()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(server.get, "/image/web/large.png", width=10)
        booked = eventually(lambda: metric(server, "memory_reserved_bytes") >= len(large) - 1)
        origin.released.set()
    assert booked
    assert reply.result().size == (10, 7)
    result = len(reply.result().body)
    assert eventually(lambda: metric(server, "memory_reserved_bytes") <= result)


def test_a_download_that_could_never_fit_in_memory_is_refused(start_web, origin):
    origin.routes["/base/large.png"] = lambda handler: handler.begin(Content_Length=60 << 20)
    reply = start_web('[limits]\nmemory_bytes = "32 MiB"').get("/image/web/large.png")
    assert "limits.memory_bytes" in reply.problem(413, "too_large")


def test_a_plus_in_a_name_is_not_taken_for_a_space(start_web, origin):
    origin.routes["/base/a%2Bb.png"] = answer(PNG)
    server = start_web()
    for name in "a+b.png", "a%2Bb.png":
        assert_shows(server.get(f"/image/web/{name}"), MAP)
    assert origin.last_headers["Accept-Encoding"] == "identity"


def test_not_modified_states_no_false_length(start_web):
    server = start_web()
    whole = server.get("/image/web/map.png")
    for method in "GET", "HEAD":
        reply = server.request(method, "/image/web/map.png", None, {"If-None-Match": "*"})
        assert reply.status == 304
        assert reply.headers["Content-Length"] in (None, str(len(whole.body)))


def test_a_connection_that_is_closed_under_a_request_is_tried_once_more(start_web, origin):
    turns = [lambda _: None, answer(PNG)]
    origin.routes["/base/once.png"] = lambda handler: turns.pop(0)(handler)
    origin.routes["/base/never.png"] = lambda _: None
    server = start_web()
    assert_shows(server.get("/image/web/once.png"), MAP)
    server.get("/image/web/never.png").problem(502, "source_failed")
    assert origin.requests == ["/base/once.png"] * 2 + ["/base/never.png"] * 2


def test_the_other_apis_keep_to_http(start_web, origin):
    server, url = start_web(DIALECTS), f"{origin.url}/base/map.png"
    imgproxy, imaginary = f"/imgproxy/_/plain/{url}", f"/imaginary/flip?url={url}"
    for path in imgproxy, imaginary:
        assert server.get(path, {"If-Match": '"other"'}).status == 412
    assert "Content-Length" not in server.request("HEAD", imgproxy).headers
    assert server.request("PUT", imaginary).headers["Allow"] == "GET, POST"
    origin.routes["/base/locked.png"] = answer(status=401)
    assert "WWW-Authenticate" in through_imgproxy(server, f"{origin.url}/base/locked.png").headers
