"""A server that is short of descriptors, or whose log nobody reads."""

import os
import resource
import subprocess
import time
from contextlib import ExitStack, suppress

import pytest

from service import BINARY, HOST, Server, environment, free_port

from .samples import svg
from .wire import BOUND, Wire

DRAWING = svg('<rect width="90" height="60"/>')
# More than the server keeps for a log that is not read.
MANY_LINES = 17_000


class Bare(Server):
    """A server whose process is started with the given arguments of `Popen`."""

    log = ""

    def __init__(self, port, **how):
        self.port = port
        self.address = (HOST, port)
        command = [BINARY, "--listen", f"{HOST}:{port}", "--device", "cpu"]
        self.process = subprocess.Popen(command, env=environment(), **how)


@pytest.fixture
def full_pipe():
    """The reading and the writing end of a pipe that has no room."""
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as source, os.fdopen(writing, "wb") as sink:
        os.set_blocking(writing, False)
        with suppress(BlockingIOError):
            while True:
                os.write(writing, b"\n")
        os.set_blocking(writing, True)
        yield source, sink


def log_many_lines(server):
    at_once = 100
    with Wire(server) as wire:
        for _ in range(MANY_LINES // at_once):
            wire.send(b"GET /nowhere HTTP/1.1\r\nHost: localhost\r\n\r\n" * at_once)
            received = b""
            while received.count(b"HTTP/1.1 404") < at_once:
                more = wire.socket.recv(1 << 20)
                assert more
                received += more


def test_idle_connections_leave_descriptors_for_the_work():
    def lower_the_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (80, 80))

    with Bare(free_port(), preexec_fn=lower_the_limit) as server, ExitStack() as idle:
        server.wait_until_ready()
        for _ in range(120):
            idle.enter_context(Wire(server))
        assert [server.resize(DRAWING).status for _ in range(3)] == [200] * 3


def test_a_blocked_log_does_not_keep_the_server_from_stopping(full_pipe):
    _, sink = full_pipe
    with Bare(free_port(), stdout=sink, stderr=sink) as server:
        log_many_lines(server.wait_until_ready())
        assert server.stop() == 0


def test_a_blocked_log_does_not_keep_a_failed_start_from_ending(cpu, full_pipe):
    _, sink = full_pipe
    with Bare(cpu.port, stdout=sink, stderr=sink) as server:
        assert server.process.wait(BOUND) == 1


def test_a_log_that_is_read_late_has_the_last_lines(full_pipe):
    source, sink = full_pipe
    with Bare(free_port(), stdout=sink, stderr=sink) as server:
        sink.close()
        log_many_lines(server.wait_until_ready())
        server.get("/nowhere", {"X-Request-Id": "the-last"})
        server.process.terminate()
        time.sleep(1.5)
        request, stopping = source.read().splitlines()[-2:]
    assert b"the-last" in request
    assert b"stopping" in stopping
