"""Checks that a reply is the picture asked for, and how close it is to the source."""

import io
import json
import math
from email import message_from_bytes

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from benchmark.libvips import Job
from benchmark.results import Output
from harness.client import Reply
from harness.program import MeasurementError


def check_picture(job: Job, width: int, result: bytes) -> None:
    source = Image.open(io.BytesIO(job.data))
    turned = source.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    expected = (job.file_format.upper(), min(width, source.height if turned else source.width))
    try:
        picture = Image.open(io.BytesIO(result))
        picture.load()
    except OSError as error:
        raise MeasurementError(f"the reply is not a whole picture: {error}") from error
    if (picture.format, picture.width) != expected:
        raise MeasurementError(f"expected {expected}, got {(picture.format, picture.width)}")


def check_variants(job: Job, reply: Reply) -> None:
    head = f"Content-Type: {reply.headers['Content-Type']}\r\n\r\n".encode()
    parts = {
        part.get_filename(): payload
        for part in message_from_bytes(head + reply.body).walk()
        if isinstance(payload := part.get_payload(decode=True), bytes)
    }
    if "manifest.json" not in parts or json.loads(parts["manifest.json"])["errors"]:
        raise MeasurementError("/variants gave no manifest, or one with errors")
    for width in job.widths:
        if (name := f"{width}.{job.file_format}") not in parts:
            raise MeasurementError(f"/variants gave no {name}")
        check_picture(job, width, parts[name])


def compare(source: bytes, result: bytes, in_srgb: bool) -> Output:
    """PSNR against Pillow's Lanczos; premultiplied, since colour under transparency is unseen."""
    original = ImageOps.exif_transpose(Image.open(io.BytesIO(source)))
    if in_srgb and original.mode == "RGB" and (profile := original.info.get("icc_profile")):
        own = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        ImageCms.profileToProfile(original, own, ImageCms.createProfile("sRGB"), inPlace=True)
    picture = Image.open(io.BytesIO(result)).convert("RGBA").convert("RGBa")
    reference = original.convert("RGBA").convert("RGBa")
    reference = reference.resize(picture.size, Image.Resampling.LANCZOS)
    channels = 4 if original.has_transparency_data else 3
    error = (np.asarray(picture, np.float64) - np.asarray(reference, np.float64))[..., :channels]
    mean_square = max(float(np.mean(error**2)), 1e-6)
    return Output(bytes=len(result), psnr_db=10 * math.log10(255**2 / mean_square))
