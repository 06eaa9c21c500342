import numpy as np

from streamsal.core.upscale import upscale


def test_an_edge_moves_from_the_cells_to_the_image():
    image = np.zeros((40, 80, 3), np.uint8)
    image[:, 43:] = 200
    colours = image[5::10, 5::10].copy()
    levels = upscale(np.float32(colours[..., 0] > 0), colours, image)
    assert ((levels > 127) == (image[..., 0] > 0)).all()
