"""Every row, in the order of running: those that share a server stand together."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmark import compression, mix, nvjpeg, photos, resting, sizes, stages, work
from benchmark.results import Row
from benchmark.rig import Rig
from benchmark.tables import NAMES
from benchmark.work import CAMERAS, PRODUCT, Resize

ON_CPU = ", --device cpu"


@dataclass(frozen=True)
class Entry:
    key: str
    title: str
    measure: Callable[[Rig, Row], None]
    photos: Collection[str] = ()


def _resize(key: str, resize: Resize, remark: str = "") -> Entry:
    title = f"{resize.photo} to {resize.width} px {NAMES[resize.file_format]}{remark}"
    return Entry(key, title, resize, [resize.photo])


def _alone(file_format: str) -> Entry:
    resize = Resize("iphone", 800, file_format=file_format, alone=True)
    return _resize(f"latency-{file_format}", resize, ", one at a time")


def _thumbnails(file_format: str) -> Entry:
    title = f"road to 200 px JPEG, one at a time, beside the {NAMES[file_format]} load"
    measure = partial(work.thumbnails, file_format)
    return Entry(f"beside-{file_format}", title, measure, ["iphone", "road"])


def _bare_http(key: str, photo: str) -> Entry:
    return Entry(key, f"bare HTTP: {photo} to /info", partial(work.bare_http, photo), [photo])


def _large_results(file_format: str) -> Entry:
    title = f"large {NAMES[file_format]} results, one at a time"
    return Entry(f"large-{file_format}", title, partial(sizes.of_results, file_format))


def entries(files: Mapping[str, Path], size_pictures: Path | None = None) -> list[Entry]:
    on_cpu = partial(Resize, width=800, target_ratio=1.2, device="cpu")
    return [
        Entry("startup", "second start, warm kernel cache", resting.startup),
        Entry("mix", "the mix", partial(mix.measure, None, 12), mix.SOURCES),
        *(_resize(role, Resize(role, 800)) for role in files if role not in photos.KINDS),
        *(_resize(camera, Resize(camera, 800, 20)) for camera in CAMERAS),
        _resize("road", Resize("road", 400, 15)),
        _resize("latency", Resize("canon", 800, 20, alone=True), ", one at a time"),
        _resize("product", Resize(PRODUCT, 800, 10)),
        Entry("mixed", f"camera photos, one {PRODUCT} in ten", work.mixed, [*CAMERAS, PRODUCT]),
        _resize("webp", Resize("iphone", 800, 25, "webp")),
        _resize("avif", Resize("iphone", 800, 30, "avif")),
        *(_alone(name) for name in ("webp", "avif")),
        *(_thumbnails(name) for name in ("webp", "avif")),
        _resize("progressive", Resize("progressive", 400, 6)),
        _resize("to-progressive", Resize("iphone", 800, 12, progressive=True), ", progressive"),
        _resize("png", Resize("cut-out", 800, 8, "png")),
        _resize("png-webp", Resize("cut-out", 800, 8, "webp")),
        _resize("from-png", Resize("png", 800, 8, "webp")),
        _resize("from-webp", Resize("webp", 800, 3, "webp")),
        Entry("compression", "speed against size", partial(compression.measure, size_pictures)),
        Entry("variants", "canon to five JPEG widths, 320 to 1920", work.variants, ["canon"]),
        _bare_http("http", "canon"),
        _bare_http("http-road", "road"),
        Entry("idle", "idle server", resting.idle),
        Entry("cpu-mix", f"the mix{ON_CPU}", partial(mix.measure, "cpu", 1.8), mix.SOURCES),
        *(_resize(f"cpu-{camera}", on_cpu(camera), ON_CPU) for camera in CAMERAS),
        _resize("cpu-webp", on_cpu("iphone", file_format="webp", target_ratio=1.9), ON_CPU),
        _resize("cpu-avif", on_cpu("iphone", file_format="avif", target_ratio=2), ON_CPU),
        Entry("sizes", "made-up JPEGs, one at a time", partial(sizes.of_sources, None)),
        Entry("cpu-sizes", "the same with --device cpu", partial(sizes.of_sources, "cpu")),
        *(_large_results(name) for name in NAMES),
        Entry("profile", "device time by stage", stages.profile, stages.WIDTHS),
        Entry("nvjpeg", "nvJPEG, full-size decode only", nvjpeg.measure, nvjpeg.PHOTOS),
    ]
