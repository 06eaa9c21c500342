"""ROI saving on `davis-train`: BD-rate of x264 veryfast, with luma PSNR inside the true mask."""

import gc
import io
import json
import tempfile
from fractions import Fraction

import av
import cv2
import numpy as np
from common import davis_masks, davis_videos, heading, in_parallel, options, row

import streamsal
from streamsal.media.filters import layout_of
from streamsal.media.frame import planes_of

CRFS = (20, 24, 28, 32)
STRENGTH = round(streamsal.Config().roi.strength)


def encoded(frames, maps, crf):
    """The stream's bytes, and its frames decoded again."""
    stream = io.BytesIO()
    with av.open(stream, "w", "h264") as output:
        video = output.add_stream(
            "libx264", 24, {"crf": str(crf), "preset": "veryfast", "threads": "1"}
        )
        video.codec_context.width, video.codec_context.height = frames[0].width, frames[0].height
        for frame, offsets in zip(frames, maps, strict=True):
            output.mux(video.encode(streamsal.attach_roi(frame, offsets)))
        output.mux(video.encode(None))
    with av.open(io.BytesIO(stream.getvalue()), format="h264") as container:
        return stream.tell(), list(container.decode(video=0))


def qualities(frames, decoded, masks):
    """PSNR inside the masks, outside them, and over whole frames."""
    sums = np.zeros((2, 2))
    for frame, again, mask in zip(frames, decoded, masks, strict=True):
        pair = planes_of(frame)[0], planes_of(again)[0]
        sums[0] += cv2.norm(*pair, cv2.NORM_L2SQR, mask.view(np.uint8)), np.count_nonzero(mask)
        sums[1] += cv2.norm(*pair, cv2.NORM_L2SQR), mask.size
    return [10 * np.log10(255**2 * n / error) for error, n in (sums[0], sums[1] - sums[0], sums[1])]


def vmaf(frames, decoded):
    """Over every eighth frame."""
    with tempfile.NamedTemporaryFile() as log:
        graph = av.filter.Graph()
        scorer = graph.add("libvmaf", log_path=log.name, log_fmt="json", n_subsample="8")
        inputs = [graph.add("buffer", **layout_of(frames[0])) for _ in range(2)]
        for index, given in enumerate(inputs):
            given.link_to(scorer, 0, index)
        scorer.link_to(graph.add("buffersink"))
        graph.configure()
        for frame, again in zip(frames, decoded, strict=True):
            again.pts, again.time_base = frame.pts, frame.time_base
            inputs[0].push(again)
            inputs[1].push(frame)
            graph.pull()
        del graph, scorer, inputs, given
        gc.collect()  # The filter writes its log as it is freed.
        return json.load(log)["pooled_metrics"]["vmaf"]["mean"]


def saving(plain, hinted):
    """Minus the Bjøntegaard delta rate, from rows of (bytes, PSNR)."""
    low, high = (
        max(plain[:, 1].min(), hinted[:, 1].min()),
        min(plain[:, 1].max(), hinted[:, 1].max()),
    )
    at = np.linspace(low, high, 100)
    rates = [np.polynomial.Polynomial.fit(c[:, 1], np.log(c[:, 0]), 3)(at) for c in (plain, hinted)]
    return 1 - np.exp(np.mean(rates[1] - rates[0]))


def block_map(mask):
    padded = np.pad(mask, [(0, -side % 16) for side in mask.shape])
    spared = padded.reshape(len(padded) // 16, 16, -1, 16).any(axis=(1, 3))
    return np.int8(~spared * STRENGTH)


def read_frames(video):
    with av.open(video) as container:
        frames = list(container.decode(video=0))
    for index, frame in enumerate(frames):
        frame.pts, frame.time_base, frame.pict_type = index, Fraction(1, 24), 0
    return frames


def curve(frames, maps, masks, with_vmaf=False):
    """For each CRF: bytes, the three PSNRs, and VMAF (at CRF 24 only)."""
    rows = []
    for crf in CRFS:
        size, decoded = encoded(frames, maps, crf)
        scored = vmaf(frames, decoded) if with_vmaf and crf == 24 else np.nan
        rows.append([size, *qualities(frames, decoded, masks), scored])
    return np.array(rows)


def measure(video):
    frames, masks = read_frames(video), davis_masks(video)
    centre = np.zeros_like(masks[0])
    height, width = centre.shape
    centre[height // 4 : -height // 4, width // 4 : -width // 4] = True
    plain = curve(frames, [block_map(centre) * 0] * len(frames), masks, True)
    methods = [
        [streamsal.qp_map(result) for result in streamsal.stream(video, workers=1)],
        [block_map(centre)] * len(frames),
        [block_map(mask) for mask in masks],
    ]
    curves = [curve(frames, maps, masks, True) for maps in methods]
    return [[saving(plain, each), *np.nanmean(plain - each, axis=0)[1:]] for each in curves]


if __name__ == "__main__":
    scores = np.array(
        in_parallel(measure, [[video] for video in davis_videos(options(__doc__).data)])
    )
    losses = ("Subject loses, dB", "Background loses, dB", "Frame loses, dB", "VMAF lost")
    heading("Map", "Mean saving", "Least saving", *losses)
    for index, name in enumerate(["streamsal", "fixed centre rectangle", "true masks"]):
        row(
            name,
            scores[:, index, 0].mean(),
            scores[:, index, 0].min(),
            *scores[:, index, 1:].mean(0),
        )
