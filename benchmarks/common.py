"""What the benchmarks share: the data folder, two-process maps, timing and tables."""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

import streamsal

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "streamsal"]
sys.path += [str(ROOT / "training"), str(ROOT / "tests"), str(ROOT / "samples")]
os.environ["OPENBLAS_NUM_THREADS"] = "1"
cv2.setNumThreads(1)


def options(description, parts=(), **numbers):
    """`numbers` are further options, with their defaults."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="laid out as docs/benchmarks.md says")
    parser.add_argument(
        "--contrib", help="a Python with opencv-contrib-python, for OpenCV's methods"
    )
    parser.add_argument("--release", help="a checkout of 0.1.0, to compare CPU time with")
    for name, default in numbers.items():
        flag = f"--{name.replace('_', '-')}"
        parser.add_argument(flag, type=float, default=default, help=f"default: {default}")
    if parts:
        parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    return parser.parse_args()


def run_parts(description, *parts, **numbers):
    """Runs those that `--only` names, in a scratch folder. Each is given the options."""
    named = {part.__name__: part for part in parts}
    given = options(description, list(named), **numbers)
    given.data = given.data.absolute()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in given.only:
            named[name](given)


def davis_videos(data):
    return sorted(data.glob("davis-train/videos/*.mp4"))


def davis_masks(video):
    paths = sorted((video.parent.parent / "masks" / video.stem).iterdir())
    return [cv2.imread(str(path), 0) > 127 for path in paths]


def duts_check(data):
    """Pairs of paths: photo and mask."""
    photos = sorted(data.glob("duts-check/images/*"))
    return [(photo, photo.parent.parent / "masks" / f"{photo.stem}.png") for photo in photos]


def box_of(mask):
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return x, y, x + width, y + height


def in_parallel(function, arguments):
    with multiprocessing.get_context("fork").Pool() as pool:
        return pool.starmap(function, arguments)


def seconds(action, repeats=1):
    """The least wall time of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def race(repeats, **actions):
    """The median time of each, taking turns so that a busy moment does not favour one."""
    rounds = [{name: seconds(action) for name, action in actions.items()} for _ in range(repeats)]
    return {name: np.median([times[name] for times in rounds]) for name in actions}


def process(path, config=None, **outputs):
    return streamsal.process(path, config, streamsal.Outputs(overwrite=True, **outputs))


def command(*arguments, **more):
    subprocess.run([*COMMAND, *map(str, arguments), "--quiet"], check=True, **more)


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, arguments)], check=True)


def heading(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    texts = [
        f"{cell:.3f}" if isinstance(cell, float | np.floating) else str(cell) for cell in cells
    ]
    print("|", " | ".join(texts), "|", flush=True)
