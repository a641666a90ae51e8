"""A bar chart, as SVG, of each row's speed as a multiple of libvips's."""

from benchmark import svg, tables
from benchmark.results import Row

LABELS, BARS, TOP, PITCH = 330, 450, 64, 26
BAR, TARGET = "#2f7ed8", "#d9480f"


def draw(rows: list[Row]) -> str | None:
    """None if no row was measured beside libvips."""
    bars = [(row, ratio) for row in rows if (ratio := tables.ratio(row))]
    if not bars:
        return None
    scale = BARS / max(max(ratio, row.get("target_ratio", 1)) for row, ratio in bars)
    bottom = TOP + PITCH * len(bars)
    shapes = []
    for n, (row, ratio) in enumerate(bars):
        y, target = TOP + n * PITCH, row.get("target_ratio", 0)
        label = tables.multiple(ratio) + (" (failed)" if row["failures"] else "")
        shapes.append(svg.text(LABELS - 10, y + 15, row["title"], 'text-anchor="end"'))
        shapes.append(svg.box(LABELS, y + 2, ratio * scale, 18, BAR))
        if target:
            shapes.append(svg.box(LABELS + target * scale - 1, y, 2, 22, TARGET))
        shapes.append(svg.text(LABELS + max(ratio, target, 1) * scale + 8, y + 15, label))
    line = f"M{LABELS + scale:.1f} {TOP - 4}V{bottom}"
    shapes.append(f'<path d="{line}" stroke="{svg.INK}" stroke-dasharray="3 3"/>')
    return svg.document(
        bottom + 16,
        "Speed as a multiple of libvips's on the same host",
        "The dashed line is libvips; orange marks are the targets.",
        shapes,
    )
