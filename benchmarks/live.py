"""Live sources: latency and drops with the window open, and a soak with repeated faults.

Needs a display (Xvfb will do), cc, ffmpeg and mediamtx. The soak takes ten minutes.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from common import heading, options, row
from footage import demo_images, read_lines, write_video
from programs import RtspServer, eventually, has_lines, run, running, with_camera

SOAK_SECONDS, CYCLE_SECONDS = 600, 30


def camera(given):
    clip = given.data / "clips/man_and_dog_720p_audio_cuts.mp4"
    slow = "--encode", "slow.mp4", "--codec", "hevc", "--encoder-preset", "medium"
    outputs = {"window": ["--show"], "an encoder too slow for it": slow}
    recording = "--camera", 0, "--duration", 15, "--jsonl", "out.jsonl", "--overwrite"
    heading("720p30 camera with", "Dropped", "Median latency, ms", "p95 latency, ms")
    for name, arguments in outputs.items():
        run(*recording, *arguments, before=with_camera(clip, "1280x720"))
        lines = read_lines("out.jsonl")
        latencies = [line["latency_ms"] for line in lines]
        row(
            name, 1 - len(lines) / (30 * lines[-1]["time"] + 1), *np.percentile(latencies, [50, 95])
        )


def soak(_):
    """The publisher is killed and frozen in turn, once in each cycle."""
    clip = write_video("clip.mp4", demo_images(), audio=["aac"], options={"g": "25", "crf": "26"})
    heading("Minute", "Frames so far", "Memory, MB", "Threads", "Descriptors")
    with RtspServer(Path.cwd()) as server:
        publisher = server.publish(clip, "open")
        with running(
            f"rtsp://{server.rtsp}/open", "--jsonl", "soak.jsonl", "--encode", "soak.mkv"
        ) as process:
            eventually(has_lines("soak.jsonl", 1))
            watched, start = psutil.Process(process.pid), time.monotonic()
            for cycle in range(1, SOAK_SECONDS // CYCLE_SECONDS + 1):
                if cycle % 2:
                    psutil.Process(publisher.pid).suspend()
                    time.sleep(6)
                publisher.kill()
                time.sleep(2)
                publisher = server.publish(clip, "open")
                time.sleep(max(start + cycle * CYCLE_SECONDS - time.monotonic(), 0))
                if cycle % 2 == 0:
                    usage = (
                        round(watched.memory_info().rss / 2**20),
                        watched.num_threads(),
                        watched.num_fds(),
                    )
                    row(cycle * CYCLE_SECONDS // 60, len(read_lines("soak.jsonl")), *usage)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (camera, soak)}
    given = options(__doc__, list(parts))
    given.data = given.data.absolute()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in given.only:
            parts[name](given)
