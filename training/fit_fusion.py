"""Fits the fusion weights of a logistic model, and prints them as TOML.

python training/fit_fusion.py DATA

Video weights come from `davis-train`, with held-out photos and empty scenes added as video
frames that have no motion: DAVIS alone always has one subject, and it always moves. Photo
weights come from the held-out photos of `duts-train`.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from examples import Examples
from scipy.optimize import minimize
from scipy.special import expit

from streamsal import Config, Detector
from streamsal.core.geometry import inside, size_of, to_pixels
from streamsal.media.read.media import Media

# The other two act on faces and on the user's choice, of which these labels say nothing.
CUES = [name for name in vars(Config().fusion) if name not in ("people", "chosen")]
PIXELS = 400  # sampled from each frame
STILL_SHARE = 0.25  # of the weight in the video fit
ENTROPY = 0.05
RIDGE = 0.03  # Looks agree so often that their weights would otherwise trade off freely.
LOOKS = ("network", "second_look", "memory")
MISS_COST = 1.7  # A missed limb shrinks the box, and the next look's crop with it.
PHOTO_CUES = ("bias", "network", "second_look", "regions", "contrast", "bayes")


def sample(detector, result, mask, random, photo=False):
    """Rows of cues, truth and weight. Errors count against the subject's size, as they do in J."""
    cues = np.stack([detector.shot.cues[name] for name in CUES])
    active = inside(mask, to_pixels(result.maps.active, size_of(mask)))
    truth = cv2.resize(active, size_of(cues[0]), interpolation=cv2.INTER_AREA).ravel() > 127
    weight = np.full(truth.size, 1 / max(truth.mean(), 0.01) if truth.any() else 10.0)
    weight[truth] *= 1 if photo else MISS_COST
    if len(result.objects) > 1:  # Only one subject is labelled, which does not make others wrong.
        others = np.isin(result.maps.owners, [found.id for found in result.objects[1:]])
        weight[others.ravel() & ~truth] = 0
    rows = np.column_stack([cues.reshape(len(CUES), -1).T, truth, weight]).astype(np.float32)
    return rows[random.integers(truth.size, size=PIXELS)]


def video_rows(video, config):
    detector, random, rows = Detector(config), np.random.default_rng(0), []
    for frame in Media(video).frames():
        result = detector.analyse(frame)
        mask = cv2.imread(
            str(video.parent.parent / "masks" / video.stem / f"{frame.index:05}.png"), 0
        )
        rows.append(sample(detector, result, mask, random))
    return np.concatenate(rows)


def still_rows(data, config, photo):
    altered, random = Examples(data, held_out=True), np.random.default_rng(0)
    photos = [(photo.image, photo.mask) for photo in altered.masked]
    # DUTS-TR's subjects are larger than most, so some are made small and some taken away.
    photos += [altered.far_off((320, 224)) for _ in range(150)]
    photos += [altered.empty((320, 224)) for _ in range(40)]
    rows = []
    for image, mask in photos:
        detector = Detector(config, photo=photo)
        rows.append(sample(detector, detector.update(image), mask, random, photo))
    return np.concatenate(rows)


def loss(weights, rows):
    """Soft IoU, which is what J measures, plus enough cross-entropy to keep odds honest."""
    cues, truth, weight = rows[:, :-2], rows[:, -2], rows[:, -1] / (rows[:, -1] @ rows[:, -2])
    odds = cues @ weights.astype(np.float32)
    chance = expit(odds)
    shared = weight @ (chance * truth)
    either = weight @ (chance + truth) - shared
    entropy = weight @ (np.logaddexp(0, odds) - truth * odds)
    slope = chance * (1 - chance) * (shared * (1 - truth) - truth * either) / either**2
    gradient = cues.T @ (weight * (slope + ENTROPY * (chance - truth)))
    return np.array([1 - shared / either + ENTROPY * entropy, *gradient], float)


def fit(groups, shares, cues):
    """Weights by cue; 0 for those not in `cues`."""
    groups = [rows[:, [*map(CUES.index, cues), -2, -1]] for rows in groups]

    def total(weights):
        value, *gradient = np.average([loss(weights, rows) for rows in groups], 0, shares)
        pull = RIDGE * weights * np.isin(cues, LOOKS)
        return value + pull @ weights / 2, np.array(gradient) + pull

    best = minimize(total, np.full(len(cues), 0.2), jac=True, method="BFGS", tol=1e-4).x
    return dict.fromkeys(CUES, 0.0) | dict(zip(cues, best.round(2).tolist(), strict=True))


def fit_video(videos, stills, cues=CUES):
    shares = [(1 - STILL_SHARE) / len(videos)] * len(videos) + [STILL_SHARE]
    return fit([*videos, stills], shares, cues)


if __name__ == "__main__":
    data, config = Path(sys.argv[1]), Config()
    videos = [video_rows(path, config) for path in sorted(data.glob("davis-train/videos/*"))]
    for section, weights in {
        "fusion": fit_video(videos, still_rows(data, config, photo=False)),
        "photo_fusion": fit([still_rows(data, config, photo=True)], [1], PHOTO_CUES),
    }.items():
        print(f"[{section}]", *(f"{cue} = {weight}" for cue, weight in weights.items()), sep="\n")
