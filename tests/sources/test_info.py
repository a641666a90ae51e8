"""GET /info/SOURCE/PATH."""

import io
import re
import time
from urllib.parse import quote

import pytest
from PIL import Image

from .origin import answer
from .test_access import BEARER, signed

AUTH = 'auth.api_keys = ["api-key"]\nauth.signing_keys = ["signing-key"]\n'


@pytest.mark.parametrize("placeholder", ["false", "true"])
def test_it_says_what_an_upload_of_the_file_would(site, folder, placeholder):
    for name in "a b+c@é.png", "sideways.jpg", "moving.gif", "clear.png":
        stored = site.get(f"/info/local/{quote(name)}", placeholder=placeholder)
        uploaded = site.post("/info", (folder / name).read_bytes(), placeholder=placeholder)
        assert stored.status == 200, stored
        assert stored.json() == uploaded.json()
        assert ("thumbhash" in stored.json()) == (placeholder == "true")


def test_errors_are_those_of_image(site):
    for path in "local/absent.png", "local/..%2Fsecret.png", "local/", "local", "absent/map.png":
        site.get(f"/info/{path}").problem(404, "not_found")
    site.get("/info/local/words.txt").problem(415, "unsupported_format")
    site.get("/info/local/cut.png", placeholder="true").problem(422, "broken_image")
    site.get("/info/local/map.png", width=60).problem(400, "invalid_option")
    assert "faces.model" in site.get("/info/local/map.png?faces=1").problem(400, "invalid_option")
    for method in "POST", "DELETE":
        site.request(method, "/info/local/map.png").problem(405, "method_not_allowed")
    assert site.request("HEAD", "/info/local/map.png").status == 200


def test_a_page_is_described(start_web, origin):
    file = io.BytesIO()
    second = Image.new("RGB", (30, 50), "blue")
    Image.new("RGB", (40, 20), "red").save(file, "TIFF", save_all=True, append_images=[second])
    origin.routes["/base/two.tiff"] = answer(file.getvalue())
    server = start_web()
    for page, expected in (1, (2, 40, 20, "#ff0000")), (2, (2, 30, 50, "#0000ff")):
        info = server.get("/info/web/two.tiff", page=page, placeholder="true").json()
        assert (info["pages"], info["width"], info["height"], info["color"]) == expected
    server.get("/info/web/two.tiff", page=3).problem(400, "invalid_option")


def test_it_shares_a_download_with_the_pictures(start_web, origin):
    server = start_web()
    assert server.get("/info/web/map.png").status == 200
    assert server.get("/image/web/map.png", width=60).status == 200
    assert len(origin.requests) == 1
    origin.routes["/base/map.png"] = answer(status=500)
    server.get("/info/web/map.png", v=2).problem(502, "source_failed")


def test_it_needs_a_key_or_its_own_signature(start, local):
    server = start(AUTH + local)
    path = "/info/local/map.png"
    keyed = server.get(path, BEARER)
    assert keyed.json() == server.get(signed(path)).json()
    assert (keyed.status, keyed.headers["Vary"]) == (200, "Authorization")
    for unsigned in path, "/info/local/absent.png", "/info/absent/map.png":
        server.get(unsigned).problem(401, "unauthorized")
    server.get(signed("/image/local/map.png").replace("/image", "/info")).problem(403, "forbidden")
    server.get(signed(f"{path}?expires=1")).problem(403, "forbidden")


def test_a_source_with_rules_gives_a_placeholder_only_if_they_allow_it(start, folder):
    public = f'location = "{folder}", public = true'
    server = start(f"""{AUTH}
        [sources]
        open = {{ {public} }}
        strict = {{ {public}, widths = [30] }}
        listed = {{ {public}, allowed_options = ["placeholder"] }}
    """)
    assert server.get("/info/strict/map.png", v=1).json()["width"] == 120
    costly = "/info/strict/map.png?placeholder=true"
    assert "placeholder" in server.get(costly).problem(403, "forbidden")
    for path in (
        signed(costly),
        costly.replace("strict", "open"),
        costly.replace("strict", "listed"),
    ):
        assert "thumbhash" in server.get(path).json(), path


def test_caches_keep_it_as_long_as_the_sources_pictures(start, local):
    server = start(f'{local}cache_control = "private, max-age=900"')
    assert server.get("/info/local/map.png").headers["Cache-Control"] == "private, max-age=900"
    expiring = server.get("/info/local/map.png", expires=int(time.time()) + 30)
    assert int(re.search(r"max-age=(\d+)", expiring.headers["Cache-Control"])[1]) <= 30


def test_the_openapi_document_has_it(site):
    operation = site.get("/openapi.json").json()["paths"]["/info/{source}/{path}"]["get"]
    assert {"placeholder", "page", "v"} <= {each["name"] for each in operation["parameters"]}
