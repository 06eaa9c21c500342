"""The weighted sum of the cues."""

from collections.abc import Mapping

import numpy as np

from streamsal.core.arrays import Flags, Floats, Map
from streamsal.core.kernel import kernel


class CueMaps:
    """The latest map of each cue, by name, as the rows of one array."""

    def __init__(self, weights: Mapping[str, float], shape: tuple[int, ...]) -> None:
        self._rows = {name: row for row, name in enumerate(weights)}
        self._weights = np.array(list(weights.values()), np.float32)
        self._flat = np.zeros(len(weights), bool)  # A constant is written and added only once.
        self.stack = np.zeros((len(weights), *shape), np.float32)

    def __getitem__(self, name: str) -> Map:
        return self.stack[self._rows[name]]

    def __setitem__(self, name: str, values: Map | float) -> None:
        row, flat = self._rows[name], isinstance(values, float)
        if not (flat and self._flat[row] and self.stack[row, 0, 0] == values):
            self.stack[row], self._flat[row] = values, flat

    def odds(self, without: str = "") -> Map:
        """The weighted sum, in log-odds."""
        odds, left_out = np.empty(self.stack.shape[1:], np.float32), self._rows.get(without, -1)
        maps = self.stack.reshape(len(self.stack), -1)
        _sum(maps, self._weights, self._flat, left_out, odds.ravel())
        return odds


@kernel
def _sum(maps: Floats, weights: Floats, flat: Flags, left_out: int, odds: Floats) -> None:
    level = np.float32(0)
    for row in range(len(maps)):
        if row != left_out and flat[row]:
            level += weights[row] * maps[row, 0]
    for n in range(len(odds)):
        odds[n] = level
    for row in range(len(maps)):
        if row != left_out and not flat[row]:
            weight = weights[row]
            for n in range(len(odds)):
                odds[n] += weight * maps[row, n]
