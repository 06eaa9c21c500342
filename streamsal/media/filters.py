"""FFmpeg filter chains."""

from collections.abc import Iterable
from fractions import Fraction

import av.filter


def layout_of(frame: av.VideoFrame) -> dict[str, str]:
    """What a chain is built for; a frame that differs in any of these needs a new one."""
    return {
        "video_size": f"{frame.width}x{frame.height}",
        "pix_fmt": frame.format.name,
        "time_base": str(frame.time_base or Fraction(1, 1000)),
        "colorspace": str(int(frame.colorspace)),
        "range": str(int(frame.color_range)),
    }


def chain(layout: dict[str, str], filters: Iterable[tuple[str, str]]) -> av.filter.Graph:
    graph = av.filter.Graph()
    graph.threads = 1  # It would start a pool of its own, to compete with the pipeline's threads.
    nodes = [graph.add(name, arguments) for name, arguments in filters]
    graph.link_nodes(graph.add("buffer", **layout), *nodes, graph.add("buffersink")).configure()
    return graph
