"""Saliency maps, as PNG."""

from pathlib import Path

from streamsal.outputs.images import images_in
from streamsal.outputs.sink import Context, Sink


def open_sink(folder: Path, context: Context) -> Sink:
    return images_in(folder, context, lambda frame, result: result.saliency_levels)
