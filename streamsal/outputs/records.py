"""Outputs with one record a frame: JSON Lines and hint files."""

import json
import sys
from abc import abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from streamsal.config import Config
from streamsal.core.geometry import Array, Size
from streamsal.media.frame import Frame
from streamsal.outputs.sink import Sink
from streamsal.results import Result
from streamsal.roi.qpmap import view_qp_map

_SVT_BLOCKS = 4  # macroblocks along a superblock
_SVT_STEPS = 8  # of its quantiser index that cost about one H.264 QP


class RecordSink(Sink):
    """Unbuffered, so that a reader sees each record at once and a kill leaves only whole ones."""

    _file: BinaryIO | None = None
    _whole_bytes = 0

    @abstractmethod
    def record(self, result: Result) -> bytes: ...

    def write(self, frame: Frame, result: Result) -> None:
        record = self.record(result)
        if self.target == "-":
            sys.stdout.write(record.decode())
            sys.stdout.flush()
            return
        self._file = self._file or open(self.cleared_target(), "wb", buffering=0)  # noqa: SIM115
        try:
            written = 0
            while written < len(record):
                written += self._file.write(record[written:])
        except OSError:
            with suppress(OSError):  # A full disk has taken part of the record.
                self._file.truncate(self._whole_bytes)
            raise
        self._whole_bytes += len(record)

    def close(self) -> None:
        if self._file:
            self._file.close()


class JsonLines(RecordSink):
    def record(self, result: Result) -> bytes:
        return json.dumps(result.to_dict()).encode() + b"\n"


class Hints(RecordSink):
    """In the geometry that `ffmpeg -i` delivers: upright, and all at the first frame's size."""

    def __init__(self, target: Path | str, live: bool, layout: str, config: Config) -> None:
        super().__init__(target, live)
        self._layout, self._settings = layout, config.roi
        self._size: Size | None = None
        self._count = 0

    def record(self, result: Result) -> bytes:
        self._size = self._size or result.size
        offsets = view_qp_map(result, self._settings, (0, 0, *result.size), self._size)
        number, self._count = self._count, self._count + 1
        if self._layout == "qpmap":
            return offsets.tobytes()
        offsets = _by_superblock(offsets)
        if self._layout == "svt-av1":
            numbers = [number, *(offsets.ravel() * _SVT_STEPS).tolist()]
        else:
            numbers = [offsets.shape[1], offsets.shape[0], *offsets.ravel().tolist()]
        return " ".join(map(str, numbers)).encode() + b"\n"


def _by_superblock(offsets: Array) -> Array:
    """A 64×64 block is spared as much as its most spared macroblock."""
    for axis in (0, 1):
        offsets = np.minimum.reduceat(offsets, range(0, offsets.shape[axis], _SVT_BLOCKS), axis)
    return offsets.astype(int)
