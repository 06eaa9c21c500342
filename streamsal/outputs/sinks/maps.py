"""Saliency or gaze maps, as PNG."""

from streamsal.outputs.destinations import Destination
from streamsal.outputs.images import images_in
from streamsal.outputs.sink import Context, Sink


def open_sink(folder: Destination, context: Context) -> Sink:
    if context.outputs.maps_of == "gaze":
        return images_in(folder, context, lambda frame, result: result.gaze_levels)
    return images_in(folder, context, lambda frame, result: result.saliency_levels)
