"""Many kinds of request at once. The shares are an assumption about a CDN's cache misses."""

from random import Random

from benchmark import libvips, quality
from benchmark.results import Row
from benchmark.rig import Rig
from benchmark.work import CAMERAS, resize_request

# Of 20 sources.
SOURCES = {
    **dict.fromkeys(CAMERAS, 2),
    "road": 6,
    "progressive": 3,
    "png": 1,
    "cut-out": 2,
    "webp": 2,
}
# Of 10 results.
RESULTS = {"avif": 5, "webp": 4, "jpeg": 1}
WIDTHS = (400, 800, 1200)
ROUNDS = 2

ASSUMPTION = """\
The mix's shares are an assumption, not a measurement. Sources are 30 % camera photos, 30 % road,
15 % progressive JPEG, 15 % PNG and 10 % WebP. Results are 50 % AVIF, 40 % WebP and 10 % JPEG, and
400, 800 or 1,200 px wide."""


def measure(device: str | None, target_ratio: float, rig: Rig, row: Row) -> None:
    server, jobs = rig.server(device), _jobs(rig)
    requests = [resize_request(job.data, job.widths[0], job.file_format) for job in jobs]
    for job, request in zip(jobs, requests, strict=True):
        quality.check_picture(job, job.widths[0], server.client.expect_ok(request).body)
    row["target_ratio"] = target_ratio
    row["service"] = rig.drive(row, server, requests, rig.connections(cpu_bound=device == "cpu"))
    row["service"]["route"] = "various"
    if rig.libvips:
        row["libvips"] = rig.libvips.measure(jobs, rig.seconds)


def _jobs(rig: Rig) -> tuple[libvips.Job, ...]:
    sources = _spelled_out(SOURCES) * ROUNDS
    results = _spelled_out(RESULTS) * (len(sources) // sum(RESULTS.values()))
    random = Random(1)
    random.shuffle(sources)
    random.shuffle(results)
    return tuple(
        libvips.Job(rig.photos[source].data, (WIDTHS[n % len(WIDTHS)],), result)
        for n, (source, result) in enumerate(zip(sources, results, strict=True))
    )


def _spelled_out(shares: dict[str, int]) -> list[str]:
    return [name for name, times in shares.items() for _ in range(times)]
