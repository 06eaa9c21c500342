"""The labelled photos: DUTS-TR with masks, and eye-tracked photos with fixations."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

HELD_OUT_EVERY = 35  # These photos are never trained on: they check the fit and set the fusion.
SURE = 0.8  # A model-labelled box with a lower score is neither right nor wrong.
_FACE_IN_HEAD = np.float32([0.1, 0.2, 0.9, 0.98])  # The crowd photos' boxes take in the head.
_FIXATION_DECAY = 0.15  # Video leaves no time for a viewer's later, idler looks.
NO_BOXES = np.zeros((0, 5), np.float32)


@dataclass
class Photo:
    """Positions are in pixels. Boxes are rows of left, top, right, bottom and score."""

    name: str
    image: np.ndarray
    faces: np.ndarray
    text: np.ndarray
    mask: np.ndarray | None
    fixations: np.ndarray | None  # rows of x, y and weight


@cache
def load(folder: Path, held_out: bool) -> list[Photo]:
    boxes, fixations, photos = _boxes(folder), _fixations(folder), []
    for index, path in enumerate(sorted((folder / "images").iterdir())):
        if (index % HELD_OUT_EVERY == 0) != held_out:
            continue
        image, name = cv2.imread(str(path)), path.stem
        size = image.shape[1::-1]
        faces, text = (
            np.float32(boxes[name, kind]).reshape(-1, 5) * (*size, *size, 1)
            for kind in ("face", "text")
        )
        looks = np.float32(fixations[name]) * (*size, 1) if fixations else None
        mask = None if fixations else cv2.imread(str(folder / "masks" / f"{name}.png"), 0)
        photos.append(Photo(name, image, faces, text, mask, looks))
    return photos


def empty_scenes(data: Path, held_out: bool) -> dict[str, list[np.ndarray]]:
    """The eye-tracked photos that are model-labelled as having no subject, by kind of place."""
    images = {photo.name: photo.image for photo in load(data / "gaze-photos", held_out)}
    scenes = defaultdict(list)
    for line in Path(__file__).with_name("empty-scenes.txt").read_text().splitlines():
        place, *names = line.split()
        if place != "#":
            scenes[place] += [images[name] for name in names if name in images]
    return scenes


def _rows(path):
    with path.open(newline="") as file:
        yield from csv.DictReader(file)


def _boxes(folder):
    boxes = defaultdict(list)
    for row in _rows(folder / "boxes.csv"):
        box = np.float32([row[edge] for edge in ("left", "top", "right", "bottom")])
        if row["by"] != "model":
            box = np.tile(box[:2], 2) + np.tile(box[2:] - box[:2], 2) * _FACE_IN_HEAD
        boxes[row["image"], row["kind"]].append([*box, float(row["score"])])
    return boxes


def _fixations(folder):
    fixations, counts = defaultdict(list), defaultdict(int)
    for row in _rows(path) if (path := folder / "fixations.csv").exists() else []:
        counts[viewer := (row["image"], row["viewer"])] += 1
        weight = 1 / (1 + _FIXATION_DECAY * counts[viewer])
        fixations[row["image"]].append((float(row["x"]), float(row["y"]), weight))
    return fixations
