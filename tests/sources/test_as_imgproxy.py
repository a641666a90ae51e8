"""`--as imgproxy`: starting, and what is said of each kind of variable."""

import json
import subprocess
from urllib.request import urlopen

import pytest

from service import BINARY, HOST, PATIENCE, environment, free_port, run

from .samples import PNG

AS_IMGPROXY = {"PANTOGRAPH_AS": "imgproxy"}
SECRET = "not-for-the-log"


def warnings(server):
    server.stop()
    return [line for line in server.log.splitlines() if "WARN" in line and "IMGPROXY_" in line]


def refusal(**variables):
    env = {f"IMGPROXY_{name}": value for name, value in variables.items()}
    done = run("--as", "imgproxy", "--device", "cpu", "--listen", f"{HOST}:0", env=env)
    assert done.returncode == 1
    assert SECRET not in done.stderr
    return done.stderr


def test_only_imgproxys_routes_and_our_probes_answer(start_as):
    server = start_as()
    for path in "/", "/health", "/healthz", "/readyz", "/metrics":
        assert server.get(path).status == 200, path
    for path in "/image/local/map.png", "/info/local/map.png", "/openapi.json", "/favicon.ico":
        assert server.get(path).status == 404, path
    for path in "/resize", "/variants", "/info":
        assert server.post(path, PNG).status == 404, path
    assert server.request("DELETE", "/image/local/map.png").status == 404


def test_a_prefix_and_a_second_health_path(start_as):
    server = start_as(PATH_PREFIX="/pictures/", HEALTH_CHECK_PATH="status")
    for path in "/health", "/status", "/_/plain/local:///map.png":
        assert (server.get(f"/pictures{path}").status, server.get(path).status) == (200, 404)


def test_the_metrics_may_have_their_own_port(start_as):
    address = f"{HOST}:{free_port()}"
    assert start_as(PROMETHEUS_BIND=address).get("/metrics").status == 404
    with urlopen(f"http://{address}/metrics", timeout=PATIENCE) as reply:
        assert b"pantograph_" in reply.read()


def test_the_health_command_finds_the_port(start_as, tmp_path):
    port = start_as().port
    in_the_image = AS_IMGPROXY | {"PANTOGRAPH_SERVER__LISTEN": "0.0.0.0:8080"}
    for address in {"IMGPROXY_BIND": f":{port}"}, {"PORT": str(port)}:
        assert run("health", env=in_the_image | address).returncode == 0

    elsewhere = {"IMGPROXY_BIND": f"{HOST}:{free_port()}"}
    ours = {"PANTOGRAPH_SERVER__LISTEN": f"{HOST}:{port}"}
    assert run("health", env=AS_IMGPROXY | elsewhere | ours).returncode == 0

    link = tmp_path / "imgproxy"
    link.symlink_to(BINARY)
    env = environment({"IMGPROXY_BIND": f"{HOST}:{port}"})
    assert subprocess.run([link, "health"], env=env, timeout=PATIENCE, check=False).returncode == 0


def test_no_other_server_can_be_named():
    assert "PANTOGRAPH_AS" in run("sign", "/", env={"PANTOGRAPH_AS": "imagor"}).stderr


def test_our_own_settings_win(start_as):
    server = start_as(
        '[imgproxy]\ncache_control = "max-age=1"\n[imgproxy.presets]\nours = "w:30"',
        {"PANTOGRAPH_IMGPROXY__MAX_RESULT_DIMENSION": "60"},
        TTL=77,
        MAX_RESULT_DIMENSION=90,
        PRESETS="theirs=w:99",
    )
    reply = server.get("/_/pr:theirs/plain/local:///map.png")
    assert (reply.size, reply.headers["Cache-Control"]) == ((60, 40), "max-age=1")
    assert server.get("/_/pr:ours/plain/local:///map.png").size == (30, 20)


def test_without_the_flag_the_variables_get_one_warning(start):
    server = start(env={"IMGPROXY_SECRET": SECRET, "IMGPROXY_TTL": "bad"})
    assert server.resize(PNG).status == 200
    [warning] = warnings(server)
    assert "--as imgproxy" in warning
    assert SECRET not in server.log


def test_what_kubernetes_sets_for_a_service_is_passed_over(start):
    names = "PORT", "PORT_80_TCP_ADDR", "SERVICE_HOST", "SERVICE_PORT", "METRICS_SERVICE_HOST"
    assert warnings(start(env={f"IMGPROXY_{name}": "1" for name in names})) == []


def test_each_variable_that_is_not_honoured_is_named(start_as):
    named = {"PNG_INTERLACED": "true", "SENTRY_DSN": SECRET, "LICENSE_KEY": SECRET}
    named |= {"S3_ENDPOINT_USE_PATH_STYLE": "0", "WATERMARK_URL": f"s3://{SECRET}/mark.png"}
    quiet = {"WORKERS": 4, "AUTO_JXL": "0", "PNG_QUANTIZATION_COLORS": 256, "BUGSNAG_KEY": ""}
    server = start_as(ALLOWED_SOURCES="local://", **named, **quiet)
    lines = warnings(server)
    assert sorted(line.partition("IMGPROXY_")[2].split()[0] for line in lines) == sorted(named)
    assert SECRET not in server.log


@pytest.mark.parametrize(
    ("variables", "is_open"),
    [
        ({}, True),
        ({"KEY": "", "SALT": ""}, True),
        ({"BASE_URL": "https://shop.example"}, True),
        ({"BASE_URL": "https://shop.example/"}, False),
        ({"KEY": "00", "SALT": "00"}, False),
        ({"SECRET": SECRET}, False),
        ({"ALLOWED_SOURCES": "local://"}, False),
    ],
)
def test_an_open_proxy_is_warned_of(start_as, variables, is_open):
    server = start_as(**variables)
    server.stop()
    assert ("open proxy" in server.log) == is_open
    assert "/image is open" not in server.log


@pytest.mark.parametrize(
    "name",
    [
        *["NETWORK", "S3_ASSUME_ROLE_ARN", "S3_ACCESS_POINTS", "ENV_LOCAL_FILE_PATH"],
        *["ENV_AWS_SECRET_ID", "ENV_AWS_SSM_PARAMETERS_PATH", "ENV_GCP_SECRET_ID"],
    ],
)
def test_a_restriction_that_cannot_be_kept_stops_the_start(name):
    assert f"IMGPROXY_{name} may restrict access" in refusal(**{name: SECRET})


@pytest.mark.parametrize(
    "name", ["KEY", "SALT", "ONLY_PRESETS", "TTL", "MAX_SRC_RESOLUTION", "PRESETS", "USE_S3"]
)
def test_a_bad_value_is_named_and_not_quoted(name):
    assert f"IMGPROXY_{name} must" in refusal(**{name: SECRET})


def test_other_mistakes_stop_the_start():
    assert "pairs" in refusal(KEY="00")
    assert "url_replacements" in refusal(URL_REPLACEMENTS=SECRET)
    assert "presets.small" in refusal(PRESETS="small=unknown:1")
    assert "base64" in refusal(WATERMARK_DATA=SECRET)


def test_the_log_takes_its_format_and_level(start_as):
    server = start_as(LOG_FORMAT="json", LOG_LEVEL="WARN")
    server.stop()
    assert {json.loads(line)["level"] for line in server.log.splitlines()} == {"WARN"}
