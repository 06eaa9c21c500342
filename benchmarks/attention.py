"""Gaze, faces, text and people on `gaze-videos` and the everyday clips, with default settings."""

from collections import Counter

import cv2
import numpy as np
from common import heading, in_parallel, options, row
from watched import (
    centre_blob,
    everyday_clips,
    gaze_videos,
    is_labelled,
    labelled,
    looks_at,
    read_at,
)

import streamsal
from streamsal.analysis.detector import warm_up
from streamsal.core.geometry import covered, inside, overlap, to_fractions, to_pixels

WITH_TEXT = ("everyday_", "SlideShow", "BasketballDrillText")
WITH_PEOPLE = ("Talk", "Vidyo1", "KristenAndSara")
FACE_HEIGHT, TEXT_HEIGHT = 0.06, 0.03


def nss(values, looks):
    mean, deviation = cv2.meanStdDev(values)
    return (read_at(values, looks).mean() - mean.item()) / max(deviation.item(), 1e-9)


def count_faces(video, result, counts):
    ours = [to_fractions(face.box, result.size) for face in result.faces]
    for face in labelled(video, result.frame, "face", FACE_HEIGHT):
        counts.update(faces=1, faces_found=any(overlap(face, box) > 0.3 for box in ours))
    for box in ours:
        right, perhaps = (
            any(
                overlap(face, box) > 0.3 for face in labelled(video, result.frame, "face", 0, score)
            )
            for score in (0.8, 0)
        )
        if right or not perhaps:
            counts.update(ours=1, ours_right=right)
            if box[3] - box[1] > FACE_HEIGHT:
                counts.update(ours_tall=1, ours_tall_right=right)


def count_text(video, result, counts):
    cover = np.zeros(result.size[::-1], bool)
    for line in result.text:
        inside(cover, line.box)[:] = True
    counts.update(labelled_frames=1, text_area=cover.mean())
    for line in labelled(video, result.frame, "text", TEXT_HEIGHT):
        counts.update(
            lines=1, lines_found=inside(cover, to_pixels(line, result.size)).mean() >= 0.7
        )


def count_people(video, result, counts):
    """A face lies in a box when most of it does."""
    faces = labelled(video, result.frame, "face", FACE_HEIGHT)
    boxes = [to_fractions(found.box, result.size) for found in result.objects]
    held = [[n for n, face in enumerate(faces) if covered(face, box) > 0.5] for box in boxes]
    counts.update(people=len(faces), people_alone=sum([n] in held for n in range(len(faces))))


def measure(video, config):
    counts, scores, ids = Counter(), [], set()
    for result in streamsal.stream(video, config, workers=1):
        if "gaze" in video.parent.name and (looks := looks_at(video, result.time)) is not None:
            scores.append([nss(result.gaze, looks), nss(centre_blob((90, 160)), looks)])
        if is_labelled(result.frame):
            for count in count_faces, count_text, count_people:
                count(video, result, counts)
        ids |= {found.id for found in result.objects}
    return np.mean(scores, axis=0) if scores else np.full(2, np.nan), counts, len(ids)


def shares(counts):
    pairs = [("faces_found", "faces"), ("ours_right", "ours"), ("ours_tall_right", "ours_tall")]
    pairs += [
        ("lines_found", "lines"),
        ("text_area", "labelled_frames"),
        ("people_alone", "people"),
    ]
    return [counts[part] / counts[whole] if counts[whole] else "" for part, whole in pairs]


def main(data, config):
    warm_up(config)
    videos = gaze_videos(data) + everyday_clips(data)
    results = in_parallel(measure, [(video, config) for video in videos])
    names = ["Faces found", "Ours that are faces", "Of those above 6%", "Lines found"]
    heading(
        "Video", "NSS", "Centre's NSS", *names, "Area boxed as text", "A box of their own", "Ids"
    )
    total, by_video = Counter(), []
    for video, (scores, counts, ids) in zip(videos, results, strict=True):
        row(video.stem, *scores, *shares(counts), ids)
        left_out = [] if video.stem.startswith(WITH_TEXT) else ["lines", "lines_found"]
        left_out += [] if video.stem.startswith(WITH_PEOPLE) else ["people", "people_alone"]
        counted = Counter({key: count for key, count in counts.items() if key not in left_out})
        total.update(counted)
        by_video.append([np.nan if share == "" else share for share in shares(counted)])
    row("mean by video", "", "", *np.nanmean(by_video, axis=0), "")
    row("all", *np.nanmean([scores for scores, _, _ in results], axis=0), *shares(total), "")


if __name__ == "__main__":
    main(options(__doc__).data, streamsal.Config().with_values({"objects.max_count": 6}))
