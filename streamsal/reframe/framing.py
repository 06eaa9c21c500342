"""How good a view of a frame is: what it shows, less what it slices or loses."""

import numpy as np

from streamsal.core.arrays import Floats
from streamsal.reframe.evidence import Beat

# Costs, where showing all of the interest earns 1.
_SLICED_FACE, _SLICED_TEXT, _LOST_TEXT, _LOST_ZONE = 1.5, 1.0, 0.6, 2.0
_SLICED_BADGE, _CRAMPED, _CLIPPED = 0.1, 0.6, 0.2
_SLIVER = 0.1  # of a box: cutting off less, or showing less, is only part of the fault
_SLIM = 0.3  # of a view: a subject no larger than this is easily given room
_ELBOW_ROOM = 0.12  # of a view
_FILLS = 0.6  # of a view's width
_EYE_LINE = 0.4  # of a view's height
_MOST_TEXT = 1.5  # lines; a slide of ten is no worse to lose than a title of two
_AROUND_FACE = np.array([-0.1, -0.3, 0.1, 0.05])  # face sizes: ears, hair and headroom


def shown(boxes: Floats, views: Floats) -> Floats:
    """(views, boxes): the share of each box that lies in each view."""
    starts = np.maximum(boxes[:, :2], views[:, None, :2])
    ends = np.minimum(boxes[:, 2:], views[:, None, 2:])
    return np.maximum(ends - starts, 0).prod(axis=2) / (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)


def heads(beat: Beat) -> Floats:
    """Each face with the room that it needs, as far as the frame has it."""
    roomy = beat.faces + np.tile(beat.faces[:, 2:] - beat.faces[:, :2], 2) * _AROUND_FACE
    return np.clip(roomy, beat.active[:2] * 2, beat.active[2:] * 2)


def sliced_faces(beat: Beat, views: Floats, least_weight: float = 0) -> Floats:
    """(views, faces). Through the face is worst, but clipping the hair or an ear is a fault too."""
    each = 0.8 * _sliced(shown(beat.faces, views)) + 0.2 * _sliced(shown(heads(beat), views))
    return _SLICED_FACE * each * np.maximum(beat.face_weights, least_weight)


def _sliced(shares: Floats) -> Floats:
    return np.minimum(np.minimum(shares, 1 - shares) / _SLIVER, 1)


def faults(beat: Beat, views: Floats, together: bool = False) -> Floats:
    """What each of `views` (count, 4) costs; or one cost, when they are shown `together`."""

    def seen(boxes: Floats) -> Floats:
        shares = shown(boxes, views)
        return shares.max(axis=0, keepdims=True) if together else shares

    cost = np.zeros(1 if together else len(views))
    if len(beat.faces):
        costs = sliced_faces(beat, views).sum(axis=1)
        cost += costs.sum() if together else costs
        cost += _lost_close_up(beat, views, seen(beat.faces))
    if len(beat.text):
        shares, weights = seen(beat.text), beat.text_weights
        # A line that no view can hold is lost wherever they point, and must not repel them.
        fits = (beat.text[:, 2:] - beat.text[:, :2] <= (views[:, 2:] - views[:, :2]).max(0)).all(1)
        shares = np.where(fits, shares, 0.5)
        weights = weights / max(weights.sum() / _MOST_TEXT, 1)
        cost += (_SLICED_TEXT * _sliced(shares) + _LOST_TEXT * (1 - shares)) @ weights
    if len(beat.protected):
        shares = seen(beat.protected)
        cost += _LOST_ZONE * (1 - shares + (shares < 1) / 2).mean(axis=1)
    return cost


def _lost_close_up(beat: Beat, views: Floats, shares: Floats) -> Floats:
    """A face that nearly fills a view is hard not to slice, but an empty room is no way out."""
    filling = (beat.faces[:, 2] - beat.faces[:, 0]).max() / (views[:, 2] - views[:, 0]).max()
    return _SLICED_FACE * (filling > _FILLS and not beat.chosen) * (shares.max(axis=1) < 0.5)


def untidiness(beat: Beat, views: Floats, axis: int) -> Floats:
    """What each of `views`, which differ only along `axis`, costs for having an edge through a
    badge or a watched subject that would fit, or for leaving no room beside a slim one."""
    cost = np.zeros(len(views))
    if len(beat.badges):
        cost += _SLICED_BADGE * _sliced(shown(beat.badges, views)).max(axis=1)
    starts, ends = views[:, axis], views[:, axis + 2]
    side = ends[0] - starts[0]
    for box, _ in beat.movers.values():
        near, far = box[axis], box[axis + 2]
        if far - near < _SLIM * side:
            # The frame's own edges cannot be helped.
            before = np.where(starts > beat.active[axis], near - starts, side)
            after = np.where(ends < beat.active[axis + 2], ends - far, side)
            tightness = np.clip(1 - np.minimum(before, after) / (_ELBOW_ROOM * side), 0, 1)
            cost += _CRAMPED * interest_in(beat, box[None]) ** 2 * tightness
        elif far - near <= side:
            held = (np.minimum(far, ends) - np.maximum(near, starts)).clip(0) / (far - near)
            cost += _CLIPPED * interest_in(beat, box[None]) ** 2 * _sliced(held)
    return cost


def interest_along(beat: Beat, views: Floats, axis: int, centring: float) -> Floats:
    """The interest inside each of `views`, which differ only along `axis`. At a view's sides it
    counts for `centring` less."""
    edges, other = _edges(beat, axis), _edges(beat, 1 - axis)
    across = _overlaps(other, views[:1, 1 - axis], views[:1, 3 - axis])[0]
    line = beat.interest @ across if axis else across @ beat.interest
    starts, ends = views[:, axis], views[:, axis + 2]
    ideal = starts + (ends - starts) * (_EYE_LINE if axis and len(beat.faces) else 0.5)
    off = ((edges[:-1] + edges[1:]) / 2 - ideal[:, None]) / (ends - starts)[:, None] * 2
    return (_overlaps(edges, starts, ends) * (1 - centring * np.minimum(off**2, 1))) @ line


def interest_in(beat: Beat, views: Floats) -> float:
    """The interest inside any of `views`."""
    columns, rows = (_overlaps(_edges(beat, a), views[:, a], views[:, a + 2]) for a in (0, 1))
    return float(((rows[:, :, None] * columns[:, None]).max(axis=0) * beat.interest).sum())


def _edges(beat: Beat, axis: int) -> Floats:
    cells = beat.interest.shape[1 - axis]
    return beat.active[axis] + np.arange(cells + 1) * (
        (beat.active[axis + 2] - beat.active[axis]) / cells
    )


def _overlaps(edges: Floats, starts: Floats, ends: Floats) -> Floats:
    """(spans, cells): the share of each cell inside each span."""
    shared = np.minimum(edges[1:], ends[:, None]) - np.maximum(edges[:-1], starts[:, None])
    return np.maximum(shared, 0) / (edges[1] - edges[0])
