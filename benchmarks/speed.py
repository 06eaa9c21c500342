"""Speed beside decoding and the peers, as ratios within one run. Needs ffmpeg."""

import os
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
from common import (
    COMMAND,
    ROOT,
    command,
    davis_videos,
    ffmpeg,
    heading,
    in_parallel,
    process,
    race,
    row,
    run_parts,
)
from inputs import FRAMES, joined, talks
from plain import decoded, drain
from watched import gaze_videos

import streamsal
from streamsal import Config
from streamsal.analysis.detector import warm_up


def throughput(given):
    clip = joined(given.data, 1080)
    rates = {
        name: FRAMES / time
        for name, time in race(
            3,
            decoding=lambda: drain(decoded(clip)),
            default=lambda: process(clip, jsonl="out.jsonl"),
            stream=lambda: drain(streamsal.stream(clip)),
            fast=lambda: process(clip, Config.preset("fast"), jsonl="out.jsonl"),
        ).items()
    }
    for method, frames in (("spectral", FRAMES), ("fine", 12)) if given.contrib else ():
        script = given.contrib, ROOT / "benchmarks/opencv_peer.py"
        printed = subprocess.check_output([*script, "time", method, clip, str(frames)])
        rates[f"OpenCV {method}"] = float(printed)
    heading("1080p", "fps", "× decoding")
    for name, rate in rates.items():
        row(name, round(rate), rate / rates["decoding"])
    talk = talks(given.data)
    times = race(
        3, ours=lambda: process(talk, jsonl="out.jsonl"), decoding=lambda: drain(decoded(talk))
    )
    row("default, on talks", round(FRAMES / times["ours"]), times["decoding"] / times["ours"])
    heading("Stage", "CPU ms a frame")
    for stage, spent in process(clip, jsonl="out.jsonl").stage_seconds.items():
        row(stage, 1000 * spent / FRAMES)


def clips(given):
    heading("Clip", "fps", "× decoding")
    for path in sorted(given.data.glob("clips/[!eb]*")):
        times = race(
            2,
            ours=partial(process, path, jsonl="out.jsonl"),
            decoding=lambda path=path: drain(decoded(path)),
        )
        row(
            path.name,
            round(sum(1 for _ in decoded(path)) / times["ours"]),
            times["decoding"] / times["ours"],
        )


def update_cost(checkout, videos):
    script = [COMMAND[0], ROOT / "benchmarks/update_cost.py", *videos]
    spent, count = subprocess.check_output(
        script, env=os.environ | {"PYTHONPATH": str(checkout)}
    ).split()
    return 1000 * float(spent) / int(count)


def analysis(given):
    heading("Detector.update", "CPU ms a frame", "× release 0.1.0")
    checkouts = [ROOT, given.release or ROOT]
    for name, videos in (
        ("gaze-videos", gaze_videos(given.data)),
        ("davis-train", davis_videos(given.data)),
    ):
        costs = np.array(
            [in_parallel(update_cost, [(c, videos) for c in checkouts]) for _ in range(3)]
        )
        row(
            name,
            np.median(costs[:, 0]),
            np.median(costs[:, 0] / costs[:, 1]) if given.release else "",
        )


def batch(given):
    Path("list.txt").write_text("".join(f"file '{video}'\n" for video in davis_videos(given.data)))
    ffmpeg("-f", "concat", "-safe", 0, "-i", "list.txt", "-c", "copy", "one.mp4")
    times = race(
        2,
        many=lambda: command(
            given.data / "davis-train/videos", "--jsonl", "out/{stem}.jsonl", "--overwrite"
        ),
        one=lambda: command("one.mp4", "--jsonl", "one.jsonl", "--overwrite"),
    )
    heading("Batch", "× the time of the same frames in one file")
    row("30 clips", times["many"] / times["one"])


if __name__ == "__main__":
    warm_up(Config())
    run_parts(__doc__, throughput, clips, analysis, batch)
