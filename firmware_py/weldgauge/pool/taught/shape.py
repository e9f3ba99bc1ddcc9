"""Landmarks: the same points on every outline, however it was drawn."""

import numpy as np

from weldgauge.arrays import Array, Points
from weldgauge.kernels import curve

LANDMARKS = 36
"""Every third one is one of the paper's twelve."""
_ANGLES = np.arange(LANDMARKS) * (2 * np.pi / LANDMARKS)
_RAYS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def landmarks(outline: Points, axes: Array) -> Points:
    """Where evenly spread rays meet the outline once it is squeezed into a square.

    They run clockwise in the picture from one flank, and the curve through them has the
    outline's width and length. `axes` are the directions across and along the travel.
    """
    turned = outline @ axes.T
    low, size = turned.min(axis=0), np.ptp(turned, axis=0)
    square = curve.resample((turned - low) / size, 400)
    x, y = (square - square.mean(axis=0)).T
    marks = _RAYS * np.interp(_ANGLES, np.arctan2(y, x), np.hypot(x, y), period=2 * np.pi)[:, None]
    drawn = outline_through(marks)
    return np.asarray((low + (marks - drawn.min(axis=0)) / np.ptp(drawn, axis=0) * size) @ axes)


def outline_through(marks: Points) -> Points:
    """The landmarks, with a point on a cubic between each two."""
    ring = np.concatenate([marks[-1:], marks, marks[:2]])
    between = (9 * (ring[1:-2] + ring[2:-1]) - ring[:-3] - ring[3:]) / 16
    return np.concatenate([marks, between], axis=1).reshape(-1, 2)
