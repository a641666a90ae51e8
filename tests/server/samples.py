"""Pictures and forms to send."""

import io
import random

from PIL import Image


def encode(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def decode(data):
    picture = Image.open(io.BytesIO(data))
    picture.load()
    return picture


def flat(size, kind="PNG", color=(200, 40, 40), **options):
    return encode(Image.new("RGBA" if len(color) == 4 else "RGB", size, color), kind, **options)


def noise(size, kind="PNG", **options):
    samples = random.Random(1).randbytes(3 * size[0] * size[1])
    return encode(Image.frombytes("RGB", size, samples), kind, **options)


def animation(frames, size=(60, 40)):
    first, *rest = (Image.new("RGB", size, (80 * index % 256, 0, 99)) for index in range(frames))
    return encode(first, "GIF", save_all=True, append_images=rest, duration=50, loop=0)


def svg(content):
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="90" height="60">{content}</svg>'.encode()
    )


def part(name, content, filename=None, media_type=None):
    head = f'Content-Disposition: form-data; name="{name}"'
    head += "" if filename is None else f'; filename="{filename}"'
    head += "" if media_type is None else f"\r\nContent-Type: {media_type}"
    return f"{head}\r\n\r\n".encode() + (content.encode() if isinstance(content, str) else content)


def form(*parts):
    """A body and its headers, as a browser sends them."""
    boundary = b"----WebKitFormBoundary7MA4YWxkTrZu0gW"
    body = b"".join(b"--%b\r\n%b\r\n" % (boundary, each) for each in parts)
    media_type = f"multipart/form-data; boundary={boundary.decode()}"
    return body + b"--%b--\r\n" % boundary, {"Content-Type": media_type}


PHOTO = noise((120, 80), "JPEG")
PHOTO_PART = part("image", PHOTO, "photo.jpg", "image/jpeg")
# With PHOTO, many seconds of work. Tests leave before it is done.
SLOW = "/resize?width=4000&enlarge=true&format=avif&quality=100&max_bytes=500000"
QUICK_THEN_SLOW = "/variants?widths=6000&enlarge=true&formats=jpeg,avif&quality=100"
