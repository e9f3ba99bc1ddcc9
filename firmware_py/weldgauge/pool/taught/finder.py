"""Finds the pool with a taught model: locate it, descend to its shape, settle on its rim."""

import math

import cv2
import numpy as np

from weldgauge.arrays import Array, Image, Points
from weldgauge.codes import Reason
from weldgauge.kernels import curve
from weldgauge.kernels.profiles import weighed
from weldgauge.pool import curves, geometry, picture
from weldgauge.pool.outline import Outline
from weldgauge.pool.snap import Snap
from weldgauge.pool.taught import features
from weldgauge.pool.taught.features import RIM_REACH, RIM_STEP_PX
from weldgauge.pool.taught.model import Model
from weldgauge.pool.taught.shape import outline_through

_START_WIDTHS = (0.82, 1.0, 1.2)
_SNAP_REACH = 8
_FLANK_SHARE = 0.08
# Least correlation with what was taught: of the scene, of the whole rim, and of each flank.
_MIN_LOOK, _MIN_RIM, _MIN_LIKENESS = 0.25, 0.52, 0.35
# Least strength of each flank's edge, as a share of the taught strength.
_MIN_STRENGTH = 0.45
# Most that the three descents and the settled outline may differ in width.
_MAX_DOUBT = 0.1


class TaughtFinder:
    """Each frame is searched afresh, so a pool that weaves or comes back is always found."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._axes = geometry.travel_axes(geometry.heading(float(model.travel_deg)))
        turned = model.mean @ self._axes.T
        self._starts = np.array([turned * (width, 1) @ self._axes for width in _START_WIDTHS])
        extent = np.array([model.mean.min(axis=0), model.mean.max(axis=0)])
        self._box = (extent + np.array([[-1], [1]]) * features.MARGIN_PX) / model.scale
        self._locator = model.locator.astype(np.float32)
        descriptors = [features.Descriptor(model.mean, step) for step in features.STAGE_STEPS]
        self._stages = [
            (each.seen, *each.folded(matrix, bias))
            for each, matrix, bias in zip(descriptors, model.descent, model.bias, strict=True)
        ]
        self._steps = features.RimSteps(RIM_REACH + _SNAP_REACH)
        self._templates = _templates(model.rim)
        self._taught_fit = np.maximum((self._templates * model.rim).sum(axis=1), 1e-3)
        self._windows = np.add.outer(np.arange(2 * _SNAP_REACH + 1), np.arange(2 * RIM_REACH + 1))
        offsets = np.arange(-_SNAP_REACH, _SNAP_REACH + 1)
        self._snap = Snap(-0.003 * offsets**2, stiffness=0.025, smoothing=0.6)

    def __call__(self, grey: Image) -> Outline | Reason:
        scale = self._model.scale
        coarse = picture.scaled(grey, scale / features.COARSE)
        peak = features.peak_of(coarse.grey)
        scene = features.scene(coarse.grey, peak, self._locator.shape)
        x, y = cv2.minMaxLoc(cv2.matchTemplate(scene, self._locator, cv2.TM_CCORR))[3]
        rows, columns, _ = self._locator.shape
        window = scene[y : y + rows, x : x + columns]
        centre = coarse.to_frame(np.array([x, y], float))
        near = picture.scaled(grey, scale, centre + self._box)
        light = features.light(near.grey, peak)

        shapes = self._starts + near.from_frame(centre)
        for see, of_seen, of_shape, bias in self._stages:
            step = weighed(see(light, shapes), of_seen)
            moved = shapes.reshape(len(shapes), -1) @ of_shape + step + bias
            shapes = moved.reshape(shapes.shape)
        widths = [curve.extent(across) for across in shapes @ self._axes[0]]
        descended = shapes[widths.index(middle := sorted(widths)[1])]
        settled, fit, steps = self._settle(light, descended)
        shape = (descended + settled) / 2

        look = _correlation(*_moments(window[..., 1], self._model.look).mean(axis=1).tolist())
        moments = _moments(steps, self._model.rim)
        rim = _correlation(*moments.mean(axis=1).tolist())
        sides = curve.flanks(shape @ self._axes[0], _FLANK_SHARE, fit, self._taught_fit, *moments)
        strength = min(ours.mean / taught.mean for ours, taught, *_ in sides)
        likeness = min(_correlation(*(each.mean for each in side[2:])) for side in sides)
        widths.append(curve.extent(settled @ self._axes[0]))
        doubt = (max(widths) - min(widths)) / max(middle, 1e-9)
        if look < _MIN_LOOK or rim < _MIN_RIM / 2:
            return Reason.UNLIKE_WHAT_WAS_TAUGHT
        if (
            rim < _MIN_RIM
            or strength < _MIN_STRENGTH
            or likeness < _MIN_LIKENESS
            or doubt > _MAX_DOUBT
        ):
            return Reason.RIM_HIDDEN
        marks = near.to_frame(shape)
        return Outline(outline_through(marks), min(rim, likeness), landmarks=marks[::3])

    def _settle(self, light: Image, shape: Points) -> tuple[Points, Array, Array]:
        """Slide each landmark along its normal to where the rim looks most as it was taught.

        Also gives how well each one matches there, and the steps across the rim.
        """
        normals = curve.normals(shape)
        windows = self._steps(light, shape, normals).take(self._windows, axis=1)
        match = np.einsum("lok,lk->lo", windows, self._templates)
        columns, offsets = self._snap(match, match)
        each = np.arange(len(shape))
        return (
            shape + normals * (RIM_STEP_PX * offsets)[:, None],
            match[each, columns],
            windows[each, columns],
        )


def _moments(a: Array, b: Array) -> Array:
    """Each row's means of a, b, ab, aa and bb, from which any rows' correlation follows."""
    return np.asarray(np.array([a, b, a * b, a * a, b * b]).sum(axis=2) / a.shape[1])


def _correlation(a: float, b: float, ab: float, aa: float, bb: float) -> float:
    return (ab - a * b) / math.sqrt(abs((aa - a * a) * (bb - b * b)) + 1e-18)


def _templates(rim: Array) -> Array:
    """Matched filters that heed the rim's own step more than the slope it lies on."""
    tapered = curves.smooth(rim, 0.7) * np.hanning(rim.shape[1] + 2)[1:-1] ** 0.5
    tapered -= 0.5 * tapered.mean(axis=1, keepdims=True)
    strength = np.linalg.norm(tapered, axis=1, keepdims=True)
    return np.asarray(tapered / (np.hypot(strength, np.median(strength)) + 1e-9), np.float32)
