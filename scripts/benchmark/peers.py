"""Other encoders, each on one thread."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import ajpegli
import numpy as np
from PIL import Image

from harness import pictures

Encode = Callable[[Image.Image, int], bytes]


@dataclass(frozen=True)
class Peer:
    name: str
    file_format: str
    encode: Encode


def _pillow(file_format: str, picture: Image.Image, quality: int, **options: object) -> bytes:
    return pictures.encode(picture, file_format, quality=quality, **options)


def _jpegli(picture: Image.Image, quality: int) -> bytes:
    """Baseline, as the service's default is, and with all its colour from quality 90."""
    subsampling = "444" if quality >= 90 else "420"
    samples = np.asarray(picture)
    return bytes(
        ajpegli.encode(
            samples, quality=quality, progressive=0, subsampling=subsampling, optimize=True
        )
    )


def _libwebp(method: int) -> Peer:
    return Peer(f"libwebp, method {method}", "webp", partial(_pillow, "WEBP", method=method))


def _libaom(speed: int) -> Peer:
    encode = partial(_pillow, "AVIF", speed=speed, max_threads=1, advanced={"tune": "iq"})
    return Peer(f"libaom, speed {speed}", "avif", encode)


# Every size is given as a share of this one's.
YARDSTICK = Peer("libjpeg-turbo", "jpeg", partial(_pillow, "JPEG", optimize=True))
PEERS = [
    YARDSTICK,
    Peer("jpegli", "jpeg", _jpegli),
    _libwebp(4),
    _libwebp(6),
    _libaom(8),
    _libaom(6),
]
