"""Repeat one request on a fixed number of connections; every reply must be a 200."""

from harness import wrk
from harness.client import Client
from harness.program import say

RAMP_SECONDS = 1


def run(client: Client, load: wrk.Load, seconds: float) -> list[str]:
    outcome = wrk.measure(client, load, RAMP_SECONDS, seconds)
    say(f"{load.connections} connections: {outcome.summary()}")
    return outcome.failures()
