"""Follows the server's memory gauges through a soak test."""

from statistics import median

from harness.client import Client
from harness.metrics import scrape
from harness.program import MeasurementError, say

# Stretches of the run, as shares of it.
AFTER_WARM_UP = (0.2, 0.3)
AT_END = 0.9
MIN_SAMPLES = 3
MAX_GROWTH = 0.03


def read(client: Client) -> dict[str, float]:
    metrics = scrape(client)
    host = metrics.total("resident_memory_bytes")
    if not host:
        raise MeasurementError("/metrics has no pantograph_resident_memory_bytes")
    devices = metrics.by_label("device_memory_bytes", "device")
    return {"host": host} | {f"device {name}": size for name, size in devices.items()}


class Watch:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._early: list[dict[str, float]] = []
        self._late: list[dict[str, float]] = []

    def sample(self, progress: float) -> None:
        if AFTER_WARM_UP[0] <= progress < AFTER_WARM_UP[1]:
            self._early.append(read(self._client))
        elif progress >= AT_END:
            self._late.append(read(self._client))

    def judge(self) -> list[str]:
        if min(len(self._early), len(self._late)) < MIN_SAMPLES:
            return ["the run was too short to sample memory: raise --requests"]
        failures = []
        for name in self._early[0] | self._late[-1]:
            before = median(sample.get(name, 0) for sample in self._early)
            after = median(sample.get(name, 0) for sample in self._late)
            growth = (after - before) / max(before, 1)
            say(
                f"{name} memory: {before / 2**20:.1f} MiB after warm-up, {after / 2**20:.1f} MiB "
                f"at the end, {growth:+.1%} (medians of {len(self._early)} and {len(self._late)})"
            )
            if growth >= MAX_GROWTH:
                failures.append(f"{name} memory grew {growth:.1%}; the limit is {MAX_GROWTH:.0%}")
        return failures
