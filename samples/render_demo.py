"""Renders the demo clip and its true boxes: python samples/render_demo.py

Three shots, drawn from scratch: a balloon over hills under a panning camera, two fish on a reef,
and two presenters who speak in turn, with subtitles.
"""

import json
from pathlib import Path

import av
import cv2
import numpy as np
from presenters import FACE, caption, presenter, studio

WIDTH, HEIGHT, RATE, SHOT = 640, 360, 25, 100
HERE = Path(__file__).parent
random = np.random.default_rng(7)


def noise(width, height, coarsest=128, octaves=6):
    """Fractal noise around 0."""
    total = np.zeros((height, width), np.float32)
    for octave in range(octaves):
        cell = max(coarsest >> octave, 1)
        coarse = random.standard_normal((height // cell + 2, width // cell + 2), np.float32)
        total += cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC) * 0.6**octave
    return total[..., None]


def landscape(top, bottom, ridges):
    """A gradient with clouds, behind textured ridges given as (height, roughness, colour)."""
    width, rows = 2 * WIDTH, np.arange(HEIGHT)[:, None, None]
    image = np.array(top) + (np.subtract(bottom, top)) * rows / HEIGHT + np.zeros((1, width, 1))
    image += (250 - image) * np.clip(noise(width, HEIGHT) * 0.16, 0, 0.6)
    for height, roughness, colour in ridges:
        skyline = height + roughness * noise(width, 1, 256, 5)
        cover = np.clip(rows - skyline, 0, 1)
        image += cover * (np.array(colour) * (1 + 0.07 * noise(width, HEIGHT, 16, 4)) - image)
    return image.astype(np.float32)


def shaded(paint, alpha):
    """A BGRA sprite, rounded by light from the upper left and given some grain."""
    depth = cv2.GaussianBlur(alpha.astype(np.float32) / 255, (0, 0), 28)
    slope = cv2.Sobel(depth, -1, 1, 0) + cv2.Sobel(depth, -1, 0, 1)
    light = (0.55 + 0.45 * depth + 1.4 * slope)[..., None] + 0.03 * noise(400, 400, 8, 3)
    return np.dstack([paint * light, alpha / 255]).astype(np.float32)


def balloon():
    y, x = np.mgrid[:400, :400]
    round_top = np.sqrt(np.maximum(125**2 - (y - 140) ** 2, 1e-3))
    radius = np.where(y < 195, round_top, 112 - (y - 195) * 0.78)
    alpha = ((np.abs(x - 200) < radius) & (y > 15) & (y < 310)).astype(np.uint8) * 255
    gores = (np.arcsin(np.clip((x - 200) / np.maximum(radius, 1), -1, 1)) * 3.2 + 20).astype(int)
    paint = np.array([(45, 45, 235), (50, 205, 255), (245, 245, 245), (170, 80, 35)])[gores % 4]
    paint[310:] = 45, 85, 135
    for side in (-1, 1):
        cv2.line(alpha, (200 + 21 * side, 305), (200 + 17 * side, 335), 255, 5)
    cv2.rectangle(alpha, (178, 328), (222, 362), 255, -1)
    return shaded(paint, alpha)


def fish(body, stripe):
    alpha = np.zeros((400, 400), np.uint8)
    cv2.ellipse(alpha, (225, 200), (145, 82), 0, 0, 360, 255, -1)
    for fin in ([(110, 200), (20, 135), (42, 200), (20, 265)], [(150, 140), (185, 92), (280, 128)]):
        cv2.fillPoly(alpha, [np.array(fin)], 255)
    y, x = np.mgrid[:400, :400]
    bands = np.sin((x + (y - 200) ** 2 / 420) / 14)[..., None]
    paint = np.where(bands > 0.62, stripe, np.where(bands > 0.4, (25, 25, 25), body)).astype(
        np.uint8
    )
    cv2.circle(paint, (328, 180), 16, (250, 250, 250), -1)
    cv2.circle(paint, (331, 180), 10, (10, 10, 10), -1)
    return shaded(paint, alpha)


def place(image, sprite, x, y, scale, tilt):
    """Draws a sprite centred on (x, y), and returns its box."""
    matrix = cv2.getRotationMatrix2D((200, 200), tilt, scale)
    matrix[:, 2] += x - 200, y - 200
    layer = cv2.warpAffine(cv2.GaussianBlur(sprite, (0, 0), 1), matrix, (WIDTH, HEIGHT))
    image += layer[..., 3:] * (layer[..., :3] - image)
    left, top, width, height = cv2.boundingRect((layer[..., 3] > 0.5).astype(np.uint8))
    return [left, top, left + width, top + height]


def panned(scene, left):
    return cv2.getRectSubPix(scene, (WIDTH, HEIGHT), (left + WIDTH / 2, (HEIGHT - 1) / 2))


def frames():
    """Each frame, with its truth: its subjects' boxes, the main one first, and any others."""
    ridges = [(215, 22, (170, 150, 120)), (265, 16, (90, 135, 85)), (315, 10, (55, 120, 70))]
    hills, craft = landscape((215, 150, 85), (230, 225, 215), ridges), balloon()
    for t in np.linspace(0, 1, SHOT):
        image = panned(hills, 40 + 330 * t)
        box = place(image, craft, 170 + 290 * t, 185 - 30 * t, 0.56, 3 * np.sin(6 * t))
        yield image, {"boxes": [box]}
    ridges = [(150, 55, (110, 80, 25)), (290, 18, (120, 125, 85))]
    reef = landscape((120, 75, 10), (90, 50, 5), ridges) * 0.85
    large, small = (
        fish((20, 125, 255), (245, 245, 245)),
        fish((40, 225, 250), (200, 90, 30))[:, ::-1],
    )
    for t in np.linspace(0, 1, SHOT):
        image, sway = panned(reef, 420 - 120 * t), np.sin(9 * t)
        behind = place(image, small, 545 - 75 * t, 95 + 8 * sway, 0.36, -4 * sway)
        box = place(image, large, 140 + 130 * t, 215 - 10 * sway, 0.55, 4 * sway)
        yield image, {"boxes": [box, behind]}
    yield from interview()


def interview(count=125):
    """`faces` has the speaker's first, which is where viewers would look."""
    subtitles = ["Where do people look when we talk?", "Mostly at whoever is speaking."]
    for index in range(count):
        image, turn, truth = (
            studio(WIDTH, HEIGHT),
            int(index > count / 2),
            {"boxes": [], "faces": []},
        )
        for person in turn, 1 - turn:
            mouth = round(7 * abs(np.sin(index * 0.7) * np.cos(index * 0.23))) * (person == turn)
            x, y = 195 + 250 * person + 2 * np.sin(index / 14 + 2 * person), 204 - 2 * person
            truth["boxes"].append(place(image, presenter(person, mouth), x, y, 0.85, 0))
            truth["faces"].append(np.int32((FACE - 200) * 0.85 + (x, y, x, y)).tolist())
        yield image, truth | {"text": [caption(image, subtitles[turn], (WIDTH // 2, 330), 24)]}


if __name__ == "__main__":
    truth = []
    with av.open(HERE / "demo.mp4", "w") as output:
        video = output.add_stream("libx264", RATE, {"crf": "20", "preset": "slow"})
        video.codec_context.width, video.codec_context.height = WIDTH, HEIGHT
        video.codec_context.colorspace = 6  # BT.601, which PyAV converts with
        for index, (image, known) in enumerate(frames()):
            pixels = np.clip(image, 0, 255).astype(np.uint8)
            output.mux(video.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
            truth.append(json.dumps({"frame": index, "cut": index in (SHOT, 2 * SHOT)} | known))
        output.mux(video.encode(None))
    (HERE / "demo-truth.jsonl").write_text("\n".join(truth) + "\n")
