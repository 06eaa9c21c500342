"""Masks of the objects, as PNG."""

import numpy as np

from streamsal.outputs.destinations import Destination
from streamsal.outputs.images import images_in
from streamsal.outputs.sink import Context, Sink


def open_sink(folder: Destination, context: Context) -> Sink:
    return images_in(folder, context, lambda frame, result: result.mask * np.uint8(255))
