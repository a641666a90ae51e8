"""Files that the origin withdraws, and `DELETE`."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from watching import eventually, metric

from .origin import held
from .published import (
    BEARER,
    BRIEF,
    PHOTO,
    RED_PNG,
    Published,
    is_red,
    let_expire,
    purge,
    tier,
)
from .samples import PNG
from .test_access import signed

WAYS = [{"width": 30}, {"width": 40}, {"width": 30, "v": 1}]
# A result for each way, and a record for each buster.
ENTRIES = 5


def fill(server, store):
    assert [tier(server.get(PHOTO, **way)) for way in WAYS] == ["miss"] * len(WAYS)
    assert eventually(lambda: store.holds(ENTRIES))


def assert_nothing_is_served(server, photo):
    """The origin fails, so any answer would come from the cache."""
    photo.status = 503
    for way in WAYS:
        for headers in {}, {"If-None-Match": "*"}:
            server.get(PHOTO, headers, **way).problem(502, "source_failed")
    server.get("/info/web/photo.png").problem(502, "source_failed")


@pytest.mark.parametrize(("status", "ours"), [(404, 404), (410, 404), (403, 502), (451, 502)])
def test_a_withdrawn_file_is_not_stale(start_cached, photo, folder_store, status, ours):
    server = start_cached(folder_store, time_to_live=BRIEF)
    fill(server, folder_store)
    photo.status = status
    let_expire()
    assert server.get(PHOTO, width=30).status == ours
    assert_nothing_is_served(server, photo)
    assert eventually(lambda: folder_store.holds(0))


def test_a_takedown_ends_fresh_results_too_and_outlasts_a_restart(start_cached, photo, store):
    with start_cached(store) as server:
        fill(server, store)
        photo.status = 404
        server.get(PHOTO, v=2).problem(404, "not_found")
        assert_nothing_is_served(server, photo)
    assert store.holds(0)
    assert_nothing_is_served(start_cached(store), photo)


def test_a_takedown_needs_no_store(start_cached, photo):
    server = start_cached()
    tag = server.get(PHOTO, width=30).headers["ETag"]
    photo.status = 410
    server.get(PHOTO, v=2).problem(404, "not_found")
    server.get(PHOTO, {"If-None-Match": tag}, width=30).problem(404, "not_found")
    assert_nothing_is_served(server, photo)


def test_a_second_takedown_empties_the_store_too(start_cached, photo, folder_store):
    with start_cached(folder_store) as server:
        purge(server)
        fill(server, folder_store)
        photo.status = 404
        server.get(PHOTO, v=2).problem(404, "not_found")
    assert_nothing_is_served(start_cached(folder_store), photo)


@pytest.mark.parametrize("how", ["404", "DELETE"])
def test_a_deletion_that_failed_is_tried_again(start_cached, photo, folder_store, how):
    server = start_cached(folder_store)
    fill(server, folder_store)
    away = folder_store.root.rename(folder_store.path / "away")
    folder_store.root.write_text("in the way")
    if how == "DELETE":
        reply = server.request("DELETE", PHOTO, None, BEARER)
        assert "cache.location" in reply.problem(502, "source_failed")
    else:
        photo.status = 404
        server.get(PHOTO, v=2).problem(404, "not_found")
    assert eventually(lambda: metric(server, "store_errors_total", operation="delete"))
    assert_nothing_is_served(server, photo)

    folder_store.root.unlink()
    away.rename(folder_store.root)
    assert_nothing_is_served(server, photo)
    if how == "404":
        photo.status = 404
        server.get(PHOTO).problem(404, "not_found")
    assert eventually(lambda: folder_store.holds(0))


def test_a_file_that_comes_back_is_served_and_stored_again(start_cached, photo, folder_store):
    with start_cached(folder_store) as server:
        photo.status = 404
        server.get(PHOTO).problem(404, "not_found")
        photo.status = 200
        assert [tier(server.get(PHOTO)) for _ in range(2)] == ["miss", "memory"]
    assert tier(start_cached(folder_store).get(PHOTO)) == "stored"


def test_an_object_that_is_deleted_from_its_bucket_is_taken_down(start_cached, bucket_store):
    bucket_store.put("photo.png", PNG)
    source = f"[sources.bucket]\npublic = true\n{bucket_store.settings}"
    server = start_cached(bucket_store, source, time_to_live=BRIEF)
    server.get("/image/bucket/photo.png")
    assert eventually(lambda: bucket_store.holds(2))
    key = f"{bucket_store.PREFIX}photo.png"
    bucket_store.client.delete_object(Bucket=bucket_store.name, Key=key)
    let_expire()
    server.get("/image/bucket/photo.png").problem(404, "not_found")
    assert eventually(lambda: bucket_store.holds(0))


@pytest.mark.parametrize("how", ["404", "DELETE"])
def test_a_second_replica_follows_within_its_time_to_live(start_cached, photo, store, how):
    one = start_cached(store)
    other = start_cached(store, time_to_live="700ms")
    fill(one, store)
    assert {tier(other.get(PHOTO, **way)) for way in WAYS} == {"stored"}
    due = time.monotonic() + 0.7
    if how == "DELETE":
        purge(one)
    else:
        photo.status = 404
        one.get(PHOTO, v=2).problem(404, "not_found")
    assert eventually(lambda: store.holds(0) and time.monotonic() > due)
    assert_nothing_is_served(other, photo)


def test_delete_forgets_at_once_and_leaves_the_source_alone(start_cached, origin, photo, store):
    server = start_cached(store)
    fill(server, store)
    asked = list(origin.requests)
    purge(server)
    assert store.holds(0)
    assert origin.requests == asked
    assert_nothing_is_served(server, photo)
    photo.status = 200
    fill(server, store)


def test_delete_spares_other_files(start_cached, origin, photo, store):
    origin.routes["/base/photo.png.png"] = Published()
    with start_cached(store) as server:
        fill(server, store)
        server.get(f"{PHOTO}.png")
        purge(server)
        purge(server, "/image/web/never-asked-for.png")
        assert tier(server.get(f"{PHOTO}.png")) == "memory"
    assert tier(start_cached(store).get(f"{PHOTO}.png")) == "stored"


def test_delete_reaches_every_spelling_and_dialect(start_cached, origin, photo):
    origin.routes["/base/photo.png?size=big"] = origin.routes["/base/ph%6Fto.png"] = photo
    server = start_cached(None, "[imgproxy]\nenabled = true\n[imaginary]\nenabled = true")
    url = f"{origin.url}/base/photo.png"
    paths = [
        "/image/web/ph%6Fto.png",
        f"/imgproxy/_/w:30/plain/{url}",
        f"/imgproxy/_/raw:1/plain/{url}",
        f"/imgproxy/_/w:30/plain/{quote(url + '?size=big', safe='')}",
        f"/imaginary/resize?width=30&url={url}",
    ]
    assert [path for path in paths if server.get(path, BEARER).status != 200] == []
    purge(server)
    photo.status = 503
    assert [path for path in paths if server.get(path, BEARER).status == 200] == []


def test_delete_always_needs_a_key(start, origin, photo):
    source = f'[sources.web]\nlocation = "{origin.url}/base/"\npublic = true\n'
    keys = '[auth]\napi_keys = ["api-key"]\nsigning_keys = ["signing-key"]'
    for server, wrong in (
        (start(source), BEARER),
        (start(source + keys), {"Authorization": "Bearer"}),
    ):
        server.get(PHOTO)
        for path, headers in (PHOTO, {}), (PHOTO, wrong), (signed(PHOTO), {}), ("/image/no/a", {}):
            server.request("DELETE", path, None, headers).problem(401, "unauthorized")
        assert tier(server.get(PHOTO)) == "memory"
    server.request("DELETE", "/image/no/a", None, BEARER).problem(404, "not_found")


def test_a_download_that_began_before_delete_leaves_nothing(start_cached, origin, photo, store):
    origin.routes["/base/photo.png"] = held(PNG)
    photo.change(RED_PNG)
    with start_cached(store) as server, ThreadPoolExecutor() as pool:
        earlier = pool.submit(server.get, PHOTO)
        assert eventually(lambda: origin.requests)
        origin.routes["/base/photo.png"] = photo
        purge(server)
        assert is_red(server.get(PHOTO))
        origin.released.set()
        assert earlier.result().status == 200
        later = server.get(PHOTO)
        assert is_red(later)
    assert {entry.body for entry in store.results()} == {later.body}
    assert is_red(start_cached(store).get(PHOTO))


def test_nothing_older_is_served_after_delete_under_load(start_cached, photo, folder_store):
    server = start_cached(folder_store)
    done = threading.Event()

    def ask_until_done(first):
        width = first
        while not done.is_set():
            assert server.get(PHOTO, width=1 + width % 100).status == 200
            width += 1

    with ThreadPoolExecutor() as pool:
        askers = [pool.submit(ask_until_done, first) for first in (0, 0, 50)]
        try:
            for turn in range(30):
                photo.change(RED_PNG if turn % 2 else PNG)
                purge(server)
                assert is_red(server.get(PHOTO, width=30)) == bool(turn % 2)
        finally:
            done.set()
    assert [asker.result() for asker in askers] == [None] * 3
    purge(server)
    server.stop()
    assert folder_store.holds(0)
