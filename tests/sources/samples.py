"""Pictures whose pixels say where they came from, and ways to read a reply."""

import io

import numpy as np
from PIL import ExifTags, Image

from watching import metric

RED = (255, 0, 0)
WHITE = (255, 255, 255)

_rows, _columns = np.mgrid[:80, :120]
# 120x80, and no two pixels are alike.
MAP = np.dstack([2 * _columns, 3 * _rows, np.full_like(_rows, 128)]).astype(np.uint8)


def save(samples, kind="PNG", **settings):
    file = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(samples)).save(file, kind, **settings)
    return file.getvalue()


def flat(color, width=120, height=80):
    return np.full((height, width, len(color)), color, np.uint8)


def noise(width=120, height=80):
    return np.random.default_rng(1).integers(0, 256, (height, width, 3), np.uint8)


def detail_on_the_right():
    samples = flat((128, 128, 128))
    samples[:, 90:] = noise(30)
    return samples


def camera_exif(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.Base.Make] = "Maker"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    return exif.tobytes()


PNG = save(MAP)
JPEG = save(MAP, "JPEG", quality=95)
# Stored 80x120, and shown as MAP.
SIDEWAYS = save(np.rot90(MAP), "JPEG", quality=95, exif=camera_exif(6))
CLEAR = save(flat((0, 0, 255, 0)))


def opened(reply):
    assert reply.status == 200, reply
    picture = Image.open(io.BytesIO(reply.body))
    assert picture.size == reply.size
    return picture


def pixels(reply, mode="RGB"):
    return np.asarray(opened(reply).convert(mode))


def scaled(samples, width, height):
    return np.asarray(Image.fromarray(samples).resize((width, height), Image.Resampling.LANCZOS))


def padded(samples, top, right, bottom, left, color=RED):
    height, width = samples.shape[:2]
    canvas = flat(color, left + width + right, top + height + bottom)
    canvas[top : top + height, left : left + width] = samples
    return canvas


def assert_shows(reply, expected, within=1):
    """`within` bounds each sample's error. In MAP, a shift of one pixel makes at least 2."""
    actual = pixels(reply)
    assert actual.shape == expected.shape
    assert np.abs(actual.astype(int) - expected).max() <= within


def stage_count(server, stage):
    return metric(server, "stage_duration_seconds_count", stage=stage)
