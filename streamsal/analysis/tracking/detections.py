"""What a frame's labels, faces and text say about each object in it."""

import numpy as np

from streamsal.analysis.labels import describe
from streamsal.analysis.measure import MeasuredFrame
from streamsal.analysis.people import label_under, prominent_faces
from streamsal.analysis.shot import Shot
from streamsal.analysis.tracking.track import Detection
from streamsal.core.geometry import covered, size_of

_GRAPHIC_TEXT = 0.25  # of an object's box
_FIXED = 0.15  # cells a frame


def detections_in(frame: MeasuredFrame, shot: Shot) -> list[Detection]:
    """One for each label above 0."""
    labels, point = shot.labels, shot.tracker.sought_point
    areas, boxes, means = describe(labels, shot.saliency, shot.motion, frame.flow, frame.lab)
    faces = {label_under(labels, face): face for face in reversed(prominent_faces(shot))}
    sought = 0 if point is None else label_under(labels, point)
    cell = 1 / np.array(size_of(labels) * 2)
    fixed_text = [line.box for line in shot.text if not line.step.any()]
    detections = []
    for label in np.flatnonzero(areas).tolist():
        score, motion, *_, across, down = means[label].tolist()
        box, face = boxes[label] * cell, faces.get(label)
        is_fixed = face is None and max(abs(across), abs(down)) < _FIXED
        detections.append(
            Detection(
                label,
                box,
                -cell * (across, down, across, down),
                float(areas[label]) / labels.size,
                score,
                motion,
                means[label, 2:5],
                face,
                graphic=is_fixed and sum(covered(box, line) for line in fixed_text) > _GRAPHIC_TEXT,
                sought=label == sought,
            )
        )
    return detections
