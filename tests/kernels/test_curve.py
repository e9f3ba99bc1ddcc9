import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weldgauge.kernels import curve

curves = st.builds(
    lambda seed, count: np.random.default_rng(seed).integers(-9, 9, (count, 2)).astype(float),
    st.integers(0, 999),
    st.integers(1, 40),
)


@given(curves, st.integers(1, 60))
def test_size_resampling_and_normals_match_numpy(points, count):
    ring = np.vstack([points, points[:1]])
    run = np.r_[0, np.hypot(*np.diff(ring, axis=0).T).cumsum()]
    area = cv2.contourArea(points.astype(np.float32))
    assert curve.size(points) == pytest.approx((run[-1], area))
    stops = np.arange(count) * run[-1] / count
    even = np.column_stack([np.interp(stops, run, axis) for axis in ring.T])
    np.testing.assert_allclose(curve.resample(points, count), even, atol=1e-9)
    dx, dy = (np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)).T
    outward = np.c_[dy, -dx] / (np.hypot(dx, dy)[:, None] + 1e-9)
    np.testing.assert_allclose(curve.normals(points), outward)


@given(curves, st.floats(0, 1))
def test_flanks_match_masks(points, share):
    across, along = points.T
    assert curve.ends(across) == (across.min(), across.max())
    margin = share * curve.extent(across)
    masks = across <= across.min() + margin, across >= across.max() - margin
    expected = [[(along[each].mean(), along[each].min(), along[each].max())] for each in masks]
    np.testing.assert_allclose(curve.flanks(across, share, along), expected, atol=1e-12)


def test_wrong_shapes_are_refused():
    with pytest.raises(ValueError, match="rows of x, y"):
        curve.resample(np.zeros((0, 2)), 4)
    with pytest.raises(ValueError, match="each point"):
        curve.flanks(np.zeros(3), 0.1, np.zeros(2))
