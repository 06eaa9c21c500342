"""Encoding frames under QP maps, and comparing rate against quality."""

import gc
import io
import json
import tempfile
from fractions import Fraction
from itertools import islice

import av
import numpy as np

import streamsal
from streamsal.media.filters import layout_of

_QUIET = {
    "libx264": {"threads": "1"},
    "libx265": {"x265-params": "log-level=none:pools=none:frame-threads=1"},
}


def read_frames(video, seconds=None):
    with av.open(video) as container:
        rate = container.streams.video[0].guessed_rate
        rate = Fraction(rate.numerator, rate.denominator)
        frames = list(islice(container.decode(video=0), seconds and round(seconds * rate)))
    for index, frame in enumerate(frames):
        frame.pts, frame.time_base, frame.pict_type = index, 1 / rate, 0
    return frames


def with_maps(frames, maps):
    return [streamsal.attach_roi(*pair) for pair in zip(frames, maps, strict=True)]


def encoded(frames, crf, codec="libx264"):
    """The stream's bytes, and its frames decoded again."""
    stream, layout = io.BytesIO(), {"libx264": "h264", "libx265": "hevc"}[codec]
    with av.open(stream, "w", layout) as output:
        options = {"crf": str(crf), "preset": "veryfast"} | _QUIET[codec]
        video = output.add_stream(
            codec, Fraction(*map(int, str(frames[0].time_base).split("/")[::-1])), options
        )
        video.codec_context.width, video.codec_context.height = frames[0].width, frames[0].height
        for frame in [*frames, None]:
            output.mux(video.encode(frame))
    with av.open(io.BytesIO(stream.getvalue()), format=layout) as container:
        return stream.tell(), list(container.decode(video=0))


def psnr(mean_squared_error):
    return 10 * np.log10(255**2 / mean_squared_error)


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
    rates = [
        np.polynomial.Polynomial.fit(c[:, 1], np.log(c[:, 0]), len(c) - 1)(at)
        for c in (plain, hinted)
    ]
    return 1 - np.exp(np.mean(rates[1] - rates[0]))
