"""Liang's growing with a seed at each face, which decides what belongs to whom."""

import numpy as np

from streamsal.analysis.regions.graph import RegionGraph
from streamsal.analysis.regions.segment import split
from streamsal.core.arrays import Flags, Floats, Integers, Labels, LabImage, Mask
from streamsal.core.kernel import kernel

_HEAD, _SHOULDERS = 0.55, 1.3  # half widths, in face sizes
_CONTESTED = 1.0  # A cell this close to a tie, in squared half widths, may be either person's.
_COLOUR_SCALE = 15.0  # Lab units that cost as much as one of those
_APART = 2.0  # the cost of joining what does not touch


def body_distances(faces: Floats, shape: tuple[int, ...]) -> Floats:
    """(count, h, w): the squared distance of each cell from the upright body below each of `faces`
    (count, 4; in cells). It is about 1 on that body's outline."""
    left, top, right, bottom = faces.astype(np.float32).T[..., None, None]
    side = np.sqrt((right - left) * (bottom - top))
    y = np.arange(0.5, shape[0], dtype=np.float32)[:, None]
    across = np.arange(0.5, shape[1], dtype=np.float32) - (left + right) / 2
    half_width = side * (_HEAD + (_SHOULDERS - _HEAD) * np.clip((y - bottom) / side * 2, 0, 1))
    above = np.maximum(top + side / 4 - y, 0) / (_HEAD * side)
    return (across / half_width) ** 2 + above**2


def divide(group: Mask, faces: Floats, regions: Labels, lab: LabImage) -> Labels:
    """For each cell of `group`, the number of its person: from 1, in the order of `faces`.

    Regions are first cut where a body clearly ends, as two dark suits may be one region. Each
    person then grows from the face, and the cheapest piece joins next: the one that lies nearest
    to that body and is most like what it touches.
    """
    distances = body_distances(faces, group.shape)
    nearest = distances.min(axis=0)
    # A zone is the set of people who may claim a cell, as the bits of a number.
    zones = sum((each < nearest + _CONTESTED) << np.int32(n) for n, each in enumerate(distances))
    pieces = RegionGraph(split((regions << len(faces)) + zones, group))
    costs = pieces.means(distances - nearest).T.copy()
    means = pieces.means(lab)
    owners = np.zeros(pieces.count, np.int32)
    links = np.full(costs.shape, _APART)
    for person, (left, top, right, bottom) in enumerate(np.maximum(faces, 0).astype(int)):
        links[person, pieces.labels[top : bottom + 1, left : right + 1]] = -_APART
    _grow(pieces.adjacent, means, costs, links, owners)
    return pieces.paint(owners)


@kernel
def _grow(adjacent: Flags, means: Floats, costs: Floats, links: Floats, owners: Integers) -> None:
    """Piece 0 is the background. `links` holds each person's cheapest way to each piece."""
    for _ in range(1, len(owners)):
        least, winner, joining = 1e30, 0, 0
        for person in range(len(costs)):
            for piece in range(1, len(owners)):
                cost = costs[person, piece] + links[person, piece]
                if not owners[piece] and cost < least:
                    least, winner, joining = cost, person, piece
        owners[joining] = winner + 1
        for piece in range(1, len(owners)):
            if adjacent[joining, piece]:
                squared = 0.0
                for c in range(3):
                    squared += (means[joining, c] - means[piece, c]) ** 2
                links[winner, piece] = min(links[winner, piece], squared**0.5 / _COLOUR_SCALE)
