"""Hard cuts: change that neither motion nor lighting explains."""

import cv2
import numpy as np

from streamsal.core.arrays import BgrImage, GreyImage, Map
from streamsal.core.kernel import kernel
from streamsal.core.lanes import LANES, absolute, filled, load, total

_SIZE = (48, 32)
_BLOCK = LANES
_REACH = 5
_PLAIN = 6.0  # grey levels; keeps the noise of a bare wall from counting as contrast
_SUDDEN = 2.0  # A cut changes this many times more than the frames before it did.
_HUE_JUMP = 0.2
_FADING = 0.7  # of recent change, for each frame
_BLINDING, _FLASH_SHARE = 235, 0.98
_DARK, _CLIPPED = 90, 250  # the sum of the channels; any one of them


class CutFinder:
    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._previous: BgrImage | None = None
        self._recent = 0.0

    def is_cut(self, image: BgrImage) -> bool:
        small = cv2.resize(cv2.blur(image, (3, 3)), _SIZE)
        if np.count_nonzero(small > _BLINDING) > _FLASH_SHARE * small.size:
            return False  # A flash: compare what follows it with what came before.
        previous, self._previous = self._previous, small
        if previous is None:
            return False
        change = unexplained_change(previous, small, self._threshold)
        cut = change > max(self._threshold, _SUDDEN * self._recent)
        self._recent = max(change * (_FADING if cut else 1), _FADING * self._recent)
        return cut


def unexplained_change(before: BgrImage, after: BgrImage, negligible: float) -> float:
    """Mean difference after matching exposure and motion, relative to the frames' contrast."""
    first, second = (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (before, after))
    rough = cv2.norm(before, after, cv2.NORM_L1) / before.size / _contrast(second)
    if rough < negligible:
        return rough / 2  # about what matching would leave of it
    # Clipping loses detail, so only one of the frames can be made to look like the other.
    shapes = min(_mismatch(first, second), _mismatch(second, first))
    return shapes + max(_hue_change(before, after) / _HUE_JUMP - 1, 0)


def _contrast(grey: GreyImage) -> float:
    return float(cv2.meanStdDev(grey)[1].item()) + _PLAIN


def _mismatch(source: GreyImage, target: GreyImage) -> float:
    counts = np.bincount(source.ravel(), minlength=256)
    ranks = np.minimum(np.cumsum(counts) - (counts + 1) // 2, source.size - 1)
    relit = cv2.LUT(source, np.sort(target, axis=None, kind="stable")[ranks])
    padded = cv2.copyMakeBorder(relit, _REACH, _REACH, _REACH, _REACH, cv2.BORDER_REFLECT)
    differences = _best_block_differences(padded.astype(np.float32), target.astype(np.float32))
    return differences / target.size / _contrast(target)


def _hue_change(before: BgrImage, after: BgrImage) -> float:
    """Mean change in the shares of blue, green and red, where neither frame is dark or clipped."""
    pair = np.stack([before[::2, ::2], after[::2, ::2]]).astype(np.float32)
    light = pair.sum(axis=3, keepdims=True) + 1
    usable = ((light[..., 0] > _DARK) & (pair.max(axis=3) < _CLIPPED)).all(axis=0)
    shares = pair / light
    return float((np.abs(shares[0] - shares[1]).sum(axis=2) * usable).mean())


@kernel
def _best_block_differences(padded: Map, target: Map) -> float:
    differences = 0.0
    for top in range(0, target.shape[0], _BLOCK):
        for left in range(0, target.shape[1], _BLOCK):
            best = np.float32(255 * _BLOCK * _BLOCK)
            for down in range(2 * _REACH + 1):
                for across in range(2 * _REACH + 1):
                    sums = filled(0)
                    for y in range(top, top + _BLOCK):
                        sums += absolute(
                            load(padded, (y + down, left + across)) - load(target, (y, left))
                        )
                    best = min(best, total(sums))
            differences += float(best)
    return differences
