"""Device time by kernel, from a server that profiles and so keeps one batch in flight."""

import time

from benchmark.results import Profile, Row
from benchmark.rig import WARM_UP_SECONDS, Rig
from benchmark.work import PRODUCT, resize_request
from harness import wrk
from harness.metrics import scrape
from harness.program import MeasurementError

WIDTHS = {"canon": 800, "iphone": 800, "road": 400, PRODUCT: 800}
KERNEL_TIME = "kernel_nanoseconds_total"


def profile(rig: Rig, row: Row) -> None:
    if rig.device == "cpu":
        row["not_measured"] = "--device cpu runs no kernels"
        return
    row["profiles"] = []
    for connections in (rig.connections(), 1):
        for photo in WIDTHS:
            row["profiles"].append(_measure(rig, row, photo, connections))
    if not any(each["kernel_us"] for each in row["profiles"]):
        raise MeasurementError(f"pantograph_{KERNEL_TIME} did not advance")


def _measure(rig: Rig, row: Row, photo: str, connections: int) -> Profile:
    server, seconds = rig.server(profile=True), rig.seconds / 4
    request = resize_request(rig.photos[photo].data, WIDTHS[photo])
    server.client.expect_ok(request)
    load = wrk.Load([request], connections, rig.threads, by_status=False)
    with wrk.start(server.client, load, WARM_UP_SECONDS + seconds) as run:
        time.sleep(WARM_UP_SECONDS)
        before = scrape(server.client)
        with run.window():
            time.sleep(seconds)
            after = scrape(server.client)
        outcome = run.finish()
    row["failures"] += [f"{photo}: {failure}" for failure in outcome.failures()]
    server.settle()

    # Counted by the server with the kernel times, so a batch at the window's edge skews nothing.
    pictures = after.total("batch_size_sum") - before.total("batch_size_sum")
    batches = after.total("batch_size_count") - before.total("batch_size_count")
    earlier = before.by_label(KERNEL_TIME, "kernel")
    kernel_us = {
        kernel: (total - earlier.get(kernel, 0)) / 1e3 / pictures
        for kernel, total in after.by_label(KERNEL_TIME, "kernel").items()
        if pictures and total > earlier.get(kernel, 0)
    }
    mean_batch = pictures / max(batches, 1)
    return Profile(photo=photo, connections=connections, mean_batch=mean_batch, kernel_us=kernel_us)
