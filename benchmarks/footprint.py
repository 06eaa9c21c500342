"""The time that the command takes to start, and its peak memory. Needs ffmpeg."""

import os
import subprocess

from common import COMMAND, command, duts_check, ffmpeg, heading, row, run_parts, seconds
from inputs import joined


def peak_megabytes(*arguments):
    # A small parent of its own, as a child's peak starts from its parent's size.
    probe = "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
    probe += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    return round(
        int(subprocess.check_output([COMMAND[0], "-c", probe, *COMMAND, *arguments])) / 1024
    )


def start(given):
    photo, quiet = duts_check(given.data)[0][0], {"stdout": subprocess.DEVNULL}
    cold = os.environ | {"NUMBA_CACHE_DIR": "empty-cache"}
    heading("Run", "Seconds")
    row("--help", seconds(lambda: command("--help", **quiet), 3))
    row("one photo", seconds(lambda: command(photo, "--jsonl", "-", **quiet), 3))
    row("the very first", seconds(lambda: command("--demo", "--jsonl", "-", env=cold, **quiet)))


def memory(given):
    short, lines = joined(given.data, 1080, frames=240), ("--jsonl", os.devnull)
    ffmpeg("-stream_loop", 9, "-i", short, "-c", "copy", "long.mp4")
    command(short, *lines)  # Any compiling is done here, as it takes memory of its own.
    heading("1080p to", "Peak MB, 240 frames", "2,400 frames")
    runs = {"--jsonl": lines, "--jsonl, reframed": (*lines, "--reframe", "9:16")}
    for name, outputs in runs.items():
        row(name, *(peak_megabytes(clip, *outputs, "-q") for clip in (short, "long.mp4")))


if __name__ == "__main__":
    run_parts(__doc__, start, memory)
