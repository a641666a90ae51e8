"""OpenTelemetry spans, and the traceparent header."""

import itertools
import os
import socket

import pytest

from service import HOST
from sources.origin import Origin, answer, silent
from sources.test_access import signed
from watching import eventually

from .collector import CLIENT, JSON, PROTOBUF, SERVER, Collector
from .samples import PHOTO

TRACE = "0af7651916cd43dd8448eb211c80319c"
PARENT = "b7ad6b7169203331"
SAMPLED = {"traceparent": f"00-{TRACE}-{PARENT}-01"}
UNSAMPLED = {"traceparent": f"00-{TRACE}-{PARENT}-00"}
PICTURE = "/image/web/photo.jpg?width=60"
PICTURE_SPAN = "GET /image/{*file}"
STAGES = ["queue", "decode", "resize", "encode"]
AT_ONCE = {"OTEL_BSP_SCHEDULE_DELAY": "10"}


@pytest.fixture(autouse=True)
def nothing_but_loopback(monkeypatch):
    """Hides the machine's collector and proxies from the servers."""
    for name in list(os.environ):
        if name.startswith("OTEL_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def collector():
    with Collector() as listener:
        yield listener


@pytest.fixture
def origin():
    with Origin() as listener:
        listener.routes["/photo.jpg"] = answer(PHOTO)
        yield listener


@pytest.fixture
def start_traced(start, collector, origin):
    """Starts a server that sends its spans only when it stops, unless `variables` say otherwise."""

    def start_server(settings="", *, device="cpu", wait=True, **variables):
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_BSP_SCHEDULE_DELAY": "600000"}
        source = f'\n[sources.web]\nlocation = "{origin.url}"'
        return start(settings + source, device=device, wait=wait, env=env | variables)

    return start_server


@pytest.mark.parametrize(("protocol", "kind"), [("http/protobuf", PROTOBUF), ("http/json", JSON)])
def test_a_request_has_a_span_for_its_download_and_each_stage(
    start_traced, collector, protocol, kind
):
    server = start_traced(OTEL_EXPORTER_OTLP_PROTOCOL=protocol)
    reply = server.get(PICTURE)
    assert collector.exports == []
    assert server.stop() == 0
    assert {media_type for media_type, _ in collector.exports} == {kind}

    [request] = collector.named(PICTURE_SPAN)
    assert (request.kind, request.parent, request.failed) == (SERVER, "", False)
    assert request.resource["service.name"] == "pantograph"
    assert request.attributes == {
        "http.request.method": "GET",
        "http.route": "/image/{*file}",
        "http.response.status_code": "200",
        "pantograph.request_id": reply.headers["X-Request-Id"],
        "pantograph.route": reply.headers["Pantograph-Route"],
    }

    parts = sorted((span for span in collector.spans if span != request), key=lambda it: it.start)
    assert [span.name for span in parts] == ["download", *STAGES]
    for span in parts:
        assert (span.trace, span.parent) == (request.trace, request.id)
        assert request.start <= span.start <= span.end <= request.end
    assert all(one.end <= other.start for one, other in itertools.pairwise(parts))
    assert parts[0].kind == CLIENT
    assert parts[0].attributes == {"pantograph.source": "web", "pantograph.result": "downloaded"}


def test_an_uploads_stages_are_as_long_as_server_timing_says(start_traced, collector, device):
    server = start_traced(device=device)
    reply = server.resize(PHOTO, width=60)
    server.stop()
    [request] = collector.named("POST /resize")
    timing = dict(stage.split(";dur=") for stage in reply.headers["Server-Timing"].split(", "))
    for stage in STAGES:
        [span] = collector.named(stage)
        assert span.parent == request.id
        assert (span.end - span.start) / 1e6 == pytest.approx(float(timing[stage]), abs=0.1)


def test_the_standard_variables_apply(start_traced, collector):
    collector.routes["/own/path"] = answer()
    server = start_traced(
        OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=f"{collector.url}/own/path",
        OTEL_EXPORTER_OTLP_HEADERS="x-team=shop",
        OTEL_SERVICE_NAME="pictures",
        OTEL_RESOURCE_ATTRIBUTES="region=north",
        **AT_ONCE,
    )
    server.get(PICTURE)
    [request] = eventually(lambda: collector.named(PICTURE_SPAN))
    assert request.resource.items() >= {"service.name": "pictures", "region": "north"}.items()
    assert eventually(lambda: set(collector.requests) == {"/own/path"})
    assert collector.last_headers["x-team"] == "shop"


def test_the_default_protocol_is_protobuf(start_traced, collector):
    server = start_traced()
    server.get(PICTURE)
    server.stop()
    assert {media_type for media_type, _ in collector.exports} == {PROTOBUF}


def test_a_cached_result_has_one_span_and_a_probe_has_none(start_traced, collector):
    server = start_traced()
    server.get(PICTURE)
    server.get(PICTURE, SAMPLED)
    for probe in "/healthz", "/readyz", "/metrics":
        server.get(probe, SAMPLED)
    server.stop()
    assert [span.name for span in collector.spans if span.trace == TRACE] == [PICTURE_SPAN]


def test_a_trace_runs_from_the_client_through_to_the_origin(start_traced, collector, origin):
    server = start_traced()
    server.get(PICTURE, SAMPLED | {"tracestate": "shop=1", "baggage": "user=2"})
    server.stop()
    [request] = collector.named(PICTURE_SPAN)
    [download] = collector.named("download")
    assert (request.trace, request.parent) == (TRACE, PARENT)
    assert origin.last_headers["traceparent"] == f"00-{TRACE}-{download.id}-01"
    assert origin.last_headers["tracestate"] == "shop=1"
    assert "baggage" not in origin.last_headers


def test_a_malformed_traceparent_begins_a_new_trace(start_traced, collector):
    server = start_traced()
    for value in "nonsense", f"00-{'0' * 32}-{PARENT}-01", f"00-{TRACE}-{'0' * 16}-01":
        assert server.get(PICTURE, {"traceparent": value}).status == 200
    server.stop()
    requests = collector.named(PICTURE_SPAN)
    assert [span.parent for span in requests] == [""] * 3
    assert len({span.trace for span in requests} - {TRACE}) == 3


@pytest.mark.parametrize(
    "off",
    [
        {"OTEL_EXPORTER_OTLP_ENDPOINT": ""},
        {"OTEL_SDK_DISABLED": "true"},
        {"OTEL_TRACES_EXPORTER": "none"},
    ],
    ids=lambda off: next(iter(off)),
)
def test_without_spans_a_traceparent_is_passed_on_as_it_came(start_traced, collector, origin, off):
    server = start_traced(**off)
    for version, (headers, passed_on) in enumerate(
        [
            (SAMPLED, SAMPLED["traceparent"]),
            ({}, None),
            (UNSAMPLED, UNSAMPLED["traceparent"]),
            ({"traceparent": "nonsense"}, None),
        ]
    ):
        assert server.get(PICTURE, headers, v=version).status == 200
        assert origin.last_headers["traceparent"] == passed_on
    server.stop()
    assert collector.exports == []


def test_a_trace_that_the_client_does_not_sample_is_only_passed_on(start_traced, collector, origin):
    server = start_traced()
    server.get(PICTURE, UNSAMPLED)
    server.stop()
    _, trace, _, flags = origin.last_headers["traceparent"].split("-")
    assert (trace, flags) == (TRACE, "00")
    assert collector.spans == []


def test_a_sampler_keeps_or_drops_whole_traces(start_traced, collector):
    server = start_traced(
        OTEL_TRACES_SAMPLER="parentbased_traceidratio", OTEL_TRACES_SAMPLER_ARG="0.5"
    )
    for _ in range(40):
        server.resize(PHOTO, width=9)
    server.resize(PHOTO, SAMPLED, width=9)
    server.stop()
    traces = {span.trace for span in collector.named("POST /resize")}
    assert TRACE in traces
    assert 1 < len(traces) < 41
    for stage in STAGES:
        assert {span.trace for span in collector.named(stage)} == traces


def test_only_a_fault_that_is_not_the_clients_fails_the_request(start_traced, collector, origin):
    origin.routes["/failing.jpg"] = answer(status=500)
    server = start_traced()
    for path in "failing.jpg", "absent.jpg", "photo.jpg?width=wide":
        server.get(f"/image/web/{path}")
    server.stop()
    requests = collector.named(PICTURE_SPAN)
    failed = {span.attributes["http.response.status_code"]: span.failed for span in requests}
    assert failed == {"502": True, "404": False, "400": False}
    assert [span.failed for span in collector.named("download")] == [True, True]


def test_a_request_whose_client_leaves_has_its_span(start_traced, collector, origin):
    origin.routes["/photo.jpg"] = silent
    connection = start_traced(**AT_ONCE).connect()
    connection.request("GET", PICTURE)
    assert eventually(lambda: origin.requests)
    connection.close()
    [request] = eventually(lambda: collector.named(PICTURE_SPAN))
    assert request.attributes["http.response.status_code"] == "499"


def test_no_span_holds_a_url_or_a_secret(start_traced, collector, origin):
    origin.routes["/hush.jpg"] = answer(PHOTO)
    origin.routes["/hush-failing.jpg?token=hush"] = answer(status=500)
    server = start_traced(f"""
        auth.api_keys = ["hush-key"]
        auth.signing_keys = ["signing-key"]
        imaginary.enabled = true
        sources.guarded.location = "{origin.url.replace("//", "//user:hush@")}"
    """)
    url = signed("/image/guarded/hush.jpg?v=hush")
    key = {"Authorization": "Bearer hush-key"}
    failing = f"{origin.url}/hush-failing.jpg?token=hush"
    assert server.get(url).status == 200
    assert server.get("/imaginary/flip", key="hush-key", url=failing).status == 500
    assert server.get("/image/web/hush-absent.jpg", key).status == 404
    assert server.get("/image/web/photo.jpg?hush=1", key).status == 400
    assert server.get("/hush").status == 404
    server.stop()
    assert sum(span.kind == SERVER for span in collector.spans) == 5
    sent = b"".join(body for _, body in collector.exports)
    for secret in "hush", "signing-key", url.rpartition("=")[2], origin.url.removeprefix("http://"):
        assert secret.encode() not in sent, secret


def test_a_collector_that_is_down_fails_no_request(start_traced):
    with socket.socket() as deaf:
        deaf.bind((HOST, 0))
        endpoint = f"http://{HOST}:{deaf.getsockname()[1]}"
        server = start_traced(OTEL_EXPORTER_OTLP_ENDPOINT=endpoint, **AT_ONCE)
        assert {server.get(PICTURE, v=version).status for version in range(20)} == {200}
        assert server.stop() == 0


def test_a_collector_that_hangs_holds_up_neither_requests_nor_the_exit(start_traced, collector):
    collector.routes["/v1/traces"] = silent
    server = start_traced(
        OTEL_EXPORTER_OTLP_TIMEOUT="600000", OTEL_BSP_MAX_QUEUE_SIZE="8", **AT_ONCE
    )
    server.get(PICTURE)
    assert eventually(lambda: collector.exports)
    assert {server.get(PICTURE, v=version).status for version in range(20)} == {200}
    assert server.stop() == 0
    assert len(collector.exports) == 1


def test_grpc_gets_a_warning_and_the_server_still_starts(start_traced):
    server = start_traced(OTEL_EXPORTER_OTLP_PROTOCOL="grpc")
    assert "http/protobuf" in server.log
