"""What replies and the log say of a source's file, in every dialect."""

import json

import pytest

from .samples import PHOTO, noise

WARNING = "Pantograph-Warning"
WHOLE = noise((320, 240), "JPEG")
# It lacks only part of its last row of blocks, so it is served without `partial`.
NEARLY_WHOLE = WHOLE[:-40]
URLS = [
    "/image/local/shelf/{}?width=60",
    "/imgproxy/unsafe/w:60/plain/local:///shelf/{}",
    "/imaginary/resize?width=60&file=shelf/{}",
]


@pytest.fixture
def shop(start, tmp_path):
    (tmp_path / "shelf").mkdir()
    for name, content in {"whole.jpg": WHOLE, "cut.jpg": NEARLY_WHOLE, "words": b"Words."}.items():
        (tmp_path / "shelf" / name).write_bytes(content)
    return start(f"""
        log.format = "json"
        imgproxy.enabled = true
        imaginary.enabled = true
        sources.local.location = "{tmp_path}"
    """)


def logged_files(server):
    """Stops the server, so that its log is whole."""
    assert server.stop() == 0
    lines = [json.loads(line) for line in server.log.splitlines()]
    return [(line.get("source"), line.get("file")) for line in lines if "route" in line]


@pytest.mark.parametrize("path", ["/resize?", "/variants?widths=30,60&"])
def test_an_upload_that_was_cut_off_gets_a_warning(cpu, path):
    assert cpu.post(f"{path}partial=true", WHOLE[: len(WHOLE) // 2]).headers[WARNING] == "partial"
    whole = cpu.post(f"{path}partial=true", WHOLE)
    assert (whole.status, whole.headers[WARNING]) == (200, None)


@pytest.mark.parametrize("url", URLS)
def test_a_file_that_was_cut_off_gets_a_warning_from_the_cache_too(shop, url):
    warnings = [shop.get(url.format("cut.jpg")).headers[WARNING] for _ in range(2)]
    assert warnings == ["partial"] * 2
    whole = shop.get(url.format("whole.jpg"))
    assert (whole.status, whole.headers[WARNING]) == (200, None)


def test_a_quoted_comma_does_not_split_a_tag(shop):
    url = URLS[0].format("whole.jpg")
    tag = shop.get(url).headers["ETag"]
    assert shop.get(url, {"If-None-Match": '"one,*,two"'}).status == 200
    assert shop.get(url, {"If-None-Match": f'"one, two", {tag}'}).status == 304


@pytest.mark.parametrize("url", URLS)
def test_the_log_names_the_file_of_a_failure(shop, url):
    for name in ["words", "absent.jpg", "whole.jpg"]:
        shop.get(url.format(name))
    shop.resize(PHOTO, width=0)
    failures = [("local", "shelf/words"), ("local", "shelf/absent.jpg")]
    assert logged_files(shop) == [*failures, (None, None), (None, None)]


def test_the_log_names_the_file_of_a_refused_url(shop):
    shop.get("/image/local/a%20b.jpg?width=0&signature=sesame")
    shop.get("/image/unknown/a.jpg%3Ftoken=sesame")
    shop.get("/image/local/a%0D%0Aforged%1B%E2%80%A8.jpg")
    shop.get(f"/image/local/{'x' * 5000}")
    assert logged_files(shop) == [
        ("local", "a b.jpg"),
        ("unknown", "a.jpg"),
        ("local", "a\ufffd\ufffdforged\ufffd\ufffd.jpg"),
        ("local", "x" * 300),
    ]
    assert "sesame" not in shop.log
