"""Google Cloud Storage, Azure Blob Storage and wildcards for buckets, against stand-ins.

Every server gets an endpoint on loopback, and credentials that are used without a request.
"""

import base64
import hmac
import json
import os
import socket
from urllib.parse import parse_qs, quote, unquote, urlsplit

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from service import HOST

from .origin import Origin, answer, redirect
from .samples import MAP, PNG, RED, assert_shows, flat, save

AZURE_KEY = b"an account's key"
AZURE_ACCOUNT = {"AZURE_STORAGE_ACCOUNT_NAME": "shop"}
CREDENTIALS = {
    "s3": {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"},
    "gs": {"GOOGLE_BEARER_TOKEN": "token"},
    "abs": AZURE_ACCOUNT | {"AZURE_STORAGE_ACCOUNT_KEY": base64.b64encode(AZURE_KEY).decode()},
}
VERSION_PARAMETERS = {"s3": "versionId", "gs": "generation", "abs": "versionid"}
BEARER = {"Authorization": "Bearer api-key"}

new_clouds = pytest.mark.parametrize("cloud", ["gs", "abs"])
all_clouds = pytest.mark.parametrize("cloud", CREDENTIALS)


class Objects(dict):
    """Routes by the decoded path, since each cloud's client encodes other letters."""

    def get(self, target, default):
        return super().get(unquote(urlsplit(target).path), default)


def tagged(body, tag='"one"'):
    def respond(handler):
        if handler.headers["If-None-Match"] == tag:
            handler.begin(304, ETag=tag)
        else:
            answer(body, ETag=tag)(handler)

    return respond


def error(status, code):
    return answer(f"<Error><Code>{code}</Code></Error>".encode(), status)


def by_address(server, address, headers=None):
    return server.get("/imgproxy/_/" + base64.urlsafe_b64encode(address.encode()).decode(), headers)


def last_query(store):
    return parse_qs(urlsplit(store.requests[-1]).query)


@pytest.fixture
def store():
    with Origin() as listener:
        listener.routes = Objects()
        for key in "public/map.png", "public/a b+é%.png", "secret.png", "public-not/map.png":
            listener.routes[f"/photos/{key}"] = tagged(PNG)
        yield listener


@pytest.fixture
def start_cloud(start, store, elsewhere, monkeypatch):
    """Any search for other credentials would go to `elsewhere`, and fail the test."""
    for name in list(os.environ):
        if name.startswith(("GOOGLE_", "AZURE_", "SERVICE_ACCOUNT")):
            monkeypatch.delenv(name)
    traps = {
        "AWS_METADATA_ENDPOINT": elsewhere.url,
        "GCE_METADATA_HOST": urlsplit(elsewhere.url).netloc,
        "GCE_METADATA_IP": urlsplit(elsewhere.url).netloc,
        "IDENTITY_ENDPOINT": elsewhere.url,
    }

    def start_server(cloud, more="", *, place="photos/public", env=None, endpoint=store.url, **how):
        settings = f"""
            imgproxy.enabled = true
            [sources.bucket]
            location = "{cloud}://{place}"
            endpoint = "{endpoint}"
            {more}
        """
        variables = CREDENTIALS[cloud] if env is None else env
        return start(settings, env=traps | variables, **how)

    return start_server


@new_clouds
def test_objects_under_the_prefix_are_served(start_cloud, store, cloud):
    server = start_cloud(cloud)
    for name in "map.png", "a b+é%.png":
        assert_shows(server.get(f"/image/bucket/{quote(name)}"), MAP)
        assert_shows(by_address(server, f"{cloud}://photos/public/{name}"), MAP)
    server.get("/image/bucket/absent.png").problem(404, "not_found")

    store.requests.clear()
    for path in "..%2Fsecret.png", "/map.png":
        server.get(f"/image/bucket/{path}").problem(404, "not_found")
    for place in "photos/secret.png", "photos/public-not/map.png", "other/public/map.png":
        assert by_address(server, f"{cloud}://{place}").status == 404
    assert by_address(server, "s3://photos/public/map.png").status == 404
    assert store.requests == []


@all_clouds
def test_a_version_is_asked_for_in_the_clouds_own_word(start_cloud, store, cloud):
    assert_shows(by_address(start_cloud(cloud), f"{cloud}://photos/public/map.png?17"), MAP)
    assert last_query(store) == {VERSION_PARAMETERS[cloud]: ["17"]}


@new_clouds
def test_an_object_is_revalidated_by_its_tag(start_cloud, store, cloud):
    server = start_cloud(cloud, '[cache]\ntime_to_live = "1us"')
    assert_shows(server.get("/image/bucket/map.png"), MAP)
    assert server.get("/image/bucket/map.png").headers["Pantograph-Cache"] == "memory"
    assert store.last_headers["If-None-Match"] == '"one"'
    store.routes["/photos/public/map.png"] = tagged(save(flat(RED)), '"two"')
    assert_shows(server.get("/image/bucket/map.png"), flat(RED))


@new_clouds
def test_a_stores_refusal_is_explained(start_cloud, store, elsewhere, cloud):
    server = start_cloud(cloud)
    no_bucket = {"gs": "NoSuchBucket", "abs": "ContainerNotFound"}[cloud]
    for respond, words in [
        (error(403, "AuthenticationFailed"), "credentials"),
        (error(400, "InvalidArgument"), "InvalidArgument"),
        (redirect(f"{elsewhere.url}/base/map.png"), "302"),
        (error(404, no_bucket), "no such bucket"),
    ]:
        store.routes["/photos/public/map.png"] = respond
        assert words in server.get("/image/bucket/map.png").problem(502, "source_failed")


def test_a_google_service_account_signs_its_own_token(start_cloud, store, tmp_path):
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {
        "type": "service_account",
        "private_key": pem.decode(),
        "private_key_id": "first",
        "client_email": "reader",
    }
    file = tmp_path / "account.json"
    file.write_text(json.dumps(account))
    server = start_cloud("gs", env={"GOOGLE_APPLICATION_CREDENTIALS": str(file)})
    assert_shows(server.get("/image/bucket/map.png"), MAP)

    head, claims, signature = store.last_headers["Authorization"].removeprefix("Bearer ").split(".")
    signature = base64.urlsafe_b64decode(signature + "==")
    signed = f"{head}.{claims}".encode()
    key.public_key().verify(signature, signed, padding.PKCS1v15(), hashes.SHA256())
    assert json.loads(base64.urlsafe_b64decode(claims + "=="))["iss"] == "reader"


def test_an_azure_account_key_signs_the_request(start_cloud, store):
    assert_shows(start_cloud("abs").get("/image/bucket/map.png"), MAP)
    headers = store.last_headers
    lines = [
        "GET",
        *[""] * 5,
        headers.get("Date", ""),
        *[""] * 5,
        *sorted(f"{name}:{value}" for name, value in headers.items() if name.startswith("x-ms-")),
        "/shop/photos/public/map.png",
    ]
    signature = base64.b64encode(hmac.digest(AZURE_KEY, "\n".join(lines).encode(), "sha256"))
    assert headers["Authorization"] == f"SharedKey shop:{signature.decode()}"


def test_a_shared_access_signature_is_sent_and_never_logged(start_cloud, store):
    variables = AZURE_ACCOUNT | {"AZURE_STORAGE_SAS_TOKEN": "sv=1&sig=hush"}
    assert_shows(start_cloud("abs", env=variables).get("/image/bucket/map.png"), MAP)
    assert last_query(store) == {"sv": ["1"], "sig": ["hush"]}
    with socket.socket() as deaf:
        deaf.bind((HOST, 0))
        endpoint = f"http://{HOST}:{deaf.getsockname()[1]}"
        server = start_cloud("abs", env=variables, endpoint=endpoint)
        detail = server.get("/image/bucket/map.png").problem(502, "source_failed")
    server.stop()
    assert detail in server.log
    assert "hush" not in server.log


@pytest.mark.parametrize(
    ("cloud", "variables"),
    [
        ("gs", CREDENTIALS["gs"]),
        ("abs", CREDENTIALS["abs"]),
        ("abs", AZURE_ACCOUNT | {"AZURE_STORAGE_TOKEN": "token"}),
    ],
)
def test_a_secret_may_end_in_a_line_break(start_cloud, cloud, variables):
    with_breaks = {name: f"{value}\n" for name, value in variables.items()}
    if cloud == "abs":
        with_breaks |= AZURE_ACCOUNT
    assert_shows(start_cloud(cloud, env=with_breaks).get("/image/bucket/map.png"), MAP)


def test_a_sources_own_credentials_win_over_the_variables(start_cloud, store):
    server = start_cloud("gs", 'cloud = { bearer_token = "its-own" }')
    assert_shows(server.get("/image/bucket/map.png"), MAP)
    assert store.last_headers["Authorization"] == "Bearer its-own"


@all_clouds
def test_a_public_bucket_is_asked_without_credentials(start_cloud, store, cloud):
    server = start_cloud(cloud, 'cloud = { skip_signature = "true" }')
    assert_shows(server.get("/image/bucket/map.png"), MAP)
    assert "Authorization" not in store.last_headers


@all_clouds
def test_a_wildcard_serves_each_bucket_to_a_key(start_cloud, store, cloud):
    store.routes["/others/public/map.png"] = tagged(save(flat(RED)))
    server = start_cloud(cloud, '[auth]\napi_keys = ["api-key"]', place="*")
    address = f"{cloud}://photos/public/map.png"
    assert_shows(by_address(server, address, BEARER), MAP)
    assert_shows(by_address(server, address.replace("photos", "others"), BEARER), flat(RED))
    assert by_address(server, address).status == 401
    server.get("/image/bucket/photos/public/map.png", BEARER).problem(404, "not_found")

    path = f"/image/bucket/{quote(address, safe='')}"
    assert server.request("DELETE", path, headers=BEARER).status == 204
    assert by_address(server, address, BEARER).headers["Pantograph-Cache"] == "miss"


def test_a_wildcard_keeps_to_its_prefix_and_to_names_of_buckets(start_cloud, store):
    server = start_cloud("s3", "public = true", place="*/public")
    assert by_address(server, "s3://photos/secret.png").status == 404
    for bucket in "", ".", "..", "*", "a?b", "a#b", "a%2Fb", "a" * 300:
        assert by_address(server, f"s3://{bucket}/public/map.png").status == 404, bucket
    assert store.requests == []
    assert_shows(by_address(server, "s3://photos/public/map.png"), MAP)


def test_a_named_bucket_wins_and_the_wildcard_is_not_open(start_cloud, store):
    named = f'[sources.named]\nlocation = "s3://photos/public"\nendpoint = "{store.url}"'
    server = start_cloud("s3", named, place="*")
    assert by_address(server, "s3://photos/secret.png").status == 403
    assert store.requests == []
    assert_shows(by_address(server, "s3://photos/public/map.png"), MAP)


@pytest.mark.parametrize(
    ("cloud", "more", "named"),
    [
        ("gs", 'cloud = { colour = "red" }', "cloud.colour"),
        ("gs", 'cloud = { service_account = "absent.json" }', "absent.json"),
        ("abs", 'cloud = { account_key = "not base64!" }', "sources.bucket"),
        ("s3", 'allow_addresses = ["private"]', "allow_addresses"),
    ],
)
def test_a_bad_setting_stops_the_start(start_cloud, cloud, more, named):
    server = start_cloud(cloud, more, wait=False)
    assert server.process.wait(10) != 0
    assert named in server.log
    assert "not base64!" not in server.log
