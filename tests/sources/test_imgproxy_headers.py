"""The headers that imgproxy's settings turn on."""

import pytest

from .origin import answer
from .samples import PNG, SIDEWAYS
from .test_imgproxy import get

MODIFIED = "Tue, 02 Jan 2024 03:04:05 GMT"


@pytest.fixture
def start_dated(start_web, origin):
    """Returns a function that asks a new server for a file whose origin dates it."""
    origin.routes["/base/map.png"] = answer(PNG, Last_Modified=MODIFIED)

    def start_server(settings):
        server = start_web(f"[imgproxy]\nenabled = true\n{settings}")
        path = f"/imgproxy/_/w:60/plain/{origin.url}/base/map.png"
        return lambda headers=None: server.get(path, headers)

    return start_server


def test_none_is_sent_by_default(start_dated):
    reply = start_dated("")({"If-Modified-Since": MODIFIED, "DPR": "2"})
    assert (reply.status, reply.size) == (200, (60, 40))
    assert not {"last-modified", "link", "vary", "x-origin-width"} & set(
        map(str.lower, reply.headers)
    )


def test_last_modified_is_the_origins(start_dated):
    fetch = start_dated("last_modified = true\netag = false")
    assert (fetch().headers["Last-Modified"], fetch().headers["ETag"]) == (MODIFIED, None)
    assert fetch({"If-Modified-Since": MODIFIED}).status == 304
    assert fetch({"If-Modified-Since": MODIFIED.replace(":05", ":04")}).status == 200


def test_the_canonical_link_names_only_an_origin(start_dated, start_imgproxy, origin):
    link = start_dated("canonical_header = true")().headers["Link"]
    assert link == f'<{origin.url}/base/map.png>; rel="canonical"'
    assert get(start_imgproxy("canonical_header = true"), "w:60").headers["Link"] is None


def test_debug_headers_are_there_on_a_hit_too(start_imgproxy):
    server = start_imgproxy("debug_headers = true")
    names = (
        "Origin-Width",
        "Origin-Height",
        "Origin-Content-Length",
        "Result-Width",
        "Result-Height",
    )
    for _ in range(2):
        headers = get(server, "w:60", "sideways.jpg").headers
        assert [int(headers[f"X-{name}"]) for name in names] == [120, 80, len(SIDEWAYS), 60, 40]


def test_client_hints_give_way_to_the_url(start_imgproxy):
    server = start_imgproxy('client_hints = true\nauto_formats = ["webp"]')
    for options, hints, width in [
        ("q:0", {"Sec-CH-Width": "30"}, 30),
        ("q:0", {"Width": "60", "DPR": "2"}, 60),
        ("w:15", {"Width": "90", "Sec-CH-DPR": "2", "DPR": "3"}, 30),
        ("w:15/dpr:1", {"DPR": "2"}, 15),
        ("w:15", {"Sec-CH-DPR": "9", "DPR": "NaN"}, 15),
        ("q:0", {"Width": "-1"}, 120),
    ]:
        reply = get(server, options, headers=hints)
        assert reply.size[0] == width, (options, hints)
        varies = set(reply.headers["Vary"].split(", "))
        assert varies == {"Accept", "Sec-CH-DPR", "DPR", "Sec-CH-Width", "Width"}
        again = get(server, options, headers=hints | {"If-None-Match": reply.headers["ETag"]})
        assert (again.status, again.headers["Vary"]) == (304, reply.headers["Vary"])
