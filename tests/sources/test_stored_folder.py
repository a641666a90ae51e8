"""A folder's cap, and what a crash leaves in it."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from itertools import count

import pytest

from watching import eventually, metric

from .published import PHOTO, tier
from .samples import noise, save
from .stored import BLOCK, DRAFT

# Its results take eight blocks.
NOISE = save(noise())
CAP = 100 * BLOCK
CAPPED = f"stored_bytes = {CAP}"
FOREIGN = b"Somebody else's."


@pytest.fixture(autouse=True)
def noisy(photo):
    photo.change(NOISE)


def age(file, seconds):
    os.utime(file, (time.time() - seconds,) * 2, follow_symlinks=False)


def flood(server, busters=range(40)):
    assert {server.get(PHOTO, v=buster).status for buster in busters} == {200}


def test_a_folder_keeps_to_its_cap_and_holds_the_latest(start_cached, folder_store):
    with start_cached(folder_store, CAPPED) as server:
        flood(server)
        assert eventually(lambda: metric(server, "store_evictions_total"))
    assert CAP / 2 < folder_store.usage() <= CAP
    server = start_cached(folder_store, CAPPED)
    assert [tier(server.get(PHOTO, v=it)) for it in (39, 0)] == ["stored", "miss"]


def test_replicas_keep_to_the_cap_together(start_cached, folder_store):
    """The count that they share may be too high, but never too low."""
    for turn in range(4):
        replicas = [start_cached(folder_store, CAPPED) for _ in range(2)]
        shares = [[f"{turn}-{client}-{it}" for it in range(15)] for client in range(8)]
        with ThreadPoolExecutor(len(shares)) as pool:
            list(pool.map(flood, replicas * 4, shares))
        assert [replica.stop() for replica in replicas] == [0, 0]
        counted = int((folder_store.root / "usage").read_text().split()[0])
        assert CAP / 2 < folder_store.usage() <= counted <= CAP


def test_what_has_gone_unused_longest_goes_first(start_cached, folder_store):
    with start_cached(folder_store) as server:
        flood(server, range(10))
    for name in folder_store.names():
        age(folder_store.path / name, 3600)
    with start_cached(folder_store) as server:
        assert tier(server.get(PHOTO, v=0)) == "stored"
    server = start_cached(folder_store, f"stored_bytes = {12 * BLOCK}")
    assert eventually(lambda: folder_store.holds(2))
    assert tier(server.get(PHOTO, v=0)) == "stored"


def test_a_result_too_large_for_the_folder_evicts_nothing(start_cached, folder_store):
    with start_cached(folder_store, f"stored_bytes = {10 * BLOCK}") as server:
        small = server.get(PHOTO, width=10)
        assert tier(server.get(PHOTO)) == "miss"
    assert [entry.body for entry in folder_store.results()] == [small.body]


@pytest.mark.parametrize("ledger", ["", "nonsense", f"{0:020} {0:020}\n", f"{CAP:020} {1:020}\n"])
def test_a_wrong_count_is_put_right_at_the_start(start_cached, folder_store, ledger):
    with start_cached(folder_store, CAPPED) as server:
        flood(server, range(5))
    (folder_store.root / "usage").write_text(ledger)
    server = start_cached(folder_store, CAPPED)
    assert eventually(lambda: metric(server, "store_entries") == 10)
    assert metric(server, "store_bytes") == folder_store.usage()


def test_eviction_spares_what_others_have_written(start_cached, folder_store, tmp_path):
    like_ours = f"{'ab' * 16}-{'0' * 8}-{'0' * 32}"
    names = [
        "notes.txt",
        like_ours,
        f"pantograph-v2/ab/{like_ours}",
        f"pantograph-v1/{like_ours}",
        f"pantograph-v1/backup/{like_ours}",
        f"pantograph-v1/ab/{like_ours}.bak",
        f"pantograph-v1/ab/{like_ours.upper()}",
        f"pantograph-v1/ab/{like_ours[:-1]}1/inside",
        "pantograph-v1/ab/download.part",
    ]
    for name in names:
        folder_store.put(name, FOREIGN)
    names.append(f"pantograph-v1/ab/{like_ours}")
    (folder_store.path / names[-1]).symlink_to(folder_store.path / "notes.txt")
    for name in names:
        age(folder_store.path / name, 86400)
    with start_cached(folder_store, CAPPED) as server:
        flood(server)
        assert eventually(lambda: metric(server, "store_evictions_total"))
    assert [folder_store.get(name) for name in names] == [FOREIGN] * len(names)


def test_only_abandoned_drafts_are_deleted(start_cached, folder_store):
    abandoned, under_way = (f"pantograph-v1/00/{digit * 16}.part" for digit in "ab")
    for name in abandoned, under_way:
        folder_store.put(name, b"half")
    age(folder_store.path / abandoned, 3600)
    server = start_cached(folder_store)
    assert eventually(lambda: metric(server, "store_bytes") == BLOCK)
    assert folder_store.names(DRAFT) == [under_way]


def test_a_kill_during_writes_leaves_only_whole_entries(start_cached, photo, folder_store):
    """Each server is killed as soon as a draft is seen, until three have left theirs behind."""
    photo.change(save(noise(1000, 1000), compress_level=0))
    cap = 48 << 20
    settings = f"stored_bytes = {cap}"
    busters = count()

    def ask_until_it_dies(server):
        with suppress(OSError, HTTPException):
            while True:
                server.get(PHOTO, v=next(busters))

    def kill_one():
        left = folder_store.names(DRAFT)
        server = start_cached(folder_store, settings)
        with ThreadPoolExecutor() as pool:
            pool.submit(ask_until_it_dies, server)
            deadline = time.monotonic() + 5
            while time.monotonic() < deadline:
                if any(name not in left for name in folder_store.names(DRAFT)):
                    break
            server.process.kill()
            server.process.wait()
        folder_store.entries()
        assert folder_store.usage() <= cap
        return len(folder_store.names(DRAFT)) >= 3

    with start_cached(folder_store, settings) as server:
        whole = server.get(PHOTO, v=next(busters)).body
    assert eventually(kill_one, 120)
    assert {entry.body for entry in folder_store.results()} == {whole}
    server = start_cached(folder_store, settings)
    for buster in reversed(range(next(busters))[-4:]):
        assert server.get(PHOTO, v=buster).body == whole
    assert metric(server, "store_errors_total", operation="damaged") == 0
