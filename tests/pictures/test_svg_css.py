"""SVG with custom properties and the newer colours. The expected colours are Chromium's."""

import pytest

from .checks import assert_color, assert_grid, render
from .drawing import BLACK, BLUE, CLEAR, GREEN, RED
from .files import svg
from .test_svg import data_url, image

R, G, B = "#c82828", "#28aa3c", "#283cc8"


def rect(attributes=""):
    return f'<rect width="48" height="32" {attributes}/>'


def styled(sheet, content=None):
    return f"<style>{sheet}</style>{content or rect()}"


def group(style, content):
    return f'<g style="{style}">{content}</g>'


INKED = rect('fill="var(--ink)"')
INKED_OR_RED = rect(f'fill="var(--ink, {R})"')
CYCLE = f"--ink: var(--a, {B}); --a: var(--ink, {G})"
DOUBLING = "--n0: x;" + "".join(f"--n{n + 1}: var(--n{n}) var(--n{n});" for n in range(60))
CHAIN = "".join(f"--n{n}: var(--n{n + 1});" for n in range(20_000))

# Each of these paints the whole picture red.
VARIABLES = {
    "on the root": styled(f":root {{ --ink: {R} }} rect {{ fill: var(--ink) }}"),
    "in an attribute": group(f"--ink: {R}", INKED),
    "in a style attribute": rect(f'style="fill: VAR( --ink ); --ink: {R}"'),
    "unused": rect(f'style="--unused: 1; fill: {R}"'),
    "overridden inside": group(f"--ink: {B}", group(f"--ink: {R}", INKED)),
    "not from a sibling": group(f"--ink: {B}", "") + INKED_OR_RED,
    "case matters": group(f"--ink: {R}; --Ink: {B}", INKED),
    "specificity": styled(f":root {{ --ink: {R} }} svg {{ --ink: {B} }}", INKED),
    "important": styled(f"g {{ --ink: {R} !important }}", group(f"--ink: {B}", INKED)),
    "nested fallbacks": rect('style="fill: var(--a, var(--b, rgb(200, 40, 40)))"'),
    "part of a colour": group("--rgb: 200 40 40", rect('style="fill: rgb(var(--rgb)/100%)"')),
    "resolved where declared": group(f"--a: {R}; --ink: var(--a)", group(f"--a: {B}", INKED)),
    "initial": group(f"--ink: {B}", group("--ink: initial", INKED_OR_RED)),
    "inherit": group(f"--ink: {R}", group("--ink: inherit", INKED)),
    "undefined inherits": group(f"fill: {R}", rect(f'fill="{B}" style="fill: var(--no)"')),
    "wrong type inherits": group(f"fill: {R}; --ink: 2px", rect('style="fill: var(--ink)"')),
    "cycle": group(CYCLE, INKED_OR_RED),
    "doubling": group(DOUBLING + "--ink: var(--n60)", INKED_OR_RED),
    "comments and imports": styled(f"@import 'a;b'; /* }} */ * {{ --ink: /* ; */ {R} }}", INKED),
    "light scheme": styled(
        f"@media (prefers-color-scheme: light) {{ :root {{ --ink: {R} }} }}"
        f"@media (prefers-color-scheme: dark) {{ :root {{ --ink: {B} }} }}",
        INKED,
    ),
    "a length": group(
        "--wide: 99px", f'<path d="M0 16H48" stroke="{R}" stroke-width="var(--wide)"/>'
    ),
    "a gradient": group(
        f"--stop: {R}; --ink: url(#g)",
        '<linearGradient id="g"><stop style="stop-color: var(--stop)"/></linearGradient>' + INKED,
    ),
    "a use in a use": f'<defs><g id="a">{INKED}</g><use id="b" href="#a"/></defs>'
    + group(f"--ink: {R}", '<use xlink:href="#b"/>'),
    "a use in its own target": f'<g id="a" style="--ink: {R}">{INKED}'
    + group(f"--ink: {B}", '<use href="#a"/>')
    + "</g>",
    "beside markup": group(f"--ink: {R}", '<desc a="&quot;&lt;">&amp;&lt;]]&gt;</desc>' + INKED),
    "an embedded drawing": image(data_url("image/svg+xml", svg(INKED_OR_RED))),
}

COLORS = {
    "oklab(0.6 -0.1 0.05)": (67, 147, 96),
    "OKLCH(70% 0.1 200deg)": (64, 177, 183),
    "oklch(0.7 0.35 150)": (0, 208, 0),
    "lab(50% 40 -20)": (171, 90, 154),
    "lch(60 30 none)": (193, 124, 146),
    "hwb(200 20% 30%)": (51, 136, 179),
    "hsl(120 50 40)": (51, 153, 51),
    "hsl(0.5turn 50% 40% / 50%)": (51, 153, 153, 128),
    "rgb(200 50% 0 / 50%)": (200, 128, 0, 128),
    "rgba(200, 40, 40, 50%)": (200, 40, 40, 128),
    "color(display-p3 0.7 0.3 0.2)": (193, 68, 42),
    "color(srgb-linear 0.5 0.2 0.1)": (188, 124, 89),
    "rgb(from #c82828 b r g)": (40, 200, 40),
    "light-dark(rgb(1, 2, 3), white)": (1, 2, 3),
    "color-mix(in srgb, red 25%, blue)": (64, 0, 191),
    "color-mix(in srgb, 20% red, blue 30%)": (102, 0, 153, 128),
    "color-mix(in oklab, currentColor, transparent)": (40, 60, 200, 128),
    "color-mix(in oklch, #c82828, white)": (237, 155, 146),
    "color-mix(in hsl, red, blue)": (255, 0, 255),
    "color-mix(in hsl longer hue, red, blue)": (0, 255, 0),
}

NEW_RED = "color(srgb 0.784 0.157 0.157)"
FILTERED = rect('filter="url(#f)"')
PROPERTIES = {
    "stroke": f'<path d="M0 16H48" stroke-width="99" stroke="{NEW_RED}"/>',
    "color": group(f"color: {NEW_RED}", rect('fill="currentColor"')),
    "stop-color": f'<linearGradient id="g"><stop stop-color="{NEW_RED}"/></linearGradient>'
    + rect('fill="url(#g)"'),
    "flood-color": f'<filter id="f"><feFlood flood-color="{NEW_RED}"/></filter>' + FILTERED,
    "a paint's fallback": rect(f'fill="url(#none) {NEW_RED}"'),
    "a shadow": rect(f'x="-24" style="filter: drop-shadow(24px 0 {NEW_RED})"'),
    "after an invalid one": styled(f"rect {{ fill: {NEW_RED}; fill: oklab(wrong) }}"),
}


@pytest.mark.parametrize("case", VARIABLES)
def test_custom_properties(cpu, case):
    assert_color(render(cpu, svg(VARIABLES[case])), RED)


def test_each_use_gives_its_own_values(cpu):
    symbol = '<symbol id="s"><rect width="12" height="32" fill="var(--ink)"/></symbol>'
    uses = [
        f'<use href="#s" x="{12 * place}" style="{style}"/>'
        for place, style in enumerate([f"--ink: {R}", "", f"--ink: {B}", "--ink: none"])
    ]
    file = svg(group(f"--ink: {G}", symbol + "".join(uses)))
    assert_grid(render(cpu, file), [[RED, GREEN, BLUE, CLEAR]])


def test_a_very_long_chain_is_invalid(cpu):
    file = svg(group(f"--ink: var(--n0); {CHAIN}", INKED))
    assert_color(render(cpu, file), BLACK)


def test_a_variable_changes_nothing_else(cpu):
    content = styled(
        f".a > text {{ font: bold 14px serif; fill: {B} }} #p {{ stroke: {G} !important }}",
        '<g class="a" opacity="0.8"><text y="14" xml:space="preserve">a  &amp;<tspan>b</tspan>'
        '</text></g><path id="p" d="M4 20 30 28" style="stroke: red; stroke-width: 3"/>'
        '<use xlink:href="#p" x="12"/>',
    )
    plain = render(cpu, svg(content))
    assert plain[..., 3].any()
    assert (render(cpu, svg(group("--unused: 1", content))) == plain).all()


@pytest.mark.parametrize("color", COLORS)
def test_colors(cpu, color):
    file = svg(rect(f'color="{B}" fill="{color}"'))
    assert_color(render(cpu, file), COLORS[color], 2)


@pytest.mark.parametrize("name", PROPERTIES)
def test_a_new_color_in_each_property(cpu, name):
    assert_color(render(cpu, svg(PROPERTIES[name]))[16, 36], RED, 2)
