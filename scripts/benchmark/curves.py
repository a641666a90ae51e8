"""Bytes against SSIMULACRA2, and how two encoders compare at equal scores."""

import io
import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.interpolate import PchipInterpolator
from ssimulacra2 import compute_ssimulacra2

from harness.program import MeasurementError

# Two curves are compared only if they share this many points of the score.
LEAST_OVERLAP = 5


@dataclass(frozen=True)
class Point:
    score: float
    size: int


Curve = list[Point]


def point(source: bytes, result: bytes) -> Point:
    return Point(float(compute_ssimulacra2(io.BytesIO(source), io.BytesIO(result))), len(result))


def size_ratio(curve: Curve, other: Curve) -> float:
    """The geometric mean of `curve`'s bytes over `other`'s, across the scores that both reach."""
    curve, other = _rising(curve), _rising(other)
    lowest = max(curve[0].score, other[0].score)
    highest = min(curve[-1].score, other[-1].score)
    if highest - lowest < LEAST_OVERLAP:
        raise MeasurementError("two encoders' scores hardly overlap")
    scores = np.linspace(lowest, highest, 200)
    return math.exp(np.mean(_log_size(curve)(scores) - _log_size(other)(scores)))


def _rising(curve: Curve) -> Curve:
    if any(later.score <= earlier.score for earlier, later in pairwise(curve)):
        raise MeasurementError("a higher quality did not give a higher score")
    return curve


def _log_size(curve: Curve) -> PchipInterpolator:
    return PchipInterpolator([it.score for it in curve], [math.log(it.size) for it in curve])
