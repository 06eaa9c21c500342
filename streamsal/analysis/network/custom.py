"""A user's network, which takes normalised RGB and gives one map."""

from pathlib import Path

import cv2
import numpy as np

from streamsal.analysis.network.base import Network, View, open_session
from streamsal.analysis.pixels.odds import log_odds
from streamsal.config import Prior
from streamsal.core.arrays import BgrImage, Map
from streamsal.core.geometry import Size
from streamsal.errors import UsageError


class CustomNetwork(Network):
    def __init__(self, settings: Prior, photo: bool) -> None:
        super().__init__(settings, photo)
        self._path = Path(settings.model)
        self._session = open_session(self._path)
        self._input, self._fixed_size = self._checked_input()
        self._output = self._session.get_outputs()[0].name
        levels = (np.arange(256) / 255 - np.c_[list(settings.mean)]) / np.c_[list(settings.std)]
        self._normalised = levels.astype(np.float32)
        self.log_odds(np.zeros((64, 64, 3), np.uint8), settings.size, (8, 8))  # to fail early

    def view(self, image: BgrImage, grid: Size) -> View:
        side = self._settings.photo_size if self._photo else self._settings.size
        return View(self.log_odds(image, side, grid))

    def _subject(self, image: BgrImage, motion: Map | None) -> Map:
        channels = zip(cv2.split(image)[::-1], self._normalised, strict=True)
        batch = np.stack([cv2.LUT(channel, table) for channel, table in channels])[None]
        try:
            (output,) = self._session.run([self._output], {self._input: batch})
        except Exception:
            raise UsageError(
                f"{self._path}: the model fails on an input of shape {batch.shape}; set prior.size"
            ) from None
        values = np.nan_to_num(np.squeeze(output).astype(np.float32))
        if values.ndim != 2:
            raise UsageError(f"{self._path}: the output has shape {output.shape}, not one map")
        if values.min() < -1e-3 or values.max() > 1 + 1e-3:
            return values  # already log-odds
        return log_odds(np.clip(values, 0, 1), 1e-5)

    def _checked_input(self) -> tuple[str, Size | None]:
        inputs = self._session.get_inputs()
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
