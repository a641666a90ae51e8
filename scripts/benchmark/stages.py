"""Device time by kernel, from a server that profiles and so keeps one batch in flight."""

import time

from benchmark.results import Profile, Row
from benchmark.session import WARM_UP_SECONDS, Session
from benchmark.work import PRODUCT, resize_request
from harness import wrk
from harness.metrics import scrape
from harness.program import MeasurementError

WIDTHS = {"canon": 800, "iphone": 800, "road": 400, PRODUCT: 800}
KERNEL_TIME = "kernel_nanoseconds_total"


def profile(session: Session, row: Row) -> None:
    if session.device == "cpu":
        row["not_measured"] = "--device cpu runs no kernels"
        return
    row["profiles"] = []
    for connections in (session.connections(), 1):
        for photo in WIDTHS:
            row["profiles"].append(_measure(session, row, photo, connections))
    if not any(each["kernel_us"] for each in row["profiles"]):
        raise MeasurementError(f"pantograph_{KERNEL_TIME} did not advance")


def _measure(session: Session, row: Row, photo: str, connections: int) -> Profile:
    server, seconds = session.server(profile=True), session.seconds / 4
    request = resize_request(session.photos[photo].data, WIDTHS[photo])
    server.client.expect_ok(request)
    load = wrk.Load([request], connections, session.threads)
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
