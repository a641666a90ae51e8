"""Writes WebP chunk by chunk, and its lossless streams bit by bit (RFC 9649)."""

import struct

from .drawing import BLUE, flat, save

ANIMATED, HAS_ALPHA = 0x02, 0x10
BLOCK_SIDE = 4


def chunk(name, content=b""):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def riff(chunks):
    return chunk(b"RIFF", b"WEBP" + chunks)


def extended(side, flags, chunks):
    return riff(chunk(b"VP8X", struct.pack("<I", flags) + _square(side)) + chunks)


def animation(side, chunks):
    return extended(side, ANIMATED, chunk(b"ANIM", bytes(6)) + chunks)


def frame(side, chunks):
    """In the top left corner, for 50 ms."""
    return chunk(b"ANMF", bytes(6) + _square(side) + struct.pack("<I", 50) + chunks)


def lossless(side, stream):
    return chunk(b"VP8L", b"\x2f" + struct.pack("<I", (side - 1) << 14 | side - 1) + stream)


def lossy_with_alpha(side, stream):
    """Blue. The stream's green is its alpha."""
    return chunk(b"ALPH", b"\x01" + stream) + save(flat(BLUE, side, side), "WEBP")[12:]


def flat_stream(color):
    """It fills a picture of any size, since its pixels take no bits."""
    no_transform_cache_or_entropy_image = "000"
    return _packed(no_transform_cache_or_entropy_image + _group(*color))


def stream_of_groups(side, color, *, transformed=False):
    """A flat picture in which every block has a group of prefix codes of its own."""
    groups = (side // BLOCK_SIDE) ** 2
    no_cache, largest_cache = "0", "1" + _number(11, 4)
    smallest_blocks = _number(0, 3)
    # A colour transform that changes nothing.
    transforms = "1" + _number(1, 2) + smallest_blocks + no_cache + _group(0, 0, 0)
    entropy_image = no_cache + 2 * _code_of_all_bytes() + 3 * _code_of_one(0)
    entropy_image += "".join(f"{group % 256:08b}{group // 256:08b}" for group in range(groups))
    bits = (transforms if transformed else "") + "0" + largest_cache
    return _packed(bits + "1" + smallest_blocks + entropy_image + _group(*color) * groups)


def _square(side):
    return 2 * (side - 1).to_bytes(3, "little")


def _group(red, green, blue):
    return "".join(map(_code_of_one, [green, red, blue, 255, 0]))


def _code_of_one(symbol):
    return "101" + _number(symbol, 8)


def _code_of_all_bytes():
    # 8 is the twelfth in the order of code lengths, and the only one that is used.
    length_code = _number(12 - 4, 4) + 11 * _number(0, 3) + _number(1, 3)
    only_256_symbols = "1" + _number(3, 3) + _number(256 - 2, 8)
    return "0" + length_code + only_256_symbols


def _number(value, width):
    return f"{value:0{width}b}"[::-1]


def _packed(bits):
    return int(bits[::-1], 2).to_bytes(len(bits) // 8 + 1, "little")
