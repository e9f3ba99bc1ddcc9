import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.kernels.images import images
from weldgauge.kernels.profiles import Profiles, weighed


def bilinear(image, x, y):
    padded = np.pad(image.astype(float), (0, 1), "edge")
    x, y = x.clip(0, image.shape[1] - 1), y.clip(0, image.shape[0] - 1)
    left, top = x.astype(int), y.astype(int)
    upper, lower = (
        padded[r, left] + (x - left) * (padded[r, left + 1] - padded[r, left])
        for r in (top, top + 1)
    )
    return upper + (y - top) * (lower - upper)


@given(
    images().filter(lambda image: min(image.shape) > 1),
    st.sampled_from([np.uint8, np.uint16, np.float32]),
    st.integers(1, 140),
    st.integers(0, 999),
)
def test_profiles_and_descriptors_match_bilinear_sampling(image, kind, count, seed):
    random, image = np.random.default_rng(seed), image.astype(kind, copy=False)
    origins, directions = random.uniform(-9, 80, (5, 2)), random.normal(size=(5, 2))
    offsets, sideways = random.uniform(-30, 30, count), random.normal(size=1 + seed % 3)
    places = (
        origins[:, None, None]
        + directions[:, None, None] * offsets[:, None]
        + (directions[:, ::-1] * (-1, 1))[:, None, None] * sideways[:, None, None]
    )
    expected = bilinear(image, places[..., 0], places[..., 1]).mean(axis=1)
    profiles = Profiles(offsets, sideways)
    np.testing.assert_allclose(profiles(image, origins, directions), expected, atol=0.01)
    steps = np.diff(expected) / np.hypot(np.diff(expected), 20)
    described = profiles.describe(image, origins, directions, 20)
    np.testing.assert_allclose(
        described, np.hstack([steps.clip(0), steps.clip(None, 0)]), atol=1e-3
    )


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e30])
def test_a_wild_place_reads_the_pictures_edge(wild):
    lines = np.full((1, 2), wild)
    assert (Profiles([-1, 0, 1])(np.full((3, 3), 7, np.uint8), lines, lines) == 7).all()


@given(st.integers(1, 4), st.integers(1, 30), st.integers(1, 80))
def test_weighing_is_a_matrix_product(rows, pairs, columns):
    random = np.random.default_rng(pairs)
    descriptors = random.random((rows, 2 * pairs), np.float32)
    matrix = random.random((2 * pairs, columns), np.float32)
    np.testing.assert_allclose(weighed(descriptors, matrix), descriptors @ matrix, rtol=1e-5)
