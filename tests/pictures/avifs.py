"""Changes the boxes (ISO/IEC 14496-12) of an opaque animated AVIF, as Pillow writes it."""

import struct

from .files import box, patched


def playing(file, plays):
    """A track plays its edit once, or else repeats it for the track's duration. 0 is for ever."""
    edits = _content(file, b"moov", b"trak", b"edts", b"elst")
    track = _content(file, b"moov", b"trak", b"tkhd")
    assert file[edits] == file[track] == 1, "only version 1 has times of 64 bits"
    [edit_duration] = struct.unpack_from(">Q", file, edits + 8)
    track_duration = plays * edit_duration if plays else 2**64 - 1
    file = patched(file, edits + 3, "?", plays != 1)
    return patched(file, track + 28, ">Q", track_duration)


def with_a_free_box(file, content):
    """Puts it after the file type, and moves the offsets of the coded data along."""
    free = box(b"free", content)
    items = _content(file, b"meta", b"iloc")
    assert file[items : items + 8] == b"\0\0\0\0\x44\0\0\1", "one item, with offsets of 32 bits"
    chunks = _content(file, b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stco")
    assert file[chunks : chunks + 8] == b"\0\0\0\0\0\0\0\1", "one chunk"
    for at in [items + 14, chunks + 8]:
        [offset] = struct.unpack_from(">I", file, at)
        file = patched(file, at, ">I", offset + len(free))
    after_the_type = int.from_bytes(file[:4])
    return file[:after_the_type] + free + file[after_the_type:]


def _content(file, *path):
    """Where the content of a box begins. `path` names the boxes around it, and then itself."""
    at = 0
    for name in path:
        while file[at + 4 : at + 8] != name:
            assert at < len(file), f"there is no {name}"
            at += int.from_bytes(file[at : at + 4])
        # The boxes inside `meta` follow its version and flags.
        at += 12 if name == b"meta" else 8
    return at
