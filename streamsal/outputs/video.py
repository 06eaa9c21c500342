"""The two video outputs: the overlay, and the clean encode with ROI."""

import threading
from abc import abstractmethod
from fractions import Fraction

import av

from streamsal.config import Config
from streamsal.core.geometry import Box
from streamsal.draw.canvas import Canvas
from streamsal.draw.overlay import Overlay
from streamsal.media.frame import Frame
from streamsal.media.read.base import Facts
from streamsal.media.read.live import Pace
from streamsal.media.write.encoders import VP9
from streamsal.media.write.muxer import Muxer
from streamsal.media.write.planes import render
from streamsal.outputs.request import Outputs
from streamsal.outputs.sink import Sink
from streamsal.results import Result
from streamsal.roi.qpmap import view_qp_map
from streamsal.roi.sidedata import attach_roi


class VideoSink(Sink):
    """Keeps the size, shape and colour of the first frame; later ones are fitted to them."""

    kind: str

    def __init__(
        self, outputs: Outputs, config: Config, facts: Facts, stop: threading.Event
    ) -> None:
        target = outputs.targets()[self.kind]
        super().__init__(target, facts.live)
        self._encoding = outputs.encoding(self.kind, config)
        self._views, self._roi, self._facts, self._stop = outputs.views, config.roi, facts, stop
        # Viewers at an address expect a file at the speed at which it plays.
        self._pace = Pace(stop.wait) if isinstance(target, str) and not facts.live else None
        self._muxer: Muxer | None = None

    def write(self, frame: Frame, result: Result) -> None:
        view = self._part(result)
        if self._muxer is None:
            width, height = view[2] - view[0], view[3] - view[1]
            self._size = width + width % 2, height + height % 2  # 4:2:0 has no odd sizes.
            self._colour, self._pixel_aspect = frame.colour, frame.pixel_aspect
            self._muxer = Muxer(self.cleared_target(), self._encoding, self._facts, self._stop)
            self._muxer.start(self.name, self._size, self._colour, self._pixel_aspect)
        if self._pace:
            self._pace.until(frame.time)
        view = self._fitted(view, frame.pixel_aspect)
        picture = self._muxer.timed(render(frame, view, self._size, self._colour), frame)
        self._muxer.carry(frame.packets)
        self._muxer.encode(self._finished(picture, result, view))

    def close(self) -> None:
        if self._muxer:
            self._muxer.close()

    def _fitted(self, view: Box, pixel_aspect: Fraction) -> Box:
        """`view`, widened to the output's shape so that nothing is stretched."""
        left, top, right, bottom = view
        width, height = right - left, bottom - top
        if (width + width % 2, height + height % 2) == self._size:
            return left, top, left + self._size[0], top + self._size[1]
        shape = self._pixel_aspect * self._size[0] / self._size[1] / pixel_aspect
        if abs(shape * height / width - 1) < 0.02:
            return view
        across, down = max(round(height * shape) - width, 0), max(round(width / shape) - height, 0)
        return left - across // 2, top - down // 2, right + across // 2, bottom + down // 2

    def _part(self, result: Result) -> Box:
        return 0, 0, *result.size

    @abstractmethod
    def _finished(self, picture: av.VideoFrame, result: Result, view: Box) -> av.VideoFrame: ...


class OverlayVideo(VideoSink):
    kind = "overlay"

    def _finished(self, picture: av.VideoFrame, result: Result, view: Box) -> av.VideoFrame:
        Overlay(Canvas.on_yuv(picture, self._colour), result, view).draw(self._views, self._roi)
        return picture


class RoiVideo(VideoSink):
    kind = "encode"

    def _part(self, result: Result) -> Box:
        return result.crop or super()._part(result)

    def _finished(self, picture: av.VideoFrame, result: Result, view: Box) -> av.VideoFrame:
        if not self._encoding.roi:
            return picture
        offsets = view_qp_map(result, self._roi, view, self._size)
        # It takes about two of VP9's quantiser steps to cost what one of H.264's does.
        return attach_roi(picture, 2 * offsets if self._encoding.codec == VP9 else offsets)
