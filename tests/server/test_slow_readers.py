"""A reply that moves is cut off only for its memory, and only while others wait for that."""

import http.client
import threading
import time

import pytest

from .samples import noise
from .wire import has_jobs, reserved

# Its PNG has 9.6 MB, which is more than the sockets' buffers hold. Making it books about 85 MiB.
LARGE = noise((2000, 1600), "BMP")
TIGHT = """
limits.memory_bytes = "128 MiB"
limits.idle_timeout = "10m"
limits.admission_wait = "20s"
server.header_timeout = "10m"
"""
# Bytes a second.
STALLED = 0
SLOW = 200_000
QUICK = 3_000_000
# Seconds. The server judges a reader's pace by the last three.
UNTIL_JUDGED = 4


class Reader(threading.Thread):
    """Reads a reply at a pace."""

    def __init__(self, wire, pace):
        super().__init__(daemon=True)
        self.response = wire.response()
        assert self.response.status == 200
        self.length = self.response.length
        self.pace = pace
        self.received = 0
        self.hurry = threading.Event()
        self.start()

    def run(self):
        began = time.monotonic()
        while self.received < self.length:
            if self.received >= self.pace * (time.monotonic() - began) and not self.hurry.wait(
                0.02
            ):
                continue
            try:
                piece = self.response.read1(1 << 20 if self.hurry.is_set() else 16_000)
            except (OSError, ValueError, http.client.HTTPException):
                return
            if not piece:
                return
            self.received += len(piece)

    def gets_it_all(self):
        self.hurry.set()
        self.join()
        return self.received == self.length


@pytest.fixture
def read(dial):
    """Starts a `Reader` of a large result, of an upload or else of the given path."""
    readers = []

    def start_reader(server, pace, path=None):
        wire = dial(server)
        if path:
            wire.send(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        else:
            wire.post("/resize?format=png", LARGE)
        readers.append(Reader(wire, pace))
        return readers[-1]

    yield start_reader
    for reader in readers:
        reader.gets_it_all()


def crowd_out(server, read):
    """Adds slow readers until one of them has needed another's memory, and returns them."""
    added = []
    while len(added) < 10:
        before = reserved(server)
        added.append(read(server, SLOW))
        assert has_jobs(server, 0)
        if reserved(server) < before + added[-1].length / 2:
            return added
    raise AssertionError("the budget holds more than its size")


def test_a_steady_reader_is_not_taken_for_idle(start, read):
    reader = read(start('limits.idle_timeout = "2s"'), SLOW)
    time.sleep(4)
    assert reader.gets_it_all()


def test_only_the_slowest_reader_gives_way(start, read):
    server = start(TIGHT)
    slow = read(server, SLOW)
    stalled = read(server, STALLED)
    time.sleep(UNTIL_JUDGED)
    later = crowd_out(server, read)
    assert not stalled.gets_it_all()
    assert all(reader.gets_it_all() for reader in [slow, *later])


def test_quick_readers_are_waited_for(start, read):
    server = start(TIGHT.replace("128 MiB", "96 MiB"))
    readers = [read(server, QUICK) for _ in range(5)]
    for reader in readers:
        reader.join()
    assert all(reader.gets_it_all() for reader in readers)


@pytest.mark.parametrize("is_cached", [True, False])
def test_a_reader_stays_if_the_cache_holds_its_reply_too(start, read, tmp_path, is_cached):
    (tmp_path / "large.bmp").write_bytes(LARGE)
    cache = "" if is_cached else "cache.bytes = 0"
    server = start(f'{TIGHT}{cache}\nsources.own.location = "{tmp_path}"')
    stalled = read(server, STALLED, "/image/own/large.bmp?format=png")
    slow = read(server, SLOW)
    time.sleep(UNTIL_JUDGED)
    crowd_out(server, read)
    assert stalled.gets_it_all() == is_cached
    assert is_cached or slow.gets_it_all()
