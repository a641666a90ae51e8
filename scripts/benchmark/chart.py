"""A bar chart, as SVG, of each row's speed as a multiple of libvips's."""

from html import escape

from benchmark import tables
from benchmark.results import Row

WIDTH, LABELS, BARS, TOP, PITCH = 860, 330, 450, 64, 26
INK, BAR, TARGET = "#24292f", "#2f7ed8", "#d9480f"


def draw(rows: list[Row]) -> str | None:
    """None if no row was measured beside libvips."""
    bars = [(row, ratio) for row in rows if (ratio := tables.ratio(row))]
    if not bars:
        return None
    scale = BARS / max(max(ratio, row.get("target_ratio", 1)) for row, ratio in bars)
    bottom = TOP + PITCH * len(bars)
    shapes = [
        f'<rect width="{WIDTH}" height="{bottom + 16}" fill="#fff"/>',
        _text(16, 26, "Speed as a multiple of libvips's on the same host", 'font-weight="bold"'),
        _text(16, 46, "The dashed line is libvips; orange marks are the targets."),
    ]
    for n, (row, ratio) in enumerate(bars):
        y, target = TOP + n * PITCH, row.get("target_ratio", 0)
        label = f"{tables.number(ratio)}x" + (" (failed)" if row["failures"] else "")
        shapes.append(_text(LABELS - 10, y + 15, row["title"], 'text-anchor="end"'))
        shapes.append(_box(LABELS, y + 2, ratio * scale, 18, BAR))
        if target:
            shapes.append(_box(LABELS + target * scale - 1, y, 2, 22, TARGET))
        shapes.append(_text(LABELS + max(ratio, target, 1) * scale + 8, y + 15, label))
    line = f"M{LABELS + scale:.1f} {TOP - 4}V{bottom}"
    shapes.append(f'<path d="{line}" stroke="{INK}" stroke-dasharray="3 3"/>')
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 16}" '
        f'width="{WIDTH}" font-family="sans-serif" font-size="13" fill="{INK}">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {attributes}>{escape(words)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'
