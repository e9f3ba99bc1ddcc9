"""Bilinear resizing of grey pictures."""

import numpy as np

from weldgauge.arrays import Image
from weldgauge.kernels import _resize


def resized(image: Image, width: int, height: int, fine: bool = False) -> Image:
    """With `fine`, each pixel is the mean of 2x2 samples. Takes uint8, uint16 or float32."""
    if image.ndim != 2 or not image.size or min(width, height) < 1:
        raise ValueError(f"cannot make {width}x{height} of {image.shape}")
    if image.strides[1] != image.itemsize:
        image = image.copy()
    samples, out = 1 + fine, np.empty((height, width), image.dtype)
    columns = np.empty(samples * width, np.int32)
    work = np.empty((4, max(image.shape[1] + 1, 2 * len(columns))), np.float32)
    _resize.resize(image, samples, columns, work, out)
    return out
