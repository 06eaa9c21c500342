"""A recording that rolls over into a new file every so many seconds."""

import os
import time
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from streamsal.media.frame import Frame
from streamsal.media.tracks import TrackPacket
from streamsal.media.write.muxer import Muxer, Outlet
from streamsal.outputs.destinations import Destination, offset_label
from streamsal.outputs.files import FileSeries, OutputFile
from streamsal.outputs.routes.route import Rendering, Route, VideoFormat
from streamsal.outputs.sink import Context
from streamsal.outputs.status import OutputStats

_LAG = 1.5  # seconds by which sound may come later than its video


class _Ending(NamedTuple):
    """A segment that has all its frames, and waits for the last of its sound."""

    muxer: Muxer
    file: OutputFile
    end: Fraction


class Segments(Route):
    def __init__(self, destination: Destination, context: Context, stats: OutputStats) -> None:
        super().__init__(destination, context, stats)
        assert destination.series
        self._names, facts = destination.series, context.facts
        self._files = FileSeries(destination.series, context.permit, facts.live)
        self._output = None  # the segment being written
        self._length = Fraction(str(context.outputs.segment))
        self._ending: list[_Ending] = []
        self._early: list[TrackPacket] = []  # those that may belong to a segment yet to begin
        self._first = self._due = Fraction(0)
        whole_only = [part for part in ("chapters", "timecode") if getattr(facts, part)]
        left_out = facts.other_streams + whole_only
        self._facts = replace(facts, chapters=[], timecode=None, other_streams=left_out)

    @property
    def unfinished(self) -> Path | None:
        return self._files.unfinished

    def write(self, frame: Frame, form: VideoFormat, rendered: Rendering) -> None:
        if not self._muxer or frame.stamp >= self._due:
            self._roll(frame, form)
        packets = self._early + frame.packets
        self._early = [packet for packet in packets if packet.stamp >= self._due]
        own = self._hand_back([packet for packet in packets if packet.stamp < self._due])
        super().write(replace(frame, packets=own), form, rendered)
        while self._ending and frame.stamp - self._ending[0].end >= _LAG * bool(self._facts.tracks):
            self._end_oldest()

    def close(self) -> None:
        rest = self._early + self._context.facts.last_packets
        with ExitStack() as closing:  # Each is closed even if the disk has filled under another.
            closing.callback(super().close)
            for _ in self._ending:
                closing.callback(self._end_oldest)
            self._facts.last_packets = self._hand_back(rest)

    def finish(self, whole: bool) -> None:
        self._files.finish(whole)
        self._count(self._files.size - self._stats.bytes)

    def _roll(self, frame: Frame, form: VideoFormat) -> None:
        if self._muxer and self._output:
            self._ending.append(_Ending(self._muxer, self._output, frame.stamp))
            self._muxer.end_video()
            origin, self._muxer = frame.stamp, None
        else:
            origin, self._first = Fraction(0), frame.stamp
        begins = (frame.stamp - self._first) // self._length * self._length
        self._due = self._first + begins + self._length
        label = self._date(frame) if self._facts.live else offset_label(float(begins))
        self._output = self._files.add(label)
        self._open(Outlet(self._output.claim()), form, origin)

    def _date(self, frame: Frame) -> str:
        """When the frame was captured, in UTC; or the next second that no file is named after."""
        second = int(time.time() - (frame.age_ms or 0) / 1000)
        while True:
            label = time.strftime("%Y-%m-%dT%H-%M-%SZ", time.gmtime(second))
            if not os.path.lexists(self._names.path(label)):
                return label
            second += 1

    def _hand_back(self, packets: list[TrackPacket]) -> list[TrackPacket]:
        """Gives earlier segments their packets, and returns the rest."""
        for muxer, _, end in self._ending:
            muxer.carry([packet for packet in packets if packet.stamp < end])
            packets = [packet for packet in packets if packet.stamp >= end]
        return packets

    def _end_oldest(self) -> None:
        muxer, file, _ = self._ending.pop(0)
        self._end(muxer, last=False)
        self._files.closed(file)
