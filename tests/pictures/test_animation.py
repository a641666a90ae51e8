"""Animations keep their frames, delays and loop count."""

import numpy as np
import pytest
from PIL import ExifTags, Image

from . import avifs, patches
from .checks import assert_alike, assert_color, frames, opened, render, resize
from .drawing import BLUE, CLEAR, GREEN, RED, animate, flat, moving_square
from .files import jxl

DELAYS = [40, 250, 1000, 70]
SOURCES = {
    "gif": lambda shown, **settings: animate(shown, "GIF", disposal=2, **settings),
    "apng": lambda shown, **settings: animate(shown, "PNG", **settings),
    "webp": lambda shown, **settings: animate(shown, "WEBP", lossless=True, **settings),
}
each_source = pytest.mark.parametrize("source", SOURCES)
each_output = pytest.mark.parametrize("output", ["gif", "webp"])


def exact(server, file, output, **options):
    return resize(server, file, format=output, lossless=True, **options).body


def stated_loop(kind, plays):
    # GIF counts the repeats after the first play, and plays once if it says nothing.
    return {0: 0, 1: None, 3: 2}[plays] if kind == "gif" else plays


def assert_frames(file, expected, worst=0):
    for actual, wanted in zip(frames(file)[0], expected, strict=True):
        assert_alike(actual, wanted, worst=worst)


@each_source
@each_output
@pytest.mark.parametrize("background", [BLUE, CLEAR], ids=["opaque", "clear"])
def test_frames_and_delays(server, source, output, background):
    shown = moving_square(background)
    result = exact(server, SOURCES[source](shown, duration=DELAYS), output)
    assert_frames(result, shown)
    assert frames(result)[1] == DELAYS


@each_source
@each_output
@pytest.mark.parametrize("plays", [0, 1, 3])
def test_loop_count(cpu, source, output, plays):
    stated = stated_loop(source, plays)
    loop = {} if stated is None else {"loop": stated}
    result = exact(cpu, SOURCES[source](moving_square(), duration=50, **loop), output)
    assert opened(result).info.get("loop") == stated_loop(output, plays)


@each_output
@pytest.mark.parametrize("write", [patches.gif, patches.apng])
@pytest.mark.parametrize("disposal", patches.Disposal)
def test_disposal(server, disposal, write, output):
    keep = patches.Disposal.KEEP
    file = write(
        [
            patches.Patch(0, 0, 48, 32, BLUE, keep),
            patches.Patch(5, 3, 20, 10, RED, disposal),
            patches.Patch(15, 9, 20, 10, GREEN, keep),
        ]
    )
    shown = [flat((*BLUE, 255)) for _ in range(3)]
    shown[1][3:13, 5:25] = (*RED, 255)
    shown[2][3:13, 5:25] = [(*RED, 255), CLEAR, (*BLUE, 255)][disposal]
    shown[2][9:19, 15:35] = (*GREEN, 255)
    assert_frames(exact(server, file, output), shown)


@each_output
def test_holes_open_and_close(server, output):
    holes, solid = moving_square(CLEAR), moving_square((*GREEN, 255))
    shown = [solid[0], holes[1], solid[2], solid[3], holes[0]]
    result = exact(server, SOURCES["apng"](shown, duration=50), output)
    assert_frames(result, shown)


def test_apng_blends_a_translucent_frame(server):
    shown = [flat((0, 0, 200, 255)), flat((200, 0, 0, 128))]
    result = exact(server, animate(shown, "PNG", duration=50, blend=1), "webp")
    assert_color(frames(result)[0][1], (100, 0, 100), 1)


def test_apng_leaves_out_its_picture_for_old_programs(server):
    file = animate([flat(GREEN), *moving_square()], "PNG", duration=50, default_image=True)
    assert_frames(exact(server, file, "webp"), moving_square())


@each_output
def test_jxl(server, output):
    assert_frames(exact(server, jxl(np.stack(moving_square())), output), moving_square())


@each_output
def test_avif(server, output):
    file = animate(moving_square(), "AVIF", duration=DELAYS, quality=100, subsampling="4:4:4")
    result = exact(server, file, output)
    assert opened(result).n_frames == len(DELAYS)
    assert_frames(result, moving_square(), worst=6)
    assert frames(result)[1] == DELAYS
    assert opened(result).info["loop"] == 0


@each_output
@pytest.mark.parametrize("plays", [0, 1, 3])
def test_the_loop_count_of_an_avif(cpu, output, plays):
    file = avifs.playing(animate(moving_square(), "AVIF", duration=50), plays)
    assert opened(exact(cpu, file, output)).info.get("loop") == stated_loop(output, plays)


@pytest.mark.parametrize("place", ["free box", "EXIF"])
@pytest.mark.parametrize("name", ["elst", "tkhd", "mdat", "irot", "imir", "clap"])
def test_a_name_inside_an_avifs_box_is_not_a_box(cpu, name, place):
    decoy = name.encode() + bytes(40)
    if place == "EXIF":
        exif = Image.Exif()
        exif[ExifTags.Base.MakerNote] = decoy
        file = avifs.playing(animate(moving_square(), "AVIF", duration=50, exif=exif), 3)
    else:
        file = avifs.playing(animate(moving_square(), "AVIF", duration=50), 3)
        file = avifs.with_a_free_box(file, decoy)
    assert decoy in file
    assert len(frames(file)[0]) == 4
    result = opened(exact(cpu, file, "webp"))
    assert (result.n_frames, result.info["loop"]) == (4, 3)


@each_output
def test_every_frame_gets_the_operations(server, output):
    options = {"width": 20, "rotate": 90, "blur": 1, "padding": 2, "background": "white"}
    result = exact(server, SOURCES["gif"](moving_square(), duration=50), output, **options)
    stills = [render(server, SOURCES["apng"]([frame]), **options) for frame in moving_square()]
    assert_frames(result, stills, worst=0 if output == "webp" else 8)


def test_trim_keeps_what_any_frame_shows(server):
    result = exact(server, SOURCES["gif"](moving_square(), duration=50), "gif", trim=True)
    assert_frames(result, [frame[3:27, 1:43] for frame in moving_square()])


def test_lossy_webp_leaves_no_trail(server):
    result = resize(server, SOURCES["gif"](moving_square(), duration=50), format="webp").body
    last = frames(result)[0][-1]
    assert_color(last[7, 5], BLUE, 16)
    assert_color(last[22, 38], RED, 16)


def test_quick_frames_do_not_stall_in_gif(cpu):
    # Browsers show a frame of 10 ms or less for 100 ms.
    file = SOURCES["webp"](moving_square(), duration=16)
    assert min(frames(exact(cpu, file, "gif"))[1]) >= 20


GIF_FLAWS = {
    "no trailer": lambda file: file[:-1],
    "a zero before the trailer": lambda file: file[:-1] + b"\0;",
    "a zero between frames": lambda file: file.replace(b"\x81\0!", b"\x81\0\0!"),
    "no end codes": lambda file: file.replace(b"\x01\x81\0", b"\0"),
    "a screen of no size": lambda file: file[:6] + bytes(4) + file[10:],
}


@pytest.mark.parametrize("flaw", GIF_FLAWS)
def test_gif_flaws_that_lose_no_frame(cpu, flaw):
    file = patches.gif(
        [patches.Patch(0, 0, 48, 32, color, patches.Disposal.KEEP) for color in [RED, BLUE]]
    )
    flawed = GIF_FLAWS[flaw](file)
    assert flawed != file
    assert_frames(exact(cpu, flawed, "webp"), [flat(RED), flat(BLUE)])


def test_delays_in_gif_do_not_drift(cpu):
    file = SOURCES["webp"](moving_square() * 3, duration=33)
    assert abs(sum(frames(exact(cpu, file, "gif"))[1]) - 12 * 33) <= 5


@each_source
@pytest.mark.parametrize(
    "options", [{"format": "png"}, {"format": "gif", "animated": False}], ids=["png", "asked"]
)
def test_a_still_result_is_the_first_frame(server, source, options):
    result = resize(server, SOURCES[source](moving_square(), duration=50), **options).body
    assert opened(result).n_frames == 1
    assert_alike(result, moving_square()[0])


@each_source
def test_info_counts_frames(cpu, source):
    assert cpu.post("/info", SOURCES[source](moving_square(), duration=50)).json()["frames"] == 4
