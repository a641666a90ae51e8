"""Send mixed traffic, a tenth damaged or abandoned; no 500s, and memory must not grow."""

import time

from harness import wrk
from harness.client import Client
from harness.program import say
from loadtest import memory, traffic
from loadtest.abandon import Leavers

# What a damaged upload may earn.
REFUSALS = (400, 413, 415, 422)


def run(
    client: Client, metrics: Client, requests: int, seconds: float, connections: int, threads: int
) -> list[str]:
    memory.read(metrics)
    mix = traffic.make()
    client.expect_ok(mix.whole[0])
    leavers, watch = Leavers(client, mix.whole), memory.Watch(metrics)

    with wrk.start(client, wrk.Load(mix.cycle, connections, threads), seconds) as load:
        began, progress, tenths = time.monotonic(), 0.0, 0

        def due() -> int:
            return load.total(wrk.REPLIES) // traffic.GROUP

        with load.window(), leavers.keeping_up_with(due, began + seconds):
            while progress < 1:
                time.sleep(0.05)
                load.check_alive()
                sent, elapsed = load.total(wrk.REPLIES) + leavers.sent, time.monotonic() - began
                progress = max(sent / requests, elapsed / seconds)
                watch.sample(progress)
                if int(progress * 10) > tenths:
                    tenths = int(progress * 10)
                    say(f"{sent:>8} requests in {elapsed:.1f} s")
        outcome = load.finish()

    replies = outcome.statuses.total()
    damaged = replies // traffic.GROUP
    say(f"{replies + leavers.sent} requests: about {damaged} damaged, {leavers.sent} abandoned")
    say(outcome.summary())
    failures = outcome.failures(allowed=(200, 503, *REFUSALS)) + watch.judge()
    refused = sum(outcome.statuses[status] for status in REFUSALS)
    if refused > damaged + connections:
        failures.append(f"{refused} requests were refused, and only about {damaged} were damaged")
    if leavers.errors:
        failures.append(f"{leavers.errors} x socket error before a request could be abandoned")
    if replies + leavers.sent < requests:
        failures.append(f"--seconds ran out before {requests} requests")
    return failures
