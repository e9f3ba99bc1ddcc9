"""Moves a curve onto the best edge near it."""

import numpy as np

from weldgauge.arrays import Array
from weldgauge.kernels import edges
from weldgauge.kernels.path import ClosedPath
from weldgauge.pool import curves


class Snap:
    """Chooses one offset along each normal: strong in `edge`, smooth, and near the curve."""

    def __init__(self, prior: Array, stiffness: float, smoothing: float) -> None:
        """`prior` is added to the score of each offset. Its two ends are never chosen."""
        self._prior = prior.astype(np.float32)
        self._prior[[0, -1]] = -1e3
        self._path = ClosedPath(stiffness * np.arange(5) ** 2)
        self._smoothing = smoothing

    def __call__(self, edge: Array, score: Array) -> tuple[Array, Array]:
        """Each row's column, and the same to a fraction, counted from the middle column.

        The path follows `score`; the fraction comes from the peak of `edge`, which is not clipped.
        """
        columns = self._path(score + self._prior)
        exact = edges.summits(edge, columns) - (edge.shape[1] - 1) / 2
        return columns, curves.smooth(exact, self._smoothing)
