"""Errors that are known before the body has been read."""

import json

import pytest

from .samples import PHOTO
from .wire import MIB, curl, node

EXPECT = "Expect: 100-continue"
KEY = "Authorization: Bearer sesame"
SETTINGS = 'auth.api_keys = ["sesame"]\nlimits.upload_bytes = "1 MiB"'
# More than the sockets' buffers hold.
LARGE = bytes(16 * MIB)


def test_an_admitted_upload_is_invited(cpu, dial):
    wire = dial(cpu).announce("/resize?width=60", len(PHOTO), EXPECT)
    assert wire.peek_status() == 100
    wire.send(PHOTO)
    assert wire.reply().size == (60, 40)


@pytest.mark.parametrize(
    ("path", "length", "headers", "status"),
    [
        ("/resize", 1000, [], 401),
        ("/resize", 2 * MIB, [KEY], 413),
        ("/nowhere", 1000, [KEY], 404),
        ("/resize?width=0", 1000, [KEY], 400),
        ("/resize?fit=squash", 1000, [KEY], 400),
    ],
)
def test_a_refused_upload_is_not_invited(start, dial, path, length, headers, status):
    wire = dial(start(SETTINGS)).announce(path, length, EXPECT, *headers)
    assert wire.peek_status() == status


@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_sends_everything_first_reads_the_error(start, chunked):
    server, key = start(SETTINGS), {"Authorization": "Bearer sesame"}
    body = [LARGE] if chunked else LARGE
    server.resize(body).problem(401, "unauthorized")
    server.resize(body, key).problem(413, "too_large")
    server.resize(body, key, width=0).problem(400, "invalid_option")
    server.post("/nowhere", body).problem(404, "not_found")


def test_a_client_that_expects_but_does_not_wait_reads_the_error(start, dial):
    dial(start(SETTINGS)).post("/resize", LARGE, EXPECT).reply().problem(401, "unauthorized")


def test_node_and_curl_read_the_error(start):
    url = f"{start(SETTINGS).url}/resize"
    script = 'return (await fetch(url, { method: "POST", body: picture })).json();'
    assert node(script, url, LARGE)["code"] == "unauthorized"
    assert json.loads(curl("--data-binary", "@-", "-H", KEY, url, stdin=LARGE))["status"] == 413


def test_a_refused_body_is_not_awaited_for_ever(cpu, dial):
    wire = dial(cpu).announce("/resize", 1 << 40)
    wire.reply().problem(413, "too_large")
    assert wire.until_closed() == b""


@pytest.mark.parametrize("hosts", [[], ["a", "b"], ["a b"], ["user@a"], ["a/b"]])
def test_a_request_without_one_sound_host_is_refused(cpu, dial, hosts):
    wire, lines = dial(cpu), "".join(f"Host: {host}\r\n" for host in hosts)
    wire.send(f"GET /healthz HTTP/1.1\r\n{lines}\r\n".encode())
    assert "Host" in wire.reply().problem(400, "bad_request")


@pytest.mark.parametrize("host", ["", "my_service", "pictures.example:8080", "[::1]:80"])
def test_any_sound_host_is_served(cpu, host):
    assert cpu.get("/healthz", {"Host": host}).status == 200
