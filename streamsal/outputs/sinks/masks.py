"""Masks of the objects, as PNG."""

from pathlib import Path

import numpy as np

from streamsal.outputs.images import images_in
from streamsal.outputs.sink import Context, Sink


def open_sink(folder: Path, context: Context) -> Sink:
    return images_in(folder, context, lambda frame, result: result.mask * np.uint8(255))
