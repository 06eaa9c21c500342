"""maxF and MAE on photos; J and box IoU on video."""

import time
import warnings

import cv2
import numpy as np
from common import box_of, davis_masks, duts_check, in_parallel
from py_sod_metrics import MAE, Fmeasure

import streamsal
from streamsal.analysis.prepare.postponing import postponed
from streamsal.core.geometry import inside, overlap
from streamsal.media.read.media import Media

warnings.filterwarnings("ignore", "This class will be removed")


def photo_scores(data, make_map, *arguments):
    """maxF and MAE of `make_map(photo, *arguments)`, which gives uint8."""
    scores = in_parallel(_photo_score, [(*pair, make_map, arguments) for pair in duts_check(data)])
    curves, errors = zip(*scores, strict=True)
    return np.mean(curves, axis=0).max(), np.mean(errors)


def _photo_score(photo, mask, make_map, arguments):
    measures, levels = (Fmeasure(), MAE()), make_map(photo, *arguments)
    for measure in measures:
        measure.step(levels, cv2.imread(str(mask), 0))
    return measures[0].get_results()["fm"]["curve"], measures[1].get_results()["mae"]


def our_map(photo, config):
    return streamsal.detect(photo, config).saliency_levels


def video_score(video, found):
    """J and box IoU from a (mask, first box or None) for each frame."""
    scores = []
    for (mask, box), truth in zip(found, davis_masks(video), strict=True):
        kept = np.zeros_like(truth)
        if box:
            inside(kept, box)[:] = inside(mask, box)
        either = np.count_nonzero(kept | truth)
        shared = np.count_nonzero(kept & truth) / either if either else 1
        scores.append((shared, overlap(box, box_of(truth)) if box else 0))
    return np.mean(scores[1:-1], axis=0)


def our_video_score(video, config, as_in_live_window=False):
    """J, box IoU, and CPU milliseconds a frame less decoding."""
    detector, costs, found = streamsal.Detector(config), [], []
    for frame in Media(video, rough=config.decoder.skip_loop_filter).frames():
        start = time.thread_time()
        prepared = detector.prepare(frame)
        passes = postponed(prepared) if as_in_live_window else [prepared]
        result, *_ = (detector.conclude(detector.measure(each)) for each in passes if each)
        costs.append(time.thread_time() - start)
        found.append((result.mask, result.objects[0].box if result.objects else None))
    return *video_score(video, found), 1000 * np.mean(costs)
