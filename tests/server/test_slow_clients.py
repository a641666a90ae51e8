"""Clients that stall, trickle or never read neither stay for ever nor shut others out."""

import time
from contextlib import suppress

import pytest

from watching import eventually, sooner_than

from .samples import PHOTO, PHOTO_PART, QUICK_THEN_SLOW, SLOW, form, noise
from .wire import MIB, comes_to_rest, has_jobs, reserved

# Longer than any test, so that no timeout does a test's work for it.
PATIENT = """
server.header_timeout = "10m"
limits.idle_timeout = "10m"
limits.admission_wait = "20s"
"""
# Seconds. The header and idle timeouts are 10 by default.
BEFORE_THE_DEFAULT = 8


@pytest.mark.parametrize("sent", [0, 500])
@pytest.mark.parametrize("upload", [(PHOTO, {}), form(PHOTO_PART)], ids=["raw", "form"])
def test_a_stalled_upload_gets_408(start, dial, upload, sent):
    server, (body, headers) = start('limits.idle_timeout = "200ms"'), upload
    wire = dial(server).announce("/resize", len(body), *map(": ".join, headers.items()))
    wire.send(body[:sent])
    with sooner_than(BEFORE_THE_DEFAULT):
        assert "limits.idle_timeout" in wire.reply().problem(408, "upload_timeout")
    assert comes_to_rest(server)


def test_an_upload_that_trickles_for_too_long_gets_408(start, dial):
    wire = dial(start('limits.upload_timeout = "300ms"')).announce("/resize", MIB)

    def trickle():
        wire.send(b"x")
        return wire.has_news()

    assert eventually(trickle)
    assert "limits.upload_timeout" in wire.reply().problem(408, "upload_timeout")


@pytest.mark.parametrize("sent", [b"", b"POST /resize HTTP/1.1\r\nHost: loc"])
def test_headers_must_come_in_time(start, dial, sent):
    wire = dial(start('server.header_timeout = "1s"'))
    wire.send(sent)
    with sooner_than(BEFORE_THE_DEFAULT):
        assert wire.until_closed()[:12] in (b"", b"HTTP/1.1 408")


def test_idle_connections_make_room_at_the_cap(start, dial):
    server = start(PATIENT + "server.connections = 4")
    idle = [dial(server) for _ in range(12)]
    assert dial(server).post("/resize", PHOTO).reply().status == 200
    assert eventually(lambda: sum(wire.has_news() for wire in idle) >= 12 - 4)


def test_tricklers_make_room_at_the_cap(start, dial):
    server = start(PATIENT + "server.connections = 4")
    tricklers = [dial(server).announce("/resize", MIB) for _ in range(4)]
    other = dial(server).post("/resize", PHOTO)

    def other_is_answered():
        for wire in tricklers:
            with suppress(ConnectionError):
                wire.send(b"x")
        return other.has_news()

    assert eventually(other_is_answered)
    assert other.reply().status == 200


@pytest.mark.parametrize(
    "path",
    [SLOW, QUICK_THEN_SLOW],
    ids=["whole", "streamed"],
)
def test_a_client_that_waits_for_the_server_is_not_taken_for_idle(start, dial, path):
    server = start(PATIENT + "server.connections = 2")
    waiting = dial(server).post(path, PHOTO)
    if path == QUICK_THEN_SLOW:
        waiting.through_first_jpeg()
    assert has_jobs(server, 1)
    idle = dial(server)
    assert server.get("/healthz").status == 200
    assert (waiting.has_news(), idle.has_news()) == (False, True)


def test_announcing_much_reserves_little(start, dial):
    server = start(PATIENT + 'limits.memory_bytes = "64 MiB"')
    for _ in range(50):
        wire = dial(server).announce("/resize", 30 * MIB, "Expect: 100-continue")
        assert wire.peek_status() == 100
        wire.send(PHOTO[:100])
    assert reserved(server) < 4 * MIB
    assert server.resize(noise((900, 600)), width=90).status == 200


@pytest.mark.parametrize("trickles", [False, True])
def test_a_sender_that_holds_memory_and_crawls_gives_way(start, dial, trickles):
    server = start(PATIENT + 'limits.memory_bytes = "32 MiB"')
    hog = dial(server).announce("/resize", 16 * MIB)
    # Uploads may hold 16 MiB. A share follows what has arrived, so only this leaves too little.
    hog.send(bytes(16 * MIB - len(PHOTO) // 2))
    assert eventually(lambda: reserved(server) > 16 * MIB - len(PHOTO))
    other = dial(server).post("/resize", PHOTO)

    def other_is_answered():
        with suppress(ConnectionError):
            hog.send(b"x" if trickles else b"")
        return other.has_news()

    assert eventually(other_is_answered)
    assert other.reply().status == 200
    hog.reply().problem(503, "overloaded")


def leave_a_large_reply_unread(server, dial):
    wire = dial(server).post("/resize?format=png", noise((2000, 1600), "BMP"))
    assert wire.peek_status() == 200
    return wire


def test_an_unread_reply_is_counted_but_holds_no_turn(start, dial):
    server = start(PATIENT)
    wire = leave_a_large_reply_unread(server, dial)
    assert has_jobs(server, 0)
    assert reserved(server) > MIB
    assert server.resize(PHOTO).status == 200
    wire.close()
    assert comes_to_rest(server)


def test_an_unread_reply_is_given_up(start, dial):
    server = start('limits.idle_timeout = "2s"')
    leave_a_large_reply_unread(server, dial)
    with sooner_than(BEFORE_THE_DEFAULT):
        assert comes_to_rest(server)


def test_senders_may_pause_when_pinned_memory_is_out_but_nobody_waits_for_it(cramped_opencl, dial):
    server = cramped_opencl
    body = PHOTO.ljust(MIB // 2, b"\0")
    wires = [dial(server).announce("/info", len(body)) for _ in range(24)]
    for wire in wires:
        wire.send(body[:-100])
    assert eventually(lambda: reserved(server) >= 12 * MIB)
    time.sleep(1)
    assert not any(wire.has_news() for wire in wires)
    for wire in wires:
        wire.send(body[-100:])
    assert [wire.reply().status for wire in wires] == [200] * 24
