"""A QP map as FFmpeg's region-of-interest side data.

PyAV cannot write side data, so frames pass through a chain of `addroi` filters, one for each
rectangle. Pixels are not copied.
"""

from collections.abc import Iterator

import av
import numpy as np

from streamsal.core.arrays import (
    QpMap,
)
from streamsal.core.geometry import Box
from streamsal.errors import UsageError
from streamsal.media.filters import chain, layout_of
from streamsal.roi.qpmap import BLOCK


def attach_roi(frame: av.VideoFrame, offsets: QpMap) -> av.VideoFrame:
    """The frame with a `qp_map` attached. Call it last: `reformat` does not rescale the map."""
    needed = -(-frame.height // BLOCK), -(-frame.width // BLOCK)
    if offsets.shape != needed:
        raise UsageError(
            f"a {frame.width}×{frame.height} frame needs a QP map of shape {needed}, "
            f"not {offsets.shape}; the map is of the upright frame at its full size"
        )
    # A map of zeros is attached too, or an encoder might keep to the one before.
    qp_range = 51 + 6 * (frame.format.components[0].bits - 8)
    filters = []
    for (left, top, right, bottom), offset in rectangles(offsets):
        x, y = left * BLOCK, top * BLOCK
        width, height = min(right * BLOCK, frame.width) - x, min(bottom * BLOCK, frame.height) - y
        filters.append(("addroi", f"{x}:{y}:{width}:{height}:{offset}/{qp_range}"))
    graph = chain(layout_of(frame), filters)
    graph.vpush(frame)
    return graph.vpull()


def rectangles(offsets: QpMap) -> Iterator[tuple[Box, int]]:
    """Boxes of blocks, lowest offset first.

    The first rectangle wins an overlap, so each level need only cover all that is no higher,
    which takes far fewer rectangles than a ring would.
    """
    for level in np.unique(offsets).tolist():
        covered = np.pad(offsets <= level, [(0, 1), (1, 1)])
        changed_rows = np.flatnonzero(np.diff(covered, axis=0, prepend=False).any(axis=1))
        started: dict[tuple[int, int], int] = {}
        for row in changed_rows.tolist():
            ends = np.flatnonzero(covered[row, 1:] != covered[row, :-1]).tolist()
            runs = list(zip(ends[::2], ends[1::2], strict=True))
            for (left, right), top in started.items():
                if (left, right) not in runs:
                    yield (left, top, right, row), level
            started = {run: started.get(run, row) for run in runs}
