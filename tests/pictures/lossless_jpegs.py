"""Writes lossless JPEG (T.81 annex H), with the choices that libraries' writers do not offer."""

import struct

import numpy as np

from .jpegs import APP0, APP14, DHT, END, SOS, segment

SOF3, RST0, DRI = 0xC3, 0xD0, 0xDD
JFIF = segment(APP0, b"JFIF\0\1\1\0\0\1\0\1\0\0")
PREDICTORS = {
    1: lambda left, above, corner: left,
    2: lambda left, above, corner: above,
    3: lambda left, above, corner: corner,
    4: lambda left, above, corner: left + above - corner,
    5: lambda left, above, corner: left + ((above - corner) >> 1),
    6: lambda left, above, corner: above + ((left - corner) >> 1),
    7: lambda left, above, corner: (left + above) >> 1,
}
# The code of each size of difference is that size, in five bits.
TABLE = segment(DHT, bytes([0, 0, 0, 0, 0, 17, *[0] * 11, *range(17)]))


def adobe(transform):
    return segment(APP14, b"Adobe\0\x64\0\0\0\0" + bytes([transform]))


def write(planes, precision=8, *, factors=None, scans=None, restart_rows=0, **coding):
    """`planes` has an array for each component, the first at full size.

    `factors` has each one's (h, v), and `scans` the components of each scan. `coding` may state
    `predictor` and `point_transform`.
    """
    factors = factors or [(1, 1)] * len(planes)
    frame = struct.pack(">BHHB", precision, *planes[0].shape, len(planes))
    for index, (h, v) in enumerate(factors):
        frame += bytes([index + 1, h << 4 | v, 0])
    file = b"\xff\xd8" + segment(SOF3, frame) + TABLE
    for components in scans or [range(len(planes))]:
        is_alone = len(components) == 1
        parts = {
            index: (planes[index], (1, 1) if is_alone else factors[index]) for index in components
        }
        file += _scan(parts, precision, restart_rows, **coding)
    return file + END


def _scan(parts, precision, restart_rows, predictor=1, point_transform=0):
    mcus = [_in_mcus(plane.astype(int) >> point_transform, *hv) for plane, hv in parts.values()]
    rows, _, across, _ = mcus[0].shape
    header = bytes([len(parts)])
    for index in parts:
        header += bytes([index + 1, 0])
    scan = segment(DRI, struct.pack(">H", restart_rows * across))
    scan += segment(SOS, header + bytes([predictor, 0, point_transform]))
    step = restart_rows or rows
    for number, top in enumerate(range(0, rows, step)):
        if number > 0:
            scan += bytes([0xFF, RST0 + (number - 1) % 8])
        bits = precision - point_transform
        differences = [_differences(part[top : top + step], predictor, bits) for part in mcus]
        scan += _coded(np.concatenate(differences, axis=2).flat)
    return scan


def _in_mcus(plane, h, v):
    """By row of MCUs, row within it, MCU, and column within it."""
    padded = np.pad(plane, [(0, -plane.shape[0] % v), (0, -plane.shape[1] % h)], "edge")
    return padded.reshape(-1, v, padded.shape[1] // h, h)


def _differences(mcus, predictor, bits):
    """By row of MCUs, MCU, and sample within it."""
    rows, v, across, h = mcus.shape
    samples = mcus.reshape(rows * v, across * h)
    predicted = np.full_like(samples, 1 << (bits - 1))
    predicted[0, 1:] = samples[0, :-1]
    predicted[1:, 0] = samples[:-1, 0]
    predicted[1:, 1:] = PREDICTORS[predictor](samples[1:, :-1], samples[:-1, 1:], samples[:-1, :-1])
    differences = (samples - predicted + 32767) % 65536 - 32767
    return differences.reshape(mcus.shape).transpose(0, 2, 1, 3).reshape(rows, across, v * h)


def _coded(differences):
    bits = ""
    for difference in map(int, differences):
        size = abs(difference).bit_length()
        bits += f"{size:05b}"
        if 0 < size < 16:
            bits += f"{(difference - (difference < 0)) % (1 << size):0{size}b}"
    bits += "1" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8).replace(b"\xff", b"\xff\0")
