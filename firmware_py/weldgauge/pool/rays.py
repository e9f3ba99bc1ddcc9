"""A rough outline: the best closed path through the Sobel gradients on rays from the arc.

Along the rays the radius grows by a fixed ratio, so a pool of any size looks the same there: the
rim is a sharp step, while the arc's halo is a broad slope that a high-pass filter removes.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from weldgauge.arrays import Array, Image, Points
from weldgauge.kernels.path import ClosedPath
from weldgauge.kernels.profiles import Profiles
from weldgauge.kernels.rim import RimScore, Weights
from weldgauge.pool.arc import Arc
from weldgauge.pool.picture import blur_matrix, log_light

RAYS, PLACES = 64, 140
_TURN, _GROWTH = 2 * np.pi / RAYS, 0.025
_ASPECT = _GROWTH / _TURN
_ANGLES = np.arange(RAYS) * _TURN
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_RADII = 5 * np.exp(_GROWTH * np.arange(PLACES))

_FLOOR = 0.04
_BROAD_PLACES = 16.0
_BLUR_ALONG = blur_matrix(PLACES, _BROAD_PLACES, reach=33)
_BLUR_ROUND = blur_matrix(RAYS, _BROAD_PLACES * _ASPECT, reach=8, wraps=True).T
# The costs keep the path on the innermost whole rim, and off the edges of a lit groove.
_WEIGHTS = Weights(
    _ASPECT, knee=0.03, sideways=1.4, size=0.0015, edge=0.035, rise=0.065, dark=0.006, outside=0.01
)
_SQUEEZE = 0.006 * np.arange(PLACES, dtype=np.float32)
_SLOPES = np.arange(10) * _ASPECT
_MOVE_COSTS = 0.8 * (np.hypot(1, _SLOPES) - 1) + 0.14 * _SLOPES**2


class RayPath:
    def __init__(self, ahead: Array) -> None:
        self._ahead = ahead
        self._profiles, self._score = Profiles(_RADII), RimScore(_WEIGHTS)
        self._path = ClosedPath(_MOVE_COSTS)

    def __call__(self, grey: Image, arc: Arc) -> Iterator[Points]:
        """The best outline, then the best if size cost more. A leak into fume tells them apart."""
        calm = cv2.GaussianBlur(grey, (3, 3), 0.6)
        black, dim = np.log(arc.shades[:2] + _FLOOR).tolist()
        last = np.array(calm.shape[::-1]) - 1
        # The arc burns near the pool's head, and rays from there would graze the flanks.
        centre = (arc.centre - 0.3 * arc.radius * self._ahead).clip(0, last)
        room = np.where(_DIRECTIONS > 0, last - centre, centre) / (np.abs(_DIRECTIONS) + 1e-9)
        reach = np.minimum(room[:, 0], room[:, 1])
        rays = self._profiles(calm, np.broadcast_to(centre, _DIRECTIONS.shape), _DIRECTIONS)
        polar = log_light(rays, arc.peak, _FLOOR)
        inside = _RADII.searchsorted(reach)
        score = self._score(polar, polar - _BLUR_ROUND @ polar @ _BLUR_ALONG, inside, (black, dim))
        best = np.minimum(_RADII[self._path(score)], reach)
        yield centre + _DIRECTIONS * best[:, None]
        # Along the picture's edge a path earns nothing, so a cut pool is squeezed less.
        seen = np.count_nonzero(best < 0.8 * reach) / RAYS
        tight = np.minimum(_RADII[self._path(score - float(seen) ** 2 * _SQUEEZE)], reach)
        yield centre + _DIRECTIONS * tight[:, None]
