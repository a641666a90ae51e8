"""The headers of a result, and errors as problems."""

import re

import pytest

from .samples import PHOTO, animation, decode, flat, noise


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp", "avif", "gif"])
def test_the_headers_describe_the_result(cpu, kind):
    reply = cpu.resize(PHOTO, width=60, format=kind)
    result = decode(reply.body)
    assert reply.headers["Content-Type"] == f"image/{kind}" == result.get_format_mimetype()
    assert reply.size == result.size == (60, 40)
    assert int(reply.headers["Content-Length"]) == len(reply.body)
    assert reply.headers["Pantograph-Route"] == "decode=host, resize=host, encode=host"
    stages = re.findall(r"(\w+);dur=[\d.]+", reply.headers["Server-Timing"])
    assert stages == ["queue", "decode", "resize", "encode"]
    assert "Vary" not in reply.headers


@pytest.mark.parametrize(
    ("accept", "kind"),
    [
        ("image/avif,image/webp,image/apng,image/*,*/*;q=0.8", "avif"),
        ("image/webp,image/avif", "avif"),
        ("image/avif; q=0.5, image/webp", "webp"),
        ("image/avif, image/webp; q=0.5", "avif"),
        ("IMAGE/WEBP", "webp"),
        ("image/webp;q=0", "jpeg"),
        ("image/jpeg,image/webp;q=0.1", "jpeg"),
        ("image/png,image/*;q=0.8", "jpeg"),
        ("image/png,image/jpeg;q=0,*/*", "png"),
        ("image/png,image/webp;q=0.5", "png"),
        ("*/*", "jpeg"),
        ("", "jpeg"),
    ],
)
def test_auto_follows_accept(cpu, accept, kind):
    reply = cpu.resize(PHOTO, {"Accept": accept}, width=30, format="auto")
    assert (reply.headers["Content-Type"], reply.headers["Vary"]) == (f"image/{kind}", "Accept")


def test_auto_keeps_alpha_and_animation(cpu):
    clear = cpu.resize(flat((9, 9), "WEBP", (1, 2, 3, 99)), {"Accept": "*/*"}, format="auto")
    assert decode(clear.body).convert("RGBA").getpixel((4, 4))[3] == 99
    assert (
        decode(cpu.resize(animation(3), {"Accept": "image/avif"}, format="auto").body).n_frames == 3
    )


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code"),
    [
        ("POST", "/resize?width=0", PHOTO, 400, "invalid_option"),
        ("POST", "/resize", b"", 400, "missing_image"),
        ("GET", "/nowhere", None, 404, "not_found"),
        ("POST", "/resize/", PHOTO, 404, "not_found"),
        ("GET", "/resize", None, 405, "method_not_allowed"),
        ("PUT", "/variants", PHOTO, 405, "method_not_allowed"),
        ("POST", "/healthz", b"", 405, "method_not_allowed"),
        ("POST", "/resize?w=16384&enlarge=1", PHOTO, 413, "too_large"),
        ("POST", "/resize", b"just some words", 415, "unsupported_format"),
        ("POST", "/resize", PHOTO[:2000], 422, "broken_image"),
        ("POST", "/resize", noise((50, 50))[:2000], 422, "broken_image"),
        ("POST", "/resize?max_bytes=10", PHOTO, 422, "unreachable_size"),
    ],
    ids=lambda value: "body" if isinstance(value, bytes) else None,
)
def test_errors_are_problems(cpu, method, path, body, status, code):
    reply = cpu.request(method, path, body)
    assert reply.problem(status, code)
    assert reply.json()["title"]
    assert reply.headers["Cache-Control"] == "no-store"
    assert reply.headers["X-Request-Id"]


def test_a_wrong_method_is_told_the_right_one(cpu):
    assert cpu.get("/resize").headers["Allow"] == "POST"


def test_what_is_not_a_picture_is_named(cpu):
    assert "PostScript" in cpu.resize(b"%!PS-Adobe-3.0\n").problem(415, "unsupported_format")
