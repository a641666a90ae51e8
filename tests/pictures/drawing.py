"""Pictures to test with, as arrays of samples."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

RED, GREEN, BLUE, YELLOW = (200, 40, 40), (40, 170, 60), (40, 60, 200), (230, 210, 50)
BLACK, WHITE = (0, 0, 0), (255, 255, 255)
CLEAR = (0, 0, 0, 0)
QUADRANTS = [[RED, GREEN], [BLUE, YELLOW]]


def flat(color, width=48, height=32):
    return np.full((height, width, len(color)), color, np.uint8)


def grid(colors, side=16, dtype=np.uint8):
    """A square of each colour."""
    return np.array(colors, dtype).repeat(side, 0).repeat(side, 1)


def quadrants(width=48, height=32):
    rows, columns = np.arange(height) * 2 // height, np.arange(width) * 2 // width
    return np.array(QUADRANTS, np.uint8)[rows][:, columns]


def photo(width=61, height=45, grain=4):
    """Soft colours with a little grain, and no symmetry. The default size fills no block."""
    y, x = np.mgrid[:height, :width]
    waves = [np.sin(x / 9 + y / 23), np.cos(x / 17 - y / 8), np.sin(x / 13 + 1) * np.cos(y / 11)]
    noise = np.random.default_rng(1).normal(0, grain, (height, width, 1))
    return (128 + 90 * np.dstack(waves) + noise).clip(0, 255).astype(np.uint8)


def cutout(width=61, height=45):
    """The photo, clear on the left, opaque on the right, and fading in between."""
    alpha = np.tile(np.linspace(-128, 383, width).clip(0, 255), (height, 1))
    return np.dstack([photo(width, height), alpha.astype(np.uint8)])


def noise(width, height, levels=range(256)):
    """One channel."""
    return np.random.default_rng(1).choice(np.array(levels, np.uint8), (height, width))


def text(color, background=WHITE):
    """Small print, whose strokes are about a pixel wide."""
    page = Image.new("RGB", (200, 96), background)
    lines = "The quick brown fox jumps over\nthe lazy dog, 0123456789 times.\n" * 3
    ImageDraw.Draw(page).text((3, 2), lines, color, ImageFont.load_default(13), spacing=2)
    return np.asarray(page)


def deep(samples):
    """The same levels in 16 bits, with low bytes that are unlike the high ones."""
    return (samples.astype(int) * 257 + np.where(samples % 255 == 0, 0, 90)).astype(np.uint16)


def linear(samples):
    """The light, from 0 to 1, of 8-bit sRGB levels."""
    levels = samples / 255
    return np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)


def save(picture, kind, **settings):
    """The file that Pillow writes of an array or an image."""
    if isinstance(picture, np.ndarray):
        picture = Image.fromarray(picture)
    file = io.BytesIO()
    picture.save(file, kind, **settings)
    return file.getvalue()


def animate(frames, kind, **settings):
    first, *rest = map(Image.fromarray, frames)
    return save(first, kind, save_all=True, append_images=rest, **settings)


def moving_square(background=BLUE, count=4):
    """Frames in which a square crosses the background by odd steps."""
    frames = [flat(background) for _ in range(count)]
    for index, frame in enumerate(frames):
        frame[3 + 5 * index :][:9, 1 + 11 * index :][:, :9] = (*RED, 255)[: len(background)]
    return frames
