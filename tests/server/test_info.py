"""POST /info and placeholders."""

import base64

import pytest
from PIL import Image

from .samples import PHOTO, PHOTO_PART, animation, flat, form, part, svg

TURNED = Image.Exif()
TURNED[0x0112] = 6
BASE83 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz#$%*+,-.:;=?@[]^_{|}~"
FILES = {
    "jpeg": (flat((90, 60), "JPEG", exif=TURNED), {"width": 60, "height": 90, "orientation": 6}),
    "png": (flat((90, 60), "PNG", (1, 2, 3, 4)), {"has_alpha": True}),
    "webp": (flat((90, 60), "WEBP"), {}),
    "gif": (animation(3, (90, 60)), {"frames": 3}),
    "tiff": (flat((90, 60), "TIFF"), {}),
    "bmp": (flat((90, 60), "BMP"), {}),
    "svg": (svg(""), {"has_alpha": True}),
}


@pytest.mark.parametrize("kind", FILES)
def test_the_facts_of_a_file(cpu, kind):
    file, unusual = FILES[kind]
    usual = {"width": 90, "height": 60, "frames": 1, "has_alpha": False, "orientation": 1}
    whole = {"format": kind, "bytes": len(file), "pages": 1}
    assert cpu.post("/info", file).json() == usual | unusual | whole


def test_nothing_is_decoded_without_a_placeholder(cpu):
    damaged = bytearray(flat((90, 60), compress_level=0))
    damaged[41:43] = b"\xff\xff"  # The zlib header of the pixel data.
    assert cpu.post("/info", damaged).json()["width"] == 90
    cpu.post("/info", damaged, placeholder=True).problem(422, "broken_image")


@pytest.mark.parametrize("size", [(90, 60), (1, 1), (3000, 2), (2, 3000)])
def test_placeholders_hold_the_pictures_colour(cpu, size):
    info = cpu.post("/info", flat(size, color=(200, 40, 40)), placeholder=True).json()
    assert info["color"] == "#c82828"

    digits = [BASE83.index(letter) for letter in info["blurhash"]]
    assert len(digits) == 4 + 2 * (digits[0] % 9 + 1) * (digits[0] // 9 + 1)
    mean = sum(digit * 83**power for power, digit in enumerate(reversed(digits[2:6])))
    assert tuple(mean.to_bytes(3, "big")) == pytest.approx((200, 40, 40), abs=2)

    header = int.from_bytes(base64.b64decode(info["thumbhash"], validate=True)[:3], "little")
    assert (header & 63) / 63 * 255 == pytest.approx((200 + 40 + 40) / 3, abs=4)
    assert (header >> 12 & 63) / 31.5 - 1 == pytest.approx((200 - 40) / 255, abs=0.04)


def test_a_form(cpu):
    info = cpu.post("/info", *form(PHOTO_PART, part("placeholder", "on"))).json()
    assert info["bytes"] == len(PHOTO)
    assert "thumbhash" in info


def test_options_for_results_are_refused(cpu):
    assert "width" in cpu.post("/info", PHOTO, width=9).problem(400, "invalid_option")
