"""The video or photo with the results drawn on it."""

from pathlib import Path

import av

from streamsal.core.arrays import Raster
from streamsal.draw.canvas import Canvas
from streamsal.draw.overlay import Overlay
from streamsal.media.frame import Frame
from streamsal.media.write.planes import Composition
from streamsal.media.write.stills import render_still
from streamsal.outputs.images import PhotoSink
from streamsal.outputs.request import is_photo_output
from streamsal.outputs.sink import Context, Sink
from streamsal.outputs.video import VideoFormat, VideoSink
from streamsal.results import Result


class OverlayVideo(VideoSink):
    kind = "overlay"

    def finished(
        self, image: av.VideoFrame, result: Result, shown: Composition, form: VideoFormat
    ) -> av.VideoFrame:
        overlay = Overlay(Canvas.on_yuv(image, form.colour), result, shown.parts[0][0])
        overlay.draw(self.context.outputs.views, self.context.config.roi)
        return image


def open_sink(target: Path | str, context: Context) -> Sink:
    if not is_photo_output(context.source, target):
        return OverlayVideo(target, context)

    def render(frame: Frame, result: Result) -> Raster:
        shown = context.geometry("overlay", frame, step=1).whole(frame)
        image = render_still(result.image, shown)
        overlay = Overlay(Canvas([image]), result, shown.parts[0][0])
        overlay.draw(context.outputs.views, context.config.roi)
        return image

    return PhotoSink(Path(target), context, render)
