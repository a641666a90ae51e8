"""The operations, worked out from their definitions in floating point.

Each takes and gives an RGBA array of levels from 0 to 255, whose alpha is not premultiplied.
"""

import numpy as np

from .drawing import linear

REC_709_LUMA = [0.2126, 0.7152, 0.0722]


def lanczos3(distance):
    return np.where(distance < 3, np.sinc(distance) * np.sinc(distance / 3), 0)


def mitchell(distance):
    """Mitchell and Netravali's cubic, with B and C of one third."""
    near = np.polyval([7, -12, 0, 16 / 3], distance)
    far = np.polyval([-7 / 3, 12, -20, 32 / 3], distance)
    return np.select([distance < 1, distance < 2], [near, far]) / 6


def scale(pixels, size, response=lanczos3):
    def weights(length, count):
        widening = max(length / count, 1)
        return response(_distances(length, count) / widening)

    return _filtered(pixels, weights(pixels.shape[0], size[1]), weights(pixels.shape[1], size[0]))


def sample(pixels, size):
    """Interpolates between the nearest pixels, however far the picture shrinks."""

    def weights(length, count):
        return (1 - _distances(length, count)).clip(0)

    return _filtered(pixels, weights(pixels.shape[0], size[1]), weights(pixels.shape[1], size[0]))


def scale_in_linear_light(pixels, size):
    scaled = scale(_with_color(pixels, 255 * linear(pixels[..., :3])), size)
    light = scaled[..., :3] / 255
    levels = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    return _with_color(scaled, 255 * levels)


def blur(pixels, sigma):
    """A Gaussian. Beyond an edge, the edge's pixels repeat."""
    reach = int(np.ceil(5 * sigma))
    extended = np.pad(pixels, [(reach, reach), (reach, reach), (0, 0)], "edge")

    def weights(length):
        distances = np.arange(length)[:, None] - np.arange(-reach, length + reach)
        return np.exp(-(distances**2) / (2 * sigma**2))

    return _filtered(extended, weights(pixels.shape[0]), weights(pixels.shape[1]))


def sharpen(pixels, sigma):
    """An unsharp mask: adds to the colours what a blur takes from them."""
    detail = pixels[..., :3] - blur(pixels, sigma)[..., :3]
    return _with_color(pixels, (pixels[..., :3] + detail).clip(0, 255))


def pixelate(pixels, side):
    """The mean of each block, counted from the top left."""

    def weights(length):
        blocks = np.arange(length) // side
        return blocks[:, None] == blocks

    return _filtered(pixels, weights(pixels.shape[0]), weights(pixels.shape[1]))


def grayscale(pixels):
    return _with_color(pixels, np.dstack([pixels[..., :3] @ REC_709_LUMA] * 3))


def pad(pixels, length, background):
    """The background also lies under the picture."""
    over = np.pad(_premultiplied(pixels), [(length, length), (length, length), (0, 0)])
    under = _premultiplied(np.array([[background]]))
    return _straight(over + under * (1 - over[..., 3:] / 255))


def _distances(length, count):
    """From the middle of each of `count` results to that of each of `length` source pixels."""
    middles = (np.arange(count) + 0.5) * length / count
    return np.abs(middles[:, None] - (np.arange(length) + 0.5))


def _filtered(pixels, down, across):
    """`down` and `across` have a row of weights for each result, which are scaled to sum to one."""
    down = down / down.sum(axis=1, keepdims=True)
    across = across / across.sum(axis=1, keepdims=True)
    sums = np.einsum("yi,xj,ijc->yxc", down, across, _premultiplied(pixels), optimize=True)
    return _straight(sums).clip(0, 255)


def _with_color(pixels, color):
    return np.dstack([color, pixels[..., 3]])


def _premultiplied(pixels):
    return _with_color(pixels, pixels[..., :3] * (pixels[..., 3:] / 255))


def _straight(pixels):
    return _with_color(pixels, pixels[..., :3] * 255 / np.maximum(pixels[..., 3:], 1e-9))
