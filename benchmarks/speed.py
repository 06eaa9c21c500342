"""Speed beside the peers, as ratios within one run. Needs ffmpeg; the window needs a display."""

import os
import subprocess
import tempfile
from collections import deque
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from common import (
    COMMAND,
    ROOT,
    command,
    davis_videos,
    duts_check,
    ffmpeg,
    heading,
    in_parallel,
    options,
    row,
    seconds,
)
from watched import gaze_videos

import streamsal
from streamsal import Config, Outputs
from streamsal.analysis.detector import warm_up

import av  # isort: skip  (After cv2, or the window hangs.)

CLIPS = Path(tempfile.gettempdir(), "streamsal-benchmark-clips")
FRAMES = 1200


def joined(data, height, frames=FRAMES, videos=None):
    """Videos end to end as H.264 at 30 fps, and 6 Mb/s for 1080p. Kept for the next run."""
    videos = videos or davis_videos(data)
    path = CLIPS / f"{videos[0].stem}-{height}p-{frames}.mp4"
    if not path.exists():
        CLIPS.mkdir(exist_ok=True)
        listing = CLIPS / "list.txt"
        listing.write_text("".join(f"file '{video.absolute()}'\n" for video in videos))
        scale = f"scale={height * 16 // 9 // 2 * 2}:{height},setsar=1,setpts=N/30/TB"
        shape = "-vf", scale, "-r", 30, "-frames:v", frames, "-an"
        quality = "-preset", "veryfast", "-b:v", round(6e6 * (height / 1080) ** 1.5)
        ffmpeg("-f", "concat", "-safe", 0, "-i", listing, *shape, *quality, path)
    return path


def talks(data, frames=FRAMES):
    return joined(data, 1080, frames, sorted(data.glob("gaze-videos/Talk*.mp4")))


def decoded(path):
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        yield from container.decode(video=0)


def drain(items):
    deque(items, 0)


def process(path, preset="default", **outputs):
    return streamsal.process(path, Config.preset(preset), Outputs(overwrite=True, **outputs))


@contextmanager
def plain_encoder(size=(1920, 1080)):
    """Gives a function that encodes a frame with our default settings."""
    with av.open("plain.mp4", "w") as output:
        video = output.add_stream("libx264", 30, {"crf": "23", "preset": "veryfast"})
        encoder = video.codec_context
        encoder.width, encoder.height, encoder.thread_type = *size, "AUTO"
        yield lambda frame: output.mux(video.encode(frame))
        output.mux(video.encode(None))


def transcode(path, size=(1920, 1080)):
    """PyAV stretches each frame to `size`."""
    with plain_encoder(size) as encode:
        for frame in decoded(path):
            frame.pict_type = 0
            encode(frame)


def race(repeats, **actions):
    """The median time of each, taking turns so that a busy moment does not favour one."""
    rounds = [{name: seconds(action) for name, action in actions.items()} for _ in range(repeats)]
    return {name: np.median([times[name] for times in rounds]) for name in actions}


def throughput(given):
    clip = joined(given.data, 1080)
    rates = {
        name: FRAMES / time
        for name, time in race(
            3,
            decoding=lambda: drain(decoded(clip)),
            default=lambda: process(clip, jsonl="out.jsonl"),
            stream=lambda: drain(streamsal.stream(clip)),
            fast=lambda: process(clip, "fast", jsonl="out.jsonl"),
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


def encoding(given):
    clip, talk = joined(given.data, 1080, frames=240), talks(given.data, 240)
    heading("1080p veryfast", "× the time of a plain transcode to the same size")
    for name, source in ("davis-train", clip), ("talks", talk):
        tall = partial(process, source, encode="out.mp4", reframe="1080x1920")
        times = race(
            3,
            transcode=partial(transcode, source),
            overlay=partial(process, source, overlay="out.mp4"),
            encode=partial(process, source, encode="out.mp4"),
            tall_transcode=partial(transcode, source, (1080, 1920)),
            reframe=tall,
        )
        for ours, plain in ("overlay", ""), ("encode", ""), ("reframe", "tall_"):
            row(f"{ours}, {name}", times[ours] / times[f"{plain}transcode"])


def bare_loop(clip, use):
    detector = streamsal.Detector()
    for frame in decoded(clip):
        use(detector.update(frame.to_ndarray(format="bgr24"), frame.time))


def pictures(given):
    clip = joined(given.data, 1080, frames=240)

    def show(result):
        cv2.imshow("bare", result.image)
        cv2.pollKey()

    def heated(result):
        colours = cv2.applyColorMap(result.saliency_levels, cv2.COLORMAP_INFERNO)
        image = cv2.addWeighted(result.image, 0.45, colours, 0.55, 0)
        return av.VideoFrame.from_ndarray(image, "bgr24")

    def heat():
        with plain_encoder() as encode:
            bare_loop(clip, lambda result: encode(heated(result)))

    photos = Path("photos")
    photos.mkdir()
    for photo, _ in duts_check(given.data)[:300]:
        cv2.imwrite(
            f"photos/{photo.stem}.jpg", cv2.resize(cv2.imread(str(photo)), None, fx=4, fy=4)
        )
    pairs = {
        "--maps": (
            lambda: process(clip, maps="maps"),
            lambda: bare_loop(clip, lambda r: cv2.imwrite("bare.png", r.saliency_levels)),
        ),
        "--masks": (
            lambda: process(clip, masks="masks"),
            lambda: bare_loop(clip, lambda r: cv2.imwrite("bare.png", r.mask.view("u1") * 255)),
        ),
        "--view heat": (lambda: process(clip, overlay="out.mp4", view="heat"), heat),
        "300 photos": (
            lambda: command(photos, "--jsonl", "-", stdout=subprocess.DEVNULL),
            lambda: [streamsal.detect(cv2.imread(str(p))).objects for p in photos.iterdir()],
        ),
    }
    if os.environ.get("DISPLAY"):
        pairs["the window"] = (
            lambda: process(clip, show=True, jsonl="out.jsonl"),
            lambda: bare_loop(clip, show),
        )
    heading("Output", "× the time of a bare loop")
    for name, (ours, bare) in pairs.items():
        row(name, seconds(ours) / seconds(bare))


def peak_megabytes(*arguments):
    # A small parent of its own, as a child's peak starts from its parent's size.
    probe = "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
    probe += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    return round(
        int(subprocess.check_output([COMMAND[0], "-c", probe, *COMMAND, *arguments])) / 1024
    )


def start_and_memory(given):
    photo, quiet = duts_check(given.data)[0][0], {"stdout": subprocess.DEVNULL}
    heading("Run", "Result")
    row("--help, s", seconds(lambda: command("--help", **quiet), 3))
    row("one photo, s", seconds(lambda: command(photo, "--jsonl", "-", **quiet), 3))
    cold = os.environ | {"NUMBA_CACHE_DIR": "empty-cache"}
    row(
        "the very first run, s",
        seconds(lambda: command("--demo", "--jsonl", "-", env=cold, **quiet)),
    )
    short = joined(given.data, 1080, frames=240)
    ffmpeg("-stream_loop", 9, "-i", short, "-c", "copy", "long.mp4")
    for name, clip in ("240", short), ("2400", "long.mp4"):
        row(f"peak MB, {name} frames of 1080p", peak_megabytes(clip, "--jsonl", os.devnull, "-q"))
        row("and reframed", peak_megabytes(clip, "--jsonl", os.devnull, "-q", "--reframe", "9:16"))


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
    parts = {
        p.__name__: p
        for p in (throughput, clips, analysis, encoding, pictures, start_and_memory, batch)
    }
    given = options(__doc__, list(parts))
    given.data = given.data.absolute()
    warm_up(Config())
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in given.only:
            parts[name](given)
