"""Size at equal SSIMULACRA2, and speed, of the service's encoders and of their peers."""

import io
import multiprocessing
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean

from PIL import Image

from benchmark import curves, libvips, photos
from benchmark.curves import Curve
from benchmark.peers import PEERS, YARDSTICK, Peer
from benchmark.results import Encoder, Row
from benchmark.rig import Rig
from harness import pictures
from harness.client import Request
from harness.program import CORES, MeasurementError

OURS = "Pantograph"
QUALITIES = {
    "jpeg": (30, 55, 80, 88, 94),
    "webp": (20, 55, 80, 90, 98),
    "avif": (35, 48, 60, 76, 92),
}
SIDE = 800
MADE_UP_PICTURES = 4
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp")

METHOD = f"""\
Each picture is reduced to at most {SIDE} px, and encoded at five qualities. A size is the mean
ratio of bytes over the SSIMULACRA2 scores that both encoders reach (Bjontegaard's method), so less
is better. Rates are at quality 80, or 60 for AVIF. The service's is of whole requests that upload a
BMP. A peer's is of encoding alone, on one core, times the number of cores. JPEGs are baseline with
optimised Huffman tables, and libaom has `tune=iq`."""


def measure(folder: Path | None, rig: Rig, row: Row) -> None:
    sources = _sources(folder)
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn")) as pool:
        found = {
            (peer.name, peer.file_format): list(pool.map(partial(_peer_curve, peer), sources))
            for peer in PEERS
        }
        for file_format in QUALITIES:
            results = [_our_results(rig, source, file_format) for source in sources]
            found[OURS, file_format] = list(pool.map(_curve, sources, results))

    rates = {(peer.name, peer.file_format): _peer_rate(peer, sources) for peer in PEERS}
    for file_format in QUALITIES:
        requests = [_request(source, file_format, _usual(file_format)) for source in sources]
        service = rig.drive(row, rig.server(), requests, rig.connections())
        rates[OURS, file_format] = service["rate"]

    row["figures"] = {
        "pictures in the size table" if folder else "made-up pictures in the size table": len(
            sources
        )
    }
    row["encoders"] = []
    for (name, file_format), theirs in found.items():
        ours = list(map(curves.size_ratio, found[OURS, file_format], theirs))
        yardstick = found[YARDSTICK.name, YARDSTICK.file_format]
        encoder = Encoder(
            name=name,
            file_format=file_format,
            rate=rates[name, file_format],
            size=geometric_mean(map(curves.size_ratio, theirs, yardstick)),
        )
        if name != OURS:
            encoder["our_size"] = geometric_mean(ours)
            encoder["our_worst_size"] = max(ours)
        row["encoders"].append(encoder)


def _sources(folder: Path | None) -> list[bytes]:
    """BMP files, which cost the service nothing to decode."""
    if folder is None:
        scenes = (pictures.scene((SIDE, SIDE * 3 // 4), seed) for seed in range(MADE_UP_PICTURES))
        return [pictures.encode(pictures.with_grain(scene, 1), "BMP") for scene in scenes]
    files = sorted(file for file in folder.iterdir() if file.suffix.lower() in SUFFIXES)
    if not files:
        raise MeasurementError(f"{folder} holds no picture")
    return [_source(file) for file in files]


def _source(file: Path) -> bytes:
    try:
        return pictures.encode(photos.reduced(file.read_bytes(), SIDE), "BMP")
    except OSError as error:
        raise MeasurementError(f"{file.name} is not a whole picture") from error


def _usual(file_format: str) -> int:
    return libvips.AVIF_QUALITY if file_format == "avif" else libvips.QUALITY


def _request(source: bytes, file_format: str, quality: int) -> Request:
    return Request(f"/resize?format={file_format}&quality={quality}", source)


def _our_results(rig: Rig, source: bytes, file_format: str) -> list[bytes]:
    requests = (_request(source, file_format, quality) for quality in QUALITIES[file_format])
    return [rig.server().client.expect_ok(request).body for request in requests]


def _opened(source: bytes) -> Image.Image:
    return Image.open(io.BytesIO(source)).convert("RGB")


def _curve(source: bytes, results: Sequence[bytes]) -> Curve:
    return [curves.point(source, result) for result in results]


def _peer_curve(peer: Peer, source: bytes) -> Curve:
    picture = _opened(source)
    return _curve(source, [peer.encode(picture, it) for it in QUALITIES[peer.file_format]])


def _peer_rate(peer: Peer, sources: Sequence[bytes]) -> float:
    seconds = []
    for picture in map(_opened, sources):
        began = time.process_time()
        peer.encode(picture, _usual(peer.file_format))
        seconds.append(time.process_time() - began)
    return CORES / mean(seconds)
