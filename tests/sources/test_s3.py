"""S3 buckets as sources, against moto's server."""

from urllib.parse import quote

import boto3
import pytest
from moto.server import ThreadedMotoServer

from service import HOST

from .origin import answer, redirect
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

    def start_server(endpoint, **variables):
        settings = f"""
            [sources.bucket]
            location = "s3://photos/public"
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
    origin.routes["/photos/public/map.png"] = answer(
        b"<Error><Code>NoSuchBucket</Code></Error>", 404
    )
    reply = start_bucket(origin.url).get("/image/bucket/map.png")
    assert "bucket" in reply.problem(502, "source_failed")
