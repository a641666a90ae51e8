"""scripts/bench-store: stored hits beside nginx, and what a large store costs at the start."""

import argparse
import os
import random
import statistics
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmark import nginx
from benchmark.server import Server
from harness import pictures, wrk
from harness.client import Client, Request
from harness.metrics import scrape
from harness.outcome import Outcome
from harness.program import CORES, MeasurementError, count, duration, exit_status, say

ROOT = Path(__file__).resolve().parents[2]
PHOTO = pictures.JpegKind((2400, 1600), quality=92, bytes_per_pixel=0.35)
BLOCK_BYTES = 4096
RAMP_SECONDS = 0.5
# Simultaneous requests for one entry share a read, so the result is stored under this many names.
COPIES = 512
PATIENCE_SECONDS = 900
# The goals.
LEAST_SHARE_OF_NGINX = 1 / 3
MOST_MIB_FOR_ENTRIES = 200
MOST_DELAY_SECONDS = 0.5


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        description="Measure stored hits beside nginx, and a start with many stored entries. "
        "Exit status: 0; 1 if a request failed or a goal was missed; 2 if it could not run."
    )
    add = root.add_argument
    add("--binary", type=Path, default=ROOT / "target/release/pantograph", metavar="FILE")
    add("--only", choices=["hits", "entries"], help="default: both")
    add("--width", type=count, default=800, help="of the result (default: 800)")
    add("--connections", type=count, default=64, help="default: 64")
    add("--seconds", type=duration, default=3, help="of each measurement (default: 3)")
    add("--rounds", type=count, default=3, help="the median is shown (default: 3)")
    add("--no-log", action="store_true", help="default: both write a line a request to a file")
    add("--entries", type=count, default=1_000_000, help="4 KiB of disk each (default: 1000000)")
    add("--scratch", type=Path, metavar="DIR", help="where files are written (default: $TMPDIR)")
    return root


def start(args: argparse.Namespace, store: Path, more: dict[str, str]) -> closing[Server]:
    settings = {
        "cache.location": str(store),
        "cache.time_to_live": "1h",
        "log.level": "warn" if args.no_log else "info",
    }
    return closing(Server(args.binary, "cpu", settings | more))


def wait_for(what: str, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise MeasurementError(f"waited {PATIENCE_SECONDS} s in vain for {what}")
        time.sleep(0.05)


def drive(args: argparse.Namespace, client: Client, requests: list[Request]) -> Outcome:
    load = wrk.Load(requests, args.connections, max(1, CORES // 4), by_status=False)
    return wrk.measure(client, load, RAMP_SECONDS, args.seconds)


def measure_hits(args: argparse.Namespace, scratch: Path) -> list[str]:
    """nginx is also the origin, which is not asked while hits are measured."""
    files = scratch / "nginx/files"
    files.mkdir(parents=True)
    (files / "photo.jpg").write_bytes(pictures.jpeg(PHOTO, seed=1))
    path = f"/image/web/photo.jpg?width={args.width}"
    requests = [Request(f"{path}&v={copy}") for copy in range(COPIES)]
    with nginx.serving(scratch / "nginx", logs_requests=not args.no_log) as theirs:
        source = {"sources.web.location": theirs.url}
        with start(args, scratch / "hits", source) as server:
            for request in requests:
                result = server.client.expect_ok(request).body
        for copy in range(COPIES):
            (files / f"{copy}.jpg").write_bytes(result)
        say(f"{COPIES} copies of a JPEG of {len(result):,} bytes, {args.connections} connections")
        with (
            start(args, scratch / "hits", source | {"cache.bytes": "0"}) as stored,
            start(args, scratch / "hits", source) as memory,
        ):
            sides = {
                "nginx": (theirs, [Request(f"/{copy}.jpg") for copy in range(COPIES)]),
                "stored": (stored.client, requests),
                "memory": (memory.client, requests),
            }
            outcomes: dict[str, list[Outcome]] = {name: [] for name in sides}
            for _ in range(args.rounds):
                for name, side in sides.items():
                    outcomes[name].append(drive(args, *side))
            counted = scrape(stored.client)
    failures = report_hits(outcomes)
    hits = counted.by_label("cache_hits_total", "tier").get("stored", 0)
    if others := counted.total("cache_requests_total") - hits:
        failures.append(f"{others:.0f} requests were not answered from the store")
    return failures


def report_hits(outcomes: dict[str, list[Outcome]]) -> list[str]:
    rates = {name: statistics.median(run.rate for run in runs) for name, runs in outcomes.items()}
    failures = [
        f"{name}: {it}" for name, runs in outcomes.items() for run in runs for it in run.failures()
    ]
    if not rates["nginx"]:
        return failures
    say(f"{'':<10}{'A second':>10}{'Of nginx':>10}{'wrk busy':>10}  Rounds")
    for name, runs in outcomes.items():
        share, busy = rates[name] / rates["nginx"], max(run.wrk_busy for run in runs)
        rounds = ", ".join(f"{run.rate:,.0f}" for run in runs)
        say(f"{name:<10}{rates[name]:>10,.0f}{share:>10.2f}{busy:>10.0%}  {rounds}")
    if rates["stored"] < LEAST_SHARE_OF_NGINX * rates["nginx"]:
        failures.append("stored hits do not reach a third of nginx's rate")
    return failures


def fill(store: Path, entries: int) -> None:
    """Write entries of one block, in the format of docs/cache.md, last used over a month."""
    names = random.Random(1)
    content = b"{}" + (2).to_bytes(4, "little")
    now = time.time()
    for first in range(256):
        folder = store / f"pantograph-v1/{first:02x}"
        folder.mkdir(parents=True)
        for _ in range(first, entries, 256):
            file = f"{first:02x}{names.getrandbits(120):030x}"
            rest = f"00000000-{names.getrandbits(128):032x}"
            checksum = zlib.crc32((file + rest).encode() + content).to_bytes(4, "little")
            path = folder / f"{file}-{rest}"
            path.write_bytes(content + checksum + b"PNTGRPH1")
            os.utime(path, (now, now - names.uniform(0, 30 * 86400)))


def measure_start(
    args: argparse.Namespace, name: str, store: Path, cap_bytes: int
) -> tuple[float, float]:
    """The seconds until it is ready, and its peak in MiB once the store has been counted."""
    ledger = store / "pantograph-v1/usage"
    ledger.unlink(missing_ok=True)
    began = time.monotonic()
    with start(args, store, {"cache.stored_bytes": str(cap_bytes)}) as server:
        wait_for("the count", lambda: has_counted(server, ledger))
        seconds = time.monotonic() - began
        entries = scrape(server.client).total("store_entries")
        ready, peak_mib = server.ready_seconds, server.peak_rss_mib()
    say(f"{name:<10}{ready:>10.2f}{seconds:>12.1f}{peak_mib:>10.0f}{entries:>12,.0f}")
    return ready, peak_mib


def has_counted(server: Server, ledger: Path) -> bool:
    if scrape(server.client).total("store_errors_total"):
        raise MeasurementError(f"the server cannot use {ledger.parent}")
    return ledger.exists() and ledger.stat().st_size > 0


def measure_entries(args: argparse.Namespace, scratch: Path) -> list[str]:
    say(f"Writing {args.entries:,} entries")
    fill(scratch / "large", args.entries)
    all_bytes = args.entries * BLOCK_BYTES
    say(f"{'Store':<10}{'Ready, s':>10}{'Counted, s':>12}{'Peak MiB':>10}{'Entries':>12}")
    ready_if_empty, mib_if_empty = measure_start(args, "empty", scratch / "empty", all_bytes)
    failures = []
    for name, cap_bytes in ("full", all_bytes), ("evicting", all_bytes - 1):
        ready, mib = measure_start(args, name, scratch / "large", cap_bytes)
        if ready > ready_if_empty + MOST_DELAY_SECONDS:
            failures.append(f"{name}: the entries delay readiness")
        if mib > mib_if_empty + MOST_MIB_FOR_ENTRIES:
            failures.append(f"{name}: the entries cost more than {MOST_MIB_FOR_ENTRIES} MiB")
    return failures


def bench(args: argparse.Namespace) -> list[str]:
    failures = []
    say(f"{CORES} cores, shared with wrk; requests are {'not ' if args.no_log else ''}logged")
    with tempfile.TemporaryDirectory(prefix="pantograph-bench-", dir=args.scratch) as name:
        if args.only != "entries":
            wrk.require()
            failures += measure_hits(args, Path(name).resolve())
        if args.only != "hits":
            failures += measure_entries(args, Path(name).resolve())
    return failures


def main() -> int:
    args = parser().parse_args()
    return exit_status(lambda: bench(args))
