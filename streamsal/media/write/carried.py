"""Audio and subtitles on their way into an output: copied where it can hold them."""

from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer

from streamsal.media.framing import aac_config, bare_aac
from streamsal.media.tracks import SoundDecoder, Track, TrackPacket, fraction
from streamsal.media.write.encoders import Container
from streamsal.media.write.sound import LONGEST_SILENCE, SLACK, Encoded, Form, SoundEncoder, stamped

_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "quad", 5: "5.0", 6: "5.1", 7: "6.1", 8: "7.1"}
_RATE = 48_000
# Codecs in which we can make packets that go between a source's own, and their encoders.
_SPLICED = {"mp3": "libmp3lame", "opus": "libopus"} | {
    codec: codec for codec in ("aac", "mp2", "ac3", "eac3", "pcm_alaw", "pcm_mulaw")
}
_LOSSLESS = ("dts", "truehd", "flac", "alac", "pcm_s", "pcm_f")  # or too good to convert unasked


class CopiedTrack:
    loss: str | None = None  # what the output leaves out of it

    def __init__(self, stream: Any, track: Track) -> None:
        self._stream, self._track = stream, track
        self._time_base = fraction(track.template.time_base)
        self._last_ticks: int | None = None
        named = {k: v for k, v in track.template.metadata.items() if k in ("language", "title")}
        stream.metadata.clear()
        stream.metadata.update(named)
        stream.disposition = track.template.disposition

    def packets(self, given: TrackPacket) -> list[Any]:
        if given.coding.codec != self._track.codec:
            self.loss = f"{given.coding.codec} {self._track.kind} that began midway"
            return []
        return self._muxable([(given.data, given.stamp, given.duration)])

    def flush(self) -> list[Any]:
        return []

    def _muxable(self, encoded: list[Encoded]) -> list[Any]:
        packets = []
        for each in encoded:
            packet = stamped(each, self._stream, self._time_base)
            if self._last_ticks is None or packet.pts > self._last_ticks:  # Muxers refuse others.
                self._last_ticks = packet.pts
                packets.append(packet)
        return packets


class FittedAudio(CopiedTrack):
    """Unbroken sound in one form, whatever the source's does.

    Many players play packets back to back and ignore their stamps, so gaps are filled.
    """

    def __init__(self, stream: Any, track: Track, form: Form, copying: bool) -> None:
        """If `copying`, packets that already have `form` pass untouched."""
        super().__init__(stream, track)
        self._form, self._copying = form, copying
        self._time_base = Fraction(1, form.rate)
        self._decoder = SoundDecoder()
        self._encoder: SoundEncoder | None = None
        self._played: Fraction | None = None  # where the packets so far end, laid back to back

    def packets(self, given: TrackPacket) -> list[Any]:
        frames = self._decoder.decode(given)
        if not frames:
            return []  # A damaged packet is a moment of silence.
        stamp, packets = given.stamp, []
        data = self._as_is(given, frames[0]) if self._copying else None
        if self._encoder and (data or stamp - self._encoder.end > LONGEST_SILENCE):
            packets = self.flush()
        if self._played is None or (stamp - self._played > LONGEST_SILENCE and not self._encoder):
            self._played = stamp
        if not data:
            first = self._last_ticks is None
            self._encoder = self._encoder or SoundEncoder(self._form, self._played, primed=first)
            return packets + self._laid(self._encoder.encode(frames, stamp))
        duration = Fraction(sum(frame.samples for frame in frames), self._form.rate)
        if stamp - self._played > max(SLACK, duration / 2):
            filler = SoundEncoder(self._form, self._played, primed=False)
            silence = filler.fill(stamp + duration) + filler.flush()
            packets += self._laid([each for each in silence if each[1] + each[2] / 2 < stamp])
        elif self._played - stamp > max(SLACK, duration / 2):
            return packets
        return packets + self._laid([(data, stamp, duration)])

    def flush(self) -> list[Any]:
        encoder, self._encoder = self._encoder, None
        return self._laid(encoder.flush()) if encoder else []

    def _laid(self, encoded: list[Encoded]) -> list[Any]:
        packets = self._muxable(encoded)
        if packets and self._played is not None:
            # A converted packet's stamp is already a count of samples; a copied one's may waver.
            copied = self._played + sum(packet.duration for packet in packets) * self._time_base
            self._played = encoded[-1][1] + encoded[-1][2] if self._encoder else copied
        return packets

    def _as_is(self, given: TrackPacket, frame: av.AudioFrame) -> bytes | None:
        """The packet as the output holds it, if it has the form that the output's header states."""
        channels = self._track.template.codec_context.layout.nb_channels
        form = given.coding.codec, frame.rate, frame.layout.nb_channels
        if form != (self._track.codec, self._form.rate, channels):
            return None
        if self._track.codec != "aac":
            return given.data
        return bare_aac(given.data) if self._decoder.context.profile == "LC" else None


def carry_track(output: OutputContainer, track: Track, container: Container) -> CopiedTrack | None:
    """None where the container can hold the track in no form."""
    if track.kind == "audio" and not track.template.codec_context.sample_rate:
        return None  # Declared, but never heard.
    if track.codec.startswith(container.copied):
        with suppress(ValueError):
            if track.kind != "audio" or track.steady or track.codec.startswith(_LOSSLESS):
                return CopiedTrack(output.add_stream_from_template(track.template), track)
            if spliced := _spliced(output, track):
                return spliced
    return _converted(output, track, container) if track.kind == "audio" else None


def _spliced(output: OutputContainer, track: Track) -> FittedAudio | None:
    """Copies sound that may change, if we could encode what follows a change to match."""
    context = track.template.codec_context
    channels = context.layout.nb_channels
    if track.codec not in _SPLICED or channels not in _LAYOUTS:
        return None
    config = aac_config(context.sample_rate, channels)
    if track.codec == "aac" and (track.profile != "LC" or not config):
        return None
    layout = _LAYOUTS[channels] if "channels" in context.layout.name else context.layout.name
    form = Form(_SPLICED[track.codec], context.sample_rate, layout)
    try:
        SoundEncoder(form, Fraction(0), primed=False).fill(Fraction(1, 100))
    except av.FFmpegError:
        return None
    stream = output.add_stream_from_template(track.template)
    if track.codec == "aac" and not context.extradata:
        stream.codec_context.extradata = config
    return FittedAudio(stream, track, form, copying=True)


def _converted(output: OutputContainer, track: Track, container: Container) -> FittedAudio:
    layout, loss = track.template.codec_context.layout, None
    if layout.nb_channels in _LAYOUTS:
        form = Form(container.audio_encoder, _RATE, _LAYOUTS[layout.nb_channels])
    elif container.many_channel_encoder:
        form = Form(container.many_channel_encoder, _RATE, layout.name)
    else:
        form = Form(container.audio_encoder, _RATE, "mono")
        loss = f"{layout.nb_channels} separate channels (they are mixed into one)"
    stream: Any = output.add_stream(form.encoder, _RATE)
    form.configure(stream.codec_context)
    converted = FittedAudio(stream, track, form, copying=False)
    converted.loss = loss
    return converted
