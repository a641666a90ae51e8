"""WebP and AVIF in jobs of several encodes, and among other jobs."""

import io
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from watching import eventually, metric

from .checks import assert_alike, opened, render, resize
from .drawing import cutout, photo, save, text

OUTPUTS = ["webp", "avif"]
SOURCES = {
    "photo": save(photo(160, 120), "JPEG", quality=95),
    "cutout": save(cutout(160, 120), "PNG"),
}
WIDTHS = [160, 97, 33]


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("quality", [15, 75])
def test_max_bytes_is_met_closely(server, output, source, quality):
    def encode(**options):
        return resize(server, SOURCES[source], format=output, **options).body

    most = len(encode(quality=quality)) + 10
    file = encode(quality=89, max_bytes=most)
    assert 0.95 * most <= len(file) <= most
    assert file in (encode(quality=near) for near in range(quality - 3, quality + 6))


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("source", SOURCES)
def test_max_bytes_that_cannot_be_met_tells_what_can(server, output, source):
    detail = server.resize(SOURCES[source], format=output, max_bytes=99).problem(
        422, "unreachable_size"
    )
    told = re.match(rf"max_bytes=99 cannot be met: the smallest {output} has (\d+) ", detail, re.I)
    assert told, detail
    fewest = int(told[1])
    # A higher quality is now and then a few bytes smaller.
    size = len(resize(server, SOURCES[source], format=output, max_bytes=fewest).body)
    assert 0.98 * fewest <= size <= fewest


def variants(server, source, **options):
    """The files by name. The header has the route of only one, so metrics tell of the rest."""

    def counts():
        decodes = metric(server, "stage_duration_seconds_count", stage="decode")
        return decodes, metric(server, "fallbacks_total")

    assert eventually(lambda: metric(server, "queue_depth") == 0)
    decodes, fallbacks = counts()
    options |= {"widths": ",".join(map(str, WIDTHS)), "formats": "webp,avif"}
    reply = server.post("/variants", source, {"Accept": "application/zip"}, **options)
    assert reply.status == 200, reply
    assert reply.route["encode"] == ("host" if server.device == "cpu" else "device")
    assert eventually(lambda: counts() == (decodes + 1, fallbacks)), counts()
    archive = zipfile.ZipFile(io.BytesIO(reply.body))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("source", SOURCES)
def test_variants_from_one_decode(server, source):
    files = variants(server, SOURCES[source], quality=95)
    for width in WIDTHS:
        exact = render(server, SOURCES[source], width=width)
        for output in OUTPUTS:
            file = files[f"{width}.{output}"]
            assert opened(file).format == output.upper()
            assert_alike(file, exact, worst=60, mean=6)


def test_each_variant_meets_max_bytes_by_itself(server):
    free = variants(server, SOURCES["photo"], quality=85)
    most = 1200
    bound = variants(server, SOURCES["photo"], quality=85, max_bytes=most)
    for output in OUTPUTS:
        assert bound[f"33.{output}"] == free[f"33.{output}"]
        for name in [f"97.{output}", f"160.{output}"]:
            assert 0.9 * most < len(bound[name]) <= most < len(free[name])
            assert_alike(bound[name], free[name], worst=60, mean=5)


def test_a_file_is_the_same_alone_and_in_a_crowd(server):
    pictures = [photo(1, 1), photo(200, 17), cutout(33, 130), text((255, 0, 0)), cutout(64, 64)]
    jobs = [
        (save(picture, "PNG"), {"format": output} | options)
        for picture in pictures
        for output in OUTPUTS
        for options in [{"quality": 20}, {"quality": 95}, {"width": 30, "max_bytes": 900}]
    ]

    def encode(job):
        return resize(server, job[0], **job[1]).body

    alone = list(map(encode, jobs))
    with ThreadPoolExecutor(12) as clients:
        assert list(clients.map(encode, jobs * 2)) == alone * 2
