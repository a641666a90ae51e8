"""PNG files with wrong CRCs, and those that are cut off."""

import numpy as np
import pytest

from . import pngs
from .checks import assert_alike, assert_color, frames, opened, resize, rgba
from .drawing import BLUE, GREEN, RED, cutout, flat, photo
from .pngs import apng, chunk, png

WARNING = "Pantograph-Warning"
MIDDLE_GREY = (128, 128, 128)
# A stored stream has zlib's header and its block's before the first row.
BEFORE_ROWS = 7
ANIMATED = {"format": "webp", "lossless": True}


def with_wrong_crc(file, kind):
    at = file.index(kind)
    crc_at = at + 4 + int.from_bytes(file[at - 4 : at])
    return flipped(file, crc_at)


def flipped(file, at):
    return file[:at] + bytes([file[at] ^ 1]) + file[at + 1 :]


def of_parts(samples, parts, interlaced=False):
    """A file with each part of a zlib stream in a chunk of its own."""
    height, width, channels = samples.shape
    start = pngs.header(width, height, 8, pngs.RGBA if channels == 4 else pngs.RGB, interlaced)
    return start + b"".join(chunk(b"IDAT", part) for part in parts) + chunk(b"IEND")


def whole(server, file, **options):
    reply = resize(server, file, **{"format": "png"} | options)
    assert WARNING not in reply.headers
    return reply.body


def salvaged(server, file, **options):
    """The result under `partial`, of a file that is refused without."""
    options = {"format": "png"} | options
    server.resize(file, **options).problem(422, "broken_image")
    reply = resize(server, file, partial=True, **options)
    assert reply.headers[WARNING] == "partial"
    return reply.body


@pytest.mark.parametrize("kind", [b"PLTE", b"tRNS", b"IDAT", b"IEND"])
def test_a_wrong_crc_changes_nothing(server, kind):
    tables = chunk(b"PLTE", bytes([*RED, *BLUE])) + chunk(b"tRNS", b"\x80")
    file = png(np.eye(9, dtype=int), 1, pngs.PALETTE, before=tables)
    assert_alike(whole(server, with_wrong_crc(file, kind), palette=False), file, worst=1)


@pytest.mark.parametrize("kind", [b"acTL", b"fcTL", b"IDAT", b"fdAT"])
def test_a_wrong_crc_in_an_animation(server, kind):
    file = with_wrong_crc(apng([photo(), photo()[::-1]]), kind)
    shown, _ = frames(whole(server, file, **ANIMATED))
    assert_alike(shown[1], photo()[::-1])


def test_a_wrong_crc_on_the_header(cpu):
    assert "IHDR" in cpu.resize(with_wrong_crc(png(photo()), b"IHDR")).problem(422, "broken_image")


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("in_last_chunk", [2, 4, 100])
def test_damaged_pixels_wherever_the_zlib_checksum_lies(cpu, in_last_chunk, partial):
    stream = pngs.stored(photo())
    file = of_parts(photo(), [stream[:-in_last_chunk], stream[-in_last_chunk:]])
    assert_alike(whole(cpu, with_wrong_crc(file, b"IDAT")), photo())
    damaged = flipped(file, file.index(b"IDAT") + 50)
    cpu.resize(damaged, partial=partial).problem(422, "broken_image")


def test_damaged_pixels_in_a_later_frame(cpu):
    file = apng([photo(), photo()[::-1]])
    cpu.resize(flipped(file, file.index(b"fdAT") + 50), format="gif").problem(422, "broken_image")


def test_a_wrong_zlib_checksum_under_sound_crcs(cpu):
    stream = pngs.stored(photo())
    assert_alike(whole(cpu, of_parts(photo(), [flipped(stream, len(stream) - 1)])), photo())


@pytest.mark.parametrize(
    ("file", "named"),
    [
        (png(photo(), before=chunk(b"WHAT")), "WHAT"),
        (png(photo(), before=chunk(b"PLTE", bytes(3)) * 2), "PLTE"),
        (png(photo(), before=chunk(b"fcTL", b"short")), "fcTL"),
        (of_parts(photo(), [b"this is no zlib stream"]), "compressed pixels"),
    ],
    ids=["unknown", "twice", "short", "not zlib"],
)
def test_errors_are_in_plain_words(cpu, file, named):
    detail = cpu.resize(file).problem(422, "broken_image")
    assert named in detail
    assert not set(detail) & set("{}")


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("missing", [0, 3, 7, 12, 20])
def test_a_file_with_all_its_pixels_is_whole(cpu, missing, interlaced, partial):
    file = png(photo(), interlaced=interlaced, after=chunk(b"tEXt", b"Title\0text"))
    assert_alike(whole(cpu, file[: len(file) - missing], partial=partial), photo())


@pytest.mark.parametrize(("picture", "filling"), [(photo(), MIDDLE_GREY), (cutout(), (0, 0, 0, 0))])
@pytest.mark.parametrize("ending", ["inside a chunk", "between chunks", "with an end chunk"])
def test_every_row_that_arrived_is_served(server, picture, filling, ending):
    stream = pngs.stored(picture)
    arrived = BEFORE_ROWS + 20 * (1 + picture[0].size) + 30
    short = of_parts(picture, [stream[:arrived]])
    file = {
        "inside a chunk": of_parts(picture, [stream])[: short.index(b"IDAT") + 4 + arrived],
        "between chunks": short[:-12],
        "with an end chunk": short,
    }[ending]
    result = rgba(salvaged(server, file))
    assert_alike(result[:20], picture[:20], worst=1)
    assert_color(result[20:], filling)


def test_a_large_compressed_file_of_sixteen_bits(cpu):
    picture = photo(300, 200)
    file = png(picture.astype(int) * 257, 16)
    result = rgba(salvaged(cpu, file[: len(file) // 2]))
    assert_alike(result[:90], picture[:90])
    assert_color(result[110:], MIDDLE_GREY)


@pytest.mark.parametrize("step", [8, 4, 2])
def test_the_passes_that_arrived_fill_the_picture(cpu, step):
    """After one, three and five passes, every eighth, fourth and second pixel is known."""
    picture = photo()
    passes = pngs.ADAM7[: {8: 1, 4: 3, 2: 5}[step]]
    rows = [row for x, y, across, down in passes for row in picture[y::down, x::across]]
    arrived = BEFORE_ROWS + sum(1 + row.size for row in rows)
    file = of_parts(picture, [pngs.stored(picture, True)[:arrived]], interlaced=True)[:-12]
    blocks = picture[::step, ::step].repeat(step, 0).repeat(step, 1)
    assert_alike(salvaged(cpu, file), blocks[:45, :61])


def test_nothing_to_serve(cpu):
    file = of_parts(photo(), [pngs.stored(photo())])
    for length in [20, 40, file.index(b"IDAT") + 50]:
        cpu.resize(file[:length], partial=True).problem(422, "broken_image")


def test_an_animation_cut_inside_a_frame(server):
    file = apng([flat(RED), flat(GREEN), flat(BLUE)])
    before_rows = file.index(b"fdAT") + 8 + BEFORE_ROWS
    shown, _ = frames(salvaged(server, file[: before_rows + 10 * (1 + 48 * 3) + 30], **ANIMATED))
    assert len(shown) == 2
    assert_color(shown[1][:10], GREEN)
    assert_color(shown[1][10:], RED)


@pytest.mark.parametrize("of_the_control", [0, 10, 38])
def test_an_animation_cut_between_frames(cpu, of_the_control):
    file = apng([flat(RED), flat(GREEN), flat(BLUE)])
    file = file[: file.rindex(b"fcTL") - 4 + of_the_control]
    shown, _ = frames(salvaged(cpu, file, **ANIMATED))
    assert len(shown) == 2
    assert_color(shown[1], GREEN)
    assert_color(rgba(whole(cpu, file)), RED)


def test_an_animation_cut_before_its_first_frame_gives_its_poster(cpu):
    file = apng([flat(RED), flat(GREEN)], poster=flat(BLUE))
    assert_color(rgba(whole(cpu, file)), RED)
    assert_color(rgba(salvaged(cpu, file[: file.index(b"fcTL")])), BLUE)


def test_a_whole_animation_has_no_warning(cpu):
    file = apng([flat(RED), flat(GREEN), flat(BLUE)])
    assert opened(whole(cpu, file, partial=True, **ANIMATED)).n_frames == 3
