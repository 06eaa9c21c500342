"""ROI hints for an outside encoder."""

from collections.abc import Callable

import numpy as np

from streamsal.core.arrays import Integers, QpMap
from streamsal.core.geometry import Size
from streamsal.media.frame import Frame
from streamsal.outputs.destinations import Destination
from streamsal.outputs.geometry import Geometry
from streamsal.outputs.records import RecordSink
from streamsal.outputs.sink import Context
from streamsal.results import Result
from streamsal.roi.qpmap import view_qp_map

_SUPERBLOCK = 4  # macroblocks along its side
_SVT_STEPS = 8  # of its quantiser index that cost about one H.264 QP


class Hints(RecordSink):
    """In the geometry that `ffmpeg -i` delivers: upright, uncropped, and all at one size."""

    def __init__(self, destination: Destination, context: Context) -> None:
        super().__init__(destination, context)
        self._format, self._settings = _FORMATS[context.outputs.hints_format], context.config.roi
        self._size: Size | None = None
        self._count = 0

    def record(self, frame: Frame, result: Result) -> bytes:
        if not self._size:
            self._size = Geometry.of(frame, self.destination.scale, step=1).size
        offsets = view_qp_map(result, self._settings, (0, 0, *result.size), self._size)
        self.note_map(offsets)
        self._count += 1
        return self._format(offsets, self._count - 1)


def _svt_av1(offsets: QpMap, number: int) -> bytes:
    return _line(number, *(_by_superblock(offsets).ravel() * _SVT_STEPS).tolist())


def _kvazaar(offsets: QpMap, number: int) -> bytes:
    blocks = _by_superblock(offsets)
    return _line(blocks.shape[1], blocks.shape[0], *blocks.ravel().tolist())


def _line(*numbers: int) -> bytes:
    return " ".join(map(str, numbers)).encode() + b"\n"


def _by_superblock(offsets: QpMap) -> Integers:
    """A 64×64 block is spared as much as its most spared macroblock."""
    for axis in (0, 1):
        offsets = np.minimum.reduceat(offsets, range(0, offsets.shape[axis], _SUPERBLOCK), axis)
    return offsets.astype(int)


_FORMATS: dict[str, Callable[[QpMap, int], bytes]] = {
    "svt-av1": _svt_av1,
    "kvazaar": _kvazaar,
    "qpmap": lambda offsets, number: offsets.tobytes(),
}
open_sink = Hints
