"""What the rows share: the settings, the photos, libvips, and one server at a time."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.libvips import Workers
from benchmark.photos import Photo
from benchmark.results import Row, Service
from benchmark.server import Server
from harness import wrk
from harness.client import Request
from harness.program import CORES

# Pools grow during a separate warm-up, so that this stays out of wrk's latencies.
WARM_UP_SECONDS = 0.3
RAMP_SECONDS = 0.2


@dataclass
class Rig:
    binary: Path
    device: str
    settings: Mapping[str, str]
    seconds: float
    threads: int
    fixed_connections: int | None
    photos: Mapping[str, Photo]
    libvips: Workers | None = None
    nvjpeg: Path | str = "not built"  # the program, or why there is none
    _running: tuple[tuple[str, bool], Server] | None = field(default=None, init=False)

    def server(self, device: str | None = None, profile: bool = False) -> Server:
        """The running server if it is of this kind, otherwise a new one in its place."""
        kind = (device or self.device, profile)
        if self._running is None or self._running[0] != kind:
            self.close()
            extra = {"gpu.profile": "true"} if profile else {}
            self._running = (kind, Server(self.binary, kind[0], {**self.settings, **extra}))
        return self._running[1]

    def close(self) -> str | None:
        """Stop the server. If it had ended by itself, say how."""
        if self._running is None:
            return None
        (_, server), self._running = self._running, None
        epitaph = server.epitaph()
        server.close()
        return epitaph

    def connections(self, cpu_bound: bool = False) -> int:
        """Enough to fill the GPU's batches, or to keep every core busy."""
        return self.fixed_connections or CORES * (2 if cpu_bound or self.device == "cpu" else 8)

    def drive(
        self,
        row: Row,
        server: Server,
        requests: Sequence[Request],
        connections: int,
        time_singly: bool = False,
        leave_out: Collection[Request] = (),
    ) -> Service:
        """Measure one load, and add its failed requests to `row`."""
        route = server.client.expect_ok(requests[0]).headers.get("Pantograph-Route", "")
        threads = connections if time_singly else self.threads
        load = wrk.Load(requests, connections, threads, by_status=False)
        ramp = RAMP_SECONDS
        if load.threads >= connections:
            ramp += WARM_UP_SECONDS
        else:
            with wrk.start(server.client, load, WARM_UP_SECONDS) as run:
                time.sleep(WARM_UP_SECONDS)
                row["failures"] += [f"{failure} in warm-up" for failure in run.finish().failures()]

        with wrk.start(server.client, load, ramp + self.seconds) as run:
            time.sleep(ramp)
            with run.window():
                cpu, peak = server.cpu_seconds(), 0.0
                deadline = time.monotonic() + self.seconds
                while time.monotonic() < deadline:
                    time.sleep(0.02)
                    peak = max(peak, server.rss_mib())
                cpu = server.cpu_seconds() - cpu
            outcome = run.finish()
        row["failures"] += outcome.failures()
        server.settle()
        return Service(
            rate=outcome.rate,
            p50_ms=outcome.milliseconds(50, leave_out),
            p99_ms=outcome.milliseconds(99, leave_out),
            connections=connections,
            socket_errors=dict(outcome.socket_errors),
            route=route,
            cpu_ms_per_request=cpu * 1e3 / max(outcome.replies, 1),
            cores_busy=cpu / outcome.seconds,
            peak_rss_mib=peak,
        )
