"""ROI saving: BD-rate against a plain encode, with quality taken where it matters."""

import subprocess
import tempfile
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from common import command, davis_masks, davis_videos, ffmpeg, heading, in_parallel, options, row
from rate import encoded, psnr, read_frames, saving, vmaf, with_maps
from watched import centre_blob, everyday_clips, gaze_videos, is_labelled, labelled, looks_at

import streamsal
from streamsal.analysis.detector import warm_up
from streamsal.media.frame import planes_of
from streamsal.results import Panel
from streamsal.roi.holding import HeldMap

SECONDS, GAZE_CRFS, MASK_CRFS, SVT_CRFS = 6, (22, 27, 32), (20, 24, 28, 32), (32, 40, 48)
FOVEA = 1 / 30  # of the width
STRENGTH = round(streamsal.Config().roi.strength)


def mapped(results):
    """Each result with its map, held from frame to frame as `--encode` holds it."""
    held = HeldMap(streamsal.Config().roi)
    for result in results:
        yield result, held.of(result, [Panel((0, 0, *result.size), (0, 0, 1, 1))], result.size)


def our_maps(video, count):
    with streamsal.stream(video, workers=1) as results:
        return [offsets for _, offsets in islice(mapped(results), count)]


def squared_errors(frames, decoded):
    for frame, again in zip(frames, decoded, strict=True):
        yield np.square(cv2.absdiff(planes_of(frame)[0], planes_of(again)[0]), dtype=np.float32)


def gaze_quality(video, frames):
    """A function from decoded frames to their PSNR where people look, and over whole frames."""
    size, spreads = (frames[0].width, frames[0].height), []
    for frame in frames:
        if (looks := looks_at(video, frame.time)) is not None:
            offsets = [np.arange(n) + 0.5 - looks[:, [a]] * n for a, n in enumerate(size)]
            looks = [
                np.float32(np.exp(-0.5 * np.minimum((d / (FOVEA * size[0])) ** 2, 50)))
                for d in offsets
            ]
        spreads.append(looks)

    def quality(decoded):
        watched, whole = [], []
        for errors, spread in zip(squared_errors(frames, decoded), spreads, strict=True):
            whole.append(cv2.mean(errors)[0])
            if spread is not None:
                across, down = spread
                watched.append((down @ errors * across).sum() / (down.sum(1) @ across.sum(1)))
        return psnr(np.mean(watched)), psnr(np.mean(whole))

    return quality


def mask_quality(frames, masks):
    def quality(decoded):
        errors = zip(squared_errors(frames, decoded), masks, strict=True)
        masked, whole = np.sum([(each[mask].sum(), each.mean()) for each, mask in errors], axis=0)
        return psnr(masked / np.count_nonzero(masks)), psnr(whole / len(masks))

    return quality


def curve(frames, hinted, quality, crfs, codec="libx264", with_vmaf=False):
    """For each CRF: bytes, the two PSNRs, and VMAF (at the second CRF only)."""
    rows = []
    for crf in crfs:
        size, decoded = encoded(hinted, crf, codec)
        scored = vmaf(frames, decoded) if with_vmaf and crf == crfs[1] else 0
        rows.append([size, *quality(decoded), scored * len(crfs)])
    return np.array(rows)


def compared(plain, hinted):
    smaller = 1 - np.mean(hinted[:, 0] / plain[:, 0])
    return [saving(plain, hinted), smaller, *np.mean(plain - hinted, axis=0)[1:]]


def centre_map(shape):
    """A blob in the centre, over the same range of offsets as ours."""
    offsets = np.clip(-3 * np.log2(centre_blob(shape)) - 4, -4, STRENGTH)
    return np.int8(np.rint(offsets / 2) * 2)


def against_plain(video, frames, quality, crfs, codec="libx264", with_vmaf=True, blob=True):
    ours = our_maps(video, len(frames))
    methods = [ours, [centre_map(ours[0].shape)] * len(frames)][: 1 + blob]
    plain = curve(frames, frames, quality, crfs, codec, with_vmaf)
    hinted = (curve(frames, with_maps(frames, m), quality, crfs, codec, with_vmaf) for m in methods)
    return [compared(plain, each) for each in hinted]


def on_gaze(video, *more):
    frames = read_frames(video, SECONDS)
    return against_plain(video, frames, gaze_quality(video, frames), GAZE_CRFS, *more)


def on_masks(video):
    frames = read_frames(video)
    return against_plain(
        video, frames, mask_quality(frames, davis_masks(video)), MASK_CRFS, with_vmaf=False
    )


def on_svt(video):
    frames = read_frames(video, SECONDS)
    quality, curves = gaze_quality(video, frames), [[], []]
    with tempfile.TemporaryDirectory() as folder:
        raw, hints, out = (Path(folder, name) for name in ("in.y4m", "roi.txt", "out.ivf"))
        ffmpeg("-i", video, "-frames:v", len(frames), raw)
        command(video, "--duration", SECONDS, "--hints", hints, "--workers", 1)
        for rows, hinted in zip(curves, ([], ["--roi-map-file", hints]), strict=True):
            for crf in SVT_CRFS:
                settings = ["--preset", "10", "--lp", "1", "--crf", str(crf), *hinted]
                subprocess.run(
                    ["SvtAv1EncApp", "-i", raw, "-b", out, *settings],
                    check=True,
                    capture_output=True,
                )
                with av.open(out) as container:
                    rows.append([out.stat().st_size, *quality(container.decode(video=0)), 0])
    return [compared(*map(np.array, curves))]


def report(title, measure, videos, *more):
    scores = np.array(in_parallel(measure, [(video, *more) for video in videos]))
    losses = "Loses where it matters, dB", "Frame loses, dB", "VMAF lost"
    heading(title, "Mean saving", "Least", "On", "Smaller at equal CRF", *losses)
    for name, rows in zip(
        ("streamsal", "a blob in the centre"), scores.swapaxes(0, 1), strict=False
    ):
        least = rows[:, 0].argmin()
        row(name, rows[:, 0].mean(), rows[least, 0], videos[least].stem, *rows[:, 1:].mean(axis=0))


def spared(video):
    """Whether each labelled face and line is protected, and how much the map changes a frame."""
    found, changes, before = {"face": [], "text": []}, [], None
    for result, offsets in mapped(streamsal.stream(video, workers=1)):
        changes += [] if before is None or result.cut else [np.abs(offsets - before).mean()]
        before = offsets
        for kind, taller in (("face", 0.06), ("text", 0.03)) if is_labelled(result.frame) else ():
            for box in labelled(video, result.frame, kind, taller):
                left, top, right, bottom = np.maximum(box, 0) * (result.size * 2) / 16
                blocks = offsets[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))]
                found[kind].append(blocks.mean() <= 1)
    return found["face"], found["text"], [np.mean(changes)]


def protection(data):
    results = in_parallel(spared, [[video] for video in gaze_videos(data) + everyday_clips(data)])
    heading("Counted", "Faces protected", "Lines protected", "QP by which a block changes a frame")
    columns = list(zip(*results, strict=True))
    row("all together", *(np.mean(np.concatenate(column)) for column in columns))
    row("by video", *(np.mean([np.mean(each) for each in column if each]) for column in columns))


if __name__ == "__main__":
    parts = {
        "gaze": lambda data: report("x264, gaze", on_gaze, gaze_videos(data)),
        "masks": lambda data: report("x264, true masks", on_masks, davis_videos(data)),
        "protection": protection,
        "x265": lambda data: report(
            "x265, gaze", on_gaze, gaze_videos(data), "libx265", False, False
        ),
        "svt-av1": lambda data: report("SVT-AV1, gaze", on_svt, gaze_videos(data)),
    }
    given = options(__doc__, list(parts))
    warm_up(streamsal.Config())
    for name in given.only:
        parts[name](given.data)
