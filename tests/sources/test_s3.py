"""S3 buckets as sources, against moto's server."""

import base64
import gzip
from urllib.parse import quote

import boto3
import pytest
from moto.server import ThreadedMotoServer

from service import HOST

from .origin import answer, endless, redirect, without_length
from .samples import MAP, PNG, RED, assert_shows, flat, save

KEY, SECRET, REGION = "test-key", "test-secret", "us-east-1"


@pytest.fixture(scope="module")
def s3():
    moto = ThreadedMotoServer(HOST, 0, verbose=False)
    moto.start()
    client = boto3.client(
        "s3",
        endpoint_url=f"http://{HOST}:{moto.get_host_and_port()[1]}",
        region_name=REGION,
        aws_access_key_id=KEY,
        aws_secret_access_key=SECRET,
    )
    client.create_bucket(Bucket="photos")
    client.put_bucket_versioning(Bucket="photos", VersioningConfiguration={"Status": "Enabled"})
    for key in "public/map.png", "public/deep/a b+é.png", "secret.png", "public-not/map.png":
        client.put_object(Bucket="photos", Key=key, Body=PNG)
    yield client
    moto.stop()


@pytest.fixture
def start_bucket(start, elsewhere):
    """Any search for other credentials would go to `elsewhere`, and fail the test."""

    def start_server(endpoint, location="s3://photos/public", **variables):
        settings = f"""
            [sources.bucket]
            location = "{location}"
            region = "{REGION}"
            endpoint = "{endpoint}"
            [imgproxy]
            enabled = true
        """
        env = {
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_METADATA_ENDPOINT": elsewhere.url,
        }
        return start(settings, env=env | variables)

    return start_server


def by_address(server, address):
    return server.get("/imgproxy/_/" + base64.urlsafe_b64encode(address.encode()).decode())


def error(status, code, more="", **headers):
    return answer(f"<Error><Code>{code}</Code>{more}</Error>".encode(), status, **headers)


def test_objects_are_served(start_bucket, s3):
    server = start_bucket(s3.meta.endpoint_url)
    assert_shows(server.get("/image/bucket/map.png"), MAP)
    assert_shows(server.get("/image/bucket/" + quote("deep/a b+é.png")), MAP)
    assert_shows(server.get("/imgproxy/_/plain/s3://photos/public/map.png"), MAP)


def test_nothing_outside_the_prefix_is_served(start_bucket, s3):
    server = start_bucket(s3.meta.endpoint_url)
    for path in "absent.png", "deep", "../secret.png", "..%2Fsecret.png", "%252e%252e/secret.png":
        server.get(f"/image/bucket/{path}").problem(404, "not_found")
    for url in "photos/secret.png", "photos/public-not/map.png", "other/public/map.png":
        assert server.get(f"/imgproxy/_/plain/s3://{url}").status == 404


def test_an_earlier_version_is_served(start_bucket, s3):
    first = s3.put_object(Bucket="photos", Key="public/edited.png", Body=PNG)["VersionId"]
    s3.put_object(Bucket="photos", Key="public/edited.png", Body=save(flat(RED)))
    server = start_bucket(s3.meta.endpoint_url)
    reply = server.get(f"/imgproxy/_/plain/s3://photos/public/edited.png%3F{first}")
    assert_shows(reply, MAP)


def test_requests_are_signed_and_a_refusal_is_reported(start_bucket, origin):
    origin.routes["/photos/public/map.png"] = answer(status=403)
    start_bucket(origin.url).get("/image/bucket/map.png").problem(502, "source_failed")
    assert origin.last_headers["Authorization"].startswith(f"AWS4-HMAC-SHA256 Credential={KEY}/")


def test_a_redirect_is_not_followed(start_bucket, origin, elsewhere):
    origin.routes["/photos/public/map.png"] = redirect(f"{elsewhere.url}/base/map.png", 307)
    start_bucket(origin.url).get("/image/bucket/map.png").problem(502, "source_failed")
    assert set(origin.requests) == {"/photos/public/map.png"}


def test_the_endpoint_in_the_settings_wins_over_the_variable(start_bucket, s3, elsewhere):
    server = start_bucket(s3.meta.endpoint_url, AWS_ENDPOINT_URL_S3=elsewhere.url)
    assert_shows(server.get("/image/bucket/map.png"), MAP)


def test_credentials_may_end_in_a_line_break(start_bucket, s3):
    keys = {"AWS_ACCESS_KEY_ID": f"{KEY}\n", "AWS_SECRET_ACCESS_KEY": f"{SECRET}\r\n"}
    assert_shows(start_bucket(s3.meta.endpoint_url, **keys).get("/image/bucket/map.png"), MAP)


def test_a_missing_bucket_is_not_a_missing_file(start_bucket, origin):
    origin.routes["/photos/public/map.png"] = error(404, "NoSuchBucket")
    reply = start_bucket(origin.url).get("/image/bucket/map.png")
    assert "bucket" in reply.problem(502, "source_failed")


def test_keys_are_literal(start_bucket, origin):
    server = start_bucket(origin.url)
    keys = ["a b", "a%20b", "a+b", "a#b", "a%2Fb", "a/b", "100%", "%2e%2e/a", "a/.../b", "a ", "é"]
    for width, key in enumerate(keys, 1):
        origin.routes[f"/photos/public/{quote(key)}"] = answer(save(flat(RED, width, 1)))
    for width, key in enumerate(keys, 1):
        assert by_address(server, f"s3://photos/public/{key}").size == (width, 1), key
        assert server.get(f"/image/bucket/{quote(key)}").size == (width, 1), key


def test_a_key_that_cannot_be_fetched_is_not_taken_for_another(start_bucket, origin):
    origin.routes["/photos/public/a/b"] = answer(PNG)
    server = start_bucket(origin.url)
    assert_shows(server.get("/image/bucket/a/b"), MAP)
    for key in "a//b", "/a/b", "a/b/", "a\\b", "a/./b", "a/c/../b", "a/\tb":
        assert by_address(server, f"s3://photos/public/{key}").status == 404, key
        server.get(f"/image/bucket/{quote(key)}").problem(404, "not_found")
    assert origin.requests == ["/photos/public/a/b"]


def test_only_an_address_has_a_version_after_a_question_mark(start_bucket, origin):
    server = start_bucket(origin.url)
    server.get("/image/bucket/a%3Fb")
    by_address(server, "s3://photos/public/a?b#c%41")
    by_address(server, "s3://photos//public/a?")
    targets = "a%3Fb", "a?versionId=b%23c%2541", "a"
    assert origin.requests == [f"/photos/public/{target}" for target in targets]


def test_the_prefix_is_literal(start_bucket, origin):
    origin.routes["/photos/c%23%2520/map.png"] = answer(PNG)
    server = start_bucket(origin.url, "s3://photos/c#%20/")
    assert_shows(server.get("/image/bucket/map.png"), MAP)
    assert_shows(by_address(server, "s3://photos/c#%20/map.png"), MAP)


def test_headers_that_are_odd_or_missing_do_not_matter(start_bucket, origin):
    server = start_bucket(origin.url)
    for name, behaviour in {
        "metadata": answer(PNG, x_amz_meta_title="café"),
        "disposition": answer(PNG, Content_Disposition='inline; filename="café.png"', ETag="é"),
        "date": answer(PNG, Last_Modified="yesterday"),
        "length": without_length(PNG, ETag='"1"'),
        "gzip": answer(gzip.compress(PNG), Content_Encoding="gzip"),
    }.items():
        origin.routes[f"/photos/public/{name}"] = behaviour
        assert_shows(server.get(f"/image/bucket/{name}"), MAP)


def test_a_broken_transfer_is_resumed(start_bucket, origin):
    rest = f"bytes 50-{len(PNG) - 1}/{len(PNG)}"
    turns = [
        answer(PNG[:50], Content_Length=len(PNG), ETag='"1"'),
        answer(PNG[50:], 206, Content_Range=rest, ETag='"1"'),
    ]
    origin.routes["/photos/public/map.png"] = lambda handler: turns.pop(0)(handler)
    assert_shows(start_bucket(origin.url).get("/image/bucket/map.png"), MAP)


@pytest.mark.parametrize(
    ("behaviour", "words"),
    [
        (error(301, "PermanentRedirect", x_amz_bucket_region="eu-west-1"), 'region "eu-west-1"'),
        (error(400, "AuthorizationHeaderMalformed", "<Region>auto</Region>"), 'region "auto"'),
        (error(400, "IllegalLocationConstraintException"), f'not lie in the region "{REGION}"'),
        (error(400, "InvalidArgument", x_amz_bucket_region=REGION), "InvalidArgument"),
        (error(403, "RequestTimeTooSkewed"), "clock"),
        (error(403, "InvalidObjectState"), "archive"),
        (error(503, "SlowDown"), "SlowDown"),
        (endless(bytes(65536), status=400), "answered 400"),
        (answer(PNG, 206, Content_Range=f"bytes 0-{len(PNG) - 1}/99999"), "only a part"),
        (lambda _: None, "cannot be reached"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_named_and_not_blamed_on_credentials(start_bucket, origin, behaviour, words):
    origin.routes["/photos/public/map.png"] = behaviour
    detail = start_bucket(origin.url).get("/image/bucket/map.png").problem(502, "source_failed")
    assert words in detail
    assert "credentials" not in detail
