"""Watches a server's metrics, and waits for things to happen."""

import time
from contextlib import contextmanager

from prometheus_client.parser import text_string_to_metric_families


def eventually(condition, bound=30):
    """The first true value of `condition()`, or its last false one."""
    deadline = time.monotonic() + bound
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return value


@contextmanager
def sooner_than(seconds):
    """Tells a timeout that a test has set from its default, which would end the wait too."""
    began = time.monotonic()
    yield
    assert time.monotonic() - began < seconds


def samples(text):
    return [each for family in text_string_to_metric_families(text) for each in family.samples]


def metric(server, name, **labels):
    """The sum of the samples of `pantograph_<name>` that have these labels."""
    found = samples(server.get("/metrics").body.decode())
    named = [each for each in found if each.name == f"pantograph_{name}"]
    return sum(each.value for each in named if labels.items() <= each.labels.items())
