"""Park and Yu, Eq. 4–8: Bayesian saliency in sliding windows, each with its own prior.

Windows start and end on a lattice of cells. Integral histograms over the cells give any
window's histogram from four look-ups, whatever its area.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from streamsal.analysis.pixels.colour import Palette
from streamsal.core.arrays import Floats, Integers, Labels, Map
from streamsal.core.kernel import kernel
from streamsal.core.lanes import LANES, load, store

# Rahtu's kernels, height by width, and their border, as shares of the longer side.
KERNELS = ((0.25, 0.10), (0.30, 0.30), (0.50, 0.50), (0.70, 0.40))
BORDER = 0.1
PRIOR_LIMIT = 0.01  # A prior of 0 or 1 would overrule any colour evidence.
SMOOTHING = 0.5  # in bin widths
# By squared distance. Far bins keep a trace, as numbers near zero are slow to compute with.
_NEARNESS = np.exp(np.arange(11) * -0.5 / SMOOTHING**2).astype(np.float32)
# A bin's tally is one integer, as those add up faster: its pixels, above the sum of their prior.
_PIXEL_BITS, _PRIOR_BITS = 40, 22


def bayes(
    palette: Palette, prior: Map, step: float, *, weighted: bool = False, fixed_prior: float = 0
) -> Map:
    """(h, w) float32: the largest P(salient | colour) over the kernels that hold each pixel.

        P = h₁ P₁ / (h₁ P₁ + h₀ (1 − P₁))

    h₁ is the kernel's histogram, h₀ that of the rest of the window, and P₁ the kernel's mean
    of `prior` (h, w). When `weighted`, a kernel's pixel counts towards h₁ only as far as
    `prior` says, and towards h₀ for the remainder.
    """
    bins = palette.bins
    cell, windows = lattice(bins.shape, step)
    rows, columns = (-(-side // cell) for side in bins.shape)
    count = len(palette.centres)
    # Two more entries ride along with each histogram: its total, and the sum of the prior.
    length = -(-(count + 2) // LANES) * LANES
    spread = np.zeros((count, length), np.float32)
    _smooth(palette.centres.T.copy(), spread)
    everything, claimed = np.zeros((2, rows + 1, columns + 1, length), np.float32)
    _integrate(bins, prior, weighted, cell, spread, np.zeros(count, np.int64), everything, claimed)
    best = np.zeros((rows, columns, length), np.float32)
    scratch = np.empty((2, columns, length), np.float32)
    for window in windows:
        _slide(everything, claimed, *window, float(fixed_prior), scratch[0], scratch[1], best)
    saliency = np.empty(bins.shape, np.float32)
    _look_up(best, bins, cell, saliency)
    return saliency


@lru_cache(maxsize=8)
def lattice(shape: tuple[int, ...], step: float) -> tuple[int, list[tuple[int, int, int]]]:
    """The side of a cell in pixels, and each window's kernel height, width and border in cells."""
    cell = max(round(step * max(shape)), 1)
    rows, columns = (-(-side // cell) for side in shape)

    def cells(share: float) -> int:
        return max(round(share * max(shape) / cell), 1)

    return cell, [
        (min(cells(height), rows), min(cells(width), columns), cells(BORDER * max(height, width)))
        for height, width in KERNELS
    ]


@kernel
def _smooth(centres: Floats, spread: Floats) -> None:
    """Each row gets the shares in which a pixel of that bin is spread over all bins, then a 1."""
    count = len(spread)
    for b in range(count):
        shares, whole = spread[b], np.float32(0)
        for k in range(count):
            x, y, z = (
                centres[0, k] - centres[0, b],
                centres[1, k] - centres[1, b],
                centres[2, k] - centres[2, b],
            )
            shares[k] = _NEARNESS[np.uint32(min(x * x + y * y + z * z, np.float32(10)))]
            whole += shares[k]
        for k in range(count):
            shares[k] /= whole
        shares[-1] = 1


@kernel
def _integrate(
    bins: Labels,
    prior: Map,
    weighted: bool,
    cell: int,
    spread: Floats,
    tallies: Integers,
    everything: Floats,
    claimed: Floats,
) -> None:
    height, width = bins.shape
    length = spread.shape[1]
    for row in range(everything.shape[0] - 1):
        for column in range(everything.shape[1] - 1):
            whole, part = everything[row + 1, column + 1], claimed[row + 1, column + 1]
            left = column * cell
            for y in range(row * cell, min((row + 1) * cell, height)):
                for x in range(np.uint32(left), np.uint32(min(left + cell, width))):
                    share = np.int64(prior[y, x] * np.float32(1 << _PRIOR_BITS))
                    tallies[np.uint32(bins[y, x])] += (1 << _PIXEL_BITS) + share
            believed = np.float32(0)
            for b in range(len(tallies)):
                tally = tallies[b]
                if tally:
                    pixels, tallies[b] = np.float32(tally >> _PIXEL_BITS), 0
                    salient = np.float32(tally % (1 << _PIXEL_BITS) / (1 << _PRIOR_BITS))
                    believed += salient
                    salient = salient if weighted else pixels
                    for k in range(0, length, LANES):
                        shares = load(spread, (b, k))
                        store(whole, (k,), load(whole, (k,)) + shares * pixels)
                        store(part, (k,), load(part, (k,)) + shares * salient)
            whole[length - 2] = believed
            for sums in (everything, claimed):
                here, beside = sums[row + 1, column + 1], sums[row + 1, column]
                above, corner = sums[row, column + 1], sums[row, column]
                for k in range(length):
                    here[k] += beside[k] + above[k] - corner[k]


@kernel
def _slide(
    everything: Floats,
    claimed: Floats,
    height: int,
    width: int,
    border: int,
    fixed_prior: float,
    posteriors: Floats,
    across: Floats,
    best: Floats,
) -> None:
    rows, columns, length = best.shape
    tiny = np.float32(1e-4)
    for top in range(rows - height + 1):
        bottom = top + height
        y0, y1 = max(top - border, 0), min(bottom + border, rows)
        for column in range(columns):
            for k in range(length):
                across[column, k] = 0
        for left in range(columns - width + 1):
            right = left + width
            x0, x1 = max(left - border, 0), min(right + border, columns)
            inner = _box_sum(claimed, top, left, bottom, right, length - 1)
            outer = _box_sum(everything, y0, x0, y1, x1, length - 1) - inner
            if outer < 0.5:
                continue  # The kernel fills the frame: there is nothing to compare it with.
            prior = _box_sum(everything, top, left, bottom, right, length - 2)
            prior /= _box_sum(everything, top, left, bottom, right, length - 1)
            prior = fixed_prior if fixed_prior else min(max(prior, PRIOR_LIMIT), 1 - PRIOR_LIMIT)
            for_it, against = np.float32(prior / max(inner, 1)), np.float32((1 - prior) / outer)
            for k in range(length):
                h1 = max(_box_sum(claimed, top, left, bottom, right, k), np.float32(0))
                h0 = max(_box_sum(everything, y0, x0, y1, x1, k) - h1, tiny)
                posteriors[left, k] = h1 * for_it / (h1 * for_it + h0 * against)
            # Eq. 8, first along the row of windows and then down the rows that they cover.
            for column in range(left, right):
                for k in range(length):
                    across[column, k] = max(across[column, k], posteriors[left, k])
        for row in range(top, bottom):
            for column in range(columns):
                for k in range(length):
                    best[row, column, k] = max(best[row, column, k], across[column, k])


@kernel
def _box_sum(sums: Floats, top: int, left: int, bottom: int, right: int, k: int) -> Any:
    return sums[bottom, right, k] - sums[top, right, k] - sums[bottom, left, k] + sums[top, left, k]


@kernel
def _look_up(best: Floats, bins: Labels, cell: int, saliency: Map) -> None:
    for y in range(bins.shape[0]):
        for column in range(best.shape[1]):
            posteriors = best[y // cell, column]
            left = column * cell
            for x in range(np.uint32(left), np.uint32(min(left + cell, bins.shape[1]))):
                saliency[y, x] = posteriors[np.uint32(bins[y, x])]
