"""`raw` and `skip_processing` send a source's own bytes, which must not run as our origin."""

import pytest

from .origin import answer
from .samples import JPEG, MAP, PNG, opened, save
from .test_imgproxy import KEY, SALT, get, signed

SCRIPT = b"<script>document.title = 'ran'</script>"
DRAWING = b'<svg xmlns="http://www.w3.org/2000/svg" width="20" height="10">%s</svg>' % SCRIPT
PAGE = b"<!doctype html><html>%s</html>" % SCRIPT


@pytest.fixture
def fetch(start_web, origin):
    """Asks for `content`, which the origin sends with this media type."""
    server = start_web("[imgproxy]\nenabled = true\nraw_sends_any_file = true")

    def fetch_content(options, content, media_type):
        origin.routes["/base/file"] = answer(content, Content_Type=media_type)
        return server.get(f"/imgproxy/_/{options}/plain/{origin.url}/base/file")

    return fetch_content


def is_sandboxed(reply):
    directives = [it.strip() for it in reply.headers["Content-Security-Policy"].split(";")]
    return "sandbox" in directives


def test_raw_sends_a_picture_whatever_else_is_asked(site):
    reply = get(site, "w:60/f:tiff/raw:1", "map.png@unknown")
    assert (reply.body, reply.headers["Content-Type"]) == (PNG, "image/png")
    assert reply.headers["Content-Disposition"] == 'inline; filename="map.png"'
    assert get(site, "raw:1", headers={"If-None-Match": reply.headers["ETag"]}).status == 304
    assert get(site, "raw:1", "absent.png").status == 404
    assert get(site, "raw:1", "../secret.png").status == 404


def test_other_files_need_a_signature_or_the_setting(site, start_imgproxy, folder):
    assert get(site, "raw:1", "words.txt").status == 422
    assert opened(get(site, "raw:1", "map.pdf")).format in ("JPEG", "PNG")

    words = get(start_imgproxy("raw_sends_any_file = true"), "raw:1/att:1/fn:notes", "words.txt")
    assert words.body == b"These are only words."
    assert words.headers["Content-Disposition"] == 'attachment; filename="notes.txt"'

    server = start_imgproxy(f'key = "{KEY}"\nsalt = "{SALT}"')
    for name in ("words.txt", "map.pdf"):
        assert (
            server.get(signed(f"/raw:1/plain/local:///{name}")).body == (folder / name).read_bytes()
        )


def test_only_the_formats_named_skip_processing(site):
    assert get(site, "w:60/skp:png").body == get(site, "w:60/skp:png/f:png").body == PNG
    assert get(site, "w:60/skp:jpg/skp:gif", "map.jpg").body == JPEG
    assert get(site, "w:60/skp:jpg").size == (60, 40)
    assert opened(get(site, "skp:png:webp/f:webp")).format == "WEBP"


def test_the_settings_may_name_them(start_imgproxy):
    server = start_imgproxy('skip_processing = ["png"]')
    assert get(server, "w:60").body == PNG
    assert get(server, "w:60", "map.jpg").size == (60, 40)


def test_a_format_that_is_not_written_is_passed_on(fetch):
    tiff = save(MAP, "TIFF")
    assert fetch("skp:tiff/f:tiff", tiff, "image/tiff").body == tiff
    assert fetch("skp:tiff/f:tiff/cb:2", PNG, "image/png").status == 404


@pytest.mark.parametrize("options", ["raw:1", "skp:svg", "f:svg"])
def test_a_drawing_is_sandboxed(fetch, options):
    reply = fetch(options, DRAWING, "image/svg+xml")
    assert (reply.body, reply.headers["Content-Type"]) == (DRAWING, "image/svg+xml")
    assert is_sandboxed(reply)


def test_a_page_is_not_sent_as_one(fetch):
    reply = fetch("raw:1", PAGE, "text/html")
    assert reply.body == PAGE
    assert is_sandboxed(reply)
    assert "html" not in reply.headers["Content-Type"]
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert fetch("skp:svg:png", PAGE, "image/png").status == 422
