"""The stable metrics."""

import copy

from service import HOST, free_port
from watching import metric, samples

from .samples import PHOTO
from .wire import comes_to_rest


def test_requests_are_counted_and_timed(start):
    server = start()
    for width in [60, 60, 0]:
        server.resize(PHOTO, width=width)
    assert comes_to_rest(server)
    assert metric(server, "requests_total", route="/resize", status="200") == 2
    assert metric(server, "requests_total", route="/resize", status="400") == 1
    assert metric(server, "request_duration_seconds_bucket", route="/resize", le="+Inf") == 3
    for stage in ["queue", "decode", "resize", "encode"]:
        assert metric(server, "stage_duration_seconds_count", stage=stage) == 2


def test_gauges_are_there_before_any_work(start):
    reply = start().get("/metrics")
    found = {each.name: each for each in samples(reply.body.decode())}
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    assert all(name.startswith("pantograph_") for name in found)
    assert found["pantograph_queue_depth"].value == 0
    assert found["pantograph_memory_reserved_bytes"].value == 0
    assert found["pantograph_device_up"].value == 1
    assert found["pantograph_device_up"].labels["device"]


def test_each_pass_is_up(cramped_opencl):
    found = samples(cramped_opencl.get("/metrics").body.decode())
    passes = {it.labels["pass"]: it.value for it in found if it.name == "pantograph_pass_up"}
    decoders = ["jpeg_decode", "png_decode", "webp_decode"]
    assert passes == dict.fromkeys([*decoders, "jpeg_encode", "webp_encode", "avif_encode"], 1)


def test_clients_cannot_make_up_labels(cpu):
    cpu.request("INVENTED", "/invented?invented=1").problem(404, "not_found")
    assert b"invented" not in cpu.get("/metrics").body.lower()


def test_metrics_move_to_their_own_port(start):
    port = free_port()
    server = start(f'server.metrics_listen = "{HOST}:{port}"')
    other_port = copy.copy(server)
    other_port.port = port
    assert server.resize(PHOTO).status == 200
    assert metric(other_port, "requests_total", route="/resize") == 1
    server.get("/metrics").problem(404, "not_found")
    other_port.resize(b"").problem(404, "not_found")
    other_port.post("/metrics", b"").problem(405, "method_not_allowed")
