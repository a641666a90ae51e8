"""Writes JPEG files with libjpeg-turbo's cjpeg, and takes them apart."""

import re
import struct
import subprocess
import tempfile

from .drawing import save

SOF0, DHT, SOS, DQT, APP0, APP1, APP2, APP14 = 0xC0, 0xC4, 0xDA, 0xDB, 0xE0, 0xE1, 0xE2, 0xEE
END = b"\xff\xd9"


def cjpeg(pixels, flags="", scans=None):
    """`scans` is a scan script, as libjpeg's wizard.txt describes."""
    with tempfile.NamedTemporaryFile("w") as script:
        command = ["cjpeg", "-quality", "92", *flags.split()]
        if scans:
            print(scans, file=script, flush=True)
            command += ["-scans", script.name]
        source = save(pixels, "PPM")
        return subprocess.run(command, input=source, capture_output=True, check=True).stdout


def segment(marker, content):
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def with_segments(file, *segments):
    return file[:2] + b"".join(segments) + file[2:]


def offsets(file, marker):
    return [found.start() for found in re.finditer(re.escape(bytes([0xFF, marker])), file)]


def within_last_scan(file, share):
    """The length that keeps this share of the last scan's data."""
    header = offsets(file, SOS)[-1]
    start = header + 2 + int.from_bytes(file[header + 2 : header + 4])
    return start + int((len(file) - len(END) - start) * share)


def without(file, marker):
    """Drops every segment of one kind."""
    assert offsets(file, marker), "there is none to drop"
    for at in reversed(offsets(file, marker)):
        file = file[:at] + file[at + 2 + int.from_bytes(file[at + 2 : at + 4]) :]
    return file


def profile_segments(profile, count):
    size = -(-len(profile) // count)
    return [
        segment(APP2, b"ICC_PROFILE\0" + bytes([index + 1, count]) + profile[index * size :][:size])
        for index in range(count)
    ]
