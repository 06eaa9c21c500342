"""The eye-tracked videos and everyday clips, with their fixations and model-labelled boxes."""

import csv
from collections import defaultdict
from functools import cache

import numpy as np

SURE = 0.8  # A box with a lower score is neither right nor wrong.


def gaze_videos(data):
    return sorted(data.glob("gaze-videos/*.mp4"))


def everyday_clips(data):
    return sorted(data.glob("clips/everyday_*"))


@cache
def _fixations(video):
    return np.loadtxt(video.with_suffix(".csv"), delimiter=",", skiprows=1)[:, 1:]


def looks_at(video, time):
    """(count, 2) fractions: the fixations under way. None where the frame is left out."""
    start, end = _fixations(video)[:, :2].T
    looks = _fixations(video)[(start <= time) & (time < end), 2:]
    return np.clip(looks, 0, 0.9999) if time >= 0.5 and len(looks) >= 4 else None


def read_at(values, looks):
    return values[
        (looks[:, 1] * values.shape[0]).astype(int), (looks[:, 0] * values.shape[1]).astype(int)
    ]


@cache
def _boxes(folder):
    boxes = defaultdict(list)
    with (folder / "boxes.csv").open(newline="") as file:
        for video, frame, kind, *numbers in list(csv.reader(file))[1:]:
            boxes[video, int(frame), kind].append(np.array(numbers, float))
    return boxes


def is_labelled(frame):
    return frame % 12 == 6


def labelled(video, frame, kind, taller=0.0, score=SURE):
    """Boxes in fractions of the frame."""
    rows = _boxes(video.parent).get((video.stem, frame, kind), [])
    return [row[:4] for row in rows if row[4] >= score and row[3] - row[1] > taller]


def centre_blob(shape, spread=0.2):
    y, x = np.ogrid[-0.5 : 0.5 : shape[0] * 1j, -0.5 : 0.5 : shape[1] * 1j]
    return np.float32(np.exp(-(x * x + y * y) / (2 * spread**2)))
