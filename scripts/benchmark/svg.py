"""The shapes that the charts are drawn with."""

from html import escape

WIDTH = 860
INK = "#24292f"


def document(height: float, title: str, subtitle: str, shapes: list[str]) -> str:
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
        f'width="{WIDTH}" font-family="sans-serif" font-size="13" fill="{INK}">'
    )
    page = box(0, 0, WIDTH, height, "#fff")
    heading = [text(16, 26, title, 'font-weight="bold"'), text(16, 46, subtitle)]
    return "\n".join([opening, page, *heading, *shapes, "</svg>\n"])


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{colour}"/>'


def dot(x: float, y: float, radius: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{colour}"/>'
