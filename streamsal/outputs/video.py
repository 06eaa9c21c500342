"""The base of video outputs."""

import operator
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path

import av

from streamsal.media.colour import Colour
from streamsal.media.frame import Frame
from streamsal.media.read.live import Pace
from streamsal.media.write.encoders import SMALLEST_HEVC, Encoding
from streamsal.media.write.muxer import Muxer
from streamsal.media.write.planes import Composition, render
from streamsal.outputs.geometry import Geometry
from streamsal.outputs.sink import Context, Sink
from streamsal.results import Result


@dataclass(frozen=True)
class VideoFormat:
    """Settled by the first frame. Later ones are fitted to it."""

    encoding: Encoding
    geometry: Geometry
    colour: Colour


class VideoSink(Sink):
    kind: str  # its field of `Outputs`

    def __init__(self, target: Path | str, context: Context) -> None:
        self._output = context.file_at(target)
        super().__init__(target, self._output)
        self._target, self.context = target, context
        # Viewers at an address expect a file at the speed at which it plays.
        self._pace = None if self._output or context.facts.live else Pace(context.stop.wait)
        self._format: VideoFormat | None = None
        self._muxer: Muxer | None = None

    def composition(self, geometry: Geometry, frame: Frame, result: Result) -> Composition:
        """What the output shows of a frame."""
        return geometry.whole(frame)

    @abstractmethod
    def finished(
        self, image: av.VideoFrame, result: Result, shown: Composition, form: VideoFormat
    ) -> av.VideoFrame:
        """`image`, which may be drawn on, as it is to be encoded."""

    def write(self, frame: Frame, result: Result) -> None:
        form = self._format = self._format or self._choose_format(frame)
        muxer = self._muxer or self._start(form)
        if self._pace:
            self._pace.until(frame.time)
        shown = self.composition(form.geometry, frame, result)
        image = muxer.timed(render(frame, shown, form.colour), frame)
        muxer.carry(frame.packets)
        muxer.encode(self.finished(image, result, shown, form))

    def close(self) -> None:
        if self._muxer:
            self._muxer.close()

    def _choose_format(self, frame: Frame) -> VideoFormat:
        geometry = self.context.geometry(self.kind, frame)
        deep = frame.colour.bits > 8 and min(geometry.size) >= SMALLEST_HEVC
        encoding = self.context.outputs.encoding(self.kind, self.context.config, deep)
        colour = frame.colour if encoding.holds_10_bits else frame.colour.in_8_bits
        return VideoFormat(encoding, geometry, colour)

    def _start(self, form: VideoFormat) -> Muxer:
        context = self.context
        target = self._output.claim() if self._output else self._target
        call = operator.call if self._output else context.new_link()
        self._muxer = Muxer(target, self.name, form.encoding, context.facts, call)
        self._muxer.start(
            form.geometry.size,
            form.colour,
            form.geometry.pixel_aspect,
            context.outputs.keep_location,
        )
        return self._muxer
