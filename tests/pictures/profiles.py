"""Builds ICC profiles, and converts with Little CMS as the reference."""

import io
import itertools
import struct

import numpy as np
from PIL import Image, ImageCms

D50 = np.array([0.9642, 1.0, 0.8249])
# The red, green and blue primaries in XYZ, adapted to D50.
SRGB = [(0.43607, 0.22249, 0.01392), (0.38515, 0.71687, 0.09708), (0.14307, 0.06061, 0.71410)]
ADOBE_RGB = [(0.60974, 0.31111, 0.01947), (0.20528, 0.62567, 0.06087), (0.14919, 0.06322, 0.74457)]
DISPLAY_P3 = [(0.51512, 0.24120, -0.00105), (0.29198, 0.69225, 0.04189), (0.1571, 0.06657, 0.78407)]
PROPHOTO = [(0.79767, 0.28804, 0.0), (0.13519, 0.71188, 0.0), (0.03134, 0.00009, 0.82491)]


def gamma(exponent):
    return b"curv" + struct.pack(">4xIH", 1, round(exponent * 256))


def sampled_curve(exponent):
    return b"curv" + struct.pack(">4xI", 1024) + _words(np.linspace(0, 1, 1024) ** exponent)


def srgb_curve():
    return (
        b"para"
        + struct.pack(">4xH2x", 3)
        + _fixed(2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
    )


def matrix(primaries, curve, version=2):
    tags = {
        name + b"XYZ": _xyz(*xyz) for name, xyz in zip([b"r", b"g", b"b"], primaries, strict=True)
    }
    return _profile(
        b"mntr", b"RGB ", b"XYZ ", tags | dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], curve), version
    )


def grey(curve):
    return _profile(b"mntr", b"GRAY", b"XYZ ", {b"kTRC": curve})


def rgb_table():
    """A scanner's kind of profile. Its table swaps red and blue, so ignoring it cannot pass."""
    return _profile(b"scnr", b"RGB ", b"Lab ", {b"A2B0": _table(3, lambda rgb: rgb[:, ::-1])})


def cmyk():
    """A press whose inks are impure."""
    absorbed = np.array([[0.85, 0.35, 0.1], [0.1, 0.8, 0.45], [0.02, 0.08, 0.8], [1, 1, 1]])
    table = _table(4, lambda inks: (1 - inks[:, :, None] * absorbed).prod(axis=1))
    return _profile(b"prtr", b"CMYK", b"Lab ", dict.fromkeys([b"A2B0", b"A2B1", b"A2B2"], table))


def to_srgb(picture, profile):
    if isinstance(picture, np.ndarray):
        picture = Image.fromarray(picture)
    srgb = ImageCms.createProfile("sRGB")
    return ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode="RGB")


def _table(channels, to_rgb, points=9):
    """A lut16Type tag from device values to Lab. `to_rgb` gives sRGB primaries with gamma 2.2."""
    nodes = np.array(list(itertools.product(np.linspace(0, 1, points), repeat=channels)))
    xyz = to_rgb(nodes) ** 2.2 @ np.array(SRGB) / D50
    x, y, z = np.where(xyz > 216 / 24389, np.cbrt(xyz), xyz * 841 / 108 + 4 / 29).T
    lab = np.stack([(116 * y - 16) * 2.55, 500 * (x - y) + 128, 200 * (y - z) + 128], axis=1)
    start = b"mft2" + struct.pack(">4x3Bx", channels, 3, points) + _fixed(*np.eye(3).flat)
    line = _words(np.array([0, 1]))
    return start + struct.pack(">HH", 2, 2) + line * channels + _words(lab * 256 / 65535) + line * 3


def _profile(kind, space, connection, tags, version=2):
    tags = {b"wtpt": _xyz(*D50)} | tags
    directory, data = struct.pack(">I", len(tags)), b""
    data_at = 132 + 12 * len(tags)
    for name, content in tags.items():
        directory += name + struct.pack(">II", data_at + len(data), len(content))
        data += content + bytes(-len(content) % 4)
    start = struct.pack(">I4xB3x", data_at + len(data), version) + kind + space + connection
    start += struct.pack(">6H", 2020, 1, 1, 0, 0, 0) + b"acsp" + bytes(28) + _fixed(*D50)
    return start.ljust(128, b"\0") + directory + data


def _xyz(*values):
    return b"XYZ " + bytes(4) + _fixed(*values)


def _fixed(*values):
    return b"".join(struct.pack(">i", round(value * 65536)) for value in values)


def _words(values):
    return (values.clip(0, 1) * 65535).round().astype(">u2").tobytes()
