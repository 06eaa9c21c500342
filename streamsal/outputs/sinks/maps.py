"""Saliency or gaze maps, as PNG."""

from pathlib import Path

from streamsal.outputs.images import images_in
from streamsal.outputs.sink import Context, Sink


def open_sink(folder: Path, context: Context) -> Sink:
    if context.outputs.maps_of == "gaze":
        return images_in(folder, context, lambda frame, result: result.gaze_levels)
    return images_in(folder, context, lambda frame, result: result.saliency_levels)
