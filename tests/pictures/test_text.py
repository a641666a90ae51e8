"""Text is shaped, wrapped and placed, stays plain, and is not for strangers to write."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from service import Server

from .checks import assert_alike, assert_color, frames, render, resize, rgba
from .drawing import BLACK, BLUE, CLEAR, RED, WHITE, animate, flat, save
from .lettering import bounds, cropped, likeness, lines, typeset

SIZE = 48
# The same lettering reaches this likeness, and other lettering does not.
SAME = 0.96
SLATE = save(flat(BLACK, 200, 100), "PNG")
KEY = {"Authorization": "Bearer key"}


def ink(server, text, canvas=(640, 160), **options):
    """How much of each pixel the text covers, from 0 to 255."""
    options = {"text_size": SIZE, "text_gravity": "center"} | options
    return render(server, save(flat(BLACK, *canvas), "PNG"), text=text, **options)[..., 0]


def latin(text, size=SIZE):
    return typeset([("Latin", text)], size)


@pytest.mark.parametrize(
    ("script", "text"),
    [
        pytest.param("Arabic", "مستشفى", id="joining"),
        pytest.param("Arabic", "السلام", id="lam and alef"),
        pytest.param("Hebrew", "שלום עולם", id="right to left"),
        pytest.param("Devanagari", "किताब", id="a vowel before its consonant"),
        pytest.param("Devanagari", "क्षत्रिय", id="conjuncts"),
        pytest.param("Devanagari", "धर्म", id="reph"),
        pytest.param("Bengali", "কোথায়", id="a vowel around its consonant"),
        pytest.param("Tamil", "கொடு", id="Tamil"),
    ],
)
def test_shaping(server, script, text):
    written = ink(server, text)
    assert likeness(written, typeset([(script, text)], SIZE)) > SAME
    assert likeness(written, typeset([(script, text)], SIZE, shaped=False)) < SAME


@pytest.mark.parametrize("text", ["AVATAR office", "Ærø, Ελλάδα, Київ", "Vie\u0323\u0302t"])
def test_kerning_and_accents(server, text):
    assert likeness(ink(server, text), latin(text)) > SAME


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("one שלום עולם two", [("Latin", "one "), ("Hebrew", "שלום עולם"), ("Latin", " two")]),
        ("שלום one עולם", [("Hebrew", "עולם"), ("Latin", " one "), ("Hebrew", "שלום")]),
        ("שנת 1948", [("Latin", "1948 "), ("Hebrew", "שנת")]),
        (
            "שלום (עולם)!",
            [("Latin", "!("), ("Hebrew", "עולם"), ("Latin", ") "), ("Hebrew", "שלום")],
        ),
    ],
    ids=["in English", "in Hebrew", "a number", "mirrored brackets"],
)
def test_mixed_directions(server, text, runs):
    written = ink(server, text)
    assert likeness(written, typeset(runs, SIZE)) > SAME
    assert likeness(written, typeset(runs[::-1], SIZE)) < SAME


@pytest.mark.parametrize("text", ["<b>Hi</b>", "&amp; &#65;", "%41 + {0} \\n", "</text><g/>"])
def test_markup_stays_text(server, text):
    assert likeness(ink(server, text), latin(text)) > SAME


def test_by_default_it_is_white_and_24_pixels_at_the_bottom(server):
    stated = {"text_size": 24, "text_color": "white", "text_gravity": "south"}
    assert_alike(render(server, SLATE, text="Hi"), render(server, SLATE, text="Hi", **stated))


@pytest.mark.parametrize(
    ("options", "em"),
    [({"text_size": 20}, 20), ({"text_size": 100}, 100), ({"text_size": 20, "dpr": 3}, 60)],
    ids=str,
)
def test_its_size_is_the_em(server, options, em):
    expected = cropped(latin("HELM", em)).shape
    assert cropped(ink(server, "HELM", **options)).shape == pytest.approx(expected, abs=1.5)


@pytest.mark.parametrize(
    ("gravity", "share_x", "share_y"),
    [
        ("northwest", 0, 0),
        ("north", 0.5, 0),
        ("northeast", 1, 0),
        ("west", 0, 0.5),
        ("center", 0.5, 0.5),
        ("east", 1, 0.5),
        ("southwest", 0, 1),
        ("south", 0.5, 1),
        ("southeast", 1, 1),
        ("0.25,0.75", 0.25, 0.75),
    ],
)
@pytest.mark.parametrize("text", ["HELM", "שמש"], ids=["Latin", "Hebrew"])
def test_gravity(server, text, gravity, share_x, share_y):
    written = ink(server, text, (400, 300), text_size=20, text_gravity=gravity)
    left, top, right, bottom = bounds(written)
    # Half an em is kept free, and a line is higher than its letters.
    assert left == pytest.approx(11 + share_x * (378 - (right - left)), abs=3)
    assert top == pytest.approx(17 + share_y * (266 - (bottom - top)), abs=4)


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r", "\u2028", "\u2029"], ids=ascii)
def test_a_line_break(server, line_break):
    first, second = lines(ink(server, f"ONE{line_break}שלום"))
    assert likeness(first, latin("ONE")) > SAME
    assert likeness(second, typeset([("Hebrew", "שלום")], SIZE)) > SAME


@pytest.mark.parametrize(
    ("script", "expected"),
    [("Latin", ["ONE TWO", "THREE SIX", "TEN"]), ("Hebrew", ["אחת שתיים", "שלוש ארבע", "חמש"])],
)
def test_it_wraps_between_words(server, script, expected):
    written = lines(ink(server, " ".join(expected), (310, 260)))
    for line, words in zip(written, expected, strict=True):
        assert likeness(line, typeset([(script, words)], SIZE)) > SAME


def test_a_word_wider_than_the_result_loses_no_letter(server):
    written = ink(server, "H" * 12, (200, 260))
    assert len(lines(written)) == 3
    assert written.sum() == pytest.approx(12 * ink(server, "H").sum(), rel=0.02)


@pytest.mark.parametrize(("gravity", "share"), [("west", 0), ("center", 0.5), ("east", 1)])
@pytest.mark.parametrize("letter", ["H", "ם"], ids=["Latin", "Hebrew"])
def test_lines_are_aligned_as_the_gravity_says(server, letter, gravity, share):
    written = lines(ink(server, f"{letter * 6}\n{letter}", text_gravity=gravity))
    long, short = (left + share * (right - left) for left, _, right, _ in map(bounds, written))
    assert long == pytest.approx(short, abs=1.5)


def test_text_that_is_too_long_keeps_its_beginning(server):
    written = ink(server, "FIRST\n" + "MORE\n" * 30, text_gravity="south")
    assert likeness(lines(written)[0], latin("FIRST")) > SAME


def test_stacked_marks_are_not_cut_off(server):
    text = "Ẩ\u0303g\u0323"
    assert likeness(ink(server, text), latin(text)) > SAME


@pytest.mark.parametrize(
    "control", ["\0", "\a", "\x1b", "\x1c", "\x7f", "\u200b", "\ufeff"], ids=ascii
)
def test_control_characters_show_nothing(server, control):
    assert_alike(ink(server, f"H{control}H"), ink(server, "HH"))


def test_a_tab_is_a_space(server):
    assert_alike(ink(server, "H\tH"), ink(server, "H H"))


@pytest.mark.parametrize("text", ["", " ", "\n", "\0", "\u200d", "\u202e"], ids=ascii)
def test_text_with_nothing_to_show(server, text):
    assert ink(server, text).max() == 0


@pytest.mark.parametrize(
    "text",
    [
        "\U0010ffff\ue000",
        "e" + "\u0301" * 199,
        "\ufdfd" * 200,
        "\u202b\u2067" * 99 + "a",
        "a\x1cש\x1db\x85ש",
        "👩\u200d👩\u200d👧 日本",
    ],
    ids=["no glyph", "marks", "wide", "embeddings", "paragraphs", "emoji"],
)
def test_odd_text_is_drawn_somehow(server, text):
    assert ink(server, text).max() > 0


@pytest.mark.parametrize("canvas", [(1, 1), (2, 300), (300, 2), (9, 9)])
@pytest.mark.parametrize("size", [4, 1024])
def test_tiny_results(server, canvas, size):
    assert ink(server, "Hi שלום", canvas, text_size=size).shape == canvas[::-1]


@pytest.mark.parametrize(
    ("under", "text_color", "color"),
    [
        (BLUE, "#c82828", RED),
        (BLUE, "c8282880", (120, 50, 120)),
        (BLUE, "transparent", BLUE),
        (CLEAR, "rgb(200, 40, 40)", RED),
        (CLEAR, "c8282880", (*RED, 128)),
    ],
)
def test_colour(server, under, text_color, color):
    options = {"text": "H", "text_size": 80, "text_gravity": "center"}
    cover = render(server, SLATE, **options)[..., 0]
    result = render(server, save(flat(under, 200, 100), "PNG"), text_color=text_color, **options)
    assert_color(result[cover == 255], color, 1)
    assert_color(result[cover == 0], under)


def test_its_edges_are_smooth_and_have_no_fringe(server):
    result = render(server, save(flat(CLEAR, 200, 100), "PNG"), text="Oslo", text_color="c82828")
    alpha = result[..., 3]
    assert len(np.unique(alpha)) > 50
    assert np.abs(result[alpha > 30][:, :3] - RED).max() <= 1


def test_it_comes_after_every_other_operation(server):
    options = {"rotate": 90, "flip": "horizontal", "blur": 3, "brightness": 0, "radius": 9}
    written = ink(server, "Flag", (80, 300), padding=20, background="black", **options)
    assert_alike(written, ink(server, "Flag", (340, 120)), worst=1)


@pytest.mark.parametrize("kind", ["jpeg", "webp", "avif"])
def test_a_jpeg_with_text_stays_on_the_device(server, kind):
    file = save(flat(BLACK, 400, 200), "JPEG")
    result = render(server, file, width=200, text="Sale", text_size=SIZE, format=kind)
    assert likeness(result[..., 1], latin("Sale")) > SAME


def test_every_frame_has_it(server):
    file = animate([flat(BLACK, 200, 100), flat((0, 0, 200), 200, 100)], "GIF", duration=50)
    first, second = frames(resize(server, file, text="Sale", text_size=SIZE).body)[0]
    assert likeness(first[..., 0], latin("Sale")) > SAME
    assert likeness(second[..., 0], latin("Sale")) > SAME


def test_requests_at_once_each_get_their_own(server):
    texts = [f"No. {number}" for number in range(16)]
    with ThreadPoolExecutor(8) as clients:
        together = list(clients.map(lambda text: ink(server, text, (200, 80)), texts))
    for text, written in zip(texts, together, strict=True):
        assert_alike(written, ink(server, text, (200, 80)))


@pytest.mark.parametrize("letter", ["a", "क", "𐌰"], ids=["1 byte", "3 bytes", "4 bytes"])
def test_at_most_200_characters(cpu, letter):
    assert cpu.resize(SLATE, text=letter * 200).status == 200
    assert "200" in cpu.resize(SLATE, text=letter * 201).problem(400, "invalid_option")


@pytest.mark.parametrize(
    ("option", "value"),
    [("text_size", 0), ("text_size", 1025), ("text_color", "blur"), ("text_gravity", "smart")],
)
def test_bad_values(cpu, option, value):
    assert option in cpu.resize(SLATE, text="Hi", **{option: value}).problem(400, "invalid_option")


def test_a_server_without_fonts_says_so(start, tmp_path):
    config = tmp_path / "fonts.conf"
    config.write_text(f"<fontconfig><dir>{tmp_path}</dir></fontconfig>")
    server = start(env={"FONTCONFIG_FILE": str(config)})
    assert "font" in server.resize(SLATE, text="Hi").problem(400, "invalid_option")
    assert_color(render(server, SLATE), BLACK)


@pytest.fixture(scope="module")
def site(device, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "slate.png").write_bytes(SLATE)
    (folder / "mark.png").write_bytes(save(flat(BLUE, 200, 100), "PNG"))
    public = f'location = "{folder}", public = true'
    settings = f"""
        auth.api_keys = ["key"]
        watermarks.cover = {{ file = "mark.png" }}
        presets.credit = {{ text = "Ours" }}
        [sources]
        open = {{ {public} }}
        narrow = {{ {public}, allowed_options = ["width"] }}
        cards = {{ {public}, allowed_options = ["text"] }}
        credited = {{ {public}, preset = "credit" }}
    """
    with Server(folder, settings, device=device) as server:
        yield server.wait_until_ready()


def shown(reply):
    assert reply.status == 200, reply
    return rgba(reply.body)


def test_it_lies_over_the_watermark(site):
    result = render(site, SLATE, headers=KEY, watermark="cover", text="H", text_size=60)
    assert_color(result[0, 0], BLUE)
    assert_color(result.max(axis=(0, 1)), WHITE)


@pytest.mark.parametrize("source", ["open", "narrow"])
def test_a_stranger_cannot_write_on_a_public_source(site, source):
    path = f"/image/{source}/slate.png?text=Hi"
    assert_alike(shown(site.get(path, KEY)), render(site, SLATE, headers=KEY, text="Hi"))
    assert "text" in site.get(path).problem(403, "forbidden")


def test_a_source_can_allow_it_by_name(site):
    for text in ["Hi", "hi", "Ho"]:
        expected = render(site, SLATE, headers=KEY, text=text)
        assert_alike(shown(site.get("/image/cards/slate.png", text=text)), expected)


@pytest.mark.parametrize("path", ["credited/slate.png", "open/slate.png?preset=credit"])
def test_a_preset_may_hold_it(site, path):
    assert_alike(shown(site.get(f"/image/{path}")), render(site, SLATE, headers=KEY, text="Ours"))
    site.get(f"/image/{path}", text="Theirs").problem(403, "forbidden")


@pytest.mark.parametrize("query", ["text_color=transparent", "text_size=4"])
def test_a_stranger_cannot_hide_the_text_of_a_preset(site, query):
    site.get(f"/image/credited/slate.png?{query}").problem(403, "forbidden")
