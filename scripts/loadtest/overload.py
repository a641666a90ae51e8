"""Find the peak throughput, then offer several times that; the excess must be shed with 503s."""

import time
from dataclasses import dataclass, replace

from harness import wrk
from harness.client import Client, Request
from harness.outcome import Outcome
from harness.program import MeasurementError, say

MIN_SHARE_KEPT = 0.95
MAX_HEALTH_MS = 100
# The search aims a little high, so that the long run does not fall just short.
HEADROOM = 1.1
RAMP_SECONDS = 1.5
LONGEST_RAMP_SECONDS = 20
SATURATED = 0.85


@dataclass(frozen=True)
class Step:
    connections: int
    outcome: Outcome
    worst_health_ms: float
    health_failures: int


def run(
    client: Client, limit: wrk.Load, times: int, step_seconds: float, seconds: float
) -> list[str]:
    """`limit` gives the requests, the threads, and the most connections to open."""
    say("Finding the peak")
    steps = _climb_to_peak(client, limit, step_seconds)
    if not any(step.outcome.rate for step in steps):
        return steps[-1].outcome.failures()

    say(f"Raising the load to {times} times the peak")
    while steps[-1].connections < limit.connections:
        shortfall = HEADROOM * times * _peak(steps) / max(steps[-1].outcome.offered_rate, 1)
        if shortfall <= 1:
            break
        connections = round(steps[-1].connections * min(max(shortfall, 2), 4))
        steps.append(_step(client, limit, connections, step_seconds))

    say("Holding it")
    held = _step(client, limit, steps[-1].connections, seconds)
    return _judge(_peak(steps), times, held, [*steps, held])


def _peak(steps: list[Step]) -> float:
    return max(step.outcome.rate for step in steps)


def _climb_to_peak(client: Client, limit: wrk.Load, seconds: float) -> list[Step]:
    steps = [_step(client, limit, 4, seconds)]
    while steps[-1].connections < limit.connections and not steps[-1].outcome.statuses[503]:
        best = _peak(steps)
        steps.append(_step(client, limit, steps[-1].connections * 4, seconds))
        if steps[-1].outcome.rate <= 1.05 * best:
            break
    return steps


def _step(client: Client, limit: wrk.Load, connections: int, seconds: float) -> Step:
    connections = min(connections, limit.connections)
    load = replace(limit, connections=connections)
    with wrk.start(client, load, LONGEST_RAMP_SECONDS + seconds) as run:
        _ramp_up(run, connections)
        with run.window():
            worst, failures = _poll_health(client, seconds)
        outcome = run.finish()
    say(
        f"{connections:>6} connections: {outcome.offered_rate:.1f} offered/s  "
        f"{outcome.summary()}  /healthz {worst:.0f} ms"
    )
    return Step(connections, outcome, worst, failures)


def _ramp_up(run: wrk.Run, connections: int) -> None:
    """wrk is slow until each connection has had a picture, since its buffers grow on first use."""
    deadline = time.monotonic() + LONGEST_RAMP_SECONDS
    time.sleep(RAMP_SECONDS)
    while run.total(wrk.SUCCESSES) < connections and time.monotonic() < deadline:
        time.sleep(0.1)


def _poll_health(client: Client, seconds: float) -> tuple[float, int]:
    """The slowest answer in ms and the failed polls; each on a new connection, as a probe's is."""
    worst, failures = 0.0, 0
    deadline = time.monotonic() + seconds
    while (began := time.monotonic()) < deadline:
        try:
            client.expect_ok(Request("/healthz"), timeout=2)
        except MeasurementError:
            failures += 1
        worst = max(worst, (time.monotonic() - began) * 1e3)
        time.sleep(0.05)
    return worst, failures


def _judge(peak: float, times: int, held: Step, steps: list[Step]) -> list[str]:
    offered, kept = held.outcome.offered_rate / peak, held.outcome.rate / peak
    worst_health = max(step.worst_health_ms for step in steps)
    say(
        f"Peak {peak:.1f} ok/s. Offered {held.outcome.offered_rate:.1f}/s ({offered:.1f}x), "
        f"kept {kept:.1%} of the peak, worst /healthz {worst_health:.1f} ms."
    )
    failures = [
        f"at {step.connections} connections, {failure}"
        for step in steps
        for failure in step.outcome.failures(allowed=(200, 503))
    ]
    if kept < MIN_SHARE_KEPT:
        failures.append(f"kept {kept:.1%} of the peak, under {MIN_SHARE_KEPT:.0%}")
    if failures and held.outcome.wrk_busy > SATURATED:
        failures.append("wrk was the bottleneck: raise --threads, or ask for smaller results")
    if worst_health > MAX_HEALTH_MS:
        failures.append(f"/healthz took {worst_health:.1f} ms, over {MAX_HEALTH_MS} ms")
    if unhealthy := sum(step.health_failures for step in steps):
        failures.append(f"/healthz failed {unhealthy} times")
    if offered < times:
        failures.append(
            f"offered only {offered:.1f}x the peak, not {times}x: raise --max-connections or "
            "--threads, or choose a --picture or --query that costs more for its bytes"
        )
    return failures
