"""Each of several sizes from one decode is the picture that /resize makes alone."""

import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from . import profiles
from .checks import assert_alike, render, rgba
from .drawing import photo, save
from .files import exif

WIDTHS = [400, 200, 130, 50]
ADOBE = profiles.matrix(profiles.ADOBE_RGB, profiles.gamma(2.2))


@pytest.mark.parametrize(
    "saved", [{}, {"exif": exif(6)}, {"icc_profile": ADOBE}], ids=["plain", "turned", "profile"]
)
@pytest.mark.parametrize(
    "options", [{}, {"flip": "both", "crop": "9,30,500,420"}, {"padding": 3}], ids=str
)
def test_smaller_sizes_are_turned_cut_and_converted_once(server, saved, options):
    file = save(Image.fromarray(photo(grain=0)).resize((800, 600)), "JPEG", quality=95, **saved)
    headers, widths = {"Accept": "application/zip"}, ",".join(map(str, WIDTHS))
    reply = server.post("/variants", file, headers, widths=widths, formats="png", **options)
    assert reply.route["resize"] == ("host" if server.device == "cpu" else "device")
    archive = zipfile.ZipFile(io.BytesIO(reply.body))
    for width in WIDTHS:
        alone = render(server, file, width=width, **options)
        assert_alike(rgba(archive.read(f"{alone.shape[1]}.png")), alone, worst=24, mean=1)


def test_the_placeholder_is_not_made_of_an_aliased_result(server):
    stripes = save(np.tile(np.uint8([0, 255]), (800, 400)), "JPEG", quality=95)
    reply = server.post(
        "/variants?widths=200&filter=nearest", stripes, {"Accept": "application/zip"}
    )
    manifest = json.loads(zipfile.ZipFile(io.BytesIO(reply.body)).read("manifest.json"))
    assert all(abs(level - 128) <= 2 for level in bytes.fromhex(manifest["color"][1:]))
