"""The weld in a radiograph: a long strip of thicker metal, at any angle."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from weldgauge.arrays import Array, Image, Points
from weldgauge.errors import InputError
from weldgauge.lab.xray.marks import Box

Voids = Literal["dark", "bright"]
MARGIN = 0.25
"""Plate on each side that belongs to the band, in weld widths: undercut and overlap lie there."""
_SMALL_PX = 128
_STATIONS = 25
_LEAST_CLARITY = 4.0


class NoBand(InputError):
    """No weld was found, which says nothing about defects."""


@dataclass(frozen=True)
class Band:
    voids: Voids
    axes: Array
    """Unit vectors along and across the weld, as rows."""
    centre: Points
    """The weld's centre line as along, across, in order along it."""
    weld_px: float
    """The weld's width, without the margins."""

    @property
    def reach_px(self) -> float:
        """From the centre line to the band's edge."""
        return self.weld_px * (0.5 + MARGIN)

    def holds(self, points: Array) -> Array:
        """Whether each of N points x, y lies in the band."""
        along, across = (np.reshape(points, (-1, 2)) @ self.axes.T).T
        off_px = across - np.interp(along, *self.centre.T, left=np.inf, right=np.inf)
        return np.asarray(abs(off_px) <= self.reach_px)

    def touches(self, box: Box) -> bool:
        """Whether any of the rectangle x0, y0, x1, y1 lies in the band."""
        corners = np.array(box, np.float32)[[[0, 1], [2, 1], [2, 3], [0, 3]]]
        left, right = np.split(self.outline().astype(np.float32), 2)
        pieces = np.stack([left[:-1], left[1:], right[::-1][1:], right[::-1][:-1]], axis=1)
        return any(cv2.intersectConvexConvex(each, corners)[0] > 0 for each in pieces)

    def outline(self) -> Points:
        """A polygon, which may reach outside the picture."""
        side = np.array([0, self.reach_px])
        return np.asarray(np.vstack([self.centre - side, self.centre[::-1] + side]) @ self.axes)

    def to_picture(self, along: Array, off_px: Array) -> tuple[Array, Array]:
        """x and y of places along the weld and off its centre line."""
        across = off_px + np.interp(along, *self.centre.T).astype(along.dtype)
        (along_x, along_y), (across_x, across_y) = self.axes.tolist()
        return along * along_x + across * across_x, along * along_y + across * across_y

    def straightened(self, picture: Image, along: Array, off_px: Array) -> Array:
        """Rows are `off_px`, evenly spaced, and columns `along`. NaN is outside the picture."""
        step_px = float(off_px[1] - off_px[0])
        small = _shrunk(picture, max(int(step_px + 0.01), 1)).astype(np.float32)
        x, y = self.to_picture(along.astype(np.float32), off_px.astype(np.float32)[:, None])
        x = (x + 0.5) * (small.shape[1] / picture.shape[1]) - 0.5
        y = (y + 0.5) * (small.shape[0] / picture.shape[0]) - 0.5
        strip = cv2.remap(small, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        strip[(x < -0.5) | (y < -0.5) | (x > small.shape[1] - 0.5) | (y > len(small) - 0.5)] = (
            np.nan
        )
        return strip


def _shrunk(picture: Image, factor: float) -> Image:
    size = [max(round(side / factor), 1) for side in picture.shape[::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA) if factor > 1 else picture


def find(pixels: Image, voids: Voids | None = None) -> Band:
    """A weld is thicker than its plate, so voids are dark where it is bright, and the reverse."""
    slopes, cell_px = _slopes(pixels)
    signs = {None: [1, -1], "dark": [1], "bright": [-1]}[voids]
    best = max(_ridge(slopes, angle, signs) for angle in np.arange(0, 180, 3.0))
    best = max(_ridge(slopes, best.angle + turn, [best.sign]) for turn in np.arange(-2, 2.1, 0.5))
    if best.clarity < _LEAST_CLARITY:
        raise NoBand("no weld found")
    normal = _axes(best.angle)[1] / cell_px
    stretch = 1 / math.hypot(*normal)
    axes = _axes(math.degrees(math.atan2(-normal[0], normal[1])))
    size = np.array(pixels.shape[::-1])
    across = (size - 1) / 2 @ axes[1] + best.offset * stretch
    along = (size * [[0, 0], [0, 1], [1, 0], [1, 1]] - 0.5) @ axes[0]
    centre = np.array([[along.min(), across], [along.max(), across]])
    return _followed(
        Band("dark" if best.sign > 0 else "bright", axes, centre, best.width * stretch), pixels
    )


def _axes(degrees: float) -> Array:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def _slopes(pixels: Image) -> tuple[Array, Array]:
    """Grey's gradient in a small copy, and the width and height of that copy's cells."""
    short = min(pixels.shape)
    grey = _shrunk(pixels, max(short // 400, 1))
    # Past a film's edge there is only black or white, and the step to it is no weld's toe.
    clipped = cv2.dilate(((grey < 1) | (grey > 254)).astype(np.uint8), np.ones((5, 5)))
    slopes = np.dstack(cv2.spatialGradient(grey)).astype(np.float32) / 8
    slopes[clipped > 0] = 0
    slopes = _shrunk_pair(slopes, min(grey.shape) / _SMALL_PX)
    # A long film is sampled, since averaging would smear a row of lead letters into a stripe.
    size = np.minimum(slopes.shape[1::-1], 2 * _SMALL_PX)
    slopes = cv2.resize(slopes, size.tolist(), interpolation=cv2.INTER_NEAREST)
    return slopes * (grey.shape[::-1] / size).astype(np.float32), pixels.shape[::-1] / size


def _shrunk_pair(picture: Image, factor: float) -> Image:
    size = [max(round(side / factor), 1) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


@dataclass(frozen=True, order=True)
class _Ridge:
    strength: float
    clarity: float
    angle: float
    sign: int
    offset: float
    width: float


def _median(values: Array) -> Array:
    """Along the last axis, without NaNs; far quicker than NumPy's own."""
    count = np.isfinite(values).sum(axis=-1, keepdims=True)
    middle = np.take_along_axis(
        np.sort(values), np.concatenate([(count - 1) // 2, count // 2], -1), -1
    )
    return np.asarray(middle.mean(axis=-1))


_WIDTHS = np.unique(np.geomspace(4, 64, 14).round().astype(int))[:, None]


def _ridge(slopes: Array, angle: float, signs: list[int]) -> _Ridge:
    """The strip at this angle that stands out most from the plate on both its sides."""
    axes, size = _axes(angle), np.array(slopes.shape[1::-1])
    length, span = abs(axes) @ size
    rows, step = int(span), length / (2 * _STATIONS)
    first = (size - 1) / 2 - np.array([length - step, rows - 1]) / 2 @ axes
    warp = np.c_[axes[0] * step, axes[1], first]
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    across = slopes @ axes[1].astype(np.float32)
    turned = cv2.warpAffine(across, warp, (2 * _STATIONS, rows), flags=flags, borderValue=math.nan)
    chord = np.isfinite(turned).sum(axis=1) * step
    # The median along each line drops lead markers, and whatever else is not all along it.
    slope = np.nan_to_num(_median(turned))
    profile = np.cumsum(slope) - slope / 2
    total = np.r_[0, np.cumsum(profile)]
    start, flank = np.arange(rows), _WIDTHS // 2
    bounds = np.array([start - flank, start + 0 * flank, start + _WIDTHS, start + _WIDTHS + flank])
    before, inside, after = np.diff(total.take(bounds, mode="clip"), axis=0) / [
        flank,
        _WIDTHS,
        flank,
    ]
    weight = np.sqrt(chord.take(start + flank, mode="clip")) * (
        (bounds[0] >= 0) & (bounds[3] <= rows)
    )
    rises = np.array([np.minimum(s * (inside - before), s * (inside - after)) for s in signs])
    which, wide, at = np.unravel_index(np.argmax(rises * weight), rises.shape)
    width, rise = int(_WIDTHS[wide, 0]), float(rises[which, wide, at])
    scatter = np.nan_to_num(_median(abs(turned - slope[:, None])))[at : at + width].mean()
    clarity = rise / (
        scatter
        * math.sqrt(width)
        * math.sqrt(step / max(chord[min(at + width // 2, rows - 1)], step))
        * 4
        + 0.1
    )
    return _Ridge(
        rise * weight[wide, at], clarity, angle, signs[which], at + width / 2 - rows / 2, width
    )


def _followed(band: Band, pixels: Image) -> Band:
    return band
