"""Closed curves of a hundred points or so, on which each NumPy call costs more than its work."""

from typing import NamedTuple

import numpy as np

from weldgauge.arrays import Array, Points
from weldgauge.kernels import _curve


class Summary(NamedTuple):
    mean: float
    low: float
    high: float


def _checked(curve: Points) -> Points:
    if curve.ndim != 2 or curve.shape[1] != 2 or not len(curve):
        raise ValueError(f"expected rows of x, y: {curve.shape}")
    return np.asarray(curve, float)


def size(curve: Points) -> tuple[float, float]:
    """Perimeter and area."""
    return _curve.size(_checked(curve))


def resample(curve: Points, count: int) -> Points:
    """Points at equal distances round the curve."""
    _curve.resample(_checked(curve), out := np.empty((count, 2)))
    return out


def normals(curve: Points, reach: int = 1) -> Points:
    """Unit normals to chords `reach` points each way: outward if the curve runs clockwise."""
    _curve.normals(_checked(curve), abs(reach), out := np.empty(curve.shape))
    return out


def ends(values: Array) -> tuple[float, float]:
    """The least and the greatest of a row of float64."""
    return _curve.ends(values)


def extent(values: Array) -> float:
    low, high = _curve.ends(values)
    return high - low


def flanks(across: Array, share: float, *values: Array) -> list[list[Summary]]:
    """Each row of values, over the points within this share of the width of either end."""
    rows = np.array(values, float)
    if rows.shape[1:] != across.shape:
        raise ValueError("expected a value for each point")
    _curve.flanks(across, share, rows, out := np.empty((2, len(rows), 3)))
    return [[Summary(*each) for each in side] for side in out.tolist()]
