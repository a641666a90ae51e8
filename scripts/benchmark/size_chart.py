"""A chart, as SVG, of each encoder's speed against the size of its files."""

import math

from benchmark import svg
from benchmark.results import Encoder
from benchmark.tables import NAMES

LEFT, RIGHT, TOP, BOTTOM = 80, 700, 76, 436
COLOURS = {"jpeg": "#d9480f", "webp": "#2b8a3e", "avif": "#2f7ed8"}
GRID = "#d8dee4"


def draw(encoders: list[Encoder]) -> str:
    rates, sizes = [it["rate"] for it in encoders], [it["size"] for it in encoders]
    powers = range(math.floor(math.log10(min(rates))), math.floor(math.log10(max(rates))) + 2)
    tenths = range(math.floor(min(sizes) * 10), math.floor(max(sizes) * 10) + 2)

    def across(size: float) -> float:
        return LEFT + (RIGHT - LEFT) * (size * 10 - tenths[0]) / (len(tenths) - 1)

    def down(rate: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (math.log10(rate) - powers[0]) / (len(powers) - 1)

    shapes = []
    for rate in (10**power for power in powers):
        shapes.append(svg.box(LEFT, down(rate), RIGHT - LEFT, 1, GRID))
        shapes.append(svg.text(LEFT - 8, down(rate) + 5, f"{rate:,g}", 'text-anchor="end"'))
    for tenth in tenths:
        x = across(tenth / 10)
        shapes.append(svg.box(x, TOP, 1, BOTTOM - TOP, GRID))
        shapes.append(svg.text(x, BOTTOM + 20, f"{tenth * 10} %", 'text-anchor="middle"'))
    for encoder in encoders:
        x, y = across(encoder["size"]), down(encoder["rate"])
        colour, label = COLOURS[encoder["file_format"]], encoder["name"]
        if "our_size" in encoder:
            shapes.append(svg.dot(x, y, 4, colour))
            shapes.append(svg.text(x + 9, y + 5, label, f'fill="{colour}"'))
        else:
            label = f"{label} {NAMES[encoder['file_format']]}"
            shapes.append(svg.dot(x, y, 7, colour))
            style = f'fill="{colour}" font-weight="bold" text-anchor="middle"'
            shapes.append(svg.text(x, y - 12, label, style))
    return svg.document(
        BOTTOM + 36,
        "Pictures a second, against size at equal SSIMULACRA2",
        "Size is a share of libjpeg-turbo's. Up and to the left is better.",
        shapes,
    )
