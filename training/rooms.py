"""Rendered empty rooms and corridors: walls, floors, doors, windows and table tops."""

import cv2
import numpy as np

_NEAR = 0.3  # metres; nothing is drawn closer to the camera


def paint(random):
    """A colour as interiors have them: mostly pale or dull, sometimes wood, seldom vivid."""
    if random.random() < 0.2:
        return np.array([0.45, 0.72, 1]) * random.uniform(50, 230) + random.normal(0, 8, 3)
    level = random.uniform(150, 255) if random.random() < 0.55 else random.uniform(15, 170)
    return level + random.normal(0, 6 if random.random() < 0.7 else 40, 3)


def room(random, size, texture):
    """A BGR image of `size`. `texture` is any image of that size, laid faintly over it."""
    half, high, deep = random.uniform((0.8, 2.3, 3), (4, 3.5, 10))
    eye = np.array([random.uniform(-0.7, 0.7) * half, random.uniform(1, high - 0.1), 0])
    turn = cv2.Rodrigues(np.array([random.uniform(-0.5, 0.1), random.normal(0, 0.25), 0]))[0]
    focus, wall = random.uniform(0.5, 1.1) * max(size), paint(random)
    image = np.full((*size[::-1], 3), np.clip(wall, 0, 255), np.uint8)

    def panel(corner, first, second, colour):
        corners = np.array(corner) + [(0, 0, 0), first, np.add(first, second), second]
        seen = (corners - eye) @ turn.T
        points = seen[:, :2] * (1, -1) / np.maximum(seen[:, 2:], _NEAR) * focus + np.divide(size, 2)
        cv2.fillConvexPoly(image, np.int32(points * 4), tuple(colour), cv2.LINE_AA, 2)

    along = (0, 0, deep - _NEAR)
    panel((-half, 0, _NEAR), (2 * half, 0, 0), along, paint(random))
    panel((-half, high, _NEAR), (2 * half, 0, 0), along, wall * random.uniform(0.6, 1.2))
    walls = [((-half, 0, deep), (2 * half, 0, 0)), *(((x, 0, _NEAR), along) for x in (-half, half))]
    for corner, run in walls:
        shade = (wall if random.random() < 0.7 else paint(random)) * random.uniform(0.65, 1.25)
        panel(corner, run, (0, high, 0), shade)
        for _ in range(random.integers(4)):  # doors, windows and boards
            start, sill = random.uniform(0, 0.8), random.choice([0, random.uniform(0.7, 1.3)])
            width = np.multiply(run, min(random.uniform(0.7, 2) / max(run), 1 - start))
            place = np.add(corner, np.multiply(run, start)) + (0, sill, 0)
            panel(place, width, (0, 2.1 - sill, 0), paint(random) * random.uniform(0.6, 1.5))
    top, legs = paint(random), paint(random) * 0.5
    for z in sorted(random.uniform(0.8, deep - 1, random.choice([0, 0, 1, 1, 2, 4, 6])))[::-1]:
        x, wide, long = random.uniform((-half, 0.8, 0.5), (half - 0.8, 2.2, 1.6))
        for leg in (x, x + wide - 0.05):
            panel((leg, 0, z), (0.05, 0, 0), (0, 0.72, 0), legs)
        panel((x, 0.75, z), (wide, 0, 0), (0, 0, long), top * random.uniform(0.9, 1.1))
        panel((x, 0.75, z), (wide, 0, 0), (0, -random.choice([0.04, 0.04, 0.4]), 0), top * 0.6)
    light = random.normal(1, random.uniform(0.03, 0.2), (3, 4)).astype(np.float32)
    light = cv2.resize(light, size, interpolation=cv2.INTER_CUBIC)[..., None]
    lit = image * light + (texture - np.float32(texture.mean())) * random.uniform(0, 0.25)
    return cv2.GaussianBlur(cv2.convertScaleAbs(np.maximum(lit, 0)), (3, 3), random.uniform(0.3, 1))
