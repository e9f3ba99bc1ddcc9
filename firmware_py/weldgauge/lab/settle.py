"""Settling a network's key points onto the fusion lines, at the picture's full resolution.

Fusion depth extrapolates a parabola to the centre of the groove, which multiplies an error in its
bulge about fivefold, so every row of the line has to count. Each row is matched to the mean
profile across the line. That corrects the line's shape, and leaves to the network the question
of where in a blurred edge the labels put it.
"""

from itertools import pairwise

import cv2
import numpy as np
from numpy.polynomial import Polynomial

from weldgauge.arrays import Array, Points

_REACH = 0.04  # each way across the line, in weld widths
_MAX_MOVE = 0.01  # in weld widths


def settle(grey: Array, line: Points, weld_px: float) -> Points:
    """One side's key points, from the top down. `grey` is float32."""
    passes = [line[at : at + 5] for at in range(0, len(line) - 1, 4)]
    first = [Polynomial.fit(one[:, 1], one[:, 0], 2).convert() for one in passes]
    curves, line = list(first), line.copy()
    for _ in range(4):
        rows = [np.arange(top, bottom) for top, bottom in pairwise(line[::4, 1])]
        for index, shifts in enumerate(_shifts(grey, curves, rows, _REACH * weld_px)):
            moved = curves[index] + Polynomial.fit(rows[index], shifts, 2).convert()
            change = (moved - first[index])(passes[index][1:4, 1])
            if np.abs(change).max() < _MAX_MOVE * weld_px:
                curves[index] = moved
        for index in range(1, len(curves)):
            # A junction is where two lines cross.
            roots, y = (curves[index] - curves[index - 1]).roots(), line[4 * index, 1]
            if len(near := roots[np.isreal(roots) & (abs(roots - y) < _REACH * weld_px)].real):
                line[4 * index, 1] = near[0]
    for index, (before, after) in enumerate(zip(first, curves, strict=True)):
        inner, ends = line[4 * index + 1 : 4 * index + 4], [4 * index, 4 * index + 4]
        inner[:, 0] += (after - before)(inner[:, 1])
        line[ends, 0] = after(line[ends, 1])
    return line


def _shifts(grey: Array, curves: list[Polynomial], rows: list[Array], reach: float) -> list[Array]:
    """For each pass, how far each row's edge lies to the right of the curve."""
    x = np.hstack([curve(y) for curve, y in zip(curves, rows, strict=True)])
    across, down = np.broadcast_arrays(
        x[:, None] + np.arange(-reach, reach), np.hstack(rows)[:, None]
    )
    profiles = cv2.remap(
        grey,
        across.astype(np.float32),
        down.astype(np.float32),
        cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    mean = profiles.mean(axis=0)
    slope = np.gradient(mean)
    # Generalised least squares: what varies anyway from row to row, such as grain, counts less.
    scatter = np.cov(profiles.T)
    weights = np.linalg.solve(
        scatter + (0.05 * scatter.diagonal().mean() + 1e-3) * np.eye(len(mean)), slope
    )
    shifts = (mean - profiles) @ weights / (weights @ slope + 1e-6)
    return np.split(shifts, np.cumsum([len(each) for each in rows])[:-1])
