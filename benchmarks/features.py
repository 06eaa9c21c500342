"""Each feature beside its bare library calls, at 240p and 4K. Needs ffmpeg.

Both sides decode the same interview and copy its sound. Ours also analyses it, which no library
call does, so the analysis is timed too: a run with no outputs, less decoding alone. The figures
are CPU time, which adds up, and medians of three interleaved runs.
"""

import time
from functools import cache, cached_property, partial

import cv2
import numpy as np
import pillow_heif
from common import heading, process, row, run_parts
from inputs import joined
from plain import composer, decoded, drain, picture_server, transcode
from viewers import Client

import streamsal
from streamsal import Config, Outputs
from streamsal.analysis.detector import warm_up

SOURCE = "clips/everyday_split_screen_interview.mp4"  # Two people, so that they can be stacked.
RUNS = 3


class Case:
    """A source, and the sizes that a user would ask of it."""

    def __init__(self, data, name, size, frames, rungs, tall, photos):
        self.name, self.size, self.frames = name, size, frames
        self.rungs, self.tall, self.photos = rungs, tall, photos
        self.clip = joined(data, size[1], frames, [data / SOURCE], sound=True)

    @cached_property
    def photo(self):
        path = self.clip.with_suffix(".heic")
        if not path.exists():
            pixels = next(decoded(self.clip)).to_ndarray(format="rgb24").tobytes()
            pillow_heif.encode("RGB", self.size, pixels, path, quality=60)
        return path

    def compare(self, name, ours, bare):
        alone, decoding = partial(process, self.clip), lambda: drain(decoded(self.clip))
        compare(f"{name}, {self.name}", self.frames, ours, bare, alone, decoding)


def cases(given):
    small = (426, 240), 240, [(426, 240), (320, 180), (256, 144)], (136, 240), 10
    large = (3840, 2160), 60, [(1920, 1080), (1280, 720), (640, 360)], (1080, 1920), 3
    return Case(given.data, "240p", *small), Case(given.data, "4K", *large)


def timed(action):
    cpu, wall = time.process_time(), time.perf_counter()
    action()
    return time.process_time() - cpu, time.perf_counter() - wall


@cache
def begin_table():
    costs = "Ours, CPU ms a frame", "Bare", "Analysis"
    heading("Feature", *costs, "÷ (bare + analysis)", "Less analysis, ÷ bare", "Wall time ÷ bare")


def compare(name, count, ours, bare, analysed=tuple, unanalysed=tuple):
    """The analysis costs what `analysed` takes beyond `unanalysed`."""
    runs = [[timed(action) for action in (ours, bare, analysed, unanalysed)] for _ in range(RUNS)]
    (ours, bare, analysed, unanalysed), (our_wall, bare_wall, *_) = np.transpose(runs)
    analysis = analysed - unanalysed
    costs = (f"{1000 * np.median(cpu) / count:.2f}" for cpu in (ours, bare, analysis))
    ratios = ours / (bare + analysis), (ours - analysis) / bare, our_wall / bare_wall
    begin_table()
    row(name, *costs, *(f"{np.median(ratio):.2f}" for ratio in ratios))


def ladder(given):
    """By default ours adds ROI to each rung, which the bare side does not."""
    for case in cases(given):
        sizes = [f"{width}x{height}" for width, height in case.rungs]
        ours = partial(process, case.clip, encode="ours-{height}.mp4", size=sizes)
        bare = partial(transcode, case.clip, *case.rungs)
        case.compare("ladder", ours, bare)
        if case.name == "240p":  # ROI costs the same at any size, and so shows only here.
            plain = Config().with_values({"roi.strength": 0})
            case.compare("ladder without ROI", partial(ours, config=plain), bare)


def layouts(given):
    """Ours plans the panels and adds ROI. The bare side holds those of our middle frame."""
    for case in cases(given):
        for layout in ("crop", "fit", "stack", "auto"):
            asked = {"reframe": "{}x{}".format(*case.tall), "layout": layout}
            plan = [each.panels for each in streamsal.stream(case.clip, None, Outputs(**asked))]
            middle = plan[len(plan) // 2]

            def bare(case=case, panels=middle):
                transcode(case.clip, case.tall, compose=composer(panels, case.tall))

            case.compare(layout, partial(process, case.clip, encode="ours.mp4", **asked), bare)


def segments(given):
    """Of one second, the shortest allowed. Ours adds ROI; the bare side is FFmpeg's segmenter."""
    for case in cases(given):
        ours = partial(process, case.clip, encode="ours-{time}.mp4", segment=1)
        case.compare("segments", ours, partial(transcode, case.clip, case.size, segment=1))


def preview(given):
    """On both sides one viewer, whose time counts, is sent every frame with its boxes."""
    for case in cases(given):
        size = (480, 270) if case.size[0] < 480 else (1280, 720)  # as the preview draws them

        def watch(address, frames, width=size[0]):
            with Client(address) as client:
                for _ in frames:
                    client.send({"do": "show", "source": 0, "views": ["box"], "width": width})
                    client.receive("BINARY")

        def ours(clip=case.clip, watch=watch):
            # With no other output, it would play at the clip's own speed.
            with streamsal.Preview() as page:
                outputs = Outputs(preview=page, jsonl="ours.jsonl", overwrite=True)
                watch(page.address, streamsal.stream(clip, None, outputs))

        def bare(clip=case.clip, size=size, watch=watch):
            latest = [None]
            with picture_server(latest, size) as address:
                watch(address, (None for latest[0] in decoded(clip)))

        case.compare("preview", ours, bare)


def heic(given):
    """`detect` on a photo's path, beside pillow-heif's decoding of it straight to BGR."""
    for case in cases(given):

        def bare(photo=case.photo):
            return np.asarray(pillow_heif.open_heif(photo, bgr_mode=True))

        def repeated(action, count=case.photos):
            return lambda: drain(action() for _ in range(count))

        ours, analysed = (partial(streamsal.detect, each) for each in (case.photo, bare()))
        compare(f"HEIC, {case.name}", case.photos, *map(repeated, (ours, bare, analysed)))


def gaze(given):
    """Reading `result.gaze`, beside `cv2.resize` of the small map. Neither decodes nor analyses."""
    for case in cases(given):
        results = list(streamsal.stream(case.clip))

        def ours(results=results):
            for result in results:
                assert result.gaze.shape == (result.height, result.width)
                del result.gaze

        def bare(results=results):
            drain(cv2.resize(result.maps.gaze(), result.size) for result in results)

        compare(f"result.gaze, {case.name}", case.frames, ours, bare)


if __name__ == "__main__":
    warm_up(Config())
    run_parts(__doc__, ladder, layouts, segments, preview, heic, gaze)
