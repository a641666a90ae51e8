"""Where the other servers' APIs are mounted, and a server without routes of its own."""

import base64
import hmac

import pytest

from .samples import PHOTO

IMGPROXY = "imgproxy.enabled = true\n"
IMAGINARY = "imaginary.enabled = true\n"
IMGPROXY_PATH = "/w:60/plain/local:///photo.jpg"
IMAGINARY_PATH = "/resize?width=60&file=photo.jpg"
PROBES = ["/healthz", "/readyz", "/metrics"]


@pytest.fixture
def start_local(start, tmp_path):
    """As `start`, with `photo.jpg` in the source `local`."""
    (tmp_path / "photo.jpg").write_bytes(PHOTO)
    source = f'\n[sources.local]\nlocation = "{tmp_path}"'
    return lambda settings, **how: start(settings + source, **how)


def assert_has_our_routes_for_files(server):
    assert server.get("/image/local/photo.jpg", width=30).size == (30, 20)
    assert server.get("/info/local/photo.jpg").json()["format"] == "jpeg"
    server.get("/image/local/absent.jpg").problem(404, "not_found")
    assert server.post("/variants", PHOTO, widths=30).status == 200
    assert "paths" in server.get("/openapi.json").json()
    assert "devices" in server.get("/readyz").json()
    assert b"pantograph_requests_total" in server.get("/metrics").body


def test_a_prefix_moves_an_api(start_local):
    prefixes = 'imgproxy.prefix = "old/pictures/"\nimaginary.prefix = "/old"'
    server = start_local(IMGPROXY + IMAGINARY + prefixes)
    assert server.get(f"/old/pictures/_{IMGPROXY_PATH}").size == (60, 40)
    assert server.get(f"/old{IMAGINARY_PATH}").size == (60, 40)
    for path in f"/imgproxy/_{IMGPROXY_PATH}", f"/imaginary{IMAGINARY_PATH}", "/older/health":
        server.get(path).problem(404, "not_found")


@pytest.mark.parametrize("prefix", ["", "/", "/a/b"])
def test_imgproxys_signature_does_not_cover_the_prefix(start_local, prefix):
    secrets = f'imgproxy.key = "{b"key".hex()}"\nimgproxy.salt = "{b"salt".hex()}"\n'
    server = start_local(f'{IMGPROXY}{secrets}imgproxy.prefix = "{prefix}"')
    digest = hmac.digest(b"key", b"salt" + IMGPROXY_PATH.encode(), "sha256")
    signature = base64.urlsafe_b64encode(digest).decode().rstrip("=")
    assert server.get(f"{prefix.rstrip('/')}/{signature}{IMGPROXY_PATH}").size == (60, 40)
    assert server.get(f"{prefix.rstrip('/')}/_{IMGPROXY_PATH}").status == 403


def test_our_routes_win_over_imgproxy_at_the_root(start_local):
    server = start_local(f'{IMGPROXY}{IMAGINARY}imgproxy.prefix = ""')
    assert server.get(f"/_{IMGPROXY_PATH}").size == (60, 40)
    assert server.get("/health").body == b"imgproxy is running"
    assert server.get(f"/imaginary{IMAGINARY_PATH}").size == (60, 40)
    assert_has_our_routes_for_files(server)
    assert server.get("/").headers.get_content_type() == "text/html"
    assert server.resize(PHOTO, w=30).size == (30, 20)
    assert server.post("/info", PHOTO).json()["format"] == "jpeg"
    server.get("/resize").problem(405, "method_not_allowed")


def test_imaginary_at_the_root_takes_the_three_names_that_it_has_too(start_local):
    server = start_local(f'{IMAGINARY}imaginary.prefix = ""')
    assert list(server.get("/").json()) == ["pantograph"]
    assert server.get(IMAGINARY_PATH).size == (60, 40)
    assert server.resize(PHOTO, width=30, type="png").headers["Content-Type"] == "image/png"
    assert server.post("/info", PHOTO).json()["type"] == "jpeg"
    assert server.get("/info", file="photo.jpg").json()["type"] == "jpeg"
    assert server.get("/absent").json()["message"] == "Not found"
    assert_has_our_routes_for_files(server)


def test_an_api_that_is_off_takes_nothing(start_local):
    server = start_local('imgproxy.prefix = ""\nimaginary.prefix = ""')
    assert server.post("/info", PHOTO).json()["format"] == "jpeg"
    server.get("/health").problem(404, "not_found")


def test_without_our_routes_only_probes_and_other_apis_are_left(start_local):
    server = start_local(f"{IMGPROXY}server.own_routes = false")
    assert server.get(f"/imgproxy/_{IMGPROXY_PATH}").size == (60, 40)
    assert [server.get(path).status for path in PROBES] == [200] * 3
    for path in "/", "/openapi.json", "/image/local/photo.jpg", "/info/local/photo.jpg":
        server.get(path).problem(404, "not_found")
    for path in "/resize", "/variants", "/info":
        server.post(path, PHOTO).problem(404, "not_found")
    server.request("DELETE", "/image/local/photo.jpg").problem(404, "not_found")


def test_without_our_routes_their_names_are_free(start_local):
    prefixes = 'imgproxy.prefix = ""\nimaginary.prefix = "/image"\n'
    server = start_local(f"{IMGPROXY}{IMAGINARY}{prefixes}server.own_routes = false")
    assert server.get("/").body == b"imgproxy is running"
    assert server.get(f"/info{IMGPROXY_PATH}").size == (60, 40)
    assert server.get(f"/image{IMAGINARY_PATH}").size == (60, 40)
    assert "devices" in server.get("/readyz").json()


@pytest.mark.parametrize(
    "settings",
    [
        'imgproxy.prefix = ""\nimaginary.prefix = "/"',
        'imgproxy.prefix = "imaginary/"',
        'imgproxy.prefix = "/image"',
        'imgproxy.prefix = "/image/local"',
        'imgproxy.prefix = "/info"',
        'imaginary.prefix = "/resize"',
        'imaginary.prefix = "/metrics"\nserver.own_routes = false',
        'imgproxy.prefix = "/{name}"',
        'imaginary.prefix = "/a b"',
    ],
)
def test_a_prefix_that_is_taken_or_malformed_stops_the_start(start_local, settings):
    server = start_local(IMGPROXY + IMAGINARY + settings, wait=False)
    assert server.process.wait(10) != 0
    assert "prefix" in server.log
    assert "panicked" not in server.log
