"""`--as imgproxy`: who may ask, and for what. Every URL names a listener that the test started."""

import base64
import json

from .origin import answer, redirect, silent
from .samples import MAP, PNG, assert_shows
from .test_imgproxy import KEY, SALT, signed

PATH = "/plain/local:///map.png"
SIGNED = signed(PATH).removeprefix("/imgproxy")
LOOPBACK = {"ALLOW_LOOPBACK_SOURCE_ADDRESSES": "true"}


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def fetch(server, url):
    return server.get("/_/" + base64.urlsafe_b64encode(url.encode()).decode())


def test_the_secret_is_needed_as_well_as_the_signature(start_as):
    server = start_as('[auth]\napi_keys = ["hush", "ours"]', KEY=KEY, SALT=SALT, SECRET="hush")
    reply = server.get(SIGNED, bearer("hush"))
    assert_shows(reply, MAP)
    assert "Authorization" in reply.headers["Vary"]
    for headers in {}, bearer("hus"), bearer("ours"):
        assert server.get(SIGNED, headers).status == 403
    assert server.get(f"/_{PATH}", bearer("hush")).status == 403
    assert server.get("/health").status == 200
    server.stop()
    assert not any(secret in server.log for secret in (KEY, SALT, "hush"))


def test_the_secret_may_be_all_that_is_needed(start_as, origin):
    server = start_as(SECRET="hush", **LOOPBACK)
    path = f"/_/plain/{origin.url}/base/map.png"
    assert server.get(path).status == 403
    assert origin.requests == []
    assert_shows(server.get(path, bearer("hush")), MAP)


def test_a_trusted_signature_passes_for_any(start_as):
    server = start_as(KEY=KEY, SALT=SALT, TRUSTED_SIGNATURES="friend, partner")
    statuses = [server.get(f"/{word}{PATH}").status for word in ("friend", "partner", "frien", "")]
    assert statuses == [200, 200, 403, 403]
    assert server.get(SIGNED).status == 200
    server.stop()
    assert "partner" not in server.log


def test_loopback_is_refused_unless_it_is_allowed(start_as, origin, elsewhere):
    assert fetch(start_as(), f"{elsewhere.url}/base/map.png").status == 404
    assert_shows(fetch(start_as(**LOOPBACK), f"{origin.url}/base/map.png"), MAP)
    assert origin.last_headers["User-Agent"].startswith("imgproxy/")


def test_nothing_outside_the_allowed_sources_is_asked(start_as, origin, elsewhere, folder):
    allowed = f"{origin.url}/base/, http://*.shop.example/"
    server = start_as(ALLOWED_SOURCES=allowed, FALLBACK_IMAGE_PATH=folder / "mark.png", **LOOPBACK)
    assert_shows(fetch(server, f"{origin.url}/base/map.png"), MAP)
    for url in [
        f"{origin.url}/secret.png",
        f"{origin.url}/base/../secret.png",
        f"{origin.url}/base/%2e%2e/secret.png",
        f"{elsewhere.url}/base/map.png",
        f"{elsewhere.url}?.shop.example/",
        f"{elsewhere.url}#.shop.example/",
        "local:///map.png",
    ]:
        assert fetch(server, url).status == 404, url
    assert origin.requests == ["/base/map.png"]


def test_replacements_come_before_the_base_url_and_the_allowed_sources(start_as):
    server = start_as(
        URL_REPLACEMENTS="old/=new/;new/*/=${1}.",
        BASE_URL="local:///",
        ALLOWED_SOURCES="local:///m",
    )
    assert_shows(fetch(server, "old/map/png"), MAP)
    assert fetch(server, "new/noise/png").status == 404


def test_redirects_and_the_user_agent(start_as, origin):
    origin.routes["/one"] = redirect("/base/map.png")
    origin.routes["/two"] = redirect("/one")
    origin.routes["/three"] = redirect("/two")
    server = start_as(MAX_REDIRECTS=1, USER_AGENT="shop/%current_version", **LOOPBACK)
    assert_shows(fetch(server, f"{origin.url}/one"), MAP)
    assert origin.last_headers["User-Agent"] == "shop/4"
    assert fetch(server, f"{origin.url}/three").status == 404


def test_a_download_has_its_timeout(start_as, origin):
    origin.routes["/slow"] = silent
    assert fetch(start_as(DOWNLOAD_TIMEOUT=1, **LOOPBACK), f"{origin.url}/slow").status == 504


def stored(origin, *paths):
    for path in paths:
        origin.routes[path] = answer(PNG, ETag='"1"', Last_Modified="Tue, 02 Jan 2024 03:04:05 GMT")


def test_s3_buckets_may_be_allowed_or_denied(start_as, origin, elsewhere):
    stored(origin, "/open/map.png", "/closed/map.png")
    credentials = {
        "AWS_ACCESS_KEY_ID": "test-key",
        "AWS_SECRET_ACCESS_KEY": "test-secret",
        "AWS_METADATA_ENDPOINT": elsewhere.url,
    }
    s3 = {"USE_S3": "true", "S3_REGION": "eu-west-1", "S3_ENDPOINT": origin.url[len("http://") :]}
    for rule in {"S3_ALLOWED_BUCKETS": "open,other"}, {"S3_DENIED_BUCKETS": "closed"}:
        server = start_as(env=credentials, **s3, **rule)
        assert_shows(fetch(server, "s3://open/map.png"), MAP)
        assert "/eu-west-1/" in origin.last_headers["Authorization"]
        for address in "s3://closed/map.png", "S3://CLOSED/map.png", "gs://open/map.png":
            assert fetch(server, address).status == 404
    assert set(origin.requests) == {"/open/map.png"}


def test_azure_takes_its_name_key_and_endpoint(start_as, origin):
    stored(origin, "/shop/photos/map.png")
    key = base64.b64encode(b"test-key").decode()
    server = start_as(USE_ABS=1, ABS_NAME="shop", ABS_KEY=key, ABS_ENDPOINT=f"{origin.url}/shop")
    assert_shows(fetch(server, "abs://photos/map.png"), MAP)
    assert origin.last_headers["Authorization"].startswith("SharedKey shop:")


def test_google_takes_its_key_and_endpoint(start_as, origin):
    stored(origin, "/photos/map%2Epng", "/photos/map.png")
    key = {"private_key": "", "private_key_id": "", "client_email": "", "disable_oauth": True}
    server = start_as(USE_GCS=1, GCS_KEY=json.dumps(key), GCS_ENDPOINT=f"{origin.url}/storage/v1/")
    assert_shows(fetch(server, "gs://photos/map.png"), MAP)
