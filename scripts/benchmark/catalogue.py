"""Every row, in the order of running: those that share a server stand together."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmark import nvjpeg, photos, resting, sizes, stages, work
from benchmark.results import Row
from benchmark.rig import Rig
from benchmark.work import CAMERAS, PRODUCT, Resize


@dataclass(frozen=True)
class Entry:
    key: str
    title: str
    measure: Callable[[Rig, Row], None]
    photos: Collection[str] = ()


def _resize(key: str, resize: Resize, remark: str = "") -> Entry:
    name = {"jpeg": "JPEG", "webp": "WebP", "png": "PNG"}[resize.file_format]
    title = f"{resize.photo} to {resize.width} px {name}{remark}"
    return Entry(key, title, resize, [resize.photo])


def _bare_http(key: str, photo: str) -> Entry:
    return Entry(key, f"bare HTTP: {photo} to /info", partial(work.bare_http, photo), [photo])


def entries(files: Mapping[str, Path]) -> list[Entry]:
    on_cpu = partial(Resize, width=800, target_ratio=1.2, device="cpu", cpu_bound=True)
    return [
        Entry("startup", "second start, warm kernel cache", resting.startup),
        *(_resize(role, Resize(role, 800)) for role in files if role not in photos.KINDS),
        *(_resize(camera, Resize(camera, 800, 20)) for camera in CAMERAS),
        _resize("road", Resize("road", 400, 15)),
        _resize("latency", Resize("canon", 800, 20, alone=True), ", one at a time"),
        _resize("product", Resize(PRODUCT, 800, 10)),
        Entry("mixed", f"camera photos, one {PRODUCT} in ten", work.mixed, [*CAMERAS, PRODUCT]),
        _resize("webp", Resize("canon", 800, 2, "webp", cpu_bound=True)),
        _resize("progressive", Resize("progressive", 400, 1.3, cpu_bound=True)),
        _resize("png", Resize(photos.RGBA, 800, 2, "png", cpu_bound=True)),
        Entry("variants", "canon to five JPEG widths, 320 to 1920", work.variants, ["canon"]),
        _bare_http("http", "canon"),
        _bare_http("http-road", "road"),
        Entry("idle", "idle server", resting.idle),
        *(_resize(f"cpu-{camera}", on_cpu(camera), ", --device cpu") for camera in CAMERAS),
        Entry("sizes", "made-up JPEGs, one at a time", partial(sizes.measure, None)),
        Entry("cpu-sizes", "the same with --device cpu", partial(sizes.measure, "cpu")),
        Entry("profile", "device time by stage", stages.profile, stages.WIDTHS),
        Entry("nvjpeg", "nvJPEG, full-size decode only", nvjpeg.measure, nvjpeg.PHOTOS),
    ]
