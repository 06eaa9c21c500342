"""Redraws the manual's pictures from the sample clip: python docs/make_pictures.py

Needs matplotlib.
"""

import json
import tempfile
from pathlib import Path

import av
import cv2
import matplotlib.pyplot as plt
import numpy as np

import streamsal
from streamsal.draw.overlay import drawn

IMAGES = Path(__file__).parent / "images"
SAMPLES = Path(__file__).parent.parent / "samples"
BOXES = [json.loads(line)["boxes"][0] for line in (SAMPLES / "demo-truth.jsonl").open()]
DEFAULT = streamsal.Config()
METHODS = {"plain x264": DEFAULT.with_values({"roi.strength": 0}), "with ROI": DEFAULT}


def encoded(config, **quality):
    """Kilobits a second, and the decoded frames, of the first shot."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "out.mp4")
        outputs = streamsal.Outputs(encode=path, **quality)
        streamsal.process(SAMPLES / "demo.mp4", config, outputs, duration=4)
        with av.open(path) as container:
            frames = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
        return path.stat().st_size * 8 / 4000, frames


def views(results):
    panels = [(150, ["box", "mask"]), (240, ["box", "faces", "text"]), (300, ["gaze"])]
    row = np.hstack(
        [drawn(results[n].image, results[n], names, DEFAULT.roi) for n, names in panels]
    )
    cv2.imwrite(str(IMAGES / "views.jpg"), row, [cv2.IMWRITE_JPEG_QUALITY, 90])


def reframed():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "out.mp4")
        outputs = streamsal.Outputs(encode=path, reframe="270x480", crf=16)
        streamsal.process(SAMPLES / "demo.mp4", outputs=outputs)
        with av.open(path) as container:
            frames = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
    gap = [(0, 0), (4, 4), (0, 0)]
    row = np.hstack([np.pad(frames[n], gap, constant_values=255) for n in (20, 80, 150, 240, 300)])
    cv2.imwrite(str(IMAGES / "reframe.jpg"), row, [cv2.IMWRITE_JPEG_QUALITY, 90])


def rate_and_quality(results):
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.2), sharey=True, layout="constrained")
    for name, config in METHODS.items():
        points = []
        for crf in range(22, 39, 4):
            rate, frames = encoded(config, crf=crf)
            scores = []
            for frame, result, (left, top, right, bottom) in zip(
                frames, results, BOXES, strict=False
            ):
                box = np.s_[top:bottom, left:right]
                scores.append(
                    [cv2.PSNR(frame[box], result.image[box]), cv2.PSNR(frame, result.image)]
                )
            points.append([rate, *np.mean(scores, axis=0)])
        rates, *qualities = np.transpose(points)
        for axis, quality, title in zip(
            axes, qualities, ["Subject's box", "Whole frame"], strict=True
        ):
            axis.plot(rates, quality, "o-", label=name)
            axis.set(title=title, xlabel="kb/s")
    axes[0].set_ylabel("PSNR, dB")
    axes[0].legend()
    figure.savefig(IMAGES / "roi-rate-quality.png", dpi=100)


def side_by_side():
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
    for axis, (name, config) in zip(axes, METHODS.items(), strict=True):
        rate, frames = encoded(config, bitrate=90_000)
        axis.imshow(frames[70][40:300, 190:560, ::-1])
        axis.set_title(f"{name}, {rate:.0f} kb/s")
        axis.axis("off")
    figure.savefig(IMAGES / "roi-side-by-side.png", dpi=100)


if __name__ == "__main__":
    found = list(streamsal.stream(SAMPLES / "demo.mp4"))
    views(found)
    reframed()
    rate_and_quality(found)
    side_by_side()
