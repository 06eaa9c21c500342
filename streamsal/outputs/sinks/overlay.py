"""The video or photo with the results drawn on it."""

from pathlib import Path

import av

from streamsal.core.geometry import Box
from streamsal.draw.canvas import Canvas
from streamsal.draw.overlay import Overlay, drawn
from streamsal.outputs.images import PhotoSink
from streamsal.outputs.request import is_photo_output
from streamsal.outputs.sink import Context, Sink
from streamsal.outputs.video import VideoFormat, VideoSink
from streamsal.results import Result


class OverlayVideo(VideoSink):
    kind = "overlay"

    def finished(
        self, image: av.VideoFrame, result: Result, view: Box, form: VideoFormat
    ) -> av.VideoFrame:
        overlay = Overlay(Canvas.on_yuv(image, form.colour), result, view)
        overlay.draw(self.context.outputs.views, self.context.config.roi)
        return image


def open_sink(target: Path | str, context: Context) -> Sink:
    if not is_photo_output(context.source, target):
        return OverlayVideo(target, context)
    views, roi = context.outputs.views, context.config.roi
    return PhotoSink(
        Path(target), context, lambda _, result: drawn(result.image, result, views, roi)
    )
