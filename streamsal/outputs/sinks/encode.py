"""The clean video, with ROI, or the clean photo. Of a reframed source, either shows the panels."""

import av

from streamsal.core.arrays import Raster
from streamsal.core.geometry import to_fractions
from streamsal.media.frame import Frame
from streamsal.media.write.encoders import VP9
from streamsal.media.write.planes import Composition
from streamsal.media.write.stills import render_still
from streamsal.outputs.destinations import Destination
from streamsal.outputs.geometry import Geometry
from streamsal.outputs.images import PhotoSink
from streamsal.outputs.request import is_photo_output
from streamsal.outputs.routes.route import VideoFormat
from streamsal.outputs.sink import Context, Sink
from streamsal.outputs.video import VideoSink
from streamsal.results import Panel, Result
from streamsal.roi.holding import HeldMap
from streamsal.roi.sidedata import RoiChain

_HOLDS_ALPHA = (".png", ".webp", ".tif", ".tiff")


class RoiVideo(VideoSink):
    def __init__(self, destination: Destination, context: Context) -> None:
        super().__init__(destination, context)
        self._map, self._roi = HeldMap(context.config.roi), RoiChain()

    def composition(self, geometry: Geometry, frame: Frame, result: Result) -> Composition:
        return geometry.reframed(frame, result)

    def finished(
        self, image: av.VideoFrame, result: Result, shown: Composition, form: VideoFormat
    ) -> av.VideoFrame:
        if not form.encoding.roi:
            return image
        panels = [
            Panel(view, tuple(to_fractions(place, shown.size))) for view, place in shown.parts
        ]
        offsets = self._map.of(result, panels, shown.size)
        self.note_map(offsets)
        # It takes about two of VP9's quantiser steps to cost what one of H.264's does.
        return self._roi.attach(image, 2 * offsets if form.encoding.codec == VP9 else offsets)


def open_sink(destination: Destination, context: Context) -> Sink:
    if not is_photo_output(context.source, destination.target):
        return RoiVideo(destination, context)
    path = destination.path

    def render(frame: Frame, result: Result) -> Raster:
        transparent = frame.transparent if path.suffix.lower() in _HOLDS_ALPHA else None
        shown = context.geometry(destination, frame, step=1).reframed(frame, result)
        return render_still(result.image if transparent is None else transparent, shown)

    return PhotoSink(destination, context, render)
