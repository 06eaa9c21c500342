"""From the state of a shot to a frame's result."""

from dataclasses import replace

import numpy as np

from streamsal.analysis.people import label_under
from streamsal.analysis.prepare.frames import PreparedFrame
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import Floats, FractionalBox, Integers
from streamsal.core.geometry import Box, placed, to_pixels
from streamsal.core.kernel import kernel
from streamsal.core.outline import Outline
from streamsal.results import Face, Maps, Result, SalientObject, Text


def repeated(last: Result, frame: PreparedFrame, shot: Shot) -> Result:
    """The last result's objects, faces and text, in a frame where they have not moved."""
    pairs = zip(last.objects, shot.tracker.visible, strict=True)
    return replace(
        last,
        frame=frame.index,
        time=frame.time,
        keyframe=False,
        cut=False,
        objects=tuple(found.later(frame.time - track.moved_at) for found, track in pairs),
        maps=replace(last.maps, thumbnail=frame.thumbnail, saliency=shot.saliency),
        load_image=frame.load_image,
        panels=(),
    )


def _maps(frame: PreparedFrame, shot: Shot) -> Maps:
    ids = np.zeros(shot.labels.max() + 1, np.int32)
    for track in shot.tracker.visible:
        ids[track.last.label] = track.id
    owners, owned_before, shot.owned_at = (
        np.empty_like(shot.labels),
        shot.owned_at,
        np.empty_like(shot.owned_at),
    )
    _own(
        shot.labels.ravel(),
        ids,
        shot.time,
        owned_before.ravel(),
        owners.ravel(),
        shot.owned_at.ravel(),
    )
    shot.occupied += shot.elapsed if shot.tracker.visible else 0
    gaze = shot.gaze.snapshot(shot.origins, shot.time, shot.faces, frame.ignored)
    return Maps(
        frame.active,
        frame.lit,
        frame.thumbnail,
        shot.saliency,
        owners,
        shot.owned_at,
        shot.occupied,
        shot.suspected(),
        gaze,
        shot.regions(),
    )


def report(frame: PreparedFrame, shot: Shot) -> Result:
    maps = _maps(frame, shot)

    def pixels(box: FractionalBox) -> Box:
        return to_pixels(placed(box.clip(0, 1), frame.active), frame.size)

    objects = []
    for track in shot.tracker.visible:
        box = to_pixels(placed(track.steady.box, frame.active), frame.size)
        outline = Outline(maps.owners == track.id, frame.active, frame.size, box)
        objects.append(
            SalientObject(track.id, box, track.score, frame.time - track.moved_at, outline)
        )
    faces = [
        Face(
            pixels(f.steady.box), f.score, label_under(maps.owners, f.box) or None, f.lips.speaking
        )
        for f in shot.faces
    ]
    return Result(
        frame.index,
        frame.time,
        *frame.size,
        frame.keyframe,
        frame.cut,
        tuple(objects),
        tuple(faces),
        tuple(Text(pixels(line.steady.box)) for line in shot.text),
        maps,
        frame.load_image,
        ignored=tuple(to_pixels(zone, frame.size) for zone in frame.guidance.ignore),
        protected=tuple(to_pixels(zone, frame.size) for zone in frame.guidance.protect),
        followed=any(track is shot.tracker.chosen for track in shot.tracker.visible),
    )


@kernel
def _own(
    labels: Integers, ids: Integers, time: float, before: Floats, owners: Integers, owned_at: Floats
) -> None:
    for n in range(len(labels)):
        owners[n] = ids[np.uint32(labels[n])]
    for n in range(len(labels)):
        owned_at[n] = time if owners[n] else before[n]
