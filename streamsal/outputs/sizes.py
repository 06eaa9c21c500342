"""Sizes and ratios as users write them. Nothing here imports what would scale a frame."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from streamsal.errors import UsageError

_SMALLEST = 16  # pixels a side
_SMALLEST_REFRAME = 64  # A pair with a smaller number in it, such as 9x16, is a ratio.
_SIDE = r"(\d{1,5}(?:\.\d{1,5})?)"
SAME_SHAPE = 0.02  # A picture may be stretched by this share unseen.


@dataclass(frozen=True)
class Scale:
    """An output's size in square pixels. With no `width`, `height` is that of the shorter side."""

    width: int | None
    height: int

    def __post_init__(self) -> None:
        from streamsal.core.geometry import size_problem  # Here, as --help must not load NumPy.

        if self.shorter < _SMALLEST:
            raise UsageError(f"a size is at least {_SMALLEST} pixels a side, not {self}")
        if problem := size_problem((self.width or self.height, self.height)):
            raise UsageError(f"size {problem}")

    def __str__(self) -> str:
        return f"{self.width}x{self.height}" if self.width is not None else f"{self.height}p"

    @property
    def shorter(self) -> int:
        return self.height if self.width is None else min(self.width, self.height)

    def size(self, shape: float) -> tuple[int, int]:
        """For a picture whose width is `shape` times its height, as it is shown."""
        from streamsal.core.geometry import size_problem

        if self.width:
            return self.width, self.height
        longer = 2 * round(self.height * max(shape, 1 / shape) / 2)
        size = (longer, self.height) if shape >= 1 else (self.height, longer)
        if problem := size_problem(size):
            raise UsageError(f"size {problem}")
        return size


def check_ladder(scales: Sequence[Scale], aspect: Fraction | None) -> None:
    """`aspect` is that of any reframe."""
    if len({scale.height for scale in scales}) < len(scales):
        raise UsageError("two of the sizes have the same {height}")
    for scale in scales:
        if aspect and scale.width and abs(scale.width / scale.height / aspect - 1) > SAME_SHAPE:
            raise UsageError(
                f"size {scale} is not the shape of the reframe; "
                f"{scale.shorter}p would set the shorter side"
            )


def rate_share(rung: Scale | None, ladder: Sequence[Scale | None]) -> float:
    """Of the bitrate of the largest size. Fewer pixels need more bits each."""
    return (rung.shorter / max(each.shorter for each in ladder if each)) ** 1.5 if rung else 1.0


def parse_sizes(sizes: Sequence[str] | str) -> list[Scale]:
    """`1280x720` or `720p`, or several of them."""
    scales = []
    for text in sizes.split(",") if isinstance(sizes, str) else sizes:
        found = re.fullmatch(r"(\d{1,6})[x×](\d{1,6})|(\d{1,6})p", str(text).strip().lower())
        if not found:
            raise UsageError(
                f"a size is such as 1280x720, or 720p for the shorter side; not {text!r}"
            )
        scales.append(
            Scale(None, int(found[3])) if found[3] else Scale(int(found[1]), int(found[2]))
        )
    return scales


def parse_reframe(text: str) -> tuple[Fraction, Scale | None]:
    """The ratio of width to height, and the size if `text` is one."""
    found = re.fullmatch(f"{_SIDE}([:x×/]){_SIDE}", text.lower())
    if not found or not 0 < float(found[3]) / 50 <= float(found[1]) <= float(found[3]) * 50:
        raise UsageError(
            "reframe takes W:H from 1:50 to 50:1, such as 9:16, or a size such as 1080x1920; "
            f"not {text!r}"
        )
    width, height = Fraction(found[1]), Fraction(found[3])
    is_size = found[2] in "x×" and "." not in text and min(width, height) >= _SMALLEST_REFRAME
    return width / height, Scale(int(width), int(height)) if is_size else None
