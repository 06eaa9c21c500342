"""A video stream's decoder, and what its container says about the frames."""

import struct
from fractions import Fraction
from typing import Any

import av

from streamsal.media.colour import UNSPECIFIED
from streamsal.media.read.container import DECODER_OPTIONS
from streamsal.media.tags import tag
from streamsal.media.tracks import fraction

_COLOUR_TAGS = ("colorspace", "color_primaries", "color_trc")
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own ignore transparency.


class Decoder:
    def __init__(self, video: av.VideoStream, threads: int, live: bool, rough: bool) -> None:
        self._video, self._context = video, video.codec_context
        if self._context.name in _ALPHA_DECODERS and tag(video.metadata, "alpha_mode") == "1":
            self._context = av.VideoCodecContext.create(_ALPHA_DECODERS[self._context.name], "r")  # type: ignore[assignment]
        context = self._context
        context.options = {**DECODER_OPTIONS, "skip_loop_filter": "all" if rough else "default"}
        # With only one for each core, they wait on each other and on the reader, and cores idle.
        # Each costs memory, though: 7 MB at 1080p.
        context.thread_count = 1 if threads == 1 else min(2 * threads, 16)
        context.thread_type = "SLICE" if live else "AUTO"  # Frame threads add delay.
        # QuickTime's clean aperture, or Matroska's crop: top, bottom, left and right.
        stated = video.codec_context.coded_side_data.get("frame_cropping")
        self._margins = struct.unpack_from("<4I", stated) if stated else (0, 0, 0, 0)
        # ProRes frames may say "unspecified", and so overrule what the container knows.
        tags = {name: getattr(video.codec_context, name) for name in _COLOUR_TAGS}
        self._tags = {name: value for name, value in tags.items() if value != UNSPECIFIED}
        self._first_size: tuple[int, int] | None = None

    def decode(self, packet: Any) -> list[av.VideoFrame]:
        """None flushes, after which the packets may resume at any keyframe."""
        try:
            frames = self._context.decode(packet)
        finally:
            if packet is None:
                self._context.flush_buffers()
        top, bottom, left, right = self._margins
        for frame in frames:
            for name, value in self._tags.items():
                if getattr(frame, name) == UNSPECIFIED:
                    setattr(frame, name, value)
            if any(self._margins) and top + bottom < frame.height and left + right < frame.width:
                frame.crop_top, frame.crop_bottom = top, bottom
                frame.crop_left, frame.crop_right = left, right
                frame.apply_cropping(unaligned=True)
        return frames

    def pixel_aspect(self, frame: av.VideoFrame) -> Fraction:
        """The container's word overrides the codec's, but holds only for the first size."""
        size = frame.width, frame.height
        self._first_size = self._first_size or size
        stated = self._video.sample_aspect_ratio if size == self._first_size else None
        return fraction(stated or self._context.sample_aspect_ratio) or Fraction(1)
