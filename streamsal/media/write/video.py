"""A video encoder, with the times and the keyframes of its frames."""

from fractions import Fraction
from typing import Any

import av
from av.video.frame import PictureType


class VideoEncoder:
    """It outlives the container that its context came from."""

    def __init__(self, context: Any, time_base: Fraction, gop: float | None) -> None:
        """`gop` is the seconds between keyframes. Without it, the encoder chooses."""
        self._context, self.time_base = context, time_base
        self._gop = Fraction(f"{gop or 0:.6f}") / time_base  # in ticks
        self._keyframe_due: Fraction | None = None
        self._durations: dict[int, int] = {}
        self._last_ticks: int | None = None

    def ticks(self, stamp: Fraction) -> int:
        """The time that the next frame gets for this stamp."""
        ticks = round(stamp / self.time_base)
        return ticks if self._last_ticks is None else max(ticks, self._last_ticks + 1)

    def encode(
        self, image: av.VideoFrame, stamp: Fraction, duration: Fraction, afresh: bool = False
    ) -> list[Any]:
        """If `afresh`, the frame is a keyframe, and later ones are counted from it."""
        image.pts = self._last_ticks = ticks = self.ticks(stamp)
        image.time_base = self.time_base
        self._durations[ticks] = max(round(duration / self.time_base), 1)
        due = Fraction(ticks) if afresh or self._keyframe_due is None else self._keyframe_due
        if self._gop and ticks >= due:
            # On a fixed grid, so that late frames do not add up and all sizes of a ladder agree.
            self._keyframe_due = due + ((ticks - due) // self._gop + 1) * self._gop
            image.pict_type = PictureType.I
        elif afresh:
            image.pict_type = PictureType.I
        return self._packets(image)

    def flush(self) -> list[Any]:
        """The packets that it still holds."""
        return self._packets(None)

    def _packets(self, image: av.VideoFrame | None) -> list[Any]:
        packets = self._context.encode(image)
        for packet in packets:
            packet.time_base = self.time_base
            packet.duration = self._durations.pop(packet.pts, 0)  # The last frame's is not implied.
        return packets
