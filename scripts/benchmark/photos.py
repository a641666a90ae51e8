"""Finds the photo for each role in a folder, or makes one of the same kind."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from benchmark import libvips
from harness import pictures
from harness.pictures import JpegKind
from harness.program import MeasurementError

KINDS = {
    "canon": JpegKind((4272, 2848), 97, 0.23, subsampling="4:2:2"),
    "iphone": JpegKind((4032, 3024), 93, 0.33, restart_rows=1),
    "kodak": JpegKind((4608, 3456), 90, 0.18),
    "road": JpegKind((1920, 1080), 95, 0.42),
    "product-on-white": JpegKind((1500, 1000), 92, 0.17, page=(4000, 3000)),
    "progressive": JpegKind((2268, 1512), 85, 0.15, progressive=True),
}
# These are made from the iphone photo, as an editor would export it.
EXPORTS: dict[str, Callable[[Image.Image], bytes]] = {
    "png": lambda picture: pictures.encode(picture, "PNG"),
    "cut-out": lambda picture: pictures.encode(pictures.cut_out(picture), "PNG"),
    "webp": lambda picture: pictures.encode(picture, "WEBP", quality=85),
}
EXPORT_SIDE = 2048


@dataclass(frozen=True)
class Photo:
    data: bytes
    description: str


def find(folder: Path | None) -> dict[str, Path]:
    """Files by role. If no name gives a role, each JPEG gets its own: photo-1, photo-2 and on."""
    if folder is None:
        return {}
    files = sorted(f for f in folder.iterdir() if f.suffix.lower() in (".jpg", ".jpeg"))
    if not files:
        raise MeasurementError(f"{folder} holds no JPEG")
    named = {role: f for role in KINDS for f in reversed(files) if role in f.name.lower()}
    return named or {f"photo-{n}": file for n, file in enumerate(files, 1)}


def load(files: Mapping[str, Path], role: str) -> Photo:
    if role in EXPORTS:
        return _described(EXPORTS[role](reduced(load(files, "iphone").data)), "from iphone")
    if role in files:
        return _described(files[role].read_bytes(), files[role].name)
    return _described(_make(role), "synthetic")


def reduced(data: bytes, side: int = EXPORT_SIDE) -> Image.Image:
    """The upright samples, without a profile that an encoder might convert or embed."""
    picture = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB")
    picture.thumbnail((side, side), Image.Resampling.LANCZOS)
    picture.info.clear()
    return picture


def _described(data: bytes, name: str) -> Photo:
    try:
        picture = Image.open(io.BytesIO(data))
    except OSError as error:
        raise MeasurementError(f"{name} is not a picture") from error
    size = f"{picture.width}x{picture.height}"
    return Photo(data, f"{name}, {size} {picture.format}, {len(data) / 1e6:.2f} MB")


def _make(role: str) -> bytes:
    profile = libvips.display_p3() if role == "iphone" else None
    return pictures.jpeg(KINDS[role], list(KINDS).index(role), profile)
