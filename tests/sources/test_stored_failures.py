"""A store that is damaged, full, read-only or out of reach is a miss."""

import fcntl
import os
import shutil

import pytest

from service import HOST, free_port
from watching import eventually, metric

from .origin import Origin, answer, held, silent
from .published import PHOTO, tier
from .samples import MAP, assert_shows
from .stored import Bucket, bucket_settings

DAMAGES = {
    "emptied": lambda _: b"",
    "halved": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "one bit": lambda content: content[:60] + bytes([content[60] ^ 1]) + content[61:],
    "lengthened": lambda content: content + content,
}


class Everywhere(dict):
    """Routes that answer all requests alike."""

    def __init__(self, behaviour):
        self.behaviour = behaviour

    def get(self, *_):
        return self.behaviour


def assert_serves_without_a_store(server):
    for expected in "miss", "memory":
        assert [tier(server.get(PHOTO, width=it)) for it in range(10, 40)] == [expected] * 30
    assert_shows(server.get(PHOTO), MAP)
    assert server.get("/readyz").status == 200


def assert_complains_once(server):
    assert eventually(lambda: metric(server, "store_errors_total"))
    assert server.stop() == 0
    assert server.log.count("cache.location has failed") == 1


def test_a_damaged_entry_is_a_miss_and_is_written_anew(start_cached, photo, store):
    with start_cached(store) as server:
        first = server.get(PHOTO)
    for what, damage in DAMAGES.items():
        for name, content in store.contents().items():
            store.put(name, damage(content))
        with start_cached(store) as server:
            reply = server.get(PHOTO)
            assert (tier(reply), reply.body) == ("miss", first.body), what
            assert metric(server, "store_errors_total", operation="damaged") == 2
        assert [entry.body for entry in store.results()] == [first.body]


def test_an_entry_under_the_name_of_another_is_a_miss(start_cached, photo, folder_store):
    with start_cached(folder_store) as server:
        for width in 30, 40:
            server.get(PHOTO, width=width)
    one, other = (entry.name for entry in folder_store.results())
    contents = folder_store.contents()
    folder_store.put(one, contents[other])
    folder_store.put(other, contents[one])
    server = start_cached(folder_store)
    for width in 30, 40:
        reply = server.get(PHOTO, width=width)
        assert (tier(reply), reply.size[0]) == ("miss", width)


def test_an_entry_larger_than_the_budget_is_not_read(start_cached, photo, folder_store):
    with start_cached(folder_store) as server:
        server.get(PHOTO)
    [result] = folder_store.results()
    os.truncate(folder_store.path / result.name, 1 << 30)
    server = start_cached(folder_store, '[limits]\nmemory_bytes = "64 MiB"')
    assert tier(server.get(PHOTO)) == "miss"
    assert metric(server, "store_errors_total", operation="damaged") == 0


def test_a_folder_that_cannot_be_made(start_cached, photo, folder_store):
    folder_store.path.write_text("in the way")
    server = start_cached(folder_store)
    assert_serves_without_a_store(server)
    assert_complains_once(server)
    assert folder_store.path.read_text() == "in the way"


def test_a_full_disk(start_cached, photo, folder_store):
    folder_store.root.mkdir(parents=True)
    (folder_store.root / "usage").symlink_to("/dev/full")
    server = start_cached(folder_store)
    assert_serves_without_a_store(server)
    assert_complains_once(server)
    assert "No space left" in server.log


def test_a_folder_that_takes_no_writes_still_serves(start_cached, photo, folder_store):
    with start_cached(folder_store) as server:
        server.get(PHOTO, width=50)
    before = folder_store.contents()
    # Permissions would not stop root.
    for name in "usage", "survey.lock":
        (folder_store.root / name).unlink()
        (folder_store.root / name).mkdir()
    server = start_cached(folder_store)
    assert tier(server.get(PHOTO, width=50)) == "stored"
    assert_serves_without_a_store(server)
    assert_complains_once(server)
    assert folder_store.contents() == before


def test_writes_that_hang_hold_up_neither_replies_nor_the_end(start_cached, photo, folder_store):
    folder_store.root.mkdir(parents=True)
    with (folder_store.root / "usage").open("w") as ledger:
        fcntl.flock(ledger, fcntl.LOCK_EX)
        server = start_cached(folder_store)
        assert_serves_without_a_store(server)
        assert server.stop() == 0
    assert folder_store.holds(0)


def test_a_read_that_hangs_is_given_up(start_cached, photo, folder_store):
    with start_cached(folder_store) as server:
        server.get(PHOTO)
    for name in folder_store.names():
        (folder_store.path / name).unlink()
        os.mkfifo(folder_store.path / name)
    server = start_cached(folder_store)
    assert tier(server.get(PHOTO)) == "miss"
    assert_complains_once(server)


def test_a_folder_may_be_emptied_while_it_is_in_use(start_cached, photo, folder_store):
    server = start_cached(folder_store, "bytes = 0")
    server.get(PHOTO)
    assert eventually(lambda: folder_store.holds(2))
    shutil.rmtree(folder_store.path)
    assert tier(server.get(PHOTO)) == "miss"
    assert eventually(lambda: tier(server.get(PHOTO)) == "stored")


def test_a_bucket_that_nothing_listens_for(start_cached, photo):
    server = start_cached(None, bucket_settings(f"http://{HOST}:{free_port()}"))
    assert_serves_without_a_store(server)
    assert_complains_once(server)


def test_a_bucket_that_does_not_exist(start_cached, photo, s3_client):
    server = start_cached(Bucket(s3_client, "absent"))
    assert_serves_without_a_store(server)
    assert_complains_once(server)


@pytest.mark.parametrize(
    "behaviour",
    [
        pytest.param(answer(status=403), id="refuses"),
        pytest.param(answer(status=500), id="fails"),
        pytest.param(answer(b"<html>A proxy's page.</html>"), id="sends nonsense"),
    ],
)
def test_a_bucket_that_answers_badly(start_cached, photo, behaviour):
    with Origin() as bucket:
        bucket.routes = Everywhere(behaviour)
        server = start_cached(None, bucket_settings(bucket.url))
        assert_serves_without_a_store(server)
        assert_complains_once(server)
    assert "test-secret" not in server.log


@pytest.mark.parametrize("behaviour", [silent, held(bytes(1000), 10)], ids=["at once", "midway"])
def test_a_bucket_that_hangs_is_left_alone_until_it_is_back(start_cached, photo, behaviour):
    with Origin() as bucket:
        bucket.routes = Everywhere(behaviour)
        server = start_cached(None, bucket_settings(bucket.url))
        assert_serves_without_a_store(server)
        # The probes all ask for one name.
        assert len(set(bucket.requests)) <= 3

        methods = []
        bucket.routes = Everywhere(lambda it: methods.append(it.command) or answer(status=404)(it))
        widths = iter(range(40, 10_000))
        assert eventually(lambda: tier(server.get(PHOTO, width=next(widths))) and "PUT" in methods)
