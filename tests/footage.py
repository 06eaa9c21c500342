"""Small videos for tests, made from the demo clip with PyAV."""

import json
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np

import streamsal
from streamsal.core.geometry import overlap

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "samples" / "demo.mp4"
TRUTH = [json.loads(line) for line in (ROOT / "samples/demo-truth.jsonl").read_text().splitlines()]
RATE = 25


@cache
def demo_images():
    return read_images(DEMO)


def read_images(path):
    with av.open(f"file:{path}") as container:
        return [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]


def read_times(path):
    with av.open(f"file:{path}") as container:
        return [frame.time for frame in container.decode(video=0)]


def keyframe_times(path):
    """From the first frame."""
    with av.open(f"file:{path}") as container:
        times = [p.pts * p.time_base for p in container.demux(video=0) if p.size and p.is_keyframe]
    return [round(float(time - times[0]), 3) for time in times]


def small_video(path, count, **options):
    """Of the demo at a quarter of its size."""
    images = [cv2.resize(image, (160, 90)) for image in demo_images()[:count]]
    return write_video(path, images, **options)


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write_video(
    path,
    images=None,
    *,
    codec="libx264",
    layout="yuv420p",
    times=None,
    audio=(),
    options=None,
    container=None,
    convert=None,
    prepare=lambda output, video: None,
    **context,
):
    """`context` sets attributes of the encoder; `convert` holds arguments for `reformat`."""
    images = demo_images()[:RATE] if images is None else images
    times = [index / RATE for index in range(len(images))] if times is None else times
    defaults = {"crf": "14", "preset": "veryfast"} if codec == "libx264" else {}
    muxing = {"movflags": "faststart"} if str(path).endswith(".mp4") else {}
    with av.open(f"file:{path}", "w", container, container_options=muxing) as output:
        sounds = [output.add_stream(name, 48000, layout="mono") for name in audio]
        video = output.add_stream(codec, RATE, defaults | (options or {}))
        video.codec_context.height, video.codec_context.width = images[0].shape[:2]
        video.codec_context.pix_fmt = layout
        for name, value in context.items():
            setattr(video.codec_context, name, value)
        prepare(output, video)
        for sound in sounds:
            output.mux(sound.encode(_click(times[-1] + 1 / RATE)))
            output.mux(sound.encode(None))
        for image, time in zip(images, times, strict=True):
            frame = av.VideoFrame.from_ndarray(image, "bgra" if image.shape[2] == 4 else "bgr24")
            frame = frame.reformat(format=layout, **(convert or {}))
            frame.pts, frame.time_base = round(time * RATE), Fraction(1, RATE)
            output.mux(video.encode(frame))
        output.mux(video.encode(None))
    return Path(path)


def _click(seconds):
    """Silence, but for a tone from 0.5 s to 0.6 s."""
    time = np.arange(round(48000 * seconds)) / 48000
    wave = np.sin(time * 6000) * ((time >= 0.5) & (time < 0.6)) * 0.8
    frame = av.AudioFrame.from_ndarray(wave.astype(np.float32)[None], "fltp", "mono")
    frame.rate, frame.pts, frame.time_base = 48000, 0, Fraction(1, 48000)
    return frame


def click_time(path, track=0):
    with av.open(f"file:{path}") as container:
        floats = av.AudioResampler("fltp")
        for decoded in container.decode(audio=track):
            for frame in floats.resample(decoded):
                if (loud := np.flatnonzero(np.abs(frame.to_ndarray()[0]) > 0.3)).size:
                    return frame.time + loud[0] / frame.rate
    return None


def process(source, **outputs):
    return streamsal.process(source, outputs=streamsal.Outputs(**outputs))


def likeness(results, expected):
    """Mean IoU of the main boxes of two runs, whatever their frame sizes."""

    def main_box(result):
        return np.divide(result.objects[0].box, result.size * 2) if result.objects else np.zeros(4)

    return np.mean([overlap(*map(main_box, pair)) for pair in zip(results, expected, strict=True)])


def psnr(first, second, box=None):
    left, top, right, bottom = box or (0, 0, None, None)
    return cv2.PSNR(first[top:bottom, left:right], second[top:bottom, left:right])


def room(height=360, width=640):
    """A bare wall and a floor with some grain."""
    image = np.full((height, width, 3), (196, 205, 210), np.float32)
    image[int(0.7 * height) :] = 110, 130, 150
    grain = np.random.default_rng(1).normal(0, 14, (height, width, 1)).astype(np.float32)
    return np.clip(image + cv2.GaussianBlur(grain, (0, 0), 1.5)[..., None], 0, 255).astype(np.uint8)


def with_ball(image, x, y=200, radius=55, colour=(40, 40, 220)):
    image = image.copy()
    cv2.circle(image, (round(x), y), radius, colour, -1, cv2.LINE_AA)
    cv2.ellipse(image, (round(x), y), (radius // 3, radius - 6), 20, 0, 360, (240, 240, 240), 6)
    return image


def noisy(image, random, sigma=4):
    return np.clip(image + sigma * random.standard_normal(image.shape, np.float32), 0, 255).astype(
        np.uint8
    )
