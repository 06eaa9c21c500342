"""Whole frames, labelled for every head: subjects, gaze, faces and text."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from examples import Examples, laid_over
from graphics import Graphics
from photos import NO_BOXES, SURE, load
from rooms import paint


@dataclass
class Frame:
    """Like `Photo`. A missing mask or missing fixations teach their head nothing."""

    image: np.ndarray
    mask: np.ndarray | None = None
    fixations: np.ndarray | None = None
    faces: np.ndarray = field(default_factory=NO_BOXES.copy)
    text: np.ndarray = field(default_factory=NO_BOXES.copy)
    drawn: np.ndarray = field(default_factory=NO_BOXES.copy)  # text that no viewer saw


def moved(boxes, matrix):
    """Boxes under an affine map that only scales, mirrors, shifts and tilts a little."""
    centres = (boxes[:, :2] + boxes[:, 2:4]) / 2 @ matrix[:, :2].T + matrix[:, 2]
    halves = (boxes[:, 2:4] - boxes[:, :2]) / 2 * np.linalg.norm(matrix[:, :2], axis=1)
    return np.column_stack([centres - halves, centres + halves, boxes[:, 4]])


def _is_one_person(photo):
    """One face, on a subject that the photo's sides and top do not cut."""
    if len(photo.faces) != 1 or photo.faces[0, 4] < SURE:
        return False
    left, top, right, bottom = photo.faces[0, :4]
    on_subject = photo.mask[int(top + bottom) // 2, int(left + right) // 2] > 127
    cut = photo.mask[0].mean() + photo.mask[:, 0].mean() + photo.mask[:, -1].mean()
    return on_subject and cut < 25 and photo.mask.sum() / 255 < 45 * (bottom - top) ** 2


class Frames(Examples):
    def __init__(self, data, held_out=False):
        super().__init__(data, held_out)
        self.watched = load(data / "gaze-photos", held_out)
        self.with_faces = [p for p in self.masked if (p.faces[:, 4] >= SURE).any()]
        self.people = [photo for photo in self.with_faces if _is_one_person(photo)]

    def draw_frame(self, size, masked):
        """`masked` asks for a kind of frame whose subjects are known."""
        random = self.random
        if masked:
            kinds = [self.subjects, self.group, self.nobody, lambda size: Frame(*self.shapes(size))]
            frame = random.choice(kinds, p=[0.56, 0.34, 0.07, 0.03])(size)
        else:
            frame = random.choice([self.looked_at, self.slide], p=[0.92, 0.08])(size)
        if random.random() < 0.3:
            self.add(frame, Graphics(frame.image, random).overlay())
        frame.image = self.degraded(frame.image)
        return frame

    def looked_at(self, size):
        return self.framed(self.pick(self.watched), size)

    def subjects(self, size):
        photos = self.with_faces if self.random.random() < 0.6 else self.masked
        return self.framed(self.pick(photos), size)

    def nobody(self, size):
        frame = Frame(*self.empty(size))
        if self.random.random() < 0.4:  # A title card or a slide has text, and no subject.
            self.add(frame, Graphics(frame.image, self.random).slide(self.empty(size)[0]))
        return frame

    def slide(self, size):
        frame = Frame(np.zeros((*size[::-1], 3), np.uint8))
        self.add(frame, Graphics(frame.image, self.random).slide(self.background(size)))
        return frame

    def add(self, frame, graphics):
        frame.drawn = np.vstack([frame.drawn, np.reshape(graphics.text, (-1, 5))])
        if frame.mask is not None:
            frame.mask = cv2.subtract(frame.mask, graphics.covered)
        _hide(frame.faces, graphics.covered)

    def framed(self, photo, size):
        """Most of a photo, or a close-up of one of its faces, as talks and interviews have."""
        random, have = self.random, np.array(photo.image.shape[1::-1])
        stretch = np.exp(random.normal(0, 0.06) * np.array([1, -1]))
        filling = max(size / have)
        scale, centre = filling * random.uniform(0.85, 1.25), have * random.normal(0.5, 0.12, 2)
        if len(photo.faces) and random.random() < 0.35:
            face = self.pick(photo.faces)
            wanted = random.uniform(0.1, 0.5) * size[1] / max(face[3] - face[1], 1)
            scale = np.clip(wanted, scale, 3.2)
            centre = (face[:2] + face[2:4]) / 2 + random.normal(
                (0, 0.1), (0.22, 0.12)
            ) * size / scale
        half = np.minimum(np.divide(size, 2 * scale * stretch), have / 2)
        centre = np.clip(centre, half, have - half)
        tilt = random.normal(0, 0.08) * (random.random() < 0.3)
        linear = np.array([[np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), np.cos(tilt)]])
        linear *= scale * stretch * (random.choice([-1, 1]), 1)
        matrix = np.column_stack([linear, np.divide(size, 2) - linear @ centre])
        # Bars, where the photo ends: a reflection would show faces that have no label.
        bars = (0, 0, 0) if random.random() < 0.6 else cv2.mean(photo.image)
        frame = Frame(cv2.warpAffine(photo.image, matrix, size, borderValue=bars))
        frame.faces, frame.text = moved(photo.faces, matrix), moved(photo.text, matrix)
        if photo.mask is not None:
            frame.mask = cv2.warpAffine(photo.mask, matrix, size)
        if photo.fixations is not None:
            places = photo.fixations[:, :2] @ linear.T + matrix[:, 2]
            frame.fixations = np.column_stack([places, photo.fixations[:, 2]])
        return frame

    def group(self, size):
        """One to four people side by side, near or far, sometimes behind a table."""
        random, frame = self.random, Frame(*self.empty(size))
        count, tall = random.integers(1, 5), np.exp(random.uniform(*np.log([0.04, 0.3]))) * size[1]
        table = random.uniform(0.6, 0.92) * size[1] if random.random() < 0.45 else size[1]
        for slot in random.permutation(count):
            person = self.pick(self.people)
            face, (_, y, _, h) = person.faces[0], cv2.boundingRect(person.mask)
            scale = min(tall * random.uniform(0.8, 1.2) / (face[3] - face[1]), 2.5)
            x = (slot + random.uniform(0.2, 0.8)) / count * size[0]
            top = random.uniform(0.05, 0.5) * size[1] - y * scale
            if person.mask[-1].mean() > 10:  # Cut off by its photo, so by the table or the frame.
                top = max(top, table + 1 - (y + h) * scale)
            across = scale * random.choice([-1, 1])
            matrix = np.array([[across, 0, x - across * (face[0] + face[2]) / 2], [0, scale, top]])
            image = cv2.GaussianBlur(person.image, (0, 0), max(0.4 / scale, 0.3))
            outline = cv2.warpAffine(cv2.blur(person.mask, (3, 3)), matrix, size)
            image = cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
            # People in a room share its light.
            light = (frame.image.mean() + 60) / (np.mean(cv2.mean(image, outline)[:3]) + 60)
            image = cv2.convertScaleAbs(image, alpha=min(light ** random.uniform(0, 0.7), 1.2))
            frame.image = laid_over(image, frame.image, outline)
            frame.mask = cv2.max(frame.mask, outline)
            _hide(frame.faces, outline)
            frame.faces = np.vstack([frame.faces, moved(person.faces, matrix)])
            frame.text = np.vstack([frame.text, moved(person.text, matrix) * (1, 1, 1, 1, 0)])
        if table < size[1]:
            top = np.zeros_like(frame.mask)
            top[int(table) :] = 255
            colour = np.full_like(frame.image, np.clip(paint(random), 0, 255))
            surface = cv2.addWeighted(colour, 0.8, self.background(size), 0.2, 0)
            frame.image = laid_over(surface, frame.image, top)
            frame.mask = cv2.subtract(frame.mask, top)
            _hide(frame.faces, top)
        return frame


def _hide(faces, cover):
    """A face that something now covers becomes unknown."""
    for face in faces:
        left, top, right, bottom = np.maximum(face[:4], 0).astype(int)
        if (part := cover[top:bottom, left:right]).size and part.mean() > 100:
            face[4] = 0
