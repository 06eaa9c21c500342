from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from streamsal.media.frame import Frame, planes_of
from streamsal.media.shrinking import shrink_plane
from streamsal.media.write.planes import Composition, render


@pytest.mark.parametrize(("kind", "levels"), [(np.uint8, 256), (np.uint16, 1024)])
@pytest.mark.parametrize("factor", [2, 4, 8, 16])
def test_each_block_becomes_its_mean_and_padding_is_left_out(kind, levels, factor):
    lines = np.random.default_rng(0).integers(levels, size=(9 * factor, 50 * factor), dtype=kind)
    lines[:factor] = levels - 1
    out = np.zeros((9, 40), kind)
    shrink_plane(lines, 37 * factor, out[:, :37])
    means = lines[:, : 37 * factor].reshape(9, factor, 37, factor).mean(axis=(1, 3))
    assert np.abs(out[:, :37] - means).max() <= 1 and not out[:, 37:].any()


@pytest.mark.parametrize("size", [(1280, 720), (1920, 1080), (3026, 1386), (3840, 2160)])
def test_fine_stripes_turn_grey_and_an_edge_keeps_its_place(size):
    pixels = av.VideoFrame(*size, "yuv420p")
    luma, *chroma = planes_of(pixels)
    luma[0::2], luma[1::2], luma[:, 3 * size[0] // 4 :] = 16, 235, 235
    for plane in chroma:
        plane[:] = 128
    image = Frame(pixels, 0, 0.0, Fraction(0), Fraction(1)).image((480, 270))
    assert np.abs(image[:, :358] - 127.5).max() < 4 and image[:, 362:].min() > 250


@pytest.mark.parametrize("size", [(1, 1), (2, 7), (33, 17), (200, 3)])
def test_any_size_can_be_asked_of_an_odd_frame(size):
    colour = np.full((67, 131, 3), (40, 120, 200), np.uint8)
    pixels = av.VideoFrame.from_ndarray(colour, "bgr24").reformat(format="yuv420p")
    image = Frame(pixels, 0, 0.0, Fraction(0), Fraction(1)).image(size)
    assert cv2.absdiff(image, cv2.resize(colour, size)).max() <= 4


@pytest.mark.parametrize("size", [(320, 180), (160, 90)])
def test_a_far_smaller_output_is_close_to_ffmpegs_bicubic(size):
    image = cv2.GaussianBlur(np.random.default_rng(0).random((540, 960, 3)), (0, 0), 1)
    levels = cv2.convertScaleAbs(image - image.min(), alpha=255 / np.ptp(image))
    pixels = av.VideoFrame.from_ndarray(levels, "bgr24").reformat(format="yuv420p")
    frame = Frame(pixels, 0, 0.0, Fraction(0), Fraction(1))
    made = render(frame, Composition(size, [((0, 0, 960, 540), (0, 0, *size))]), frame.colour)
    expected = pixels.reformat(*size, interpolation="BICUBIC")
    assert cv2.PSNR(planes_of(made)[0], planes_of(expected)[0]) > 40
