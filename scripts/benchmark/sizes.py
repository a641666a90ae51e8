"""Time and memory against the size of the source, and of the result."""

import time
from functools import cache
from statistics import median

from PIL import Image

from benchmark.results import Row
from benchmark.rig import Rig
from benchmark.server import Server
from benchmark.work import resize_request
from harness import pictures
from harness.client import Request

SMALL = [(64, 64), (128, 128), (256, 256)]
LARGE = [(4000, 3000), (12_650, 9490)]
# The usual width, and that of ten times the pixels.
RESULT_WIDTHS = (800, 2530)
TILE = (1000, 1000)


@cache
def _source(size: pictures.Size) -> bytes:
    """Every size has the same detail, and so about the same bytes a pixel."""
    tile, picture = pictures.with_grain(pictures.scene(TILE, 1), 3), Image.new("RGB", size)
    for left in range(0, size[0], TILE[0]):
        for top in range(0, size[1], TILE[1]):
            picture.paste(tile, (left, top))
    return pictures.encode(picture, "JPEG", quality=85)


def of_sources(device: str | None, rig: Rig, row: Row) -> None:
    """One request at a time on a new server: small sources to half size, large ones to 800 px."""
    rig.close()
    server = rig.server(device)
    resting, row["figures"] = server.rss_mib(), {}
    for size in SMALL + LARGE:
        request = resize_request(_source(size), min(800, size[0] // 2))
        name = f"{size[0] * size[1] / 1e6:.0f} MP" if size in LARGE else f"{size[0]}x{size[1]}"
        row["figures"][f"ms for {name}"] = _milliseconds(
            server, request, 7 if size in LARGE else 501
        )
        if size in LARGE:
            row["figures"][f"MiB of growth for {name}"] = server.peak_rss_mib() - resting


def of_results(file_format: str, rig: Rig, row: Row) -> None:
    """One request at a time on a new server, from a source of 12 megapixels."""
    rig.close()
    server = rig.server()
    resting, row["figures"] = server.rss_mib(), {}
    for width in RESULT_WIDTHS:
        request = resize_request(_source(LARGE[0]), width, file_format)
        row["figures"][f"ms for {width} px"] = _milliseconds(server, request, 7)
        row["figures"][f"MiB of growth for {width} px"] = server.peak_rss_mib() - resting


def _milliseconds(server: Server, request: Request, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        began = time.monotonic()
        server.client.expect_ok(request)
        times.append(time.monotonic() - began)
    return median(times) * 1e3
