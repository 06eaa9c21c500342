"""Examples of subjects, from DUTS-TR, altered to look like frames of video.

The photos nearly all have one large, sharp, centred subject. Video has small ones, several,
ones cut by the frame's edge, and often none.
"""

import cv2
import numpy as np
from graphics import Graphics
from photos import empty_scenes, load
from rooms import room


def laid_over(top, bottom, opacity):
    """`opacity` is a uint8 mask."""
    alpha = opacity / np.float32(255)
    return cv2.blendLinear(top, bottom, alpha, 1 - alpha)


class Examples:
    def __init__(self, data, held_out=False):
        self.masked = [p for p in load(data / "duts-train", held_out) if p.mask.max() > 127]
        self.scenes = empty_scenes(data, held_out)
        self.random = np.random.default_rng(0)

    def draw(self, size):
        """A BGR image and a mask of `size`, which is (width, height), and a blank motion map."""
        kinds = [self.whole, self.close_up, self.far_off, self.pasted, self.empty, self.shapes]
        image, mask = self.random.choice(kinds, p=[0.43, 0.2, 0.16, 0.06, 0.11, 0.04])(size)
        if self.random.random() < 0.5:
            image, mask = cv2.flip(image, 1), cv2.flip(mask, 1)
        if self.random.random() < (0.06 if mask.any() else 0.2):
            graphics = Graphics(image, self.random)
            if mask.any():
                graphics.overlay()
            else:  # as the second look would see it
                graphics.scoreboard(size=(0.04, 0.12))
            mask = cv2.subtract(mask, graphics.covered)
        return self.degraded(image), mask, np.zeros((size[1] // 4, size[0] // 4), np.float32)

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def photo(self):
        photo = self.pick(self.masked)
        return photo.image, photo.mask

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

    def shapes(self, size):
        """Flat discs, squares and stars on a plain ground, as cut-outs and animations have."""
        random, mask = self.random, np.zeros(size[::-1], np.uint8)
        image = self.wall(size)
        if random.random() < 0.5:
            image[:] = cv2.mean(image)[:3]
        for _ in range(random.choice([1, 1, 1, 2])):
            corners = random.choice([3, 4, 4, 4, 6, 10, 40, 40])
            turns = (np.arange(corners) + 0.5) * 2 * np.pi / corners + random.choice(
                [0, random.random()]
            )
            reach = random.uniform(0.08, 0.4) * min(size) * np.exp(random.normal(0, 0.15, 2))
            spikes = np.resize([1, 0.4 if corners == 10 else 1], corners)[:, None]
            points = (
                np.c_[np.cos(turns), np.sin(turns)] * spikes * reach
                + random.uniform(0.2, 0.8, 2) * size
            )
            colour = random.permutation(
                [random.uniform(0, 70), random.uniform(0, 255), random.uniform(180, 255)]
            )
            for layer, value in (image, tuple(colour)), (mask, 255):
                cv2.fillPoly(layer, [np.int32(points)], value, cv2.LINE_AA)
        return image, mask

    def empty(self, size):
        kinds = [self.background, self.place, self.rendered_room, self.wall]
        scene = self.random.choice(kinds, p=[0.36, 0.32, 0.25, 0.07])(size)
        return scene, np.zeros(size[::-1], np.uint8)

    def place(self, size):
        image = self.pick(self.scenes[self.pick(["indoors", "outdoors"])])
        height, width = image.shape[:2]
        left, top, right, bottom = self.random.uniform(0, 0.3, 4) * ([width, height] * 2)
        return self.view([image], left, top, width - right, height - bottom, size)[0]

    def rendered_room(self, size):
        return room(self.random, size, self.background(size))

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
