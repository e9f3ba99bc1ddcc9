"""Grey profiles along straight lines, and the landmark descriptor made of them."""

import numpy as np
from numpy.typing import ArrayLike

from weldgauge.arrays import Array, Image, Points
from weldgauge.kernels import _profiles
from weldgauge.kernels.scratch import Scratch


class Profiles:
    """Samples lines at `offsets` from their origins, each the mean of `sideways` parallel ones.

    Both are in lengths of the line's direction vector. Sampling is bilinear, with the picture's
    edge repeated. Results are float32, a row a line, and are overwritten by the next call.
    """

    def __init__(self, offsets: ArrayLike, sideways: ArrayLike = (0,)) -> None:
        self.offsets = np.array(offsets, np.float32).ravel()
        along, beside = np.meshgrid(self.offsets, np.array(sideways, np.float32))
        if not along.size:
            raise ValueError("a profile needs an offset and a line")
        # Padded to whole vectors, since a loop's odd end costs as much as a short profile.
        self._pattern = np.zeros((3, along.size + -along.size % 16), np.float32)
        self._pattern[:2, : along.size], self._lines = (along.ravel(), beside.ravel()), len(along)
        self._copies = {np.dtype(kind): Scratch(kind) for kind in (np.uint8, np.uint16, np.float32)}
        self._profiles, self._descriptors = Scratch(np.float32), Scratch(np.float32)

    def __call__(self, image: Image, origins: Points, directions: Points) -> Array:
        if image.dtype not in self._copies or image.ndim != 2 or min(image.shape) < 2:
            raise ValueError(f"expected a grey image of 2x2 or more: {image.dtype} {image.shape}")
        if not origins.shape == directions.shape == (len(origins), 2):
            raise ValueError("expected one x, y direction for each x, y origin")
        image = self._copies[image.dtype].contiguous(image)
        out = self._profiles.shaped(len(origins), len(self.offsets))
        _profiles.sample(image, origins, directions, self._pattern, self._lines, out)
        return out

    def describe(self, image: Image, origins: Points, directions: Points, knee: float) -> Array:
        """Each profile's rises, then its falls, with a step d counted as d / hypot(d, knee).

        A faint rim and the arc's own edge then weigh nearly the same.
        """
        if not knee > 0:
            raise ValueError("the knee must be positive")
        out = self._descriptors.shaped(len(origins), 2 * len(self.offsets) - 2)
        _profiles.describe(self(image, origins, directions), knee, out)
        return out


def weighed(descriptors: Array, matrix: Array) -> Array:
    """`descriptors @ matrix` in float32. On a few rows BLAS spends more on packing than sums."""
    if descriptors.shape[1:] != matrix.shape[:1] or len(matrix) % 2:
        raise ValueError(f"cannot weigh {descriptors.shape} by {matrix.shape}")
    out = np.zeros((len(descriptors), matrix.shape[1]), np.float32)
    _profiles.weigh(descriptors, matrix, out)
    return out
