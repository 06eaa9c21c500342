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

RUNS = 3


def peer_rate(given, method, clip, frames):
    script = given.contrib, ROOT / "benchmarks/opencv_peer.py"
    return float(subprocess.check_output([*script, "time", method, clip, str(frames)]))


def rates(given, clip):
    """One run of each, in frames a second."""
    times = race(
        1,
        decoding=lambda: drain(decoded(clip)),
        default=lambda: process(clip, jsonl="out.jsonl"),
        stream=lambda: drain(streamsal.stream(clip)),
        fast=lambda: process(clip, Config.preset("fast"), jsonl="out.jsonl"),
    )
    peers = (("spectral", FRAMES), ("fine", 6)) if given.contrib else ()
    return {name: FRAMES / time for name, time in times.items()} | {
        f"OpenCV {method}": peer_rate(given, method, clip, frames) for method, frames in peers
    }


def throughput(given):
    for name, clip in ("DAVIS", joined(given.data, 1080)), ("Talks", talks(given.data)):
        runs = [rates(given, clip) for _ in range(RUNS)]
        yardsticks = [each for each in ("decoding", "OpenCV spectral") if each in runs[0]]
        heading(f"{name}, 1080p", "fps", *(f"× {each}" for each in yardsticks))
        for way in runs[0]:
            ratios = (np.median([run[way] / run[each] for run in runs]) for each in yardsticks)
            row(way, round(np.median([run[way] for run in runs])), *ratios)
        runs = [process(clip, jsonl="out.jsonl").stage_seconds for _ in range(RUNS)]
        heading("Stage", "CPU ms a frame")
        for stage in runs[0]:
            row(stage, 1000 * np.median([run[stage] for run in runs]) / FRAMES)


def clips(given):
    heading("Clip", "fps", "× decoding")
    for path in sorted(given.data.glob("clips/[!eb]*")):
        times = race(
            RUNS,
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
            [in_parallel(update_cost, [(c, videos) for c in checkouts]) for _ in range(RUNS)]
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
        RUNS,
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
