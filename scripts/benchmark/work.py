"""The rows that put the server under load."""

from dataclasses import dataclass

from benchmark import libvips, quality
from benchmark.results import Row
from benchmark.rig import RAMP_SECONDS, WARM_UP_SECONDS, Rig
from harness import wrk
from harness.client import Request

CAMERAS = ("canon", "iphone", "kodak")
PRODUCT = "product-on-white"
VARIANT_WIDTHS = (320, 640, 960, 1280, 1920)


def resize_request(
    data: bytes, width: int, file_format: str = "jpeg", progressive: bool = False
) -> Request:
    level = libvips.AVIF_QUALITY if file_format == "avif" else libvips.QUALITY
    path = f"/resize?width={width}&format={file_format}&quality={level}"
    return Request(f"{path}&progressive=true" if progressive else path, data)


@dataclass(frozen=True)
class Resize:
    """One photo to one size, beside libvips."""

    photo: str
    width: int
    target_ratio: float | None = None
    file_format: str = "jpeg"
    device: str | None = None
    alone: bool = False
    progressive: bool = False

    def __call__(self, rig: Rig, row: Row) -> None:
        data, server = rig.photos[self.photo].data, rig.server(self.device)
        job = libvips.Job(data, (self.width,), self.file_format, self.progressive)
        request = resize_request(data, self.width, self.file_format, self.progressive)
        result = server.client.expect_ok(request).body
        quality.check_picture(job, self.width, result)
        if self.target_ratio:
            row["target_ratio"] = self.target_ratio
        connections = 1 if self.alone else rig.connections(cpu_bound=self.device == "cpu")
        row["service"] = rig.drive(row, server, [request], connections)
        if rig.libvips:
            row["libvips"] = rig.libvips.measure((job,), rig.seconds, self.alone)
        if self.file_format != "jpeg" and not self.alone:
            row["output"] = quality.compare(data, result, in_srgb=True)
            if rig.libvips:
                row["libvips_output"] = quality.compare(
                    data, libvips.convert(job)[0], in_srgb=False
                )


def mixed(rig: Rig, row: Row) -> None:
    """The camera photos' latency, with and without a product shot as every tenth request."""
    server, connections = rig.server(), rig.connections()
    cameras = [resize_request(rig.photos[name].data, 800) for name in CAMERAS]
    product = resize_request(rig.photos[PRODUCT].data, 800)
    row["control"] = rig.drive(row, server, cameras, connections, time_singly=True)
    row["service"] = rig.drive(
        row, server, [*cameras * 3, product], connections, time_singly=True, leave_out=[product]
    )


def thumbnails(file_format: str, rig: Rig, row: Row) -> None:
    """The latency of small JPEGs, one at a time, while a slow encoder has all that it can do."""
    server = rig.server()
    slow = resize_request(rig.photos["iphone"].data, 800, file_format)
    load = wrk.Load([slow], rig.connections(), rig.threads, by_status=False)
    seconds = RAMP_SECONDS + WARM_UP_SECONDS + rig.seconds + 1
    with wrk.start(server.client, load, seconds) as run:
        quick = rig.drive(row, server, [resize_request(rig.photos["road"].data, 200)], 1)
        row["failures"] += run.finish().failures()
    row["figures"] = {"ms at p50": quick["p50_ms"], "ms at p99": quick["p99_ms"]}


def variants(rig: Rig, row: Row) -> None:
    """Five widths from one upload, against the largest alone through /resize."""
    data, server, connections = (
        rig.photos["canon"].data,
        rig.server(),
        rig.connections(),
    )
    job = libvips.Job(data, VARIANT_WIDTHS, "jpeg")
    widths = ",".join(map(str, VARIANT_WIDTHS))
    request = Request(f"/variants?widths={widths}&formats=jpeg&quality={libvips.QUALITY}", data)
    quality.check_variants(job, server.client.expect_ok(request))
    largest = resize_request(data, max(VARIANT_WIDTHS))
    row["control"] = rig.drive(row, server, [largest], connections)
    row["service"] = rig.drive(row, server, [request], connections)
    if rig.libvips:
        row["libvips"] = rig.libvips.measure((job,), rig.seconds)


def bare_http(photo: str, rig: Rig, row: Row) -> None:
    request = Request("/info", rig.photos[photo].data)
    row["service"] = rig.drive(row, rig.server(), [request], rig.connections())
