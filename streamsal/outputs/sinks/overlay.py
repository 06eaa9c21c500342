"""The video or photo with the results drawn on it."""

import av

from streamsal.core.arrays import Raster
from streamsal.draw.canvas import Canvas
from streamsal.draw.overlay import Overlay
from streamsal.media.frame import Frame
from streamsal.media.write.planes import Composition
from streamsal.media.write.stills import render_still
from streamsal.outputs.destinations import Destination
from streamsal.outputs.images import PhotoSink
from streamsal.outputs.request import is_photo_output
from streamsal.outputs.routes.route import VideoFormat
from streamsal.outputs.sink import Context, Sink
from streamsal.outputs.video import VideoSink
from streamsal.results import Result


class OverlayVideo(VideoSink):
    def finished(
        self, image: av.VideoFrame, result: Result, shown: Composition, form: VideoFormat
    ) -> av.VideoFrame:
        overlay = Overlay(Canvas.on_yuv(image, form.colour), result, shown.parts[0][0])
        overlay.draw(self.context.outputs.views, self.context.config.roi)
        return image


def open_sink(destination: Destination, context: Context) -> Sink:
    if not is_photo_output(context.source, destination.target):
        return OverlayVideo(destination, context)

    def render(frame: Frame, result: Result) -> Raster:
        shown = context.geometry(destination, frame, step=1).whole(frame)
        image = render_still(result.image, shown)
        overlay = Overlay(Canvas([image]), result, shown.parts[0][0])
        overlay.draw(context.outputs.views, context.config.roi)
        return image

    return PhotoSink(destination, context, render)
