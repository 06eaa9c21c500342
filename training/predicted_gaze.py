"""Model-labelled fixations for photos that nobody was eye-tracked on.

There are five times as many of those, and without them a long run learns the others by heart.
They come from the network that ships, so each network learns in part from the one before.
"""

import numpy as np

import streamsal
from streamsal.analysis.network import load_network

_PLACES = 200
_SHARPENING = 1.25  # The target blurs fixations, and the network's density is blurred already.


def predicted_fixations(photo):
    """Rows of x, y and weight."""
    image = photo.image
    gaze = load_network(streamsal.Config().prior, False).view(image, (8, 8)).gaze
    likeliest = np.argsort(gaze, axis=None)[-_PLACES:]
    rows, columns = np.unravel_index(likeliest, gaze.shape)
    x, y = (columns + 0.5) / gaze.shape[1], (rows + 0.5) / gaze.shape[0]
    weights = np.exp(_SHARPENING * (gaze.ravel()[likeliest] - gaze.max()))
    return np.column_stack([x * image.shape[1], y * image.shape[0], weights]).astype(np.float32)
