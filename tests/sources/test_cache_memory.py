"""What the cache keeps is booked in the memory budget, and given back."""

import fcntl
import time
from contextlib import ExitStack, closing

from watching import eventually, metric

from .origin import held
from .published import BRIEF, PHOTO, tier
from .samples import PNG, noise, save, stage_count

NOISE = save(noise(400, 400))
SMALL_BUDGET = '[limits]\nmemory_bytes = "64 MiB"'


def booked(server):
    return metric(server, "memory_reserved_bytes")


def test_a_download_is_booked_while_it_is_kept(start_cached, photo):
    photo.change(NOISE)
    server = start_cached(time_to_live="1500ms")
    result = server.get(PHOTO, width=10).body
    assert booked(server) >= len(NOISE) + len(result)
    assert eventually(lambda: len(result) <= booked(server) < len(NOISE) / 10)


def test_downloads_keep_to_an_eighth_of_the_budget(start_cached, photo):
    photo.change(NOISE)
    server = start_cached(None, SMALL_BUDGET)
    assert [tier(server.get(PHOTO, width=10, v=it)) for it in range(40)] == ["miss"] * 40
    assert eventually(lambda: 4 << 20 < booked(server) < (8 << 20) + 2 * len(NOISE), 5)


def test_results_are_given_back_when_they_can_no_longer_be_stale(start_cached, photo, folder_store):
    server = start_cached(folder_store, 'stale_for = "50ms"', time_to_live=BRIEF)
    assert tier(server.get(PHOTO)) == "miss"
    assert eventually(lambda: booked(server) == 0)


def test_a_stored_result_is_booked_while_it_is_kept(start_cached, photo, store):
    photo.change(NOISE)
    with start_cached(store) as server:
        result = server.get(PHOTO).body
    keeping, forgetful = start_cached(store), start_cached(store, "bytes = 0")
    assert tier(keeping.get(PHOTO)) == "stored"
    assert len(result) <= booked(keeping) < 2 * len(result)
    assert [tier(forgetful.get(PHOTO)) for _ in range(3)] == ["stored"] * 3
    assert eventually(lambda: booked(forgetful) == 0)


def test_results_that_wait_for_the_store_keep_to_a_sixteenth(start_cached, photo, folder_store):
    photo.change(NOISE)
    folder_store.root.mkdir(parents=True)
    with (folder_store.root / "usage").open("w") as ledger:
        fcntl.flock(ledger, fcntl.LOCK_EX)
        server = start_cached(folder_store, f"bytes = 0\n{SMALL_BUDGET}")
        assert [tier(server.get(PHOTO, v=it)) for it in range(20)] == ["miss"] * 20
        assert eventually(lambda: 2 << 20 < booked(server) <= 4 << 20, 5)
    assert eventually(lambda: booked(server) == 0)
    assert 4 < len(folder_store.results()) < 10


def test_one_of_many_waiters_is_the_miss_though_the_first_left(start_cached, origin, folder_store):
    origin.routes["/base/photo.png"] = held(PNG)
    server = start_cached(folder_store)
    with ExitStack() as stack:
        first, *others = [stack.enter_context(closing(server.connect())) for _ in range(20)]
        first.request("GET", f"{PHOTO}?width=60")
        assert eventually(lambda: origin.requests)
        for client in others:
            client.request("GET", f"{PHOTO}?width=60")
        # Nothing shows that a request has joined a job. They are given a round trip and a pause.
        assert server.get("/healthz").status == 200
        time.sleep(0.3)
        first.close()
        assert eventually(lambda: metric(server, "requests_total", status="499") == 1)
        origin.released.set()
        tiers = [client.getresponse().headers["Pantograph-Cache"] for client in others]
    assert sorted(tiers) == ["memory"] * 18 + ["miss"]
    assert origin.requests == ["/base/photo.png"]
    assert metric(server, "cache_requests_total", result="miss") == 1
    assert eventually(lambda: stage_count(server, "resize") == 1)
