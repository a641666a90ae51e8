"""SVG is drawn at the size asked for, loads nothing, and has limits."""

import base64
import gzip
import select
import socket

import pytest

from .checks import assert_color, assert_grid, render, resize
from .drawing import BLUE, CLEAR, QUADRANTS, RED, WHITE, flat, quadrants
from .files import WRITERS, svg

LEFT_HALF = '<rect width="24" height="32" fill="#c82828"/>'


def data_url(kind, content):
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def image(url):
    return f'<image width="48" height="32" xlink:href="{url}"/>'


def test_edges_stay_sharp_when_it_is_drawn_larger(server):
    result = render(server, svg(LEFT_HALF), width=240)
    assert result.shape[:2] == (160, 240)
    assert_color(result[:, :120], RED)
    assert result[:, 120:, 3].max() == 0


@pytest.mark.parametrize(
    ("attributes", "size"),
    [
        ('width="1in" height="36pt"', (96, 48)),
        ('width="25.4mm" height="1.27cm"', (96, 48)),
        ('viewBox="0 0 48 32"', (48, 32)),
        ('width="100%" height="100%" viewBox="0 0 48 32"', (48, 32)),
        ('width="96" viewBox="0 0 48 32"', (96, 64)),
        ('width="47.5" height="32.4"', (48, 32)),
    ],
)
def test_its_own_size(cpu, attributes, size):
    assert resize(cpu, svg(LEFT_HALF, attributes)).size == size


def test_cover_cuts_the_drawing(server):
    result = render(server, svg(LEFT_HALF), width=50, height=100, fit="cover", gravity="west")
    assert result.shape[:2] == (100, 50)
    assert_color(result, RED)


def test_a_huge_drawing_can_be_drawn_small(server):
    file = svg(LEFT_HALF, 'width="480000" height="320000" viewBox="0 0 48 32"')
    assert_grid(render(server, file, width=48), [[RED, CLEAR]])


DOCTYPE = b'<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd" [<!ENTITY ink "#c82828">]>'
ACCENTED = svg("<title>café</title>" + LEFT_HALF).decode()
WRAPPINGS = {
    "gzip": gzip.compress(svg(LEFT_HALF)),
    "byte-order mark": ACCENTED.encode("utf-8-sig"),
    "UTF-16": ACCENTED.encode("utf-16"),
    "Latin-1": b'<?xml version="1.0" encoding="iso-8859-1"?>' + ACCENTED.encode("latin-1"),
    "comment": b"\n<!-- Made by an editor -->\n" + svg(LEFT_HALF),
    "entities": DOCTYPE + svg(LEFT_HALF.replace("#c82828", "&ink;")),
    "style sheet": svg('<style>.a{fill:#c82828}</style><rect class="a" width="24" height="32"/>'),
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_as_editors_write_it(cpu, wrapping):
    assert_grid(render(cpu, WRAPPINGS[wrapping]), [[RED, CLEAR]])


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp"])
def test_an_embedded_picture_is_drawn(cpu, kind):
    file = svg(image(data_url(f"image/{kind}", WRITERS[kind](quadrants()))))
    assert_grid(render(cpu, file), QUADRANTS, 4)


@pytest.mark.parametrize("label", ["image/png", "image/svg+xml", "application/octet-stream", ""])
@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp", "svg"])
def test_an_embedded_picture_is_told_by_its_bytes(cpu, kind, label):
    file = svg(image(data_url(label, WRITERS[kind](quadrants()))))
    assert_grid(render(cpu, file), QUADRANTS, 4)


@pytest.mark.parametrize("family", ["serif", "sans-serif", "A Font That Nobody Has"])
def test_text_is_drawn(cpu, family):
    file = svg(f'<text y="26" font-size="30" font-family="{family}">Hi</text>')
    assert (render(cpu, file)[..., 3] > 128).sum() > 50


def references(url):
    """Documents that would show something if `url` were loaded."""
    return [
        svg(image(url)),
        svg(f'<use xlink:href="{url}#shape"/>'),
        svg(
            f'<filter id="f"><feImage xlink:href="{url}"/></filter>'
            '<rect width="48" height="32" filter="url(#f)"/>'
        ),
        svg(f'<style>@import url("{url}");</style>'),
        svg(image(data_url("image/svg+xml", svg(image(url))))),
    ]


@pytest.mark.parametrize("name", ["private.png", "private.svg"])
def test_no_file_is_loaded(cpu, name):
    path = cpu.folder / name
    drawing = svg('<rect id="shape" width="48" height="32"/>')
    path.write_bytes(drawing if path.suffix == ".svg" else WRITERS["png"](flat(BLUE)))
    for url in [name, path, path.as_uri()]:
        for file in references(url):
            assert_color(render(cpu, file, background="white"), WHITE)


def test_no_external_entity_is_loaded(cpu, tmp_path):
    path = tmp_path / "private.xml"
    path.write_text(LEFT_HALF)
    file = f'<!DOCTYPE svg [<!ENTITY x SYSTEM "{path.as_uri()}">]>'.encode() + svg("&x;")
    cpu.resize(file).problem(422, "broken_image")


def test_no_url_is_loaded(cpu):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/picture.png"
        for file in [*references(url), f'<!DOCTYPE svg SYSTEM "{url}">'.encode() + svg("")]:
            assert_color(render(cpu, file, background="white"), WHITE)
        assert select.select([listener], [], [], 0)[0] == []


@pytest.mark.parametrize(
    ("setting", "content"),
    [
        ("svg_elements", lambda count: "<g/>" * (count - 1)),
        ("svg_depth", lambda count: "<g>" * (count - 1) + "</g>" * (count - 1)),
        ("svg_filters", lambda count: f"<filter>{'<feOffset/>' * count}</filter>"),
    ],
)
def test_counted_limits(start, setting, content):
    server = start(f"limits.{setting} = 20")
    assert server.resize(svg(content(20))).status == 200
    assert f"limits.{setting}" in server.resize(svg(content(21))).problem(413, "too_large")


def test_drawing_time_is_limited(start):
    server = start('limits.svg_time = "200ms"')
    noise = '<filter id="f"><feTurbulence baseFrequency="0.1" numOctaves="20"/></filter>'
    file = svg(noise + '<rect width="48" height="32" filter="url(#f)"/>' * 2000)
    assert "limits.svg_time" in server.resize(file, width=600).problem(413, "too_large")


def test_very_deep_nesting(cpu):
    file = svg("<g>" * 50_000 + "</g>" * 50_000)
    assert "limits.svg_depth" in cpu.resize(file).problem(413, "too_large")


def test_references_that_multiply(cpu):
    levels = "".join(f'<g id="n{n + 1}">' + f'<use href="#n{n}"/>' * 10 + "</g>" for n in range(9))
    assert cpu.resize(svg('<rect id="n0" width="1" height="1"/>' + levels)).problem(
        413, "too_large"
    )
