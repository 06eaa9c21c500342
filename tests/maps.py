"""Seeded random inputs for testing kernels against naive references."""

import cv2
import numpy as np
from hypothesis import strategies as st

from streamsal.analysis.pixels.colour import to_lab
from streamsal.analysis.regions.graph import RegionGraph
from streamsal.analysis.regions.segment import segment


@st.composite
def labs(draw, smallest=2):
    """Lab images with patches of colour and a little noise."""
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    size = draw(st.integers(smallest, 28)), draw(st.integers(smallest, 28))
    patches = cv2.resize(random.integers(20, 236, (4, 5, 3), np.uint8), size, interpolation=0)
    return to_lab(patches + random.integers(0, 12, patches.shape, np.uint8))


def pixels_of(lab):
    """(h, w, 3), which naive references index more simply."""
    return lab.transpose(1, 2, 0)


def graph_of(lab):
    return RegionGraph(segment(lab, 20, 2))


def box_of(mask):
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.array([x, y, x + width, y + height])


def area_of(box):
    return (box[2] - box[0]) * (box[3] - box[1])
