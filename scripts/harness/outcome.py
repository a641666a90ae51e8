"""What one run of wrk saw."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harness.client import Request


@dataclass(frozen=True)
class Window:
    """What happened in the measured part of a run."""

    seconds: float = 0
    replies: int = 0
    successes: int = 0
    wrk_busy: float = 0


@dataclass(frozen=True)
class Outcome:
    """`seconds`, `replies`, `successes` and `timings` cover the window; counts cover the run."""

    seconds: float
    replies: int
    successes: int
    statuses: Counter[int]
    refused: int  # replies of status 400 or more, if they were not counted by status
    socket_errors: Counter[str]
    timings: Mapping[Request, list[float]]
    wrk_percentiles: Mapping[int, float]
    wrk_busy: float  # the share of the window that wrk's threads spent on a processor

    @property
    def rate(self) -> float:
        return self.successes / self.seconds

    @property
    def offered_rate(self) -> float:
        return self.replies / self.seconds

    def milliseconds(self, percentile: int, leave_out: Collection[Request] = ()) -> float:
        """The 50th or 99th percentile of latency, over replies of every status.

        Exact if requests were timed singly, which `leave_out` needs. Otherwise it is wrk's own
        figure, which includes the ramp-up and is corrected for coordinated omission.
        """
        if not self.timings:
            return self.wrk_percentiles[percentile]
        kept = [t for sent, times in self.timings.items() if sent not in leave_out for t in times]
        return float(np.percentile(kept, percentile)) if kept else 0

    def failures(self, allowed: Collection[int] = (200,)) -> list[str]:
        found = [f"{n} x status {s}" for s, n in sorted(self.statuses.items()) if s not in allowed]
        found += [f"{self.refused} x status 400 or more"] if self.refused else []
        found += [f"{n} x socket error ({kind})" for kind, n in self.socket_errors.items()]
        if self.seconds and not self.successes:
            found.append("no request succeeded in the measured time")
        return found

    def summary(self) -> str:
        statuses = ", ".join(f"{s}: {n}" for s, n in sorted(self.statuses.items()))
        errors = ", ".join(f"{kind}: {n}" for kind, n in self.socket_errors.items())
        return (
            f"{self.rate:.1f} ok/s  p50 {self.milliseconds(50):.1f} ms  "
            f"p99 {self.milliseconds(99):.1f} ms  statuses [{statuses}]  "
            f"socket errors [{errors or 'none'}]  wrk {self.wrk_busy:.0%} busy"
        )


def read_report(text: str, requests: Sequence[Request], window: Window) -> Outcome:
    """Parse the `kind key value` lines that wrk.lua writes."""
    statuses: Counter[int] = Counter()
    errors: Counter[str] = Counter()
    timings: dict[Request, list[float]] = {}
    percentiles: dict[int, float] = {}
    refused = 0
    for kind, key, value in map(str.split, text.splitlines()):
        match kind:
            case "status":
                statuses[int(key)] += int(value)
            case "refused":
                refused = int(value)
            case "error":
                errors[key] += int(value)
            case "timing":
                timings.setdefault(requests[int(key)], []).append(float(value))
            case "percentile":
                percentiles[int(key)] = float(value)
    return Outcome(
        window.seconds,
        window.replies,
        window.successes,
        statuses,
        refused,
        +errors,
        timings,
        percentiles,
        window.wrk_busy,
    )
