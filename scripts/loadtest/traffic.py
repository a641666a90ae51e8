"""The soak test's seeded mix of pictures, options and damage."""

from dataclasses import dataclass
from random import Random
from urllib.parse import urlencode

from harness import pictures
from harness.client import Request

# Of 20 requests, 18 are whole, one is damaged and one is abandoned. wrk sends the first 19.
GROUP = 19
GROUPS = 40
PICTURES = 80
# Of 20 pictures, these are neither JPEGs nor cut-outs.
OTHER_SOURCES = {3: "WEBP", 13: "WEBP", 7: "PNG", 17: "GIF"}

EXTRAS: list[dict[str, str | int]] = [
    {"rotate": 90},
    {"flip": "horizontal"},
    {"crop": "8,8,48,40"},
    {"filter": "mitchell"},
    {"filter": "bilinear"},
    {"filter": "sampled"},
    {"linear": "true"},
    {"fast_decode": "false"},
    {"enlarge": "true"},
    {"blur": 2},
    {"sharpen": 1},
    {"grayscale": "true"},
    {"padding": 6, "background": "navy"},
    {"gravity": "smart"},
    {"gravity": "northeast"},
]


@dataclass(frozen=True)
class Traffic:
    cycle: list[Request]
    whole: list[Request]


def make() -> Traffic:
    random = Random(1)
    bodies = [_picture(random, n) for n in range(PICTURES)]
    cycle, whole = [], []
    for n in range(GROUP * GROUPS):
        path, body = f"/resize?{_query(random, n)}", random.choice(bodies)
        if n % GROUP == GROUP - 1:
            cycle.append(Request(path, _damage(random, body)))
        else:
            whole.append(Request(path, body))
            cycle.append(whole[-1])
    return Traffic(cycle, whole)


def _picture(random: Random, n: int) -> bytes:
    if n % 10 == 9:
        return pictures.rgba_png((random.randint(64, 300), random.randint(64, 300)), n)
    low, high = (800, 1600) if n % 10 == 4 else (96, 720)
    picture = pictures.scene((random.randint(low, high), random.randint(low, high)), n)
    picture = pictures.with_grain(picture, 2)
    if n % 20 in OTHER_SOURCES:
        return pictures.encode(picture, OTHER_SOURCES[n % 20])
    return pictures.encode(
        picture.convert("L") if n % 20 == 1 else picture,
        "JPEG",
        quality=random.randint(60, 90),
        subsampling=random.choice(["4:2:0", "4:2:0", "4:2:2", "4:4:4"]),
        restart_marker_rows=random.choice([0, 0, 1]),
        progressive=n % 20 == 2,
    )


# One request in so many has this format, and at most this side. A later entry wins.
OTHER_RESULTS = ((3, "avif", 480), (4, "webp", 480), (25, "png", 160), (150, "gif", 64))


def _query(random: Random, n: int) -> str:
    name, largest = "jpeg", 480
    for every, other, side in OTHER_RESULTS:
        if n % every == 1:
            name, largest = other, side
    options: dict[str, str | int] = {"format": name, "width": random.randint(16, largest)}
    if name != "jpeg" or random.random() < 0.5:
        options["height"] = random.randint(16, largest)
        options["fit"] = random.choice(["inside", "cover", "contain", "fill"])
    if name in ("jpeg", "webp", "avif"):
        options["quality"] = random.randint(50, 95)
    if name == "jpeg" and random.random() < 0.2:
        options["progressive"] = "true"
    if random.random() < 0.4:
        options |= random.choice(EXTRAS)
    return urlencode(options)


def _damage(random: Random, body: bytes) -> bytes:
    if random.random() < 0.5:
        return body[: random.randrange(1, len(body))]
    mutated = bytearray(body)
    reach = random.choice([min(700, len(body)), len(body)])  # the headers, or anywhere
    for _ in range(random.randint(1, 8)):
        mutated[random.randrange(reach)] ^= random.randint(1, 255)
    return bytes(mutated)
