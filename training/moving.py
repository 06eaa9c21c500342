"""Examples with a made-up motion map, so that no video is trained on.

Real leftover motion is a blurred, patchy, noisy sign of what moves. The network learns to turn
it into a clean outline: to complete a subject of which only a part moves, to trim away a still
thing that touches it, and to keep a still thing that stands apart.
"""

import cv2
import numpy as np
from examples import laid_over
from frames import Frames


class MovingExamples(Frames):
    def draw_moving(self, size):
        random, kind = self.random, self.random.random()
        if kind < 0.05:
            image, mask = self.empty(size)
            mover = np.uint8(self.field(size, 3) > 0.9) * 255
        elif 0.5 < kind < 0.55:
            image, mask = self.shapes(size)
            mover = mask
        elif 0.55 < kind < 0.62:
            group = self.group(size)
            image, mask, mover = group.image, group.mask, group.mask
        else:
            image, mask = self.far_off(size) if kind < 0.17 else self.close_up(size, (0.05, 0.6))
            mover = mask
        if kind > 0.62:
            image, mask, mover = self.with_rival(image, mask)
        if random.random() < 0.1:
            image, mask = self.behind_bars(image, mask)
        if random.random() < 0.2:
            image = self.streaked(image, mover)
        if 0.17 < kind < 0.24:
            mover = np.zeros_like(mask)
        motion = self.motion_map(mover, decisive=kind > 0.62)
        if random.random() < 0.5:
            image, mask, motion = (cv2.flip(layer, 1) for layer in (image, mask, motion))
        return self.degraded(image), mask, motion

    def with_rival(self, image, mask):
        """Pastes a second subject before or behind the first; one of them moves, or both."""
        random, size = self.random, mask.shape[::-1]
        pasted_moves = random.random() < 0.45
        centre = random.uniform(*((0.3, 0.7) if pasted_moves else (0.05, 0.95)), 2) * size
        subject, outline = self.cut_out(size, random.uniform(0.4, 0.85), centre)
        if random.random() < (0.25 if pasted_moves else 0.65):
            outline = cv2.subtract(outline, mask)
        if random.random() < 0.5:  # Subjects in video stand out less than those in photos.
            shift = np.subtract(cv2.mean(image), cv2.mean(subject, outline)) * random.random()
            subject = cv2.add(subject, tuple(shift))
        mask = cv2.subtract(mask, outline)
        image, both = laid_over(subject, image, outline), cv2.add(mask, outline)
        mover = outline if pasted_moves else mask
        if random.random() < 0.15 or np.mean(mover > 127) < 0.02:
            return image, both, both
        touching = (cv2.dilate(outline, np.ones((7, 7), np.uint8)) & mask).max() > 127
        return image, mover if touching else both, mover

    def behind_bars(self, image, mask):
        """Poles, rails and branches."""
        random, size, bars = self.random, mask.shape[::-1], np.zeros_like(mask)
        for _ in range(random.integers(1, 4)):
            through = random.uniform(0.1, 0.9, 2) * size
            angle = random.integers(2) * np.pi / 2 + random.normal(0, 0.3)
            along = np.array([np.cos(angle), np.sin(angle)]) * 2 * max(size)
            ends = np.int32([through - along, through + along]).tolist()
            cv2.line(bars, *ends, 255, int(random.integers(2, 12)), cv2.LINE_AA)
        return laid_over(self.empty(size)[0], image, bars), cv2.subtract(mask, bars)

    def streaked(self, image, mover):
        """Blurs what moves, or, as when the camera follows it, the rest."""
        streak = int(self.random.choice([3, 5, 7, 9])), int(self.random.choice([1, 1, 3]))
        moving = cv2.blur(mover, streak)
        blurred = moving if self.random.random() < 0.6 else 255 - moving
        return laid_over(cv2.blur(image, streak), image, blurred)

    def field(self, size, cells):
        """Smooth noise around 0."""
        coarse = self.random.standard_normal((cells, cells), np.float32)
        return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)

    def motion_map(self, mover, decisive):
        """Where `decisive`, the map has to tell two subjects apart, so it is never faint."""
        random, size = self.random, (mover.shape[1] // 4, mover.shape[0] // 4)
        speed = cv2.resize(mover, size, interpolation=cv2.INTER_AREA) / np.float32(255)
        if random.random() < (0.2 if decisive else 0.55):
            parts = np.clip(self.field(size, random.integers(3, 6)) + random.uniform(-0.6, 1), 0, 1)
            speed *= np.maximum(
                parts, random.uniform(0.2, 0.4) if decisive else random.uniform(0, 0.2)
            )
        if not decisive and random.random() < 0.25:  # a shadow, a reflection or a wake
            shift = np.column_stack([np.eye(2), random.normal((0, 0.15), 0.15) * size])
            speed = np.maximum(speed, cv2.warpAffine(speed, shift, size) * random.uniform(0.3, 1))
        # Flow spills over the background, further in some places than in others.
        spilt = cv2.dilate(speed, np.ones(random.integers(1, 10, 2), np.uint8))
        speed += (spilt - speed) * np.clip(self.field(size, 4) + 0.5, 0, 1)
        grid = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size))
        grid = [axis + self.field(size, 4) * random.uniform(0.4, 2) for axis in grid]
        speed = cv2.remap(speed, *grid, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        speed = cv2.GaussianBlur(speed, (0, 0), random.uniform(0.8, 2.8))
        speed *= np.exp(random.uniform(0.4 if decisive else -0.8, 2))
        noise = self.field(size, random.integers(3, 8)) + 0.5 * self.field(size, 12)
        noise *= random.uniform(0.05, 0.55)
        if random.random() < 0.3:  # parallax, water or a shadow
            noise += np.maximum(self.field(size, 4) - 0.7, 0) * random.uniform(
                1, 2 if decisive else 5
            )
        squared = speed**2 + noise**2
        return cv2.blur(squared / (squared + 1), (2, 2)).astype(np.float32)
