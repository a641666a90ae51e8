"""A server's rate for some uploads: by wrk if that can be used, and otherwise by threads."""

import importlib.util
import itertools
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPException

from harness.client import Client, Request
from harness.program import CORES, MeasurementError

RAMP_SECONDS = 1
TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Load:
    rate: float
    remark: str
    failures: list[str]


def drive(client: Client, requests: Sequence[Request], connections: int, seconds: float) -> Load:
    if shutil.which("wrk") and importlib.util.find_spec("numpy"):
        return _with_wrk(client, requests, connections, seconds)
    return _with_threads(client, requests, connections, seconds)


def _with_wrk(
    client: Client, requests: Sequence[Request], connections: int, seconds: float
) -> Load:
    from harness import wrk  # needs numpy

    load = wrk.Load(requests, connections, max(1, CORES // 2), by_status=False)
    outcome = wrk.measure(client, load, RAMP_SECONDS, seconds)
    return Load(outcome.rate, f"{connections} connections of wrk.", outcome.failures())


def _with_threads(
    client: Client, requests: Sequence[Request], connections: int, seconds: float
) -> Load:
    began = time.monotonic() + RAMP_SECONDS

    def send(first: int) -> Counter[int]:
        """The statuses of one connection's replies in the measured time."""
        statuses: Counter[int] = Counter()
        with closing(client.connect(TIMEOUT_SECONDS)) as connection:
            for request in itertools.islice(itertools.cycle(requests), first, None):
                connection.request("POST", request.path, request.body)
                reply = connection.getresponse()
                reply.read()
                elapsed = time.monotonic() - began
                if elapsed > seconds:
                    break
                if elapsed > 0:
                    statuses[reply.status] += 1
        return statuses

    try:
        with ThreadPoolExecutor(connections) as pool:
            statuses = sum(pool.map(send, range(connections)), Counter[int]())
    except (OSError, HTTPException) as error:
        raise MeasurementError(f"the server did not reply: {error}") from error
    rate = statuses.pop(200, 0) / seconds
    remark = f"{connections} Python threads, which may hold it back; wrk and numpy would not."
    return Load(rate, remark, [f"{n} x status {status}" for status, n in statuses.items()])
