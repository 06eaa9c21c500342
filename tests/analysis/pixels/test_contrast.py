import numpy as np
from hypothesis import given
from maps import labs, pixels_of

from streamsal.analysis.pixels.contrast import contrast, rough_mask


@given(labs(smallest=1))
def test_matches_equations_1_to_3(lab):
    found, lab = contrast(lab), pixels_of(lab)
    expected = np.zeros(lab.shape[:2])
    for y, x in np.ndindex(expected.shape):
        for divisor in (2, 4, 8):
            r = max(min(expected.shape) // divisor // 2, 1)
            around = lab[max(y - r, 0) : y + r + 1, max(x - r, 0) : x + r + 1]
            expected[y, x] = max(expected[y, x], np.linalg.norm(lab[y, x] - around.mean((0, 1))))
    np.testing.assert_allclose(found, expected, atol=5e-3)
    threshold = expected.mean() + expected.std()
    clear = np.abs(expected - threshold) > 1e-2
    assert (rough_mask(found) == (expected > threshold))[clear].all()
