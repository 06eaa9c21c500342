"""A silent track, for servers that refuse a stream without sound."""

from fractions import Fraction
from typing import Any

from av.container import OutputContainer

from streamsal.media.write.sound import LONGEST_SILENCE, Form, SoundEncoder, stamped

_FORM = Form("aac", 48_000, "stereo")


class Silence:
    def __init__(self, output: OutputContainer) -> None:
        self._stream: Any = output.add_stream(_FORM.encoder, _FORM.rate)
        _FORM.configure(self._stream.codec_context)
        self._encoder: SoundEncoder | None = None

    def packets(self, start: Fraction, end: Fraction) -> list[Any]:
        """Those that are due by the `end` of a frame."""
        if self._encoder is None or start - self._encoder.end > LONGEST_SILENCE:
            self._encoder = SoundEncoder(_FORM, start, primed=False)
        tick = Fraction(1, _FORM.rate)
        return [stamped(encoded, self._stream, tick) for encoded in self._encoder.fill(end)]
