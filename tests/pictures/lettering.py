"""Text as Pillow sets it in the Noto fonts, and how alike two pieces of lettering are."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

# Set so many times larger and then reduced, the letters are free of hinting.
FINENESS = 4


def typeset(runs, size, *, shaped=True):
    """The ink, from 0 to 255, of `(script, text)` runs that stand from left to right."""
    layout = ImageFont.Layout.RAQM if shaped else ImageFont.Layout.BASIC
    em = FINENESS * size
    page = Image.new("L", (20 * em, 3 * em))
    x = em
    for script, text in runs:
        name = f"NotoSans{script.removeprefix('Latin')}-Regular.ttf"
        font = ImageFont.truetype(name, em, layout_engine=layout)
        assert font.layout_engine == layout, "Pillow needs libfribidi to shape text"
        ImageDraw.Draw(page).text((x, 2 * em), text, 255, font, anchor="ls")
        x += font.getlength(text)
    return np.asarray(page.reduce(FINENESS))


def bounds(ink):
    """The left, top, right and bottom of what is mostly ink. The last two lie just outside it."""
    rows, columns = np.nonzero(ink > 127)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def cropped(ink):
    left, top, right, bottom = bounds(ink)
    return ink[top:bottom, left:right]


def lines(ink):
    """Each band of rows that has ink in it."""
    edges = np.flatnonzero(np.diff(ink.any(axis=1), prepend=False, append=False))
    return [ink[top:bottom] for top, bottom in edges.reshape(-1, 2)]


def likeness(one, other):
    """The correlation of the two, slightly blurred, where they overlap best. At most 1."""
    inks = [cropped(one), cropped(other)]
    shape = np.add(inks[0].shape, inks[1].shape) + 16
    first, second = (_softened(ink) for ink in inks)
    products = np.fft.irfft2(np.fft.rfft2(first, shape) * np.fft.rfft2(second, shape).conj(), shape)
    return products.max() / (np.linalg.norm(first) * np.linalg.norm(second))


def _softened(ink):
    picture = Image.fromarray(np.pad(ink, 4).astype(np.uint8))
    return np.asarray(picture.filter(ImageFilter.GaussianBlur(1)), float)
