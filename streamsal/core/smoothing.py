"""Running means that behave alike at any frame rate."""

import math


def blend(elapsed: float, time_constant: float) -> float:
    """The weight of a new value after `elapsed` seconds: 1 − exp(−elapsed / time_constant)."""
    return 1 - math.exp(-elapsed / time_constant)
