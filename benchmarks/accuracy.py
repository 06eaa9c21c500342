"""Accuracy beside the peers, the cross-validated figure, and what each stage adds."""

import subprocess
import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from common import ROOT, davis_masks, davis_videos, duts_check, heading, in_parallel, options, row
from fit_fusion import CUES, fit_video, still_rows, video_rows
from measures import our_map, our_video_score, photo_scores, video_score
from opencv_peer import outline

from streamsal import Config
from streamsal.analysis.detector import warm_up
from streamsal.analysis.methods import learned

FOLDS = 5
# Each stage, the cues that go with it, the settings that turn it off, and whether objects grow.
PAPERS_OFF = ("bayes", "contrast", "regions"), {"bayes.enabled": False}
STAGES = {
    "nothing": ((), {}, True),
    "second look": (("second_look",), {"prior.second_looks": 0}, True),
    "the motion and stillness cues": (("motion", "stillness"), {}, True),
    "windowed Bayes": (("bayes",), {"bayes.enabled": False}, True),
    "memory of earlier keyframes": (("memory",), {}, True),
    "contrast": (("contrast",), {}, True),
    "Liang's region saliency": (("regions",), {}, True),
    "growing (connected components instead)": ((), {}, False),
    "both papers": (*PAPERS_OFF, False),
}


def components(graph, saliency, most, _):
    """The strongest simple alternative to growing: each connected salient area is an object."""
    count, labels = cv2.connectedComponents(np.uint8(graph.labels > 0))
    owners = np.rint(graph.means(labels))
    found = [owners == label for label in range(1, count)]
    return sorted(found, key=lambda members: -(graph.areas * saliency)[members].sum())[:most]


def ablated_score(video, config, grows):
    with nullcontext() if grows else patch.object(learned, "salient_objects", components):
        return our_video_score(video, config)


def blob(shape):
    y, x = np.ogrid[-1 : 1 : shape[0] * 1j, -1 : 1 : shape[1] * 1j]
    return np.uint8(255 * np.exp(-(x * x + y * y) / 0.4))


def blob_map(photo):
    return blob(cv2.imread(str(photo)).shape)


def blob_score(video):
    masks = davis_masks(video)
    return video_score(video, [outline(blob(masks[0].shape))] * len(masks))


def stored_map(photo, folder):
    return cv2.imread(f"{folder}/{photo.stem}/00000.png", 0)


def stored_score(video, folder):
    paths = sorted(Path(folder, video.stem).iterdir())
    return video_score(video, (outline(cv2.imread(str(path), 0)) for path in paths))


def over_videos(score, data, *arguments):
    return np.mean(
        in_parallel(score, [(video, *arguments) for video in davis_videos(data)]), axis=0
    )


def ours(given):
    heading("Preset", "maxF", "MAE", "J", "Box IoU", "CPU ms a frame")
    for name in "default", "fast", "papers":
        config = Config.preset(name)
        row(
            name,
            *photo_scores(given.data, our_map, config),
            *over_videos(our_video_score, given.data, config),
        )
    row("in a live window", "", "", *over_videos(our_video_score, given.data, Config(), True))


def peers(given):
    data = given.data
    heading("Method", "maxF", "MAE", "J", "Box IoU")
    row("centre blob", *photo_scores(data, blob_map), *over_videos(blob_score, data))
    sources = [photo for photo, _ in duts_check(data)] + davis_videos(data)
    for method in ("spectral", "fine") if given.contrib else ():
        with tempfile.TemporaryDirectory() as folder:
            script = [given.contrib, ROOT / "benchmarks/opencv_peer.py", "maps", method, folder]
            in_parallel(subprocess.check_call, [[script + sources[half::2]] for half in (0, 1)])
            row(
                f"OpenCV {method}",
                *photo_scores(data, stored_map, folder),
                *over_videos(stored_score, data, folder),
            )


def ablation(given):
    """Each video is scored with weights refitted, less the stage, on the other folds' videos."""
    videos, default = davis_videos(given.data), Config()
    rows = in_parallel(video_rows, [(video, default) for video in videos])
    stills = still_rows(given.data, default, photo=False)
    heading("Without", "J", "Box IoU", "CPU ms a frame")
    for stage, (dropped, settings, grows) in STAGES.items():
        cues, runs = [cue for cue in CUES if cue not in dropped], []
        for fold in range(FOLDS):
            weights = fit_video([r for n, r in enumerate(rows) if n % FOLDS != fold], stills, cues)
            config = default.with_values({"fusion": weights} | settings)
            runs += [(video, config, grows) for video in videos[fold::FOLDS]]
        row(stage, *np.mean(in_parallel(ablated_score, runs), axis=0))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (ours, peers, ablation)}
    given = options(__doc__, list(parts))
    warm_up(Config())
    for name in given.only:
        parts[name](given)
