"""Closed curves, as rows of points."""

from functools import cache

import cv2
import numpy as np

from weldgauge.arrays import Array, Points


def hull(curve: Points) -> Points:
    """The convex hull, running clockwise in the picture."""
    return cv2.convexHull(curve.astype(np.float32)).reshape(-1, 2).astype(float)


def smooth(values: Array, sigma: float) -> Array:
    """Smooth round the curve over about `sigma` points, without shrinking it as a blur would."""
    return np.asarray(_smoother(len(values), sigma) @ values)


@cache
def _smoother(count: int, sigma: float) -> Array:
    gain = np.exp(-2 * (np.pi * sigma * np.fft.rfftfreq(count)) ** 2)
    return np.fft.irfft(np.fft.rfft(np.eye(count)) * gain * (2 - gain), count)


def overlap(first: Points, second: Points) -> float:
    """The area that two curves share, over the area that either covers."""
    both = np.concatenate([first, second])
    scale = 400 / np.ptp(both, axis=0)
    masks = np.zeros((2, 401, 401), np.uint8)
    for mask, curve in zip(masks, (first, second), strict=True):
        cv2.fillPoly(mask, [np.rint((curve - both.min(axis=0)) * scale).astype(np.int32)], 1)
    return float(masks.all(axis=0).sum() / masks.any(axis=0).sum())
