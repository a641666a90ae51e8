"""The formats that are written, how one is chosen, and their options."""

import numpy as np
import pytest
from PIL import JpegImagePlugin

from .checks import assert_alike, assert_color, assert_grid, opened, render, resize, rgba
from .drawing import QUADRANTS, WHITE, animate, cutout, moving_square, noise, photo, quadrants, save
from .files import WRITERS, tiff

OUTPUTS = ["jpeg", "png", "webp", "avif", "gif"]
LOSSY = ["jpeg", "webp", "avif"]
PHOTO = save(photo(), "PNG")
CUTOUT = save(cutout(), "PNG")
ANIMATION = animate(moving_square(), "WEBP", duration=50)


def kind_of(reply):
    return reply.headers["Content-Type"].removeprefix("image/")


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("source", WRITERS)
def test_every_format_to_every_format(server, source, output):
    reply = resize(server, WRITERS[source](quadrants(64, 48)), width=48, format=output)
    assert (kind_of(reply), reply.size) == (output, (48, 36))
    assert_grid(rgba(reply.body), QUADRANTS, 10)


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("size", [(1, 1), (1, 19), (19, 1), (61, 45)])
def test_odd_sizes(server, output, size):
    result = render(server, save(photo(*size), "PNG"), format=output, quality=90)
    assert_alike(result, photo(*size), worst=90, mean=5.5)


@pytest.mark.parametrize("source", WRITERS)
def test_the_default_format(cpu, source):
    others = {
        "tiff": "jpeg",
        "jxl": "jpeg",
        "heic": "jpeg",
        "bmp": "png",
        "ico": "png",
        "svg": "png",
    }
    assert kind_of(resize(cpu, WRITERS[source](quadrants()))) == others.get(source, source)


def test_the_default_format_keeps_alpha(cpu):
    assert kind_of(resize(cpu, tiff(cutout(), extrasamples=["unassalpha"]))) == "png"


@pytest.mark.parametrize(("output", "within"), [("png", 0), ("webp", 0), ("avif", 8)])
def test_alpha_is_kept(server, output, within):
    assert np.abs(render(server, CUTOUT, format=output)[..., 3] - cutout()[..., 3]).max() <= within


def test_gif_cuts_alpha_at_one_half(server):
    assert np.array_equal(render(server, CUTOUT, format="gif")[..., 3] > 0, cutout()[..., 3] >= 128)


def test_jpeg_lays_alpha_on_white(server):
    assert_color(render(server, CUTOUT, format="jpeg")[:, :8], WHITE, 4)


@pytest.mark.parametrize("colors", [2, 255, 256])
def test_a_gif_that_needs_no_scaling_keeps_its_colours(server, colors):
    palette = np.random.default_rng(1).integers(0, 256, (colors, 3), np.uint8)
    file = save(palette[np.arange(32 * 32).reshape(32, 32) % colors], "GIF", interlace=True)
    assert_alike(render(server, file, format="gif"), file)


def test_a_cut_out_photograph_is_not_taken_for_a_drawing(cpu):
    def level(picture):
        """What zlib's header says of the effort: 0 is the least."""
        file = resize(cpu, save(picture, "PNG"), format="png").body
        return file[file.index(b"IDAT") + 5] >> 6

    picture = np.zeros((400, 600, 4), np.uint8)
    picture[100:300, 150:450] = rgba(noise(300, 200) // 8)
    assert level(picture) == 0
    picture[100:300, 150:450, :3] = 99
    assert level(picture) > 0


def test_auto_passes_over_avif_for_a_lossless_result(server):
    accept = {"Accept": "image/avif,image/webp"}
    reply = resize(server, PHOTO, accept, format="auto", lossless=True)
    assert kind_of(reply) == "webp"
    assert_alike(reply.body, photo())


def test_lossless_webp(server):
    assert_alike(render(server, PHOTO, format="webp", lossless=True), photo())


def test_progressive_jpeg(server):
    plain = resize(server, PHOTO, format="jpeg").body
    progressive = resize(server, PHOTO, format="jpeg", progressive=True).body
    assert ["progressive" in opened(file).info for file in [plain, progressive]] == [False, True]
    assert_alike(progressive, plain, worst=14, mean=1.5)


@pytest.mark.parametrize(
    ("options", "halved"),
    [
        ({"quality": 89}, True),
        ({"quality": 90}, False),
        ({"quality": 95, "subsampling": 420}, True),
        ({"subsampling": 444}, False),
    ],
)
def test_subsampling(server, options, halved):
    result = opened(resize(server, PHOTO, format="jpeg", **options).body)
    assert JpegImagePlugin.get_sampling(result) == (2 if halved else 0)


@pytest.mark.parametrize("output", LOSSY)
def test_more_quality_costs_bytes_and_buys_accuracy(server, output):
    files = [resize(server, PHOTO, format=output, quality=quality).body for quality in [1, 50, 100]]
    errors = [np.abs(rgba(file) - rgba(photo())).mean() for file in files]
    assert len(files[0]) < len(files[1]) < len(files[2])
    assert errors[0] > errors[1] > errors[2]


@pytest.mark.parametrize("output", LOSSY)
def test_max_bytes_gives_the_best_that_fits(server, output):
    def length(**options):
        return len(resize(server, PHOTO, format=output, **options).body)

    low, high = (length(quality=quality, max_bytes=10**6) for quality in [40, 90])
    assert length(quality=90, max_bytes=high) == high
    assert low < length(quality=90, max_bytes=high - 1) < high


@pytest.mark.parametrize("output", OUTPUTS)
def test_max_bytes_that_cannot_be_met(server, output):
    assert "max_bytes" in server.resize(PHOTO, format=output, max_bytes=30).problem(
        422, "unreachable_size"
    )


def test_max_bytes_keeps_an_animation(server):
    most = len(resize(server, ANIMATION).body) - 50
    result = resize(server, ANIMATION, max_bytes=most).body
    assert len(result) <= most
    assert opened(result).n_frames == 4


AUTO_SOURCES = {
    "photo": WRITERS["jpeg"](photo()),
    "cutout": save(cutout(), "WEBP"),
    "animation": ANIMATION,
}


@pytest.mark.parametrize(
    ("source", "accept", "expected"),
    [
        ("photo", "image/avif,image/webp,image/*,*/*;q=0.8", "avif"),
        ("photo", "image/avif", "avif"),
        ("photo", "image/webp;q=0.5, image/avif", "avif"),
        ("photo", "image/webp;q=0", "jpeg"),
        ("photo", "*/*", "jpeg"),
        ("cutout", "image/webp,image/avif", "avif"),
        ("cutout", "image/webp", "webp"),
        ("cutout", "*/*", "png"),
        ("animation", "image/avif,image/webp", "webp"),
        ("animation", "image/avif", "gif"),
        ("animation", "image/png", "gif"),
    ],
)
def test_auto(cpu, source, accept, expected):
    reply = resize(cpu, AUTO_SOURCES[source], {"Accept": accept}, format="auto")
    assert kind_of(reply) == expected
    assert "accept" in reply.headers["Vary"].lower()


@pytest.mark.parametrize(("output", "longest"), [("webp", 16_383), ("avif", 32_768)])
@pytest.mark.parametrize("is_wide", [True, False])
def test_a_side_that_the_format_cannot_hold(cpu, output, longest, is_wide):
    fitting, too_long = (
        save(photo(side, 1) if is_wide else photo(1, side), "PNG")
        for side in [longest, longest + 1]
    )
    assert str(longest) in cpu.resize(too_long, format=output).problem(413, "too_large")
    accept = {"Accept": f"image/{output}"}
    assert kind_of(resize(cpu, fitting, accept, format="auto")) == output
    assert kind_of(resize(cpu, too_long, accept, format="auto")) == "png"


def test_auto_passes_over_an_avif_of_too_many_pixels(start):
    server, accept = start("limits.avif_megapixels = 0.002"), {"Accept": "image/avif,image/webp"}
    assert kind_of(resize(server, PHOTO, accept, format="auto", width=40)) == "avif"
    assert kind_of(resize(server, PHOTO, accept, format="auto")) == "webp"


def test_the_preference_of_auto_is_a_setting(start):
    server = start('output.auto_formats = ["webp", "avif"]')
    reply = resize(server, PHOTO, {"Accept": "image/avif,image/webp"}, format="auto")
    assert kind_of(reply) == "webp"
