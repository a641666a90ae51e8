"""Validators, cache headers, and the server's own cache."""

import re
import time
from contextlib import ExitStack, closing, contextmanager

import pytest

from service import Reply
from watching import eventually, metric

from .origin import answer, held, unfinished
from .samples import MAP, PNG, RED, assert_shows, flat, noise, pixels, save, stage_count

PATH = "/image/local/map.png?width=60"
# Longer than any test, so that no timeout ends a download.
PATIENT = 'timeout = "10m"\n[limits]\nidle_timeout = "10m"\nupload_timeout = "10m"'


def test_replicas_agree_on_the_etag(site, start, tmp_path):
    (tmp_path / "map.png").write_bytes(PNG)
    replica = start(f'[sources.local]\nlocation = "{tmp_path}"')
    tag = site.get(PATH).headers["ETag"]
    assert re.fullmatch(r'(W/)?"[\w-]+"', tag)
    assert replica.get(PATH).headers["ETag"] == tag
    assert replica.get(PATH, quality=50, format="jpeg").headers["ETag"] != tag


@pytest.mark.parametrize("condition", ["{tag}", '"other", {tag}', "{strong}", "*"])
def test_a_known_etag_gets_304(site, condition):
    first = site.get(PATH).headers
    condition = condition.format(tag=first["ETag"], strong=first["ETag"].removeprefix("W/"))
    reply = site.get(PATH, {"If-None-Match": condition})
    assert (reply.status, reply.body) == (304, b"")
    assert reply.headers["ETag"] == first["ETag"]
    assert reply.headers["Cache-Control"] == "public, max-age=86400"


def test_if_match_takes_no_weak_etag(site):
    assert site.get(PATH, {"If-Match": "*"}).status == 200
    tag = site.get(PATH).headers["ETag"]
    site.get(PATH, {"If-Match": tag}).problem(412, "precondition_failed")


def test_head_has_the_headers_of_get(site):
    get, head = site.get(PATH), site.request("HEAD", PATH)
    assert (head.status, head.body) == (200, b"")
    for name in "Content-Type", "Content-Length", "ETag", "Cache-Control", "Image-Width":
        assert head.headers[name] == get.headers[name] is not None


def test_negotiated_formats_are_cached_apart(start, local):
    server = start(local)
    webp, png = (server.get(PATH, {"Accept": it}, format="auto") for it in ("image/webp", "*/*"))
    assert [it.headers["Content-Type"] for it in (webp, png)] == ["image/webp", "image/png"]
    assert webp.headers["ETag"] != png.headers["ETag"]
    assert webp.headers["Vary"] == png.headers["Vary"] == "Accept"


def test_cache_control_never_reaches_past_expires(start, local):
    configured = "public, max-age=9000, s-maxage=90000, stale-while-revalidate=60"
    server = start(f'{local}cache_control = "{configured}"')
    assert server.get(PATH).headers["Cache-Control"] == configured
    capped = server.get(PATH, expires=int(time.time()) + 1000).headers["Cache-Control"]
    ages = re.fullmatch(r"public, max-age=(\d+), s-maxage=(\d+)", capped)
    assert all(0 < int(age) <= 1000 for age in ages.groups())
    server.get(PATH, expires=1).problem(403, "forbidden")


def test_a_new_v_looks_at_the_source_again(start_web, origin):
    server = start_web()
    first, again = (server.get("/image/web/map.png", v=1) for _ in range(2))
    assert (again.body, len(origin.requests)) == (first.body, 1)
    assert server.get("/image/web/map.png", v=2).body == first.body
    origin.routes["/base/map.png"] = answer(save(flat(RED)))
    assert (pixels(server.get("/image/web/map.png", v=3)) == RED).all()


def test_a_result_is_made_anew_after_its_time_to_live(start_web, origin):
    server = start_web('[cache]\ntime_to_live = "200ms"')
    assert (pixels(server.get("/image/web/map.png")) == MAP).all()
    origin.routes["/base/map.png"] = answer(save(flat(RED)))
    assert eventually(lambda: (pixels(server.get("/image/web/map.png")) == RED).all())


def test_the_cache_keeps_to_its_bound(start_web, origin):
    origin.routes["/base/noise.png"] = answer(save(noise()))
    server = start_web("[cache]\nbytes = 100000")
    sizes = [len(server.get("/image/web/noise.png", v=v).body) for v in range(20)]
    assert sum(sizes) > 500_000
    # The cache frees what it has dropped a little later.
    most = 100_000 + 2 * sizes[0]
    assert eventually(lambda: 0 < metric(server, "memory_reserved_bytes") <= most)
    for v in range(20):
        assert server.get("/image/web/noise.png", v=v).status == 200
    assert len(origin.requests) >= 40 - 100_000 // sizes[0]


@pytest.mark.parametrize(
    "path",
    [
        "/image/web/held.png?width=60",
        "/imgproxy/_/w:60/plain/{url}",
        "/imaginary/resize?width=60&url={url}",
    ],
)
def test_100_identical_requests_cause_one_download_and_one_resize(start_web, origin, path):
    origin.routes["/base/held.png"] = held(PNG)
    server = start_web("[imgproxy]\nenabled = true\n[imaginary]\nenabled = true")
    with ExitStack() as stack:
        clients = [stack.enter_context(closing(server.connect())) for _ in range(100)]
        for client in clients:
            client.request("GET", path.format(url=f"{origin.url}/base/held.png"))
        assert eventually(lambda: origin.requests)
        assert stage_count(server, "resize") == 0
        origin.released.set()
        replies = {(it.status, it.read()) for it in (client.getresponse() for client in clients)}
    assert [status for status, _ in replies] == [200]
    assert origin.requests == ["/base/held.png"]
    assert eventually(lambda: stage_count(server, "resize") == 1)


@contextmanager
def two_clients_of_one_job(server, origin, path):
    with closing(server.connect()) as first, closing(server.connect()) as second:
        first.request("GET", path)
        assert eventually(lambda: origin.requests)
        second.request("GET", path)
        # Nothing shows that a request has joined a job. It is given a round trip and a pause.
        assert server.get("/healthz").status == 200
        time.sleep(0.3)
        yield first, second


def have_left(server, count):
    return eventually(lambda: metric(server, "requests_total", status="499") == count)


def test_a_shared_job_survives_the_client_that_began_it(start_web, origin):
    origin.routes["/base/held.png"] = held(PNG)
    server = start_web(PATIENT)
    with two_clients_of_one_job(server, origin, "/image/web/held.png") as (first, second):
        first.close()
        assert have_left(server, 1)
        origin.released.set()
        response = second.getresponse()
        assert_shows(Reply(response.status, response.headers, response.read()), MAP)
    assert origin.requests == ["/base/held.png"]


def test_a_shared_download_is_abandoned_when_all_its_clients_have_left(start_web, origin):
    origin.routes["/base/half.png"] = unfinished(PNG)
    server = start_web(PATIENT)
    with two_clients_of_one_job(server, origin, "/image/web/half.png") as (first, second):
        second.close()
        assert have_left(server, 1)
        assert origin.hung_up == []
        first.close()
    assert eventually(lambda: origin.hung_up) == ["/base/half.png"]
    assert eventually(lambda: metric(server, "memory_reserved_bytes") == 0)

    origin.routes["/base/half.png"] = answer(PNG)
    assert_shows(server.get("/image/web/half.png"), MAP)
    assert origin.requests == ["/base/half.png"] * 2
