"""The base of video outputs."""

import operator
from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av

from streamsal.core.geometry import Box, Size
from streamsal.media.colour import Colour
from streamsal.media.frame import Frame
from streamsal.media.read.live import Pace
from streamsal.media.write.encoders import SMALLEST_HEVC, Encoding
from streamsal.media.write.muxer import Muxer
from streamsal.media.write.planes import render
from streamsal.outputs.sink import Context, Sink
from streamsal.results import Result


@dataclass(frozen=True)
class VideoFormat:
    """Settled by the first frame. Later ones are fitted to it."""

    encoding: Encoding
    size: Size
    colour: Colour
    pixel_aspect: Fraction

    def fitted(self, view: Box, pixel_aspect: Fraction) -> Box:
        """`view`, widened to the output's shape so that nothing is stretched."""
        left, top, right, bottom = view
        width, height = right - left, bottom - top
        if _even(view) == self.size:
            return left, top, left + self.size[0], top + self.size[1]
        shape = self.pixel_aspect * self.size[0] / self.size[1] / pixel_aspect
        if abs(shape * height / width - 1) < 0.02:
            return view
        across, down = max(round(height * shape) - width, 0), max(round(width / shape) - height, 0)
        return left - across // 2, top - down // 2, right + across // 2, bottom + down // 2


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

    def part(self, result: Result) -> Box:
        """What the output shows of a frame."""
        return 0, 0, *result.size

    @abstractmethod
    def finished(
        self, image: av.VideoFrame, result: Result, view: Box, form: VideoFormat
    ) -> av.VideoFrame:
        """`image`, which shows the part `view` and may be drawn on, as it is to be encoded."""

    def write(self, frame: Frame, result: Result) -> None:
        view = self.part(result)
        form = self._format = self._format or self._choose_format(frame, _even(view))
        muxer = self._muxer or self._start(form)
        if self._pace:
            self._pace.until(frame.time)
        view = form.fitted(view, frame.pixel_aspect)
        image = muxer.timed(render(frame, view, form.size, form.colour), frame)
        muxer.carry(frame.packets)
        muxer.encode(self.finished(image, result, view, form))

    def close(self) -> None:
        if self._muxer:
            self._muxer.close()

    def _choose_format(self, frame: Frame, size: Size) -> VideoFormat:
        deep = frame.colour.bits > 8 and min(size) >= SMALLEST_HEVC
        encoding = self.context.outputs.encoding(self.kind, self.context.config, deep)
        colour = frame.colour if encoding.holds_10_bits else frame.colour.in_8_bits
        return VideoFormat(encoding, size, colour, frame.pixel_aspect)

    def _start(self, form: VideoFormat) -> Muxer:
        context = self.context
        target = self._output.claim() if self._output else self._target
        call = operator.call if self._output else context.new_link()
        self._muxer = Muxer(target, self.name, form.encoding, context.facts, call)
        self._muxer.start(form.size, form.colour, form.pixel_aspect, context.outputs.keep_location)
        return self._muxer


def _even(view: Box) -> Size:
    """4:2:0 has no odd sizes."""
    width, height = view[2] - view[0], view[3] - view[1]
    return width + width % 2, height + height % 2
