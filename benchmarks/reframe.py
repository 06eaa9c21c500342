"""How much of the subject a 9:16 crop keeps on `davis-train`, and how smoothly it moves."""

import numpy as np
from common import davis_masks, davis_videos, heading, in_parallel, options, row

import streamsal


def measure(video, config=None):
    outputs = streamsal.Outputs(jsonl="/dev/null", reframe="9:16")
    crops = np.array(
        [result.crop for result in streamsal.stream(video, config, outputs, workers=1)]
    )
    width, shares = crops[0, 2] - crops[0, 0], []
    for left, mask in zip(crops[:, 0], davis_masks(video), strict=True):
        if mask.any():
            kept = np.convolve(mask.sum(axis=0), np.ones(width), "valid")
            shares.append(kept[[left, len(kept) // 2]] / kept.max())
    return *np.mean(shares, axis=0), np.abs(np.diff(crops[:, 0], 2)).mean()


if __name__ == "__main__":
    scores = in_parallel(measure, [[video] for video in davis_videos(options(__doc__).data)])
    heading("Kept, of the best crop's", "Kept by a centre crop", "Acceleration, px a frame²")
    row(*np.mean(scores, axis=0))
