"""A client leaves while its WebP or AVIF is being encoded."""

import os
from pathlib import Path

import pytest

from watching import eventually, metric

from .samples import PHOTO, noise
from .wire import comes_to_rest


def work_done(server):
    """Seconds of processor time, which a busy machine does not stretch."""
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize(("output", "size"), [("webp", (4000, 3000)), ("avif", (3000, 2000))])
def test_the_encoder_stops(start, dial, output, size):
    # Nearly all of this job is one call of the encoder.
    job = f"/resize?format={output}&quality=100", noise(size, "BMP")
    server = start()
    assert server.post(*job).status == 200
    whole = work_done(server)
    wire = dial(server).post(*job)
    assert eventually(lambda: work_done(server) > 1.25 * whole)
    wire.close()
    assert comes_to_rest(server)
    assert work_done(server) < 1.7 * whole


@pytest.mark.not_on_the_cpu
@pytest.mark.parametrize("output", ["webp", "avif"])
def test_the_device_serves_on(server, dial, output):
    before = server.resize(PHOTO, format=output)
    fallbacks, left = (
        metric(server, "fallbacks_total"),
        metric(server, "requests_total", status="499"),
    )
    assert comes_to_rest(server)
    path = f"/resize?width=1200&enlarge=true&format={output}&quality=100&max_bytes=30000"
    batches = metric(server, "batch_size_count")
    wire = dial(server).post(path, PHOTO)
    assert eventually(lambda: metric(server, "batch_size_count") > batches)
    wire.close()
    assert comes_to_rest(server)
    assert metric(server, "requests_total", status="499") == left + 1
    after = server.resize(PHOTO, format=output)
    assert (after.body, after.route["encode"]) == (before.body, "device")
    assert metric(server, "fallbacks_total") == fallbacks
