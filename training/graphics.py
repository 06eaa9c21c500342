"""Subtitles, titles, scoreboards and slides, drawn over an image."""

import cv2
import numpy as np
from lettering import lines

_PADDING = 0.15  # of a line's height, as the labelled boxes of real text have


class Graphics:
    """Draws on `image` in place, and notes the lines of `text` and the `covered` pixels."""

    def __init__(self, image, random):
        self.image, self.random = image, random
        self.height, self.width = image.shape[:2]
        self.covered = np.zeros(image.shape[:2], np.uint8)
        self.text = []

    def overlay(self):
        kinds = [self.subtitle, self.title, self.scoreboard, self.banner, self.watermark]
        for draw in self.random.choice(kinds, self.random.choice([1, 1, 2, 3]), replace=False):
            draw()
        return self

    def subtitle(self):
        random, tall = self.random, self.tall(0.03, 0.08)
        top = random.uniform(0.72, 0.95) * self.height - tall
        ink = (255, 255, 255) if random.random() < 0.75 else (40, 230, 250)
        style = random.choice(["outline", "plate", "bare"], p=[0.55, 0.25, 0.2])
        for row in range(random.integers(1, 3)):
            letters = self.letters("sentence", tall, 0.95 * self.width)
            left, y = (self.width - letters.shape[1]) / 2, top + 1.35 * tall * row
            if style == "plate":
                box = left - 3, y - 2, left + letters.shape[1] + 3, y + tall + 2
                self.plate(box, (0, 0, 0), random.uniform(0.5, 1))
            self.write(letters, left, y, ink, outlined=style == "outline")

    def title(self):
        random, tall = self.random, self.tall(0.035, 0.2)
        left, top = random.uniform((-0.05, 0), (0.6, 0.8)) * (self.width, self.height)
        ink = self.ink(self.image[int(top) : int(top) + tall, max(int(left), 0) :].mean((0, 1)))
        kind, outlined = random.choice(["name", "sentence"]), random.random() < 0.25
        for row in range(random.choice([1, 1, 2, 4])):
            letters = self.letters(kind, tall, self.width - left)
            self.write(letters, left, top + 1.5 * tall * row, ink, outlined)

    def scoreboard(self, size=(0.022, 0.055)):
        random, tall = self.random, self.tall(*size)
        widths = np.array([random.uniform(3, 8), *random.uniform(1.5, 3, random.integers(1, 4))])
        edges, rows = np.cumsum([0, *widths]) * tall, random.integers(1, 3)
        spare = np.subtract((self.width, self.height), (edges[-1], 1.6 * tall * rows))
        left, top = random.beta(0.4, 0.4, 2) * 0.9 * spare + 0.05 * spare
        ground, opacity = self.colour(), min(random.uniform(0.7, 1.5), 1)
        for column, (start, end) in enumerate(zip(edges + left, edges[1:] + left, strict=False)):
            ground = ground if random.random() < 0.5 else self.colour()
            self.plate((start, top, end, top + 1.6 * tall * rows), ground, opacity)
            for row in range(rows):
                letters = self.letters("score" if column else "name", tall, end - start - tall / 2)
                self.write(
                    letters, start + tall / 4, top + tall * (1.6 * row + 0.3), self.ink(ground)
                )

    def banner(self):
        """A lower third, or a ticker that runs off the frame."""
        random, tall, ground = self.random, self.tall(0.03, 0.08), self.colour()
        top = random.uniform(0.7, 1) * (self.height - 1.5 * tall)
        letters = self.letters("sentence", tall, 2 * self.width)
        left = random.uniform(-0.2, 0.7) * self.width
        ends = (0, self.width) if random.random() < 0.5 else (left - 5, left + letters.shape[1] + 5)
        self.plate((ends[0], top, ends[1], top + 1.5 * tall), ground, 1)
        self.write(letters, left, top + tall / 4, self.ink(ground))

    def watermark(self):
        random, letters = self.random, self.letters("name", self.tall(0.03, 0.1), self.width / 3)
        spare = np.subtract((self.width, self.height), letters.shape[::-1])
        left, top = np.abs(random.integers(2, size=2) - random.uniform(0.01, 0.1, 2)) * spare
        faint = cv2.convertScaleAbs(letters, alpha=random.uniform(0.35, 1))
        self.write(faint, left, top, (255, 255, 255), outlined=random.random() < 0.2)

    def slide(self, figure):
        """Replaces the image. `figure` is a photo to put beside the bullet points."""
        random, ground = self.random, self.colour(pale=0.65)
        self.plate((0, 0, self.width, self.height), ground, 1)
        for _ in range(random.integers(5)):  # bands, rules and the bars of a chart
            corner = random.uniform(-0.2, 1, 2) * (self.width, self.height)
            extent = random.uniform(0.07, 1, 2) ** 3 * (self.width, self.height) + 1
            self.plate((*corner, *corner + extent), self.colour(), random.uniform(0.2, 1))
        left, right = random.uniform(0.03, 0.3) * self.width, 0.97 * self.width
        if random.random() < 0.4:
            right = random.uniform(0.55, 0.75) * self.width
            inset = self.image[random.integers(self.height // 2) :, int(right) :][
                : self.height // 2
            ]
            inset[:] = cv2.resize(figure, inset.shape[1::-1], interpolation=cv2.INTER_AREA)
        top, tall = random.uniform(0.03, 0.35) * self.height, self.tall(0.05, 0.14)
        body, leading = self.tall(0.022, 0.065), random.uniform(1.25, 2.2)
        for _ in range(random.integers(1, 12)):
            kind = "sentence" if random.random() < 0.75 else "name"
            self.write(self.letters(kind, tall, right - left), left, top, self.ink(ground))
            top, tall = top + tall * leading + tall * (random.random() < 0.2), body
        return self

    def tall(self, least, most):
        return max(round(np.exp(self.random.uniform(*np.log([least, most]))) * self.height), 4)

    def colour(self, pale=0.25):
        kind = self.random.random()
        if kind < pale:
            return self.random.uniform(225, 255, 3)
        return self.random.uniform(0, 70 if kind < pale + 0.3 else 255, 3)

    def ink(self, ground):
        ink = self.random.uniform(0, 90 if self.random.random() < 0.7 else 170, 3)
        return (
            ink * self.random.random()
            if np.mean(ground) > 135
            else 255 - ink * self.random.random()
        )

    def letters(self, kind, tall, room):
        pool = lines()[kind]
        ink = pool[self.random.integers(len(pool))]
        wide = max(round(ink.shape[1] * tall / len(ink) * self.random.uniform(0.8, 1.2)), 1)
        return cv2.resize(ink, (wide, tall), interpolation=cv2.INTER_AREA)[:, : max(int(room), 1)]

    def plate(self, box, colour, opacity):
        left, top, right, bottom = np.int32(box)
        alpha = np.full((max(bottom - top, 1), max(right - left, 1)), 255 * opacity, np.uint8)
        self.blend(alpha, left, top, colour)

    def write(self, letters, left, top, ink, outlined=False):
        left, top, (tall, wide) = int(left), int(top), letters.shape
        if outlined:
            rim = cv2.dilate(np.pad(letters, 1), np.ones((3, 3), np.uint8))
            self.blend(rim, left - 1, top - 1, (0, 0, 0) if np.mean(ink) > 128 else (255,) * 3)
        self.blend(letters, left, top, ink)
        pad = _PADDING * tall
        self.text.append((left - pad, top - pad, left + wide + pad, top + tall + pad, 1))

    def blend(self, alpha, left, top, colour):
        alpha, left, top = alpha[max(-top, 0) :, max(-left, 0) :], max(left, 0), max(top, 0)
        place = np.s_[top : top + len(alpha), left : left + alpha.shape[1]]
        part = self.image[place]
        alpha = alpha[: len(part), : part.shape[1]]
        part[:] = part + (np.float32(colour) - part) * (alpha[..., None] * np.float32(1 / 255))
        self.covered[place] = np.maximum(self.covered[place], alpha)
