"""Asks for results, and compares them with what is expected."""

import io

import numpy as np
from PIL import Image, ImageSequence


def resize(server, source, headers=None, *, decode=None, **options):
    """A successful reply, after checking that a device did every stage that it can do.

    `decode` is where a server with a device decodes the source: "device" or "host". By default
    that follows from the file's header. docs/decoders.md lists what is left to the host.
    """
    reply = server.resize(source, headers, **options)
    assert reply.status == 200, reply
    if options.get("format", "auto") != "auto":
        assert reply.headers["Content-Type"] == f"image/{options['format']}"
    result = opened(reply.body)
    assert reply.route in _routes(server, source, decode, result, options)
    assert (result.size, result.get_format_mimetype()) == (
        reply.size,
        reply.headers["Content-Type"],
    )
    return reply


def render(server, source, **options):
    """The result's pixels as RGBA, by way of PNG unless `format` says otherwise."""
    return rgba(resize(server, source, **{"format": "png"} | options).body)


def opened(file):
    return Image.open(io.BytesIO(file))


def rgba(picture):
    """A file, a Pillow image or an array of 8-bit samples, as an RGBA array of plain integers."""
    if isinstance(picture, bytes):
        picture = opened(picture)
    elif isinstance(picture, np.ndarray):
        picture = Image.fromarray(picture.round().clip(0, 255).astype(np.uint8))
    return np.asarray(picture.convert("RGBA")).astype(int)


def frames(file):
    """Each whole frame of an animation, and each delay in milliseconds."""
    shown = [
        (rgba(frame), frame.info["duration"]) for frame in ImageSequence.Iterator(opened(file))
    ]
    return [pixels for pixels, _ in shown], [delay for _, delay in shown]


def assert_alike(actual, expected, *, worst=0, mean=None):
    """Compares with alpha premultiplied, since the colour of a clear pixel does not show."""
    actual, expected = _premultiplied(rgba(actual)), _premultiplied(rgba(expected))
    assert actual.shape == expected.shape
    error = np.abs(actual - expected)
    worst_error, mean_error = error.max(), error.mean()
    assert worst_error <= worst, f"at y, x, channel {np.argwhere(error == worst_error)[0]}"
    assert mean is None or mean_error <= mean


def assert_color(actual, expected, within=0):
    """`actual` is an RGBA pixel or an area of them. `expected` is opaque unless it has alpha."""
    assert np.size(actual) > 0
    error = np.abs(actual - (*expected, 255)[:4]).max()
    assert error <= within, f"{np.reshape(actual, (-1, 4))[0]}... is not {expected}"


def assert_grid(pixels, colors, within=0):
    """Checks the middle of each cell of a grid of `colors`."""
    height, width = pixels.shape[:2]
    for y, row in enumerate(colors):
        for x, color in enumerate(row):
            middle = int((y + 0.5) * height / len(colors)), int((x + 0.5) * width / len(row))
            assert_color(pixels[middle], color, within)


def _routes(server, source, decode, result, options):
    if server.device == "cpu":
        return [{"decode": "host", "resize": "host", "encode": "host"}]
    encode = "device" if _has_a_pass(result, options) else "host"
    places = [decode] if decode else _decoders(source)
    return [{"decode": place, "resize": "device", "encode": encode} for place in places]


def _decoders(source):
    if source.startswith(b"\x89PNG"):
        return _png_decoders(source)
    is_lossy_webp = source[8:12] == b"WEBP" and b"VP8 " in source and b"ANIM" not in source
    return ["device" if is_lossy_webp or source.startswith(b"\xff\xd8") else "host"]


def _png_decoders(source):
    """The device takes a stream whose blocks all bring their own codes. Only the first shows."""
    depth, color_type, _, _, interlace = source[24:29]
    head, _, pixels = source.partition(b"IDAT")
    has_clear_color = {0: b"\x02tRNS", 2: b"\x06tRNS"}.get(color_type, b"none") in head
    if depth != 8 or interlace or has_clear_color or b"acTL" in head:
        return ["host"]
    if int.from_bytes(head[-4:]) < 3:
        return ["device", "host"]
    is_last, block_type = pixels[2] & 1, pixels[2] >> 1 & 0b11
    if block_type != 2:
        return ["host"]
    return ["device"] if is_last else ["device", "host"]


def _has_a_pass(result, options):
    if result.format == "JPEG":
        return "max_bytes" not in options
    if result.format == "WEBP":
        return not (options.get("lossless") or result.is_animated)
    return result.format == "AVIF"


def _premultiplied(pixels):
    return np.dstack([pixels[..., :3] * pixels[..., 3:] / 255, pixels[..., 3]])
