"""Results past their time, while the origin fails."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from watching import eventually, metric

from .origin import answer, silent
from .published import BRIEF, PHOTO, RED_PNG, is_red, let_expire, tier
from .samples import MAP, PNG, assert_shows


def is_stale(reply):
    return reply.status == 200 and reply.headers["Pantograph-Warning"] == "stale"


@pytest.mark.parametrize(
    "failure",
    [
        pytest.param(answer(status=500), id="500"),
        pytest.param(answer(status=429), id="429"),
        pytest.param(lambda _: None, id="hangs up"),
        pytest.param(silent, id="hangs"),
        pytest.param(answer(RED_PNG[:50], Content_Length=len(RED_PNG)), id="breaks off"),
    ],
)
def test_a_stale_result_is_served_until_the_origin_is_back(start_cached, origin, photo, failure):
    server = start_cached(time_to_live=BRIEF, source='timeout = "500ms"')
    first = server.get(PHOTO)
    origin.routes["/base/photo.png"] = failure
    let_expire()
    stale = server.get(PHOTO)
    assert is_stale(stale)
    assert (stale.body, stale.headers["ETag"]) == (first.body, first.headers["ETag"])
    assert stale.headers["Cache-Control"] == "public, max-age=60"
    assert metric(server, "cache_stale_total") == 1

    photo.change(RED_PNG)
    origin.routes["/base/photo.png"] = photo
    let_expire()
    fresh = server.get(PHOTO)
    assert is_red(fresh)
    assert not is_stale(fresh)
    assert fresh.headers["Cache-Control"] == "public, max-age=86400"


def test_a_stale_result_outlasts_a_restart(start_cached, photo, store):
    with start_cached(store) as server:
        server.get(PHOTO)
    photo.status = 503
    let_expire()
    reply = start_cached(store, time_to_live=BRIEF).get(PHOTO)
    assert is_stale(reply)
    assert tier(reply) == "stored"
    assert_shows(reply, MAP)


def test_serving_a_stale_result_does_not_prolong_stale_for(start_cached, photo, folder_store):
    server = start_cached(folder_store, 'stale_for = "1s"', time_to_live=BRIEF)
    server.get(PHOTO)
    limit = time.monotonic() + 1.05
    photo.status = 503
    let_expire()
    assert is_stale(server.get(PHOTO))
    while time.monotonic() < limit:
        server.get(PHOTO)
        time.sleep(0.02)
    server.get(PHOTO).problem(502, "source_failed")
    replica = start_cached(folder_store, 'stale_for = "1s"', time_to_live=BRIEF)
    replica.get(PHOTO).problem(502, "source_failed")


def test_stale_for_can_be_nothing(start_cached, photo):
    server = start_cached(None, 'stale_for = "0s"', time_to_live=BRIEF)
    server.get(PHOTO)
    photo.status = 503
    let_expire()
    server.get(PHOTO).problem(502, "source_failed")


def test_a_stale_result_comes_before_the_fallback_picture(start_cached, photo, tmp_path):
    (tmp_path / "red.png").write_bytes(RED_PNG)
    fallback = f'fallback = "{tmp_path}/red.png"\nfallback_status = 200'
    server = start_cached(time_to_live=BRIEF, source=fallback)
    server.get(PHOTO)
    photo.status = 503
    let_expire()
    assert_shows(server.get(PHOTO), MAP)
    assert is_red(server.get(PHOTO, width=30))
    photo.status = 404
    let_expire()
    assert is_red(server.get(PHOTO))


def test_what_was_never_made_is_not_stale(start_cached, photo):
    server = start_cached(time_to_live=BRIEF)
    server.get(PHOTO)
    photo.status = 503
    let_expire()
    server.get(PHOTO, width=30).problem(502, "source_failed")
    server.get(PHOTO, v=2).problem(502, "source_failed")


def test_a_file_that_has_become_no_picture_is_not_a_failing_origin(start_cached, photo):
    server = start_cached(time_to_live=BRIEF)
    server.get(PHOTO)
    photo.change(PNG[::-1])
    let_expire()
    assert server.get(PHOTO).status == 415


def test_a_failing_origin_is_not_asked_for_every_request(start_cached, photo):
    server = start_cached(time_to_live="1s")
    server.get(PHOTO)
    photo.status = 503
    assert eventually(lambda: is_stale(server.get(PHOTO)))
    assert all(is_stale(server.get(PHOTO)) for _ in range(20))
    assert photo.sent.count(503) < 10


def test_only_one_request_waits_to_see_if_the_origin_is_back(start_cached, origin, photo):
    server = start_cached(time_to_live=BRIEF, source='timeout = "10m"')
    server.get(PHOTO)
    photo.status = 503
    let_expire()
    assert is_stale(server.get(PHOTO))
    origin.routes["/base/photo.png"] = silent
    let_expire()
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(server.get, PHOTO)
        assert eventually(lambda: len(origin.requests) == 3)
        assert is_stale(server.get(PHOTO))
        assert not asking.done()
        origin.released.set()
    assert is_stale(asking.result())


def test_a_client_that_leaves_does_not_keep_a_result_stale(start_cached, origin, photo):
    server = start_cached(time_to_live=BRIEF, source='timeout = "10m"')
    server.get(PHOTO)
    photo.status = 503
    let_expire()
    assert is_stale(server.get(PHOTO))
    origin.routes["/base/photo.png"] = silent
    let_expire()
    with closing(server.connect()) as client:
        client.request("GET", PHOTO)
        assert eventually(lambda: len(origin.requests) == 3)
    photo.status = 404
    origin.routes["/base/photo.png"] = photo
    assert eventually(lambda: server.get(PHOTO).status == 404, 5)
