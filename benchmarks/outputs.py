"""The main outputs at 1080p, beside plain loops. Needs ffmpeg; the window needs a display."""

import os
import subprocess
from functools import partial
from pathlib import Path

import cv2
from common import command, duts_check, heading, process, race, row, run_parts, seconds
from inputs import joined, talks
from plain import decoded, encoder, transcode

import streamsal
from streamsal import Config
from streamsal.analysis.detector import warm_up

import av  # isort: skip  (After cv2, or the window hangs.)


def encoding(given):
    clip, talk = joined(given.data, 1080, frames=240), talks(given.data, 240)
    heading("1080p veryfast", "× the time of a plain transcode to the same size")
    for name, source in ("davis-train", clip), ("talks", talk):
        tall = partial(process, source, encode="out.mp4", reframe="1080x1920")
        times = race(
            3,
            transcode=partial(transcode, source, (1920, 1080)),
            overlay=partial(process, source, overlay="out.mp4"),
            encode=partial(process, source, encode="out.mp4"),
            tall_transcode=partial(transcode, source, (1080, 1920)),
            reframe=tall,
        )
        for ours, plain in ("overlay", ""), ("encode", ""), ("reframe", "tall_"):
            row(f"{ours}, {name}", times[ours] / times[f"{plain}transcode"])


def bare_loop(clip, use):
    detector = streamsal.Detector()
    for frame in decoded(clip):
        use(detector.update(frame.to_ndarray(format="bgr24"), frame.time))


def pictures(given):
    clip = joined(given.data, 1080, frames=240)

    def show(result):
        cv2.imshow("bare", result.image)
        cv2.pollKey()

    def heated(result):
        colours = cv2.applyColorMap(result.saliency_levels, cv2.COLORMAP_INFERNO)
        image = cv2.addWeighted(result.image, 0.45, colours, 0.55, 0)
        return av.VideoFrame.from_ndarray(image, "bgr24")

    def heat():
        with encoder() as encode:
            bare_loop(clip, lambda result: encode(heated(result)))

    photos = Path("photos")
    photos.mkdir()
    for photo, _ in duts_check(given.data)[:300]:
        cv2.imwrite(
            f"photos/{photo.stem}.jpg", cv2.resize(cv2.imread(str(photo)), None, fx=4, fy=4)
        )
    pairs = {
        "--maps": (
            lambda: process(clip, maps="maps"),
            lambda: bare_loop(clip, lambda r: cv2.imwrite("bare.png", r.saliency_levels)),
        ),
        "--masks": (
            lambda: process(clip, masks="masks"),
            lambda: bare_loop(clip, lambda r: cv2.imwrite("bare.png", r.mask.view("u1") * 255)),
        ),
        "--view heat": (lambda: process(clip, overlay="out.mp4", view="heat"), heat),
        "300 photos": (
            lambda: command(photos, "--jsonl", "-", stdout=subprocess.DEVNULL),
            lambda: [streamsal.detect(cv2.imread(str(p))).objects for p in photos.iterdir()],
        ),
    }
    if os.environ.get("DISPLAY"):
        pairs["the window"] = (
            lambda: process(clip, show=True, jsonl="out.jsonl"),
            lambda: bare_loop(clip, show),
        )
    heading("Output", "× the time of a bare loop")
    for name, (ours, bare) in pairs.items():
        row(name, seconds(ours) / seconds(bare))


if __name__ == "__main__":
    warm_up(Config())
    run_parts(__doc__, encoding, pictures)
