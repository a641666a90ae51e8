"""The request log, and request ids."""

import json

import pytest

from watching import eventually

from .samples import PHOTO, SLOW, form, part
from .wire import has_jobs

JSON = 'log.format = "json"'
HOSTILE = '\r\nSet-Cookie: forged=1\n\x1b[31m\u2028"}<script>'


def request_lines(server):
    """Stops the server, so that its log is whole."""
    assert server.stop() == 0
    return [line for line in server.log.splitlines() if "route" in line]


def test_json_has_one_line_a_request(start):
    server = start(JSON)
    replies = [server.resize(PHOTO), server.resize(PHOTO, width=0), server.get("/nowhere")]
    lines = [json.loads(line) for line in request_lines(server)]
    expected = [(reply.headers["X-Request-Id"], reply.status) for reply in replies]
    assert [(line["id"], line["status"]) for line in lines] == expected
    assert lines[0]["route"] == "/resize"
    assert all(lines[0][f"{stage}_ms"] >= 0 for stage in ["queue", "decode", "resize", "encode"])
    assert lines[1]["error"] == replies[1].json()["detail"]
    assert all(json.loads(line)["timestamp"] for line in server.log.splitlines())


def test_text_has_one_line_a_request(start):
    server = start()
    reply = server.post("/variants?widths=30,60", PHOTO)
    [line] = request_lines(server)
    assert all(word in line for word in [reply.headers["X-Request-Id"], "/variants", "decode_ms"])


def test_a_request_whose_client_left_is_logged(start, dial):
    server = start()
    wire = dial(server).post(SLOW, PHOTO, "X-Request-Id: gave-up")
    assert has_jobs(server, 1)
    wire.close()
    assert ["gave-up" in line for line in request_lines(server)] == [True]


def test_one_line_says_what_serves(start):
    server = start()
    assert eventually(lambda: f"serving {server.url} on the native CPU engine" in server.log)


def test_the_level_quietens_requests(start):
    server = start('log.level = "warn"')
    assert server.resize(PHOTO).status == 200
    assert request_lines(server) == []


@pytest.mark.parametrize("path", ["/resize", "/nowhere"])
def test_an_incoming_id_is_kept(cpu, path):
    given = "Root=1-67891233-abcdef; Self=1"
    assert cpu.post(path, PHOTO, {"X-Request-Id": given}).headers["X-Request-Id"] == given


def test_a_missing_or_unfit_id_is_replaced(cpu):
    sent = [{}, {}, *({"X-Request-Id": given} for given in ["", "x" * 5000, "\x9b31m"])]
    ids = {cpu.get("/healthz", headers).headers["X-Request-Id"] for headers in sent}
    assert len(ids) == len(sent)
    assert all(each.isascii() and each.isalnum() and len(each) < 100 for each in ids)


@pytest.mark.parametrize("settings", ["", JSON], ids=["text", "json"])
def test_a_clients_text_stays_text(start, settings):
    server = start(settings)
    replies = [
        server.resize(PHOTO, **{HOSTILE: 1}),
        server.resize(PHOTO, fit=HOSTILE),
        server.resize(*form(part("image", PHOTO, "\x1b[31m"), part("preset", HOSTILE))),
        server.resize(f'<svg xmlns="http://www.w3.org/2000/svg" {HOSTILE}'.encode()),
        server.post("/variants", PHOTO, widths=9, url_prefix=HOSTILE),
        server.get("/%0d%0aSet-Cookie:forged=1", {"X-Request-Id": 'a" status=200 "'}),
    ]
    assert all("Set-Cookie" not in reply.headers for reply in replies)
    assert all(reply.headers["X-Content-Type-Options"] == "nosniff" for reply in replies)
    lines = request_lines(server)
    assert len(lines) == len(replies)
    assert all(line.isprintable() for line in lines)
    assert all(line.startswith(("2", '{"')) for line in server.log.splitlines())
    assert r'"a\" status=200 \""' in lines[-1]
