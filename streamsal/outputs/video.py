"""The base of video outputs."""

from abc import abstractmethod

import av

from streamsal.media.addresses import scheme
from streamsal.media.frame import Frame
from streamsal.media.write.encoders import SMALLEST_HEVC
from streamsal.media.write.planes import Composition, render
from streamsal.outputs.destinations import Destination
from streamsal.outputs.geometry import Geometry
from streamsal.outputs.routes.address import Publication
from streamsal.outputs.routes.hls import Playlist
from streamsal.outputs.routes.route import Route, VideoFormat
from streamsal.outputs.routes.segments import Segments
from streamsal.outputs.sink import Context, Sink
from streamsal.results import Result


class VideoSink(Sink):
    def __init__(self, destination: Destination, context: Context) -> None:
        super().__init__(destination, None)
        self.context = context
        if series := destination.series:
            kind: type[Route] = Playlist if series.numbered else Segments
        else:
            kind = Publication if scheme(destination.target) else Route
        self.storage = self._route = kind(destination, context, self.stats)
        self._format: VideoFormat | None = None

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

        def rendered() -> av.VideoFrame:
            shown = self.composition(form.geometry, frame, result)
            return self.finished(render(frame, shown, form.colour), result, shown, form)

        self._route.write(frame, form, rendered)

    def close(self) -> None:
        self._route.close()

    def _choose_format(self, frame: Frame) -> VideoFormat:
        geometry = self.context.geometry(self.destination, frame)
        deep = frame.colour.bits > 8 and min(geometry.size) >= SMALLEST_HEVC
        encoding = self.context.outputs.encoding(self.destination, self.context.config, deep)
        colour = frame.colour if encoding.holds_10_bits else frame.colour.in_8_bits
        return VideoFormat(encoding, geometry, colour)
