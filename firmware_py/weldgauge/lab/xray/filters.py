"""Small steps that finding the weld and finding its indications share."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from weldgauge.arrays import Array, Image


def shrunk(picture: Image, factor: float) -> Image:
    size = [max(round(side / factor), 1) for side in picture.shape[1::-1]]
    return picture if factor == 1 else cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def median(values: Array) -> Array:
    """Along the last axis, passing over NaNs; far quicker than NumPy's own."""
    count = np.isfinite(values).sum(axis=-1, keepdims=True)
    middle = np.concatenate([(count - 1) // 2, count // 2], axis=-1)
    return np.asarray(np.take_along_axis(np.sort(values), middle, -1).mean(axis=-1))


def running_median(values: Array, reach: int) -> Array:
    """Of each value and `reach` on either side, along the last axis."""
    padding = [(0, 0)] * (values.ndim - 1) + [(reach, reach)]
    padded = np.pad(values, padding, constant_values=np.nan)
    return median(sliding_window_view(padded, 2 * reach + 1, axis=-1))
