"""What the analysis asks of any network."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from streamsal.analysis.network.heads import ScoredBox
from streamsal.config import Prior
from streamsal.core.arrays import BgrImage, Map
from streamsal.core.geometry import Size, size_of, with_area
from streamsal.errors import UsageError

CERTAIN = 6.0  # Log-odds are cut off here, so that other cues can still outvote the network.
_STRIDE = 32  # Inputs' sides are multiples of this.


@dataclass(frozen=True)
class View:
    """What the network makes of a whole frame."""

    subject: Map  # log-odds
    gaze: Map | None = None  # log-density up to a constant, at a size of its own
    faces: list[ScoredBox] = field(default_factory=list)
    text: list[ScoredBox] = field(default_factory=list)
    suspected: Map | None = None  # the chance of a face or text at each cell


class Network(ABC):
    """Safe to call from several threads. For a `photo` it takes more trouble."""

    def __init__(self, settings: Prior, photo: bool) -> None:
        self._settings, self._photo = settings, photo
        self._fixed_size: Size | None = None

    @abstractmethod
    def view(self, image: BgrImage, grid: Size) -> View:
        """Of a whole frame. `subject` has the size `grid`."""

    def log_odds(
        self,
        image: BgrImage,
        side: int,
        size: Size,
        motion: Map | None = None,
    ) -> Map:
        """Of saliency, as a map of `size`. The input has the area of a square of `side`."""
        image = self._scaled(image, side)
        odds = self._subject(image, motion)
        if self._photo:
            mirrored = self._subject(
                cv2.flip(image, 1), None if motion is None else cv2.flip(motion, 1)
            )
            odds = (odds + mirrored[:, ::-1]) / 2
        return on_grid(odds, size)

    @abstractmethod
    def _subject(self, image: BgrImage, motion: Map | None) -> Map:
        """Log-odds, at a size of their own."""

    def _scaled(self, image: BgrImage, side: int) -> BgrImage:
        width, height = size_of(image)
        input_size = self._fixed_size or with_area(width / height, side, _STRIDE)
        if width * height > 6 * input_size[0] * input_size[1]:
            image = cv2.GaussianBlur(image, (3, 3), 0)  # against aliasing
        return cv2.resize(image, input_size)


def on_grid(odds: Map, size: Size) -> Map:
    return np.clip(cv2.resize(odds, size), -CERTAIN, CERTAIN)


def open_session(path: Path) -> Any:
    import onnxruntime  # Here, as `papers` runs without it.

    if not path.is_file():
        raise UsageError(f"{path}: no such model file")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A pool of its own would compete with the pipeline's.
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    except Exception:  # onnxruntime's errors share no base class.
        raise UsageError(f"{path}: not an ONNX model that onnxruntime loads") from None
