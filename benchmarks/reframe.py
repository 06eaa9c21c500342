"""What a 9:16 reframe shows, slices and moves: on `gaze-videos`, the everyday clips and DAVIS."""

from collections import defaultdict

import numpy as np
from common import davis_masks, davis_videos, heading, in_parallel, options, row
from watched import everyday_clips, gaze_videos, is_labelled, labelled, looks_at

import streamsal
from streamsal.analysis.detector import warm_up
from streamsal.core.geometry import area_of, covered, to_fractions

LOCKED_OFF = ("Talk", "everyday_split_screen_interview")
WITH_TITLES = ("SlideShow", "everyday_animation_titles")
JUMP = 0.25  # crop widths in one frame


def reframed(video, layout, live=False):
    config = streamsal.Config().with_values({"reframe.look_ahead": 0} if live else {})
    outputs = streamsal.Outputs(reframe="9:16", layout=layout)
    return streamsal.stream(video, config, outputs, workers=1)


def most_shown(boxes, views):
    return np.array([max(covered(box, view) for view in views) for box in boxes])


def scores(video, results):
    """By measure, a value for each frame or line that counts for it."""
    found, before = defaultdict(list), None
    for result in results:
        views = [to_fractions(panel.from_, result.size) for panel in result.panels]
        found["fill"].append(sum(area_of(panel.to) for panel in result.panels))
        if "gaze" in video.parent.name and (looks := looks_at(video, result.time)) is not None:
            held = [((looks >= view[:2]) & (looks < view[2:])).all(axis=1) for view in views]
            found["looks"].append(np.any(held, axis=0).mean())
            half = 9 / 16 * result.height / result.width / 2
            found["centre"].append((np.abs(looks[:, 0] - 0.5) < half).mean())
        if is_labelled(result.frame):
            if len(faces := most_shown(labelled(video, result.frame, "face", 0.08), views)):
                found["faces"].append(((faces > 0.15) & (faces < 0.85)).any())
            lines = most_shown(labelled(video, result.frame, "text", 0.03), views)
            found["text"] += list((lines > 0.15) & (lines < 0.9))
        if before is not None and not result.cut:
            step = abs(views[0][0] - before[0]) / (before[2] - before[0])
            is_jump = step > JUMP or abs(area_of(views[0]) - area_of(before)) > 0.01
            found["panning"].append(0 if is_jump else step)
            found["jumps"].append(is_jump)
        before, seconds = views[0], result.time
    for key in "panning", "jumps":
        found[key] = [10 * np.sum(found[key]) / seconds]
    return found


def measure(video, layout, live):
    return scores(video, reframed(video, layout, live))


def summary(videos, results):
    def mean(key, names=("",), folder=""):
        chosen = [
            r[key]
            for v, r in zip(videos, results, strict=True)
            if v.stem.startswith(names) and folder in v.parent.name
        ]
        return np.mean([np.mean(values) for values in chosen if values])

    watched = [mean(key, folder="gaze") for key in ("looks", "centre", "fill", "faces")]
    return (
        *watched,
        mean("panning", LOCKED_OFF),
        mean("jumps", LOCKED_OFF),
        mean("text", WITH_TITLES),
    )


NAMES = ["Looks shown", "By a centre crop", "Fill", "Frames with a sliced face"]
NAMES += ["Panning in talks", "Their jumps in 10 s", "Sliced titles"]


def mask_kept(video, results):
    crops, shares = np.array([result.crop for result in results]), []
    for (left, _, right, _), mask in zip(crops, davis_masks(video), strict=True):
        if mask.any():
            kept = np.convolve(mask.sum(axis=0), np.ones(right - left), "valid")
            shares.append(kept[[left, len(kept) // 2]] / kept.max())
    return np.mean(shares, axis=0)


def on_masks(video):
    return mask_kept(video, reframed(video, "crop"))


if __name__ == "__main__":
    data = options(__doc__).data
    warm_up(streamsal.Config())
    videos = gaze_videos(data) + [
        v for v in everyday_clips(data) if v.stem.startswith(LOCKED_OFF + WITH_TITLES)
    ]
    heading("Layout", *NAMES)
    for layout, live in ("crop", False), ("auto", False), ("auto", True):
        results = in_parallel(measure, [(video, layout, live) for video in videos])
        row(layout + ", from the past alone" * live, *summary(videos, results))
    heading("Share of the best crop's mask", "A centre crop's")
    row(*np.mean(in_parallel(on_masks, [[video] for video in davis_videos(data)]), axis=0))
