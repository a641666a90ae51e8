"""Calls from other origins' pages."""

import pytest

from .samples import PHOTO

SHOP = "https://shop.example"
ALLOW = "Access-Control-Allow-Origin"
PREFLIGHT = {
    "Origin": SHOP,
    "Access-Control-Request-Method": "POST",
    "Access-Control-Request-Headers": "authorization,content-type",
}


def listed(reply, header):
    return {word.strip().lower() for word in ",".join(reply.headers.get_all(header, [])).split(",")}


def test_no_origin_is_allowed_by_default(cpu):
    assert ALLOW not in cpu.request("OPTIONS", "/resize", None, PREFLIGHT).headers
    assert ALLOW not in cpu.resize(PHOTO, {"Origin": SHOP}).headers


@pytest.mark.parametrize(
    ("origin", "allowed"), [(SHOP, SHOP), ("https://Shop.example:443/", SHOP), ("*", "*")]
)
def test_a_preflight_needs_no_key(start, origin, allowed):
    server = start(f'cors.origins = ["{origin}"]\nauth.api_keys = ["k"]')
    reply = server.request("OPTIONS", "/resize", None, PREFLIGHT)
    assert reply.status in (200, 204)
    assert reply.headers[ALLOW] == allowed
    assert "post" in listed(reply, "Access-Control-Allow-Methods")
    assert listed(reply, "Access-Control-Allow-Headers") >= {"authorization", "content-type"}
    assert "Access-Control-Allow-Credentials" not in reply.headers


def test_results_and_errors_expose_our_headers(start):
    server = start(f'cors.origins = ["{SHOP}"]\nauth.api_keys = ["k"]')
    page = {"Origin": SHOP}
    keyed = page | {"Authorization": "Bearer k"}
    replies = {
        200: server.resize(PHOTO, keyed, format="auto"),
        401: server.resize(PHOTO, page),
        404: server.get("/nowhere", page),
        405: server.get("/resize", page),
        415: server.resize(b"words", keyed),
    }
    ours = {"image-width", "image-height", "pantograph-route", "server-timing", "x-request-id"}
    sometimes = {"retry-after", "pantograph-warning"}
    for status, reply in replies.items():
        assert (reply.status, reply.headers[ALLOW]) == (status, SHOP)
        assert listed(reply, "Access-Control-Expose-Headers") >= ours | sometimes
    assert listed(replies[200], "Vary") >= {"accept", "origin"}


def test_another_origin_is_not_allowed(start):
    server = start(f'cors.origins = ["{SHOP}"]')
    assert ALLOW not in server.resize(PHOTO, {"Origin": f"{SHOP}.other.example"}).headers


@pytest.mark.parametrize("hosts", ["", "Host: a\r\nHost: b\r\n", "Host: user@a\r\n"])
def test_a_preflight_needs_one_sound_host(start, dial, hosts):
    wire = dial(start(f'cors.origins = ["{SHOP}"]'))
    lines = "".join(f"{name}: {value}\r\n" for name, value in PREFLIGHT.items())
    wire.send(f"OPTIONS /resize HTTP/1.1\r\n{hosts}{lines}\r\n".encode())
    assert "Host" in wire.reply().problem(400, "bad_request")
