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
_SPARING = 0.25  # The share of a superblock that a line of text, one macroblock tall, fills.
# Steps of SVT-AV1's quantiser index for one H.264 QP. Each step down costs more than one up saves.
_SVT_UP, _SVT_DOWN = 8, 4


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
    blocks = _by_superblock(offsets).ravel()
    blocks -= min(blocks.max(), 0)  # A map that is all negative can make an undecodable stream.
    return _line(number, *(blocks * np.where(blocks < 0, _SVT_DOWN, _SVT_UP)).tolist())


def _kvazaar(offsets: QpMap, number: int) -> bytes:
    blocks = _by_superblock(offsets)
    return _line(blocks.shape[1], blocks.shape[0], *blocks.ravel().tolist())


def _line(*numbers: int) -> bytes:
    return " ".join(map(str, numbers)).encode() + b"\n"


def _by_superblock(offsets: QpMap) -> Integers:
    """The map's own level that is nearest to the mean of each 64×64 block, so there are no more
    than SVT-AV1's eight. A block gives up nothing if much of it is protected."""
    blocks = np.stack([offsets, offsets <= 0, np.ones_like(offsets)]).astype(int)
    for axis in (1, 2):
        blocks = np.add.reduceat(blocks, range(0, blocks.shape[axis], _SUPERBLOCK), axis)
    mean, protected = blocks[:2] / blocks[2]
    levels = np.unique(offsets).astype(int)
    nearest = levels[np.abs(mean[..., None] - levels).argmin(axis=-1)]
    return np.where(protected >= _SPARING, np.minimum(nearest, 0), nearest)


_FORMATS: dict[str, Callable[[QpMap, int], bytes]] = {
    "svt-av1": _svt_av1,
    "kvazaar": _kvazaar,
    "qpmap": lambda offsets, number: offsets.tobytes(),
}
open_sink = Hints
