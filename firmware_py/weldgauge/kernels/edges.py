"""What lies at one chosen place in each float32 row. A row's ends repeat beyond it."""

from typing import NamedTuple

import numpy as np

from weldgauge.arrays import Array
from weldgauge.kernels import _edges


class Qualities(NamedTuple):
    """Of an edge in each row of falls in brightness."""

    fall: Array
    """The steepest within one place of it."""
    prominence: Array
    """How far that stands above the slope six places to either side."""
    rival: Array
    """The steepest fall from 4 to 24 places further on."""
    step: Array
    """The sum of the eight falls round it."""
    sharpness: Array
    """Prominence as a share of the fall."""


def _places(rows: Array, places: Array) -> Array:
    if rows.ndim != 2 or not rows.shape[1] or places.shape != rows.shape[:1]:
        raise ValueError(f"expected a place for each row: {rows.shape}, {places.shape}")
    return np.ascontiguousarray(places, np.int32)


def summits(rows: Array, places: Array) -> Array:
    """The top of the parabola through each place and its neighbours, at most 0.6 from the place."""
    _edges.summits(rows, _places(rows, places), out := np.empty(len(rows)))
    return out


def summit(row: Array, place: int) -> float:
    return float(summits(row.astype(np.float32)[None], np.array([place]))[0])


def qualities(falls: Array, places: Array) -> Qualities:
    _edges.qualities(falls, _places(falls, places), out := np.empty((5, len(falls))))
    return Qualities(*out)
