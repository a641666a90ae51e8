"""What origins send in place of a plain 200."""

import gzip

import pytest

from watching import eventually, metric

from .origin import answer, without_length
from .samples import MAP, PNG, assert_shows, noise, save

PACKED = gzip.compress(PNG)
IN_TWO_MEMBERS = gzip.compress(PNG[:50]) + gzip.compress(PNG[50:])


def span(first, body, whole):
    return f"bytes {first}-{first + len(body) - 1}/{whole}"


WHOLE = {
    "gzip": answer(PACKED, Content_Encoding="gzip"),
    "x-gzip": without_length(PACKED, Content_Encoding="identity, X-GZIP"),
    "two members": answer(IN_TWO_MEMBERS, Content_Encoding="gzip"),
    "only labelled": answer(PNG, Content_Encoding="gzip"),
    "203": answer(PNG, 203),
    "206": answer(PNG, 206, Content_Range=span(0, PNG, len(PNG))),
    "206 of unknown length": answer(PNG, 206, Content_Range=span(0, PNG, "*")),
    "206 of gzip": answer(
        PACKED, 206, Content_Range=span(0, PACKED, len(PACKED)), Content_Encoding="gzip"
    ),
}
NOT_WHOLE = {
    "the beginning": (answer(PNG, 206, Content_Range=span(0, PNG, len(PNG) + 1)), "part"),
    "the end": (answer(PNG, 206, Content_Range=span(1, PNG, len(PNG) + 1)), "part"),
    "no range": (answer(PNG, 206), "part"),
    "less than its range": (
        without_length(PNG[:-1], 206, Content_Range=span(0, PNG, len(PNG))),
        "part",
    ),
    "cut gzip": (answer(PACKED[:-9], Content_Encoding="gzip"), "gzip"),
    "a wrong checksum": (answer(PACKED[:-8] + bytes(8), Content_Encoding="gzip"), "gzip"),
}


@pytest.mark.parametrize("case", WHOLE)
def test_a_whole_file_is_served(start_web, origin, case):
    origin.routes["/base/odd.png"] = WHOLE[case]
    assert_shows(start_web().get("/image/web/odd.png"), MAP)


@pytest.mark.parametrize("case", NOT_WHOLE)
def test_anything_less_is_the_origins_fault(start_web, origin, case):
    behaviour, word = NOT_WHOLE[case]
    origin.routes["/base/odd.png"] = behaviour
    assert word in start_web().get("/image/web/odd.png").problem(502, "source_failed")


def test_gzip_of_many_chunks_arrives_whole(start_web, origin):
    samples = noise(700, 500)
    packed = gzip.compress(save(samples, "BMP"), 1)
    origin.routes["/base/large.bmp"] = answer(packed, Content_Encoding="gzip")
    assert_shows(start_web().get("/image/web/large.bmp", format="png"), samples, within=0)


@pytest.mark.parametrize(
    ("setting", "size"), [("upload_bytes", "1 MiB"), ("memory_bytes", "32 MiB")]
)
def test_the_limits_apply_to_what_gzip_unpacks_to(start_web, origin, setting, size):
    packed = gzip.compress(PNG + bytes(20 << 20), 1)
    origin.routes["/base/large.png"] = answer(packed, Content_Encoding="gzip")
    server = start_web(f'[limits]\n{setting} = "{size}"')
    assert f"limits.{setting}" in server.get("/image/web/large.png").problem(413, "too_large")
    assert eventually(lambda: metric(server, "memory_reserved_bytes") == 0)
