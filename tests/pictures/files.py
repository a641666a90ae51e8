"""Writers for the formats that Pillow lacks or knows only in part, and one file of each format."""

import io
import struct

import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import ExifTags, Image

from .drawing import save


def tiff(samples, **layout):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **layout)
    return file.getvalue()


def heic(samples, **settings):
    mode = {2: "L", 3: "RGB" if samples.shape[-1] == 3 else "RGBA"}[samples.ndim]
    mode += ";16" if samples.dtype == np.uint16 else ""
    picture = pillow_heif.from_bytes(mode, samples.shape[1::-1], samples.tobytes())
    file = io.BytesIO()
    picture.save(file, **{"quality": 95, "enc_params": {"preset": "ultrafast"}} | settings)
    return file.getvalue()


def avif(samples, **settings):
    return bytes(imagecodecs.avif_encode(samples, **{"level": 95, "speed": 10} | settings))


def jxl(samples, **settings):
    """The encoder tags 8-bit samples as sRGB, and deeper ones as linear light."""
    return bytes(imagecodecs.jpegxl_encode(samples, **{"lossless": True, "effort": 3} | settings))


def svg(content, attributes='width="48" height="32"'):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {spaces} {attributes}>{content}</svg>".encode()


def box(kind, content):
    """A box of an ISO base media file."""
    return struct.pack(">I", len(content) + 8) + kind + content


def exif(orientation, endian="<"):
    """The block, with the prefix that it has in JPEG."""
    block = Image.Exif()
    block.endian = endian
    block[ExifTags.Base.Orientation] = orientation
    return block.tobytes()


def patched(file, at, layout, *values):
    new = struct.pack(layout, *values)
    return file[:at] + new + file[at + len(new) :]


def _ico(pixels):
    picture = Image.fromarray(pixels).convert("RGBA")
    return save(picture, "ICO", sizes=[picture.size], bitmap_format="bmp")


def _svg_of_runs(pixels):
    """Each run is painted on to the bottom right corner, so that no seam shows at any scale."""
    height, width = pixels.shape[:2]
    runs = [
        f'<path d="M{x} {y}H{width}V{height}H{x}" fill="#{row[x].tobytes().hex()}"/>'
        for y, row in enumerate(pixels)
        if y == 0 or (row != pixels[y - 1]).any()
        for x in np.flatnonzero(np.diff(row, axis=0, prepend=-1).any(axis=1))
    ]
    return svg("".join(runs), f'width="{width}" height="{height}"')


# Each takes an array of 8-bit RGB.
WRITERS = {
    "jpeg": lambda pixels: save(pixels, "JPEG", quality=95),
    "png": lambda pixels: save(pixels, "PNG"),
    "webp": lambda pixels: save(pixels, "WEBP", quality=95),
    "gif": lambda pixels: save(pixels, "GIF"),
    "tiff": tiff,
    "bmp": lambda pixels: save(pixels, "BMP"),
    "ico": _ico,
    "jxl": jxl,
    "svg": _svg_of_runs,
    "heic": heic,
    "avif": avif,
}
