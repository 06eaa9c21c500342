import numpy as np
from hypothesis import given
from maps import labs, pixels_of

from streamsal.analysis.pixels.colour import BIN_WIDTH, quantise, to_lab


def test_lab_follows_its_definition_across_the_gamut():
    bgr = np.mgrid[:256:5, :256:5, :256:5].T.reshape(52, -1, 3).astype(np.uint8, order="C")
    levels = bgr[..., ::-1] / 255
    linear = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    primaries = np.array(
        [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    )
    xyz = linear @ primaries.T / primaries.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).transpose(2, 0, 1)
    np.testing.assert_allclose(to_lab(bgr), [116 * y - 16, 500 * (x - y), 200 * (y - z)], atol=3)


@given(labs())
def test_each_pixel_lies_in_its_bin(lab):
    palette = quantise(lab)
    assert np.abs(palette.centres[palette.bins] - 16 - pixels_of(lab) / BIN_WIDTH).max() <= 0.501
    assert len(np.unique(palette.centres, axis=0)) == len(palette.centres)
