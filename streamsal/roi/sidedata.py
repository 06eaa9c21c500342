"""A QP map as FFmpeg's region-of-interest side data.

PyAV cannot write side data, so frames pass through a chain of `addroi` filters, one for each
rectangle. Pixels are not copied.
"""

from collections.abc import Iterator

import av.filter
import numpy as np

from streamsal.core.arrays import Mask, QpMap
from streamsal.core.geometry import Box
from streamsal.errors import UsageError
from streamsal.media.filters import chain, layout_of
from streamsal.roi.qpmap import BLOCK

_FEW = 0.04  # of the blocks
_LEVEL = 4  # A map has at least this many levels before one of them is a small step.


def attach_roi(frame: av.VideoFrame, offsets: QpMap) -> av.VideoFrame:
    """The frame with a `qp_map` attached. Call it last: `reformat` does not rescale the map."""
    return RoiChain().attach(frame, offsets)


class RoiChain:
    """Keeps its filters for as long as the map stays nearly the same, as building them is slow."""

    def __init__(self) -> None:
        self._built: tuple[object, QpMap, av.filter.Graph] | None = None

    def attach(self, frame: av.VideoFrame, offsets: QpMap) -> av.VideoFrame:
        needed = -(-frame.height // BLOCK), -(-frame.width // BLOCK)
        if offsets.shape != needed:
            raise UsageError(
                f"a {frame.width}×{frame.height} frame needs a QP map of shape {needed}, "
                f"not {offsets.shape}; the map is of the upright frame at its full size"
            )
        layout = layout_of(frame)
        if not (self._built and self._built[0] == layout and _is_near(self._built[1], offsets)):
            self._built = layout, offsets, chain(layout, _filters(frame, offsets))
        self._built[2].vpush(frame)
        return self._built[2].vpull()


def _is_near(old: QpMap, new: QpMap) -> bool:
    """Whether only a few blocks differ, each by one level, as they do along a wavering edge."""
    change = np.abs(old - new)
    return bool(
        np.count_nonzero(change) <= _FEW * change.size and _LEVEL * change.max() <= np.ptp(new)
    )


def _filters(frame: av.VideoFrame, offsets: QpMap) -> Iterator[tuple[str, str]]:
    """A map of zeros is attached too, or an encoder might keep to the one before."""
    qp_range = 51 + 6 * (frame.format.components[0].bits - 8)
    for (left, top, right, bottom), offset in rectangles(offsets):
        x, y = left * BLOCK, top * BLOCK
        width, height = min(right * BLOCK, frame.width) - x, min(bottom * BLOCK, frame.height) - y
        yield "addroi", f"{x}:{y}:{width}:{height}:{offset}/{qp_range}"


def rectangles(offsets: QpMap) -> Iterator[tuple[Box, int]]:
    """Boxes of blocks, lowest offset first.

    The first rectangle wins an overlap, so a box may spread over all that is no higher than its
    level. Each is made as wide and then as tall as that allows, and a ring takes only a few.
    """
    for level in np.unique(offsets).tolist():
        allowed, needed = _rows(offsets <= level), _rows(offsets == level)
        for top, row in enumerate(allowed):
            while needed[top]:
                run = _run_around(needed[top] & -needed[top], row)
                bottom = top
                while bottom < len(allowed) and allowed[bottom] & run == run:
                    needed[bottom] &= ~run
                    bottom += 1
                yield ((run & -run).bit_length() - 1, top, run.bit_length(), bottom), level


def _rows(mask: Mask) -> list[int]:
    """Each row as a number, with a bit for each block and the left one lowest."""
    rows = np.packbits(mask, 1, bitorder="little")
    data, length = rows.tobytes(), rows.shape[1]
    return [int.from_bytes(data[n : n + length], "little") for n in range(0, len(data), length)]


def _run_around(bit: int, row: int) -> int:
    """The unbroken run of set bits in `row` that holds `bit`."""
    lowest = 1 << (~row & (bit - 1)).bit_length()
    return row & ~(row + lowest) & -lowest
