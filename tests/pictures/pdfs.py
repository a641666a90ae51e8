"""Writes PDF files, and has Poppler draw them."""

import hashlib
import struct
import subprocess
import zlib
from dataclasses import dataclass

from .checks import rgba
from .drawing import QUADRANTS

# ISO 32000-1, 7.6.3.3.
PASSWORD_PADDING = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")
FILE_ID = b"0123456789abcdef"
NOTHING_PERMITTED = -3904
# The catalog and the page tree come first.
FIRST_EXTRA = 3
HELVETICA = "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"


@dataclass
class Stream:
    data: bytes
    entries: str = ""


@dataclass
class Page:
    """`content` is operators, a `Stream` of them, or a list of either."""

    content: str | Stream | list = ""
    size: tuple = (48, 32)
    entries: str = ""
    resources: str = ""


def fill(color, x, y, width, height):
    """Operators for a rectangle. In PDF, y counts upwards."""
    levels = " ".join(f"{level / 255:.4f}" for level in color)
    return f"{levels} rg {x} {y} {width} {height} re f\n"


def quadrants(width=48, height=32):
    """Operators for the picture of that name."""
    return "".join(
        fill(color, x * width / 2, (1 - y) * height / 2, width / 2, height / 2)
        for y, row in enumerate(QUADRANTS)
        for x, color in enumerate(row)
    )


def deflated(data, entries=""):
    return Stream(zlib.compress(data, 1), f"{entries} /Filter /FlateDecode")


def image_entries(width, height, space="DeviceRGB", bits=8):
    size = f"/Width {width} /Height {height}"
    return f"/Subtype /Image {size} /ColorSpace /{space} /BitsPerComponent {bits}"


def showing(xobject, *others, size=(48, 32)):
    """A file whose page is covered by the unit square of `xobject`."""
    resources = f"/XObject << /X {FIRST_EXTRA} 0 R >>"
    page = Page(f"{size[0]} 0 0 {size[1]} 0 0 cm /X Do", size, resources=resources)
    return write(page, extras=[xobject, *others])


def write(*pages, extras=(), catalog="", password=None):
    """`extras` are numbered from `FIRST_EXTRA`. A `password`, even an empty one, encrypts it."""
    objects = [f"<< /Type /Catalog /Pages 2 0 R {catalog} >>", "the page tree", *extras]
    kids = " ".join(_add_page(objects, page) for page in pages)
    objects[1] = f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"
    if password is None:
        return _file(objects, "")
    key, dictionary = _security(password)
    objects = [_encrypted(each, number, key) for number, each in enumerate(objects, 1)]
    reference = _add(objects, dictionary)
    return _file(objects, f"/Encrypt {reference} /ID [<{FILE_ID.hex()}> <{FILE_ID.hex()}>]")


def poppler(file, size, *arguments):
    """What pdftoppm makes of the first page's crop box, as RGBA. `size` is before `/Rotate`."""
    scale = ["-scale-to-x", str(size[0]), "-scale-to-y", str(size[1])]
    command = ["pdftoppm", "-singlefile", "-cropbox", *scale, *arguments, "-"]
    return rgba(subprocess.run(command, input=file, capture_output=True, check=True).stdout)


def _add(objects, new):
    objects.append(new)
    return f"{len(objects)} 0 R"


def _add_content(objects, content):
    if isinstance(content, list):
        return "[" + " ".join(_add_content(objects, part) for part in content) + "]"
    return _add(objects, Stream(content.encode()) if isinstance(content, str) else content)


def _add_page(objects, page):
    entries = [
        "/Type /Page /Parent 2 0 R",
        f"/MediaBox [0 0 {page.size[0]} {page.size[1]}]" if page.size else "",
        f"/Resources << {page.resources} >>",
        f"/Contents {_add_content(objects, page.content)}" if page.content else "",
        page.entries,
    ]
    return _add(objects, f"<< {' '.join(entries)} >>")


def _body(each):
    if isinstance(each, str):
        return each.encode()
    head = f"<< /Length {len(each.data)} {each.entries} >>\nstream\n"
    return head.encode() + each.data + b"\nendstream"


def _file(objects, trailer):
    file = bytearray(b"%PDF-1.7\n")
    count = len(objects) + 1
    table = [f"xref\n0 {count}\n0000000000 65535 f \n"]
    for number, each in enumerate(objects, 1):
        table.append(f"{len(file):010} 00000 n \n")
        file += b"%d 0 obj\n%s\nendobj\n" % (number, _body(each))
    table.append(f"trailer\n<< /Size {count} /Root 1 0 R {trailer} >>\n")
    table.append(f"startxref\n{len(file)}\n%%EOF\n")
    return bytes(file) + "".join(table).encode()


def _security(password):
    """The file's key, and the dictionary of the standard handler's third revision."""
    padded = (password.encode() + PASSWORD_PADDING)[:32]
    owner = _twenty_ciphers(_stretched((b"owner" + PASSWORD_PADDING)[:32]), padded)
    key = _stretched(padded + owner + struct.pack("<i", NOTHING_PERMITTED) + FILE_ID)
    user = _twenty_ciphers(key, hashlib.md5(PASSWORD_PADDING + FILE_ID).digest()) + bytes(16)
    checks = f"/O <{owner.hex()}> /U <{user.hex()}> /P {NOTHING_PERMITTED}"
    return key, f"<< /Filter /Standard /V 2 /R 3 /Length 128 {checks} >>"


def _encrypted(each, number, key):
    if isinstance(each, str):
        return each
    own_key = hashlib.md5(key + number.to_bytes(5, "little")).digest()
    return Stream(_rc4(own_key, each.data), each.entries)


def _stretched(data):
    for _ in range(51):
        data = hashlib.md5(data).digest()
    return data


def _twenty_ciphers(key, data):
    for turn in range(20):
        data = _rc4(bytes(byte ^ turn for byte in key), data)
    return data


def _rc4(key, data):
    state = list(range(256))
    j = 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    output = bytearray()
    j = 0
    for count, byte in enumerate(data, 1):
        i = count % 256
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        output.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(output)
