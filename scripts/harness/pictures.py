"""Makes photo-like pictures from a seed: soft shapes, detail at every scale, and sensor grain."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

Size = tuple[int, int]
GRAIN_TILE = 509  # prime, so that the tiles never line up with JPEG blocks


@dataclass(frozen=True)
class JpegKind:
    size: Size
    quality: int
    bytes_per_pixel: float
    subsampling: str = "4:2:0"
    restart_rows: int = 0
    progressive: bool = False
    # If set, the picture is centred on a white page, which `bytes_per_pixel` does not count.
    page: Size | None = None


def scene(size: Size, seed: int) -> Image.Image:
    random = np.random.default_rng(seed)
    width, height = max(size[0] // 3, 8), max(size[1] // 3, 8)
    colours = random.integers(40, 216, (4, 5, 3), np.uint8)
    picture = Image.fromarray(colours).resize((width, height), Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(picture, "RGBA")
    for _ in range(60):
        corners = (random.random(2) + random.normal(0, 0.07, (4, 2))) * (width, height)
        draw.polygon(corners.ravel().tolist(), tuple(random.integers(20, 236, 4).tolist()))
    for cell, strength in ((64, 12), (16, 7), (4, 4), (2, 2)):
        noise = random.normal(128, strength, (height // cell + 2, width // cell + 2))
        layer = Image.fromarray(noise.clip(0, 255).astype(np.uint8))
        layer = layer.resize(picture.size, Image.Resampling.BICUBIC)
        picture = ImageChops.add(picture, layer.convert("RGB"), offset=-128)
    return picture.resize(size, Image.Resampling.BICUBIC)


def with_grain(picture: Image.Image, strength: float) -> Image.Image:
    random = np.random.default_rng(0)
    shape = (GRAIN_TILE, GRAIN_TILE)
    noise = random.normal(size=(*shape, 1)) + 0.5 * random.normal(size=(*shape, 3))
    tile = (128.5 + strength * noise).clip(0, 255).astype(np.uint8)
    tiles = np.tile(tile, (picture.height // GRAIN_TILE + 1, picture.width // GRAIN_TILE + 1, 1))
    grain = Image.fromarray(tiles[: picture.height, : picture.width])
    return ImageChops.add(picture, grain, offset=-128)


def encode(picture: Image.Image, file_format: str, **options: object) -> bytes:
    file = io.BytesIO()
    picture.save(file, file_format, **options)
    return file.getvalue()


def jpeg(kind: JpegKind, seed: int, icc_profile: bytes | None = None) -> bytes:
    """A JPEG of the given kind, with as much grain as brings it to `bytes_per_pixel`."""
    options = {
        "quality": kind.quality,
        "subsampling": kind.subsampling,
        "restart_marker_rows": kind.restart_rows,
        "progressive": kind.progressive,
    }
    picture = scene(kind.size, seed)
    band = picture.crop((0, picture.height // 2 - 64, picture.width, picture.height // 2 + 64))
    budget = kind.bytes_per_pixel * band.width * band.height
    low, high = 0.0, 24.0
    for _ in range(8):
        middle = (low + high) / 2
        too_big = len(encode(with_grain(band, middle), "JPEG", **options)) > budget
        low, high = (low, middle) if too_big else (middle, high)
    picture = with_grain(picture, low)
    if kind.page:
        page = Image.new("RGB", kind.page, "white")
        page.paste(
            picture, ((page.width - picture.width) // 2, (page.height - picture.height) // 2)
        )
        picture = page
    return encode(picture, "JPEG", icc_profile=icc_profile, **options)


def rgba_png(size: Size, seed: int) -> bytes:
    return encode(cut_out(with_grain(scene(size, seed), 1)), "PNG")


def cut_out(picture: Image.Image) -> Image.Image:
    """An opaque oval with a soft edge, on transparency."""
    picture, size = picture.copy(), picture.size
    alpha = Image.new("L", size)
    ImageDraw.Draw(alpha).ellipse([side * share for share in (0.03, 0.97) for side in size], 255)
    picture.putalpha(alpha.filter(ImageFilter.BoxBlur(size[0] / 100)))
    return picture
