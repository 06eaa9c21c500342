"""A recording that rolls over into a new file every so many seconds.

One encoder serves all the files, as starting another at 4K costs as much as ten frames do.
"""

import os
import time
from bisect import bisect
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from streamsal.media.frame import Frame
from streamsal.media.tracks import TrackPacket
from streamsal.media.write.muxer import Muxer, Outlet
from streamsal.media.write.video import VideoEncoder
from streamsal.outputs.destinations import Destination, offset_label
from streamsal.outputs.files import FileSeries, OutputFile
from streamsal.outputs.routes.route import Rendering, Route, VideoFormat
from streamsal.outputs.sink import Context
from streamsal.outputs.status import OutputStats

_LAG = 1.5  # seconds by which sound may come later than its video


class _Segment(NamedTuple):
    muxer: Muxer
    file: OutputFile
    start: Fraction  # the stamp at which its clock reads 0
    ticks: int  # the same on the encoder's clock


class Segments(Route):
    def __init__(self, destination: Destination, context: Context, stats: OutputStats) -> None:
        super().__init__(destination, context, stats)
        assert destination.series
        self._names, facts = destination.series, context.facts
        self._files = FileSeries(destination.series, context.permit, facts.live)
        self._output = None
        self._length = Fraction(str(context.outputs.segment))
        self._encoder: VideoEncoder | None = None
        # Oldest first. All but the last wait for the encoder to catch up, or for their sound.
        self._open_segments: list[_Segment] = []
        self._encoded = 0  # the ticks of the latest packet
        self._early: list[TrackPacket] = []  # those that may belong to a segment yet to begin
        self._first = self._due = Fraction(0)
        whole_only = [part for part in ("chapters", "timecode") if getattr(facts, part)]
        left_out = facts.other_streams + whole_only
        self._facts = replace(facts, chapters=[], timecode=None, other_streams=left_out)

    @property
    def unfinished(self) -> Path | None:
        return self._files.unfinished

    def write(self, frame: Frame, form: VideoFormat, rendered: Rendering) -> None:
        if rolls := not self._encoder or frame.stamp >= self._due:
            self._roll(frame, form)
        assert self._encoder
        packets = self._early + frame.packets
        self._early = [packet for packet in packets if packet.stamp >= self._due]
        self._share_sound([packet for packet in packets if packet.stamp < self._due])
        self._share_video(self._encoder.encode(rendered(), frame.stamp, frame.duration, rolls))
        self._note_written(frame)
        heard = frame.stamp - _LAG * bool(self._facts.tracks)
        for following in self._open_segments[1:]:
            if following.start <= heard and following.ticks <= self._encoded:
                self._end_oldest()

    def close(self) -> None:
        encoder, self._encoder = self._encoder, None
        with ExitStack() as closing:  # Each is closed even if the disk has filled under another.
            closing.callback(super().close)  # one that failed to start
            for _ in self._open_segments:
                closing.callback(self._end_oldest)
            if encoder:
                self._share_sound(self._early + self._context.facts.last_packets)
                self._share_video(encoder.flush())

    def finish(self, whole: bool) -> None:
        self._files.finish(whole)
        self._count(self._files.size - self._stats.bytes)

    def _roll(self, frame: Frame, form: VideoFormat) -> None:
        if not self._encoder:
            self._first = frame.stamp
        begins = (frame.stamp - self._first) // self._length * self._length
        self._due = self._first + begins + self._length
        label = self._date(frame) if self._facts.live else offset_label(float(begins))
        file, start = self._files.add(label), frame.stamp if self._encoder else Fraction(0)
        muxer = self._open(Outlet(file.claim()), form, start)
        self._muxer = None
        own, ticks = muxer.give_up_encoder(), self._encoder.ticks(start) if self._encoder else 0
        self._encoder = self._encoder or own
        self._open_segments.append(_Segment(muxer, file, start, ticks))

    def _date(self, frame: Frame) -> str:
        """When the frame was captured, in UTC; or the next second that no file is named after."""
        second = int(time.time() - (frame.age_ms or 0) / 1000)
        while True:
            label = time.strftime("%Y-%m-%dT%H-%M-%SZ", time.gmtime(second))
            if not os.path.lexists(self._names.path(label)):
                return label
            second += 1

    def _share_sound(self, packets: list[TrackPacket]) -> None:
        segments = self._open_segments
        for packet in packets:
            place = bisect(segments, packet.stamp, lo=1, key=attrgetter("start")) - 1
            segments[place].muxer.carry([packet])

    def _share_video(self, packets: list[Any]) -> None:
        segments = self._open_segments
        for packet in packets:
            segment = segments[bisect(segments, packet.pts, lo=1, key=attrgetter("ticks")) - 1]
            self._encoded = packet.pts
            packet.pts, packet.dts = packet.pts - segment.ticks, packet.dts - segment.ticks
            segment.muxer.write_encoded([packet])

    def _end_oldest(self) -> None:
        segment = self._open_segments.pop(0)
        self._end(segment.muxer)
        self._files.closed(segment.file)
