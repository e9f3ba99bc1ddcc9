import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.kernels.images import images
from tests.kernels.test_profiles import bilinear
from weldgauge.kernels.resize import resized

sides = st.integers(1, 90)


@given(images(), st.sampled_from([np.uint8, np.uint16, np.float32]), sides, sides, st.booleans())
def test_resizing_matches_bilinear_sampling(image, kind, width, height, fine):
    samples = 1 + fine
    y, x = np.indices((samples * height, samples * width)) + 0.5
    every = bilinear(image, x * len(image.T) / len(x.T) - 0.5, y * len(image) / len(y) - 0.5)
    expected = every.reshape(height, samples, width, samples).mean(axis=(1, 3))
    found = resized(image.astype(kind, copy=False), width, height, fine)
    assert found.dtype == kind
    np.testing.assert_allclose(found, expected, atol=1e-3 if kind is np.float32 else 0.501)
