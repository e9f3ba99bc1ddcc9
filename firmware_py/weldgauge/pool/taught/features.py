"""What the taught finder sees. Teaching and measuring both look through these."""

import cv2
import numpy as np

from weldgauge.arrays import Array, Image, Points
from weldgauge.kernels import curve
from weldgauge.kernels.profiles import Profiles
from weldgauge.pool.picture import log_light

WIDTH_PX = 80
"""Frames are scaled so that the taught pool is this wide."""
MARGIN_PX = 0.9 * WIDTH_PX
"""How far round the mean shape the descent can look."""
COARSE = 8
"""The pool is first located in a picture this many times smaller again."""
STAGE_STEPS = (0.065, 0.042, 0.028, 0.018, 0.012, 0.012)
"""The spacing of each descent stage's samples, as a share of the pool's width."""
RIM_STEP_PX = 0.012 * WIDTH_PX
RIM_REACH = 6
"""A rim template holds this many steps each side of the rim."""

_SAMPLES = 14
_SIDEWAYS = np.array([-1, 0, 1]) * 0.035 * WIDTH_PX
_FLOOR = 0.25
_SHAPE_WEIGHT = 10 / WIDTH_PX


def peak_of(coarse: Image) -> float:
    """The arc's brightness, which spatter does not change."""
    return max(float(cv2.medianBlur(coarse, 3).max()), 1.0)


def light(grey: Image, peak: float) -> Image:
    return log_light(cv2.GaussianBlur(grey, (5, 5), 0.8), peak, _FLOOR)


def scene(coarse: Image, peak: float, window: tuple[int, ...]) -> Image:
    """Brightness and local contrast, padded so that a window fits round every pixel."""
    log = log_light(coarse, peak, _FLOOR)
    both = cv2.merge([cv2.exp(log), log - cv2.GaussianBlur(log, (0, 0), 1.5)])
    rows, columns = window[0] // 2, window[1] // 2
    return cv2.copyMakeBorder(both, rows, rows, columns, columns, cv2.BORDER_REPLICATE)


class Descriptor:
    """Gradient profiles across the rim at every landmark, and the shape less the mean one."""

    def __init__(self, mean: Points, step: float) -> None:
        offsets = (np.arange(_SAMPLES) - (_SAMPLES - 1) / 2) * step * WIDTH_PX
        self._profiles = Profiles(offsets, _SIDEWAYS)
        self._mean, self._normals = mean, curve.normals(mean)
        self._knee = 0.8 * step**0.5

    def __call__(self, image: Image, shapes: Array) -> Array:
        """One row for each shape."""
        parts = self.seen(image, shapes), self._bend(shapes)
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def seen(self, image: Image, shapes: Array) -> Array:
        directions = np.concatenate([self._normals] * len(shapes))
        seen = self._profiles.describe(image, shapes.reshape(-1, 2), directions, self._knee)
        return seen.reshape(len(shapes), -1)

    def _bend(self, shapes: Array) -> Array:
        bend = (shapes - shapes.mean(axis=1, keepdims=True) - self._mean) * _SHAPE_WEIGHT
        return np.asarray(bend.reshape(len(shapes), -1))

    def folded(self, matrix: Array, bias: Array) -> tuple[Array, Array, Array]:
        """A stage as `seen @ first + shape @ second + third`: the bend is linear in the shape."""
        size = self._mean.size
        flat = self._bend(np.zeros((1, *self._mean.shape)))
        linear = self._bend(np.eye(size).reshape(size, -1, 2)) - flat
        of_seen, of_bend = np.ascontiguousarray(matrix[:-size], np.float32), matrix[-size:]
        return of_seen, np.eye(size) + linear @ of_bend, bias + flat @ of_bend

    @staticmethod
    def length(landmarks: int) -> int:
        return 2 * _SAMPLES * landmarks


class RimSteps:
    """Signed brightness steps across the rim, `reach` of them each side of every landmark."""

    def __init__(self, reach: int) -> None:
        self._profiles = Profiles((np.arange(2 * reach + 2) - reach - 0.5) * RIM_STEP_PX, _SIDEWAYS)
        self._count = 2 * reach + 1

    def __call__(self, image: Image, shape: Points, normals: Points) -> Array:
        both = self._profiles.describe(image, shape, normals, 0.05)
        return np.asarray(both[:, : self._count] + both[:, self._count :])
