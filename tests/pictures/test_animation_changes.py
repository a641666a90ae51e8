"""An animation's frames hold only what changes, and still show the right pictures."""

import numpy as np
import pytest
from PIL import Image

from .checks import assert_alike, assert_color, frames, render, resize, rgba
from .drawing import BLUE, CLEAR, GREEN, RED, YELLOW, animate, flat, photo, save

WIDTH, HEIGHT, COUNT = 240, 160, 24
OUTPUTS = {
    "gif": {"format": "gif"},
    "lossless": {"format": "webp", "lossless": True},
    "lossy": {"format": "webp"},
}
each_output = pytest.mark.parametrize("output", OUTPUTS)


def backdrop(width=WIDTH, height=HEIGHT):
    """A grainy photo with few enough colours for a GIF to hold it and some more."""
    return rgba(Image.fromarray(photo(width, height)).quantize(200)).astype(np.uint8)


def with_squares(picture, *squares, side=8):
    """Each square is its left, its top and its colour."""
    picture = picture.copy()
    for x, y, color in squares:
        picture[y : y + side, x : x + side] = (*color, 255)[:4]
    return picture


def one_mover(back):
    return [with_squares(back, (5 + 9 * index, 7 + 5 * index, RED)) for index in range(COUNT)]


def far_apart(back):
    """The box around each frame's changes is nearly the whole picture."""
    return [
        with_squares(back, (3 + 3 * index, 3, RED), (WIDTH - 11 - 3 * index, HEIGHT - 11, BLUE))
        for index in range(COUNT)
    ]


def twinkling(back):
    random = np.random.default_rng(1)
    places = random.integers(0, (WIDTH, HEIGHT), (COUNT, 12, 2))
    return [with_squares(back, *[(x, y, YELLOW) for x, y in each], side=1) for each in places]


def far_apart_in_a_cutout(back):
    back = back.copy()
    back[60:100, 100:140] = CLEAR
    return far_apart(back)


def gif_of_changes(shown):
    """Pillow leaves what stays the same transparent, if the frames have no alpha."""
    return animate([frame[..., :3] for frame in shown], "GIF", duration=50, optimize=True)


def apng(shown):
    return animate(shown, "PNG", duration=50, compress_level=1)


def convert(server, file, output, **options):
    return resize(server, file, **OUTPUTS[output], **options).body


def assert_shows(result, expected, output):
    """Lossy colours are compared in blocks, in which a leftover shows and ringing does not."""
    for actual, wanted in zip(frames(result)[0], expected, strict=True):
        if output == "lossy":
            assert np.array_equal(actual[..., 3], rgba(wanted)[..., 3])
            assert_alike(blocks(actual), blocks(wanted), worst=32, mean=3)
        else:
            assert_alike(actual, wanted)


def blocks(picture):
    side = 4
    height, width = np.array(picture.shape[:2]) // side * side
    return Image.fromarray(picture[:height, :width].astype(np.uint8)).reduce(side)


@each_output
@pytest.mark.parametrize("scene", [one_mover, far_apart, twinkling, far_apart_in_a_cutout])
def test_small_changes_cost_little(server, scene, output):
    shown = scene(backdrop())
    result = convert(server, apng(shown), output)
    assert_shows(result, shown, output)
    still = convert(server, save(shown[0], "PNG"), output)
    assert len(result) < len(still) + 600 * COUNT


@each_output
@pytest.mark.parametrize("scene", [one_mover, far_apart, twinkling])
def test_a_smaller_result_does_not_outweigh_its_source(cpu, scene, output):
    file = gif_of_changes(scene(backdrop()))
    result = convert(cpu, file, output, width=180)
    assert len(result) < 2 * len(file)
    shown = frames(result)[0]
    assert len(shown) == COUNT
    last = render(cpu, save(frames(file)[0][-1].astype(np.uint8), "PNG"), width=180)
    assert_alike(blocks(shown[-1]), blocks(last), worst=32, mean=3)


@each_output
def test_frames_that_are_the_same_keep_their_delays(cpu, output):
    # The writer of the source would merge equal frames, so they differ where they are cut off.
    back = backdrop(HEIGHT * 2, HEIGHT)
    shown = [with_squares(back, (0, index, RED)) for index in range(COUNT)]
    delays = [40 + 10 * index for index in range(COUNT)]
    file = animate(shown, "PNG", duration=delays, compress_level=1)
    middle = {"width": HEIGHT, "height": HEIGHT, "fit": "cover"}
    result = convert(cpu, file, output, **middle)
    assert_shows(result, [back[:, HEIGHT // 2 :][:, :HEIGHT]] * COUNT, output)
    assert frames(result)[1] == delays
    assert len(result) < len(convert(cpu, file, output, animated=False, **middle)) + 100 * COUNT


def holes_come_and_go():
    back, nothing = backdrop(64, 48), flat(CLEAR, 64, 48)
    hole = with_squares(back, (21, 13, CLEAR))
    two_holes = with_squares(back, (1, 1, CLEAR), (55, 39, CLEAR))
    return [back, hole, back, two_holes, hole, nothing, hole, nothing, back]


def a_patch_becomes_a_hole():
    """No frame has to hold a clear pixel: it is enough to dispose of the patch."""
    back = backdrop(64, 48)
    patch = with_squares(back, (8, 8, RED))
    return [back, patch, with_squares(back, (8, 8, CLEAR), (40, 24, GREEN))]


def a_sprite_passes_a_figure():
    figure = flat(CLEAR, 64, 48)
    figure[12:36, 20:44] = backdrop(24, 24)
    return [with_squares(figure, (x, 9, RED)) for x in range(1, 56, 5)]


def it_begins_with_nothing():
    nothing = flat(CLEAR, 64, 48)
    return [nothing, with_squares(nothing, (33, 17, RED)), nothing, backdrop(64, 48)]


@each_output
@pytest.mark.parametrize(
    "scene",
    [holes_come_and_go, a_patch_becomes_a_hole, a_sprite_passes_a_figure, it_begins_with_nothing],
)
def test_transparency_appears_and_vanishes(server, scene, output):
    assert_shows(convert(server, apng(scene()), output), scene(), output)


@each_output
@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_patches_and_holes(cpu, seed, output):
    random = np.random.default_rng(seed)
    shown = [backdrop(61, 45)]
    while len(shown) < 40:
        x, y, side = random.integers((0, 0, 1), (61, 45, 40))
        color = [CLEAR, CLEAR, RED, GREEN, BLUE][random.integers(5)]
        base = shown[max(len(shown) - random.integers(1, 3), 0)]
        picture = with_squares(base, (x, y, color), side=side)
        if not np.array_equal(picture, shown[-1]):
            shown.append(picture)
    assert_shows(convert(cpu, apng(shown), output), shown, output)


@pytest.mark.parametrize("output", ["lossless", "lossy"])
def test_translucent_changes_replace_what_was_there(cpu, output):
    back = backdrop(64, 48)
    shown = [
        with_squares(back, (4, 4, (*RED, alpha)), (52, 36, (*BLUE, alpha)))
        for alpha in [255, 200, 90, 200, 255]
    ]
    assert_shows(convert(cpu, apng(shown), output), shown, output)


@each_output
def test_a_slow_fade_is_not_lost(cpu, output):
    back = flat((*BLUE, 255), 64, 48)
    levels = range(100, 160)
    shown = [
        with_squares(back, (0, 0, (level,) * 3), (48, 32, (level,) * 3), side=16)
        for level in levels
    ]
    result = frames(convert(cpu, apng(shown), output))[0]
    for frame, level in zip(result, levels, strict=True):
        assert_color(frame[4:12, 4:12], (level,) * 3, 8 if output == "lossy" else 0)


def test_what_moves_leaves_no_trail_in_a_reduced_palette(cpu):
    back = rgba(photo(WIDTH, HEIGHT)).astype(np.uint8)
    shown = frames(convert(cpu, apng([back, *one_mover(back), back]), "gif"))[0]
    assert_color(shown[1][7:15, 5:13], RED, 12)
    assert_alike(shown[-1], shown[0])


def test_a_new_scene_gets_its_own_colours(cpu):
    first = backdrop()
    second = first.copy()
    second[..., :3] = 255 - first[..., :3] // 2
    shown = [first, second, *one_mover(second)[:3], first]
    assert_shows(convert(cpu, apng(shown), "gif"), shown, "gif")


def test_changes_that_fill_a_gif_palette_keep_all_their_colours(cpu):
    greens = flat((0, 0, 0, 255), 64, 48)
    greens[:16, :16, 1] = np.arange(256).reshape(16, 16)
    reds = greens.copy()
    reds[:16, :16, 0] = 200
    shown = [greens, reds, with_squares(reds, (40, 30, BLUE)), greens]
    assert_shows(convert(cpu, apng(shown), "gif"), shown, "gif")
