"""The network: ours, which finds subjects, gaze, faces and text, or a user's, which finds subjects.

Ours has a second input, `motion`, at a quarter of the image's size: zeros, or what moves.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from streamsal.analysis.heads import ScoredBox, faces_in, text_in
from streamsal.analysis.pixels.odds import log_odds, probability
from streamsal.config import Prior
from streamsal.core.arrays import (
    BgrImage,
    Floats,
    Map,
)
from streamsal.core.geometry import Size, size_of, with_area
from streamsal.core.host import bundled
from streamsal.errors import UsageError

CERTAIN = 6.0  # Log-odds are cut off here, so that other cues can still outvote the network.
_HEADS = ["subject", "gaze", "faces", "text"]
_CENTRE_WEIGHT = 0.25  # Faint centres are far commoner than faint text.
_NO_MOTION = np.zeros((1, 1), np.float32)


@dataclass(frozen=True)
class View:
    """What the network makes of a whole frame."""

    subject: Map  # log-odds
    gaze: Map | None  # log-density up to a constant, at a size of its own
    faces: list[ScoredBox]
    text: list[ScoredBox]
    suspected: Map | None = None  # the chance of a face or text at each cell


class Network:
    """Safe to call from several threads."""

    def __init__(self, settings: Prior) -> None:
        import onnxruntime  # Here, as `papers` runs without it.

        self._settings = settings
        self._path = Path(settings.model or bundled("fitted/network.onnx"))
        if not self._path.is_file():
            raise UsageError(f"{self._path}: no such model file")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A pool of its own would compete with the pipeline's.
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                str(self._path), options, ["CPUExecutionProvider"]
            )
        except Exception:  # onnxruntime's errors share no base class.
            raise UsageError(f"{self._path}: not an ONNX model that onnxruntime loads") from None
        inputs = self._session.get_inputs()
        self._takes_motion = [given.name for given in inputs[1:]] == ["motion"]
        self._input, self._fixed_size = self._checked(inputs[:1] if self._takes_motion else inputs)
        outputs = [made.name for made in self._session.get_outputs()]
        self._outputs = outputs if outputs == _HEADS else outputs[:1]
        levels = (np.arange(256) / 255 - np.c_[list(settings.mean)]) / np.c_[list(settings.std)]
        self._normalised = levels.astype(np.float32)
        if settings.model:
            self.log_odds(np.zeros((64, 64, 3), np.uint8), settings.size, (8, 8))

    def view(self, image: BgrImage, grid: Size, photo: bool) -> View:
        """Of a whole frame. `subject` has the size `grid`."""
        settings = self._settings
        if self._outputs != _HEADS:
            side = settings.photo_size if photo else settings.size
            return View(self.log_odds(image, side, grid, photo), None, [], [])
        subject, gaze, faces, text = self._run(self._scaled(image, settings.frame_size), _NO_MOTION)
        if photo:  # Its subjects are large, and are seen best at the size that they were learnt at.
            odds = self.log_odds(image, settings.photo_size, grid, mirrored_too=True)
        else:
            odds = _on_grid(subject[0, 0], grid)
        letters = probability(text[0, 0])
        # A face's map marks only its centre, so it is widened to a small face.
        centres = cv2.dilate(probability(faces[0, 0]), None) * _CENTRE_WEIGHT
        suspected = cv2.max(cv2.resize(letters, grid), cv2.resize(centres, grid))
        return View(odds, gaze[0, 0], faces_in(faces[0]), text_in(letters), suspected)

    def log_odds(
        self,
        image: BgrImage,
        side: int,
        size: Size,
        mirrored_too: bool = False,
        motion: Map = _NO_MOTION,
    ) -> Map:
        """Of saliency, as a map of `size`. The input has the area of a square of `side`."""
        image = self._scaled(image, side)
        odds = self._subject(image, motion)
        if mirrored_too:
            odds = (odds + self._subject(cv2.flip(image, 1), cv2.flip(motion, 1))[:, ::-1]) / 2
        return _on_grid(odds, size)

    def _scaled(self, image: BgrImage, side: int) -> BgrImage:
        width, height = size_of(image)
        input_size = self._fixed_size or with_area(width / height, side, 32)
        if width * height > 6 * input_size[0] * input_size[1]:
            image = cv2.GaussianBlur(image, (3, 3), 0)  # against aliasing
        return cv2.resize(image, input_size)

    def _run(self, image: BgrImage, motion: Map) -> list[Floats]:
        channels = zip(cv2.split(image)[::-1], self._normalised, strict=True)
        batch = np.stack([cv2.LUT(channel, table) for channel, table in channels])[None]
        feed = {self._input: batch}
        if self._takes_motion:
            quarter = [max(side // 4, 1) for side in size_of(image)]
            feed["motion"] = cv2.resize(motion, quarter)[None, None]
        try:
            return self._session.run(self._outputs, feed)
        except Exception:
            raise UsageError(
                f"{self._path}: the model fails on an input of shape {batch.shape}; set prior.size"
            ) from None

    def _subject(self, image: BgrImage, motion: Map) -> Map:
        output = self._run(image, motion)[0]
        if self._outputs == _HEADS:
            return output[0, 0]
        values = np.nan_to_num(np.squeeze(output).astype(np.float32))
        if values.ndim != 2:
            raise UsageError(f"{self._path}: the output has shape {output.shape}, not one map")
        if values.min() < -1e-3 or values.max() > 1 + 1e-3:
            return values  # already log-odds
        return log_odds(np.clip(values, 0, 1), 1e-5)

    def _checked(self, inputs: list[Any]) -> tuple[str, Size | None]:
        shape = (
            [side if isinstance(side, int) else None for side in inputs[0].shape] if inputs else []
        )
        fits = len(inputs) == 1 and len(shape) == 4 and shape[1] in (3, None)
        if not fits or inputs[0].type != "tensor(float)":
            found = ", ".join(f"{given.type} {given.shape}" for given in inputs) or "nothing"
            raise UsageError(
                f"{self._path}: the model must take one float32 image of shape "
                f"[1, 3, height, width], but takes {found}"
            )
        return inputs[0].name, (shape[3], shape[2]) if shape[2] and shape[3] else None


def _on_grid(odds: Floats, size: Size) -> Map:
    return np.clip(cv2.resize(odds, size), -CERTAIN, CERTAIN)


@lru_cache(maxsize=2)
def load_network(settings: Prior) -> Network:
    """Shared between detectors, as loading costs more than a photo does."""
    return Network(settings)
