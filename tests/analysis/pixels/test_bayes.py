import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from maps import labs

from streamsal.analysis.pixels.bayes import PRIOR_LIMIT, SMOOTHING, bayes, lattice
from streamsal.analysis.pixels.colour import quantise
from streamsal.analysis.pixels.contrast import contrast, rough_mask


def naive_bayes(palette, prior, step, weighted, fixed):
    bins, apart = palette.bins, np.square(palette.centres[:, None] - palette.centres).sum(axis=2)
    shares = np.exp(-0.5 * apart.astype(float) / SMOOTHING**2)
    shares /= shares.sum(axis=1, keepdims=True)
    cell, windows = lattice(bins.shape, step)
    rows, columns = np.indices(bins.shape) // cell
    saliency = np.zeros(bins.shape)

    def histogram(weights):
        return np.bincount(bins.ravel(), weights.ravel(), len(shares)) @ shares

    for height, width, border in windows:
        for top, left in np.ndindex(rows.max() + 2 - height, columns.max() + 2 - width):
            kernel, window = (
                (rows >= top - b)
                & (rows < top + height + b)
                & (columns >= left - b)
                & (columns < left + width + b)
                for b in (0, border)
            )
            salient = kernel * (prior if weighted else 1.0)
            rest = window - salient
            if rest.sum() >= 0.5:
                p1 = fixed or np.clip(prior[kernel].mean(), PRIOR_LIMIT, 1 - PRIOR_LIMIT)
                h1, h0 = histogram(salient) / max(salient.sum(), 1), histogram(rest) / rest.sum()
                posterior = h1 * p1 / (h1 * p1 + h0 * (1 - p1))
                saliency[kernel] = np.maximum(saliency, posterior[bins])[kernel]
    return saliency


@given(labs(), st.sampled_from([0.05, 0.1, 0.2]), st.booleans(), st.sampled_from([0, 0.25]))
def test_matches_equations_4_to_8(lab, step, weighted, fixed):
    palette, prior = quantise(lab), rough_mask(contrast(lab)) * np.float32(0.8) + np.float32(0.1)
    found = bayes(palette, prior, step, weighted=weighted, fixed_prior=fixed)
    np.testing.assert_allclose(found, naive_bayes(palette, prior, step, weighted, fixed), atol=0.01)
