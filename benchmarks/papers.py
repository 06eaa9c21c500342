"""Reruns the two papers' experiments on `duts-check`."""

import cv2
import numpy as np
from common import box_of, duts_check, heading, in_parallel, options, row
from fit_placement import fit

from streamsal import Config, Detector
from streamsal.analysis.detector import warm_up
from streamsal.analysis.pixels.bayes import bayes
from streamsal.analysis.pixels.colour import quantise, to_lab
from streamsal.analysis.pixels.contrast import contrast, rough_mask
from streamsal.core.geometry import inside, size_of, with_area

PAPERS = Config.preset("papers")
LIANG = PAPERS.with_values(
    {"regions.bayes_weight": 0, "objects": {"min_contrast": 0, "contrast_share": 0}}
)


def object_and_background(photo, mask, fixed_prior):
    image, truth = cv2.imread(str(photo)), cv2.imread(str(mask), 0) > 127
    size = with_area(image.shape[1] / image.shape[0], PAPERS.grid.photo_side)
    lab = to_lab(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    saliency = bayes(
        quantise(lab), rough_mask(contrast(lab)), PAPERS.bayes.step, fixed_prior=fixed_prior
    )
    saliency = cv2.resize(saliency, size_of(truth))
    return saliency[truth].mean(), saliency[~truth].mean()


def precision_recall_f(photo, mask, config, histograms):
    """Their Eq. 10–12: the detected regions against the labelled box."""
    detector = Detector(config, photo=True)
    if histograms is not None:
        detector.measurer.histograms = histograms
    found = detector.update(cv2.imread(str(photo))).mask
    in_box = inside(found, box_of(cv2.imread(str(mask), 0) > 127))
    precision, recall = in_box.sum() / max(found.sum(), 1), in_box.sum() / max(in_box.size, 1)
    return precision, recall, 1.3 * precision * recall / max(0.3 * precision + recall, 1e-9)


if __name__ == "__main__":
    data = options(__doc__).data
    warm_up(PAPERS)
    heading("Park and Yu, Table I", "Object", "Background", "Gap")
    for name, fixed in ("fixed prior", 0.25), ("prior for each window", 0):
        means = np.nanmean(
            in_parallel(object_and_background, [(*p, fixed) for p in duts_check(data)]), 0
        )
        row(name, *means, means[0] - means[1])

    def rerun(name, settings, histograms=None):
        runs = [
            (*pair, LIANG.with_values({"regions": settings}), histograms)
            for pair in duts_check(data)
        ]
        row(name, *np.mean(in_parallel(precision_recall_f, runs), axis=0))

    heading("Liang et al.", "Precision", "Recall", "F")
    rerun("centre-surround alone", {"distribution_weight": 0})
    rerun("colour distribution alone", {"surround_weight": 0})
    rerun("both", {})
    for threshold in range(12, 19):
        rerun(f"cluster threshold {threshold}", {"cluster_threshold": threshold})
    masks = sorted(data.glob("duts-train/masks/*"))
    for start in range(0, 5000, 1000):
        rerun(
            f"priors from photos {start + 1}–{start + 1000}", {}, fit(masks[start : start + 1000])
        )
