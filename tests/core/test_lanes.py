import numba
import numpy as np
import pytest

from streamsal.core.lanes import LANES, absolute, filled, load, store, total


@numba.njit
def mixed(values, out):
    first, second = load(values, (0, 1)), load(values, (1, 3))
    result = absolute(first - second) * 2 + 1 / second
    result += filled(0.5)
    store(out, (1,), result)
    return total(first)


def test_lanes_work_as_numpy_does_and_touch_nothing_else():
    values, out = np.random.default_rng(0).random((2, 12), np.float32) + 1, np.zeros(10, np.float32)
    first, second = values[0, 1 : 1 + LANES], values[1, 3 : 3 + LANES]
    assert mixed(values, out) == pytest.approx(first.sum())
    np.testing.assert_allclose(
        out, [0, *(abs(first - second) * 2 + 1 / second + 0.5), 0], atol=1e-5
    )


@pytest.mark.parametrize("values", [np.ones((2, 12)), np.ones((2, 24), np.float32)[:, ::2]])
def test_arrays_that_are_not_packed_floats_are_refused(values):
    with pytest.raises(numba.TypingError):
        mixed(values, np.zeros(10, np.float32))
