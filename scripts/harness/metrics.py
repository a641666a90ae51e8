"""Reads the Prometheus text at /metrics."""

import re
from dataclasses import dataclass

from harness.client import Client, Request

SAMPLE = re.compile(r"^pantograph_(\w+)(?:\{(.*)\})? +(\S+)", re.MULTILINE)
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


@dataclass(frozen=True)
class Metrics:
    """One scrape. Names are given without their `pantograph_` prefix."""

    text: str

    def by_label(self, name: str, label: str) -> dict[str, float]:
        sums: dict[str, float] = {}
        for found, labels, value in SAMPLE.findall(self.text):
            if found == name:
                key = dict(LABEL.findall(labels)).get(label, "")
                sums[key] = sums.get(key, 0) + float(value)
        return sums

    def total(self, name: str) -> float:
        return sum(self.by_label(name, "").values())


def scrape(client: Client) -> Metrics:
    return Metrics(client.expect_ok(Request("/metrics"), timeout=5).body.decode())
