import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weldgauge.kernels import edges


@given(st.floats(1, 8), st.floats(0.01, 100))
def test_a_parabola_gives_its_summit(top, bend):
    assert edges.summit(-bend * (np.arange(10) - top) ** 2, round(top)) == pytest.approx(top, 1e-4)


@given(st.integers(0, 999), st.integers(1, 70))
def test_qualities_match_numpy(seed, length):
    random = np.random.default_rng(seed)
    rows, places = (
        random.normal(size=(5, length)).astype(np.float32),
        random.integers(length, size=5),
    )
    near = np.take_along_axis(rows, (places[:, None] + np.arange(-24, 25)).clip(0, length - 1), 1)
    fall = near[:, 23:26].max(axis=1)
    prominence = fall - near[:, [18, 30]].max(axis=1).clip(0)
    rival, step = near[:, 28:].max(axis=1).clip(0), near[:, 20:28].sum(axis=1)
    expected = fall, prominence, rival, step, prominence / (abs(fall) + 0.003)
    np.testing.assert_allclose(edges.qualities(rows, places), expected, rtol=1e-5, atol=1e-5)
    assert (abs(edges.summits(rows, places) - places) < 0.601).all()
