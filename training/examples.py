"""Training examples from DUTS-TR, altered to look like frames of video.

The photos nearly all have one large, sharp, centred subject. Video has small ones, several,
ones cut by the frame's edge, and often none.
"""

from pathlib import Path

import cv2
import numpy as np

HELD_OUT_EVERY = 35  # These photos are never trained on: they check the fit and set the fusion.


def load(folder: Path, held_out: bool):
    """(BGR image, mask) pairs."""
    paths = sorted((folder / "images").iterdir())
    return [
        (cv2.imread(str(path)), cv2.imread(str(folder / "masks" / f"{path.stem}.png"), 0))
        for index, path in enumerate(paths)
        if (index % HELD_OUT_EVERY == 0) == held_out
    ]


def laid_over(top, bottom, opacity):
    """`opacity` is a uint8 mask."""
    alpha = opacity / np.float32(255)
    return cv2.blendLinear(top, bottom, alpha, 1 - alpha)


class Examples:
    def __init__(self, photos, seed):
        self.photos = [(image, mask) for image, mask in photos if mask.max() > 127]
        self.random = np.random.default_rng(seed)

    def draw(self, size):
        """A BGR image and a mask of `size`, which is (width, height), and a blank motion map."""
        kinds = [self.whole, self.close_up, self.far_off, self.pasted, self.empty]
        image, mask = self.random.choice(kinds, p=[0.47, 0.17, 0.2, 0.07, 0.09])(size)
        if self.random.random() < 0.5:
            image, mask = cv2.flip(image, 1), cv2.flip(mask, 1)
        return self.degraded(image), mask, np.zeros((size[1] // 4, size[0] // 4), np.float32)

    def photo(self):
        return self.photos[self.random.integers(len(self.photos))]

    def view(self, photo, left, top, right, bottom, size):
        """A slightly tilted rectangle of a photo, scaled to `size`."""
        scale = np.array([(right - left) / size[0], (bottom - top) / size[1]])
        tilt = self.random.normal(0, 0.1) * (self.random.random() < 0.4)
        linear = np.array([[np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), np.cos(tilt)]]) * scale
        shift = np.array([left + right, top + bottom]) / 2 - linear @ size / 2
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = np.column_stack([linear, shift])
        return [
            cv2.warpAffine(layer, matrix, size, flags=flags, borderMode=cv2.BORDER_REFLECT)
            for layer in photo
        ]

    def whole(self, size):
        photo = self.photo()
        height, width = photo[1].shape
        left, top, right, bottom = self.random.uniform(-0.03, 0.16, 4) * ([width, height] * 2)
        return self.view(photo, left, top, width - right, height - bottom, size)

    def close_up(self, size, context=(-0.05, 0.4)):
        """What the second look sees."""
        photo = self.photo()
        height, width = photo[1].shape
        x, y, w, h = cv2.boundingRect(photo[1])
        left, top, right, bottom = self.random.uniform(*context, 4) * (w + h) / 2
        corners = max(x - left, 0), max(y - top, 0), min(x + w + right, width)
        return self.view(photo, *corners, min(y + h + bottom, height), size)

    def far_off(self, size):
        """Shrinks and moves the subject by stretching what surrounds it, which leaves no seam."""
        photo = self.photo()
        x, y, w, h = cv2.boundingRect(photo[1])
        scale = self.random.uniform(0.3, 0.85) * (np.prod(size) / photo[1].size) ** 0.5
        photo = [cv2.resize(p, None, fx=scale, fy=scale, interpolation=3) for p in photo]
        axes = []
        for start, extent, have, want in zip(
            (x, y), (w, h), photo[1].shape[::-1], size, strict=True
        ):
            start, end = max(start * scale - 2, 0), min((start + extent) * scale + 2, have - 1)
            spare = want - (end - start)
            share = self.random.uniform(-0.1, 1.1)
            # A subject cut by the photo's edge has to stay at the frame's edge.
            share = 0 if start < 1 else 1 if end > have - 2 else share
            at = spare * share
            knots = [min(0, at - 1), at, at + end - start, max(want, at + end - start + 1)]
            axes.append(np.interp(np.arange(want), knots, [0, start, end, have - 1]))
        grid = np.meshgrid(*[axis.astype(np.float32) for axis in axes])
        return [cv2.remap(p, *grid, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for p in photo]

    def pasted(self, size):
        """One to three cut-out subjects on an empty scene, some partly out of frame."""
        image, mask = self.empty(size)
        for _ in range(self.random.integers(1, 4)):
            centre = self.random.uniform(0.03, 0.97, 2) * size
            subject, outline = self.cut_out(size, self.random.uniform(0.18, 0.6), centre)
            image, mask = laid_over(subject, image, outline), cv2.max(mask, outline)
        return image, mask

    def cut_out(self, size, share, centre):
        """A subject and its outline, scaled to `share` of the frame and moved to `centre`."""
        subject, outline = self.photo()
        x, y, w, h = cv2.boundingRect(outline)
        scale = share * np.prod(size) ** 0.5 / max(w, h)
        shift = centre - scale * np.array([x + w / 2, y + h / 2])
        matrix = np.column_stack([np.eye(2) * scale, shift])
        subject = cv2.warpAffine(cv2.blur(subject, (2, 2)), matrix, size)
        return subject, cv2.warpAffine(cv2.blur(outline, (3, 3)), matrix, size)

    def empty(self, size):
        scene = self.background(size) if self.random.random() < 0.85 else self.wall(size)
        return scene, np.zeros(size[::-1], np.uint8)

    def background(self, size):
        """The largest strip beside a subject."""
        while True:
            image, mask = self.photo()
            x, y, w, h = cv2.boundingRect(mask)
            strips = image[:y], image[y + h :], image[:, :x], image[:, x + w :]
            strip = max(strips, key=lambda strip: min(strip.shape[:2]))
            if min(strip.shape[:2]) >= 72:
                spans = [min(side, 2 * min(strip.shape[:2])) for side in strip.shape[:2]]
                top, left = self.random.integers(np.subtract(strip.shape[:2], spans) + 1)
                return cv2.resize(strip[top : top + spans[0], left : left + spans[1]], size)

    def wall(self, size):
        """A flat or unevenly lit surface, with or without grain."""
        light = self.random.normal(0, self.random.uniform(0, 25), (3, 3, 1))
        colour = self.random.uniform(0, 255) + self.random.normal(0, 25, 3)
        wall = cv2.resize((light + colour).astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
        grain = self.random.normal(0, self.random.exponential(10), (*size[::-1], 1))
        return np.clip(wall + grain, 0, 255).astype(np.uint8)

    def degraded(self, image):
        random, size = self.random, image.shape[1::-1]
        saturation = random.uniform(0.5, 1.4) if random.random() < 0.95 else 0
        mix = saturation * np.eye(3) + (1 - saturation) / 3
        mix *= random.uniform(0.7, 1.2) * random.normal(1, 0.04, (3, 1))
        image = cv2.transform(image, np.column_stack([mix, np.full(3, random.normal(3, 10))]))
        if random.random() < 0.25:  # Or softness alone would give the enlarged negatives away.
            scale = random.uniform(0.4, 0.9)
            image = cv2.resize(cv2.resize(image, None, fx=scale, fy=scale, interpolation=3), size)
        if random.random() < 0.1:
            image = cv2.blur(image, (int(random.choice([3, 5])), 1))
        if random.random() < 0.15:
            noise = random.standard_normal(image.shape, np.float32) * random.uniform(2, 10)
            image = np.clip(image + noise, 0, 255).astype(np.uint8)
        if random.random() < 0.2:
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(30, 85))]
            image = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR)
        return image
