"""The same work in libvips: one single-threaded process a core, no cache, no HTTP."""

import multiprocessing
import os
import time
from dataclasses import dataclass
from functools import cache
from multiprocessing.synchronize import Barrier
from statistics import median
from typing import Any

from benchmark.results import Libvips
from harness.program import CORES, MeasurementError

QUALITY = 80
AVIF_QUALITY = 60
# This is libaom's speed 8, which imgproxy uses by default.
AVIF_EFFORT = 1
ANY_HEIGHT = 10_000_000
PATIENCE_SECONDS = 60

_start_line: Barrier


@dataclass(frozen=True)
class Job:
    data: bytes
    widths: tuple[int, ...]
    file_format: str
    progressive: bool = False


@cache
def _pyvips() -> Any:  # noqa: ANN401 (pyvips builds its API at run time)
    os.environ["VIPS_CONCURRENCY"] = "1"
    try:
        import pyvips
    except (ImportError, OSError) as error:
        raise MeasurementError(f"{error}: pip install -r scripts/requirements.txt") from error
    pyvips.cache_set_max(0)
    return pyvips


def version() -> str:
    return ".".join(str(_pyvips().version(part)) for part in range(3))


def display_p3() -> bytes:
    return bytes(_pyvips().Image.profile_load("p3"))


def convert(job: Job) -> list[bytes]:
    """Several widths share one decode: the smaller ones are made from the largest."""
    *smaller, largest = sorted(job.widths)
    picture = _pyvips().Image.thumbnail_buffer(job.data, largest, height=ANY_HEIGHT, size="down")
    if smaller:
        picture = picture.copy_memory()
    sizes = [picture.thumbnail_image(width, height=ANY_HEIGHT, size="down") for width in smaller]
    return [size.write_to_buffer(_suffix(job)) for size in (*sizes, picture)]


def _suffix(job: Job) -> str:
    by_format = {"png": [], "avif": [f"Q={AVIF_QUALITY}", f"effort={AVIF_EFFORT}"]}
    options = by_format.get(job.file_format, [f"Q={QUALITY}"])
    if job.progressive:
        options.append("interlace")
    return f".{job.file_format}[{','.join([*options, 'keep=none'])}]"


class Workers:
    """Processes that stay up between rows, idle while the server is measured."""

    def __init__(self) -> None:
        self.version = version()
        context = multiprocessing.get_context("spawn")
        self._start_line = context.Barrier(CORES)
        self._pool = context.Pool(CORES, _prepare, (self._start_line,))
        self._pool.map_async(_meet, range(CORES), chunksize=1).get(PATIENCE_SECONDS)
        self._measured: dict[tuple[tuple[Job, ...], int], Libvips] = {}

    def close(self) -> None:
        self._pool.terminate()

    def measure(self, jobs: tuple[Job, ...], seconds: float, alone: bool = False) -> Libvips:
        processes = 1 if alone else CORES
        if (jobs, processes) not in self._measured:
            tasks = self._pool.starmap_async(_repeat, [(jobs, seconds, alone)] * processes, 1)
            try:
                runs = tasks.get(seconds + PATIENCE_SECONDS)
            except multiprocessing.TimeoutError as error:
                raise MeasurementError("libvips did not finish") from error
            self._measured[jobs, processes] = Libvips(
                rate=sum(len(times) / sum(times) for times in runs),
                p50_ms=median(each for times in runs for each in times) * 1e3,
                processes=processes,
            )
        return self._measured[jobs, processes]


def _prepare(start_line: Barrier) -> None:
    global _start_line
    _start_line = start_line
    _pyvips()


def _meet(_: int = 0) -> None:
    _start_line.wait(PATIENCE_SECONDS)


def _repeat(jobs: tuple[Job, ...], seconds: float, alone: bool) -> list[float]:
    """The time of each conversion in whole rounds of `jobs`, after one conversion to warm up."""
    try:
        convert(jobs[0])
    except _pyvips().Error as error:
        raise MeasurementError(f"libvips: {error}") from None
    if not alone:
        _meet()
    times: list[float] = []
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline or not times:
        for job in jobs:
            began = time.monotonic()
            convert(job)
            times.append(time.monotonic() - began)
    return times
