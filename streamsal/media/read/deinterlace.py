"""Interlaced frames as progressive ones, one for one."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import av.filter

from streamsal.media.filters import chain, layout_of


def deinterlaced(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Progressive footage passes untouched; the filter starts at the first interlaced frame."""
    graph, layout = None, {}
    for frame in frames:
        if graph and layout_of(frame) != layout:
            yield from _filtered(graph, None)
            graph = None
        if not graph and frame.interlaced_frame and min(frame.width, frame.height) >= 16:
            layout = layout_of(frame)
            # bwdif halves the time base, which `settb` restores.
            steps = [("bwdif", "mode=send_frame:deint=interlaced"), ("settb", layout["time_base"])]
            graph = chain(layout, steps)
        yield from _filtered(graph, frame) if graph else [frame]
    if graph:
        yield from _filtered(graph, None)


def _filtered(graph: av.filter.Graph, frame: av.VideoFrame | None) -> Iterator[av.VideoFrame]:
    graph.vpush(frame)
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.vpull()
