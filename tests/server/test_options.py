"""Options as people type them, and the refusals that name them."""

import pytest

from .samples import PHOTO, PHOTO_PART, decode, form, part


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("w=60&h=30&q=50", "width=60&height=30&quality=50"),
        ("WIDTH=60&Height=60&Fit=COVER", "width=60&height=60&fit=cover"),
        ("+width+=%2060%20&format=+PNG+", "width=60&format=png"),
        ("width=60&height=&background=&fit=&&", "width=60"),
        ("width=60&w=60", "width=60"),
        ("format=JPG&format=jpeg", "format=jpeg"),
        ("w=9&h=9&fit=cover&gravity=Centre", "w=9&h=9&fit=cover"),
        ("w=9&h=9&fit=cover&gravity=West&gravity=west", "w=9&h=9&fit=cover&gravity=west"),
        ("crop=1+2+30+40", "crop=1,2,30,40"),
        ("crop=1%2C+2%2C+30%2C+40", "crop=1,2,30,40"),
        ("padding=1+2", "padding=1,2,1,2"),
        ("padding=9&background=ff0000", "padding=9&background=red"),
        ("padding=9&background=%23F00", "padding=9&background=red"),
        ("padding=9&background=rgb(255,0,0)", "padding=9&background=red"),
        ("rotate=-90", "rotate=270"),
        *[(f"grayscale={word}", "grayscale=true") for word in ["1", "yes", "ON", "True"]],
        *[(f"grayscale={word}", "") for word in ["0", "no", "OFF", "False"]],
    ],
)
def test_spellings_of_the_same_request(cpu, typed, plain):
    one, other = (cpu.post(f"/resize?{query}", PHOTO) for query in (typed, plain))
    assert (one.status, other.status) == (200, 200), one
    assert one.body == other.body


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("widht=60", ["widht", "width"]),
        ("qualty=60", ["qualty", "quality"]),
        ("fit=squash", ["fit", "inside", "outside", "cover", "contain", "fill"]),
        ("format=bmp", ["format", "jpeg", "png", "webp", "avif", "gif", "auto"]),
        ("filter=best", ["filter", "lanczos3", "nearest"]),
        ("gravity=up", ["gravity", "north", "smart"]),
        ("flip=x", ["flip", "horizontal", "vertical", "both"]),
        ("subsampling=411", ["subsampling", "420", "444"]),
        ("metadata=all", ["metadata", "strip", "keep"]),
        ("width=60&w=61", ["width"]),
        ("crop=100,0,21,10", ["crop", "120"]),
        ("rotate=90&crop=0,0,120,80", ["crop"]),
        ("width=60&background=", ["background", "%23"]),
    ],
)
def test_a_refusal_says_what_would_do(cpu, query, words):
    detail = cpu.post(f"/resize?{query}", PHOTO).problem(400, "invalid_option")
    assert [word for word in words if word not in detail] == [], detail


BAD_VALUES = {
    "width": ["0", "-1", "16385", "1.5", "60px", "NaN", "9" * 400, "\0"],
    "height": ["0", "16385"],
    "dpr": ["0", "8.1", "inf"],
    "quality": ["0", "101"],
    "rotate": ["45", "9" * 30],
    "blur": ["-1", "101", "nan"],
    "sharpen": ["11"],
    "pixelate": ["-1"],
    "enlarge": ["maybe"],
    "gravity": ["2,0", "nan,nan"],
    "crop": ["1,2,3", "0,0,0,0", "-1,0,5,5", "4294967295,0,2,2"],
    "padding": ["1,2,3,4,5", "-1"],
    "background": ["reddish", "ééé"],
    "max_bytes": ["0", "small"],
    "preset": ["unknown"],
    "watermark": ["../settings.toml"],
}


@pytest.mark.parametrize("name", BAD_VALUES)
def test_a_bad_value_names_its_option(cpu, name):
    for value in BAD_VALUES[name]:
        assert name in cpu.resize(PHOTO, **{name: value}).problem(400, "invalid_option")


def test_the_query_and_a_form_add_up_but_may_not_disagree(cpu):
    upload = form(PHOTO_PART, part("width", "60"))
    assert cpu.resize(*upload, height=10, fit="fill").size == (60, 10)
    assert "width" in cpu.resize(*upload, width=61).problem(400, "invalid_option")


def test_explicit_options_win_over_a_preset(start):
    server = start('presets.thumb = { w = 30, height = 30, fit = "cover", format = "webp" }')
    assert server.resize(PHOTO, preset="Thumb").size == (30, 30)
    result = decode(server.resize(PHOTO, preset="thumb", width=50, format="png").body)
    assert (result.format, result.size) == ("PNG", (50, 30))
