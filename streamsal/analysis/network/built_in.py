"""Our own networks: a quick one for whole frames, and a larger one that outlines subjects.

Their input is bytes: blue, green, red, and how surely the pixel moves.
"""

import cv2

from streamsal.analysis.network.base import Network, View, on_grid, open_session
from streamsal.analysis.network.heads import faces_in, text_in
from streamsal.analysis.pixels.odds import probability
from streamsal.config import Prior
from streamsal.core.arrays import BgrImage, Map, Raster
from streamsal.core.geometry import Size, size_of
from streamsal.core.host import bundled

_CENTRE_WEIGHT = 0.25  # Faint centres are far commoner than faint text.


class BuiltInNetwork(Network):
    def __init__(self, settings: Prior, photo: bool) -> None:
        super().__init__(settings, photo)
        self._frames = open_session(bundled("fitted/frame.onnx"))
        self._subjects = open_session(bundled("fitted/subject.onnx"))

    def view(self, image: BgrImage, grid: Size) -> View:
        feed = _feed(self._scaled(image, self._settings.frame_size), None)
        subject, gaze, faces, text = self._frames.run(None, feed)
        if self._photo:  # Its subjects are large, and it can afford the better network.
            odds = self.log_odds(image, self._settings.photo_size, grid)
        else:
            odds = on_grid(subject[0, 0], grid)
        letters = probability(text[0, 0])
        # A face's map marks only its centre, so it is widened to a small face.
        centres = cv2.dilate(probability(faces[0, 0]), None) * _CENTRE_WEIGHT
        suspected = cv2.max(cv2.resize(letters, grid), cv2.resize(centres, grid))
        return View(odds, gaze[0, 0], faces_in(faces[0]), text_in(letters), suspected)

    def _subject(self, image: BgrImage, motion: Map | None) -> Map:
        return self._subjects.run(None, _feed(image, motion))[0][0, 0]


def _feed(image: BgrImage, motion: Map | None) -> dict[str, Raster]:
    pixels = cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)
    pixels[..., 3] = (
        0 if motion is None else cv2.resize(cv2.convertScaleAbs(motion, alpha=255), size_of(image))
    )
    return {"image": pixels[None]}
