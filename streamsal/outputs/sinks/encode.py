"""The clean video, with ROI, or the clean photo. Either is cropped if the source is reframed."""

from pathlib import Path

import av

from streamsal.core.arrays import Raster
from streamsal.core.geometry import Box, inside
from streamsal.media.frame import Frame
from streamsal.media.write.encoders import VP9
from streamsal.outputs.images import PhotoSink
from streamsal.outputs.request import is_photo_output
from streamsal.outputs.sink import Context, Sink
from streamsal.outputs.video import VideoFormat, VideoSink
from streamsal.results import Result
from streamsal.roi.qpmap import view_qp_map
from streamsal.roi.sidedata import attach_roi

_HOLDS_ALPHA = (".png", ".webp", ".tif", ".tiff")


class RoiVideo(VideoSink):
    kind = "encode"

    def part(self, result: Result) -> Box:
        return _kept(result)

    def finished(
        self, image: av.VideoFrame, result: Result, view: Box, form: VideoFormat
    ) -> av.VideoFrame:
        if not form.encoding.roi:
            return image
        offsets = view_qp_map(result, self.context.config.roi, view, form.size)
        # It takes about two of VP9's quantiser steps to cost what one of H.264's does.
        return attach_roi(image, 2 * offsets if form.encoding.codec == VP9 else offsets)


def open_sink(target: Path | str, context: Context) -> Sink:
    if not is_photo_output(context.source, target):
        return RoiVideo(target, context)
    path = Path(target)

    def render(frame: Frame, result: Result) -> Raster:
        transparent = frame.transparent if path.suffix.lower() in _HOLDS_ALPHA else None
        return inside(result.image if transparent is None else transparent, _kept(result))

    return PhotoSink(path, context, render)


def _kept(result: Result) -> Box:
    return result.crop or (0, 0, *result.size)
