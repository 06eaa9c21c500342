"""What a container's header says of a source."""

from collections.abc import Container
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from streamsal.media.addresses import LIVE_SCHEMES, scheme
from streamsal.media.read.base import LIVE_TIME_BASE, Facts
from streamsal.media.read.request import is_photo, name_of, numbered_files
from streamsal.media.tags import harmless, location_in, tag
from streamsal.media.tracks import fraction

_SHORTFALL = 0.3  # Seconds by which a whole file may end before its header says.
_STATES_ITS_LENGTH = ("matroska", "mov", "flv")


def format_of(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def describe(target: Path | str, container: InputContainer, video: av.VideoStream) -> Facts:
    layout = format_of(container)
    endless = not container.duration and (layout == "hls" or (container.size or 0) <= 0)
    live = scheme(target) in LIVE_SCHEMES or (
        scheme(target) is not None and (endless or layout == "mpjpeg")
    )
    rates = (fraction(video.average_rate), fraction(video.guessed_rate), Fraction(30))
    rate = next(rate for rate in rates if rate and rate <= 1000)
    facts = Facts(name_of(target), rate, live=live, photo=is_photo(target))
    if not live:
        facts.time_base = fraction(video.time_base) or LIVE_TIME_BASE
        facts.chapters = container.chapters()
        facts.tags, facts.location = harmless(container.metadata), location_in(container.metadata)
        holders: list[Any] = [video, container, *container.streams.data]
        timecodes = (tag(holder.metadata, "timecode") for holder in holders)
        facts.timecode = next(filter(None, timecodes), None)
        facts.duration = container.duration / av.time_base if container.duration else None
    return facts


def trim(facts: Facts, start: float, limit: float) -> None:
    """Makes `facts` true of the `limit` seconds from `start`."""
    if facts.duration:
        facts.duration = min(max(facts.duration - start, 0), limit)
    if not start:
        return
    for chapter in facts.chapters:
        for edge in ("start", "end"):
            ticks = round(start / float(chapter["time_base"]))
            chapter[edge] = max(chapter[edge] - ticks, 0)
    facts.chapters = [chapter for chapter in facts.chapters if chapter["end"]]
    if facts.timecode:
        facts.timecode = None
        facts.other_streams.append("timecode")


def other_streams(video: av.VideoStream, facts: Facts, carried: Container[int]) -> list[str]:
    """QuickTime's tracks of chapters and timecode are not among them: muxers make their own."""
    return [
        f"{stream.type} stream {stream.index}"
        for stream in video.container.streams
        if stream is not video
        and stream.index not in carried
        and not (stream.type == "data" and (facts.chapters or "timecode" in stream.metadata))
    ]


def is_cut_short(target: Path | str, video: Any, rate: Fraction, packets: int, end: float) -> bool:
    """Demuxers take a missing tail for the end, so compare with what the header promised.

    `packets` of video were read, and the last of any stream ended at `end` seconds.
    """
    layout, duration = format_of(video.container), video.container.duration
    if layout == "image2":
        return packets < len(numbered_files(target))
    if layout == "mov" and video.frames:
        return packets < sum(entry.size > 0 for entry in video.index_entries)
    if layout == "avi":
        return end + _SHORTFALL < video.frames * fraction(video.time_base)
    if layout not in _STATES_ITS_LENGTH or not duration:
        return False
    return end + _SHORTFALL + 1 / rate < duration / av.time_base
