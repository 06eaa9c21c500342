"""What all routes share, and the plain one: a single file, or standard output."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TypeAlias

import av

from streamsal.media.colour import Colour
from streamsal.media.frame import Frame
from streamsal.media.tracks import TrackPacket
from streamsal.media.write.encoders import Encoding
from streamsal.media.write.muxer import Muxer, Outlet
from streamsal.outputs.destinations import Destination
from streamsal.outputs.geometry import Geometry
from streamsal.outputs.sink import Context
from streamsal.outputs.status import OutputStats

Rendering: TypeAlias = Callable[[], av.VideoFrame]  # It is made only if it is to be encoded.


@dataclass(frozen=True)
class VideoFormat:
    """Settled by the first frame. Later ones are fitted to it."""

    encoding: Encoding
    geometry: Geometry
    colour: Colour


class Route:
    def __init__(self, destination: Destination, context: Context, stats: OutputStats) -> None:
        self._destination, self._context, self._stats = destination, context, stats
        self._facts = context.facts
        self._output = context.file_at(destination.target)
        self._muxer: Muxer | None = None
        self._named: set[str] = set()
        self._seconds = 0.0

    @property
    def unfinished(self) -> Path | None:
        return self._output.unfinished if self._output else None

    def write(self, frame: Frame, form: VideoFormat, rendered: Rendering) -> None:
        muxer = self._muxer or self._open(self._outlet(form), form)
        muxer.carry(frame.packets)
        muxer.write(rendered(), frame)
        self._note_written(frame)

    def close(self) -> None:
        muxer, self._muxer = self._muxer, None
        if muxer:
            self._end(muxer, self._facts.last_packets)

    def finish(self, whole: bool) -> None:
        if self._output:
            self._output.finish(whole)
            self._count(self._output.size and self._output.size - self._stats.bytes)

    def _outlet(self, form: VideoFormat) -> Outlet:
        return Outlet(self._output.claim() if self._output else "pipe:1")

    def _open(self, outlet: Outlet, form: VideoFormat, origin: Fraction = Fraction(0)) -> Muxer:
        """The muxer is kept even if it fails to start, so that it can be closed."""
        self._muxer = muxer = Muxer(outlet, form.encoding, self._facts, origin, self._count)
        size, pixel_aspect = form.geometry.size, form.geometry.pixel_aspect
        muxer.start(size, form.colour, pixel_aspect, self._context.outputs.keep_location)
        self._name_losses(muxer)
        return muxer

    def _end(self, muxer: Muxer, last_packets: Iterable[TrackPacket] = ()) -> None:
        muxer.close(last_packets)
        self._name_losses(muxer)

    def _note_written(self, frame: Frame) -> None:
        self._seconds = float(frame.stamp + frame.duration)
        self._count(0)

    def _count(self, written: int) -> None:
        self._stats.bytes += written
        if self._seconds:
            self._stats.bitrate = 8 * self._stats.bytes / self._seconds

    def _name_losses(self, muxer: Muxer) -> None:
        if losses := [loss for loss in muxer.losses if loss not in self._named]:
            self._named.update(losses)
            log = logging.getLogger(__name__)
            log.warning("%s leaves out: %s", self._stats.name, ", ".join(losses))
