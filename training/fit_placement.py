"""Fits Liang et al.'s area and position histograms (their section 2) to labelled photos.

python training/fit_placement.py DATA/duts-train
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np

from streamsal.analysis.regions.placement import BINS, placement_bins
from streamsal.core.host import bundled


def fit(mask_paths):
    """(2, BINS) smoothed probabilities for the area and the position of each mask's box."""
    counts = np.ones((2, BINS))  # One of each, so that no placement is impossible.
    for path in mask_paths:
        mask = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) > 127
        x, y, w, h = cv2.boundingRect(mask.view(np.uint8))
        if w:
            counts[(0, 1), placement_bins(x, y, x + w, y + h, *mask.shape)] += 1
    smooth = cv2.GaussianBlur(counts, (5, 1), 1.0, borderType=cv2.BORDER_REFLECT)
    return smooth / smooth.sum(axis=1, keepdims=True)


if __name__ == "__main__":
    area, position = fit(sorted(Path(sys.argv[1], "masks").iterdir())).round(5).tolist()
    fitted = json.dumps({"area": area, "position": position})
    (bundled("fitted") / "placement.json").write_text(fitted + "\n")
