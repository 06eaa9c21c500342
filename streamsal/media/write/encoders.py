"""Encoders and containers, and the settings under which each encoder obeys ROI."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeAlias

from streamsal.errors import UsageError
from streamsal.media.addresses import MISTYPED, is_mistyped, scheme, shown

X264, X265, VP9 = "libx264", "libx265", "libvpx-vp9"
CODECS = {"h264": X264, "h265": X265, "hevc": X265, "vp9": VP9, X264: X264, X265: X265, VP9: VP9}
DEFAULT_CRF = {X264: 23, X265: 28, VP9: 32}
# x264's preset names, and the `cpu-used` that each stands for in VP9.
PRESETS = {"ultrafast": 8, "superfast": 8, "veryfast": 7, "faster": 6, "fast": 5, "medium": 5}
PRESETS |= {"slow": 3, "slower": 2, "veryslow": 1}
VP9_REALTIME = 5
SMALLEST_HEVC = 16  # pixels a side
LIVE_GOP = 2.0  # seconds
_NEVER = 2**20  # frames
# The ceiling for publishing is 6.2 Mbit/s for 1080p30, which is about what ingest servers ask for.
_BITS_A_PIXEL, _LOWEST_CEILING = 0.1, 500_000
Options: TypeAlias = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Container:
    format: str
    video: tuple[str, ...]  # the default first
    copied: tuple[str, ...]  # audio and subtitle codecs that it holds, by prefix
    audio_encoder: str = "aac"
    many_channel_encoder: str | None = None  # for more than 8


_COMMON_AUDIO = ("aac", "mp3", "ac3", "eac3")
_MP4_COPIED = (*_COMMON_AUDIO, "opus", "flac", "alac", "mov_text")
_MP4 = Container("mp4", (X264, X265, VP9), _MP4_COPIED, "aac", "libopus")
_MOV_COPIED = (*_COMMON_AUDIO, "alac", "pcm_s", "pcm_f", "mov_text")
_TS = Container("mpegts", (X264, X265), (*_COMMON_AUDIO, "mp2", "opus", "dts", "dvb_sub"))
_FLV = Container("flv", (X264, X265), ("aac", "mp3"))
_HLS = Container("hls", (X264, X265), ("aac", "mp3"))
_RTSP = Container("rtsp", (X264, X265), ("aac", "opus", "pcm_alaw", "pcm_mulaw"))
_MKV_AUDIO = (*_COMMON_AUDIO, "mp2", "opus", "vorbis", "flac", "alac", "dts", "truehd", "pcm_s")
_MKV_SUBTITLES = ("subrip", "ass", "webvtt", "dvd_sub", "dvb_sub", "hdmv_")
FILES = {
    ".mp4": _MP4,
    ".m4v": _MP4,
    ".mov": Container("mov", (X264, X265), _MOV_COPIED, "aac", "pcm_s24le"),
    ".mkv": Container("matroska", (X264, X265, VP9), _MKV_AUDIO + _MKV_SUBTITLES, "aac", "libopus"),
    ".webm": Container("webm", (VP9,), ("opus", "vorbis", "webvtt"), "libopus", "libopus"),
    ".ts": _TS,
    ".flv": _FLV,
    ".m3u8": _HLS,
}
ADDRESSES = {"rtmp": _FLV, "rtmps": _FLV, "rtsp": _RTSP, "udp": _TS}


@dataclass(frozen=True)
class Encoding:
    """A checked choice of container, encoder and quality."""

    container: Container
    codec: str
    crf: float
    bitrate: int | None
    preset: str
    roi: bool
    maxrate: int | None = None
    gop: float | None = None  # seconds
    extra: Options = ()  # the user's own, which win
    segmented: bool = False  # Its packets are shared out between files.

    @property
    def holds_10_bits(self) -> bool:
        return self.codec == X265

    def for_delivery(self, live: bool, published: bool, pixel_rate: float) -> Self:
        """With what servers and players expect, where the user has not said otherwise."""
        ceiling = self.bitrate if live else None  # A link has a ceiling, not only an average.
        if published and not ceiling:
            ceiling = max(round(_BITS_A_PIXEL * pixel_rate), _LOWEST_CEILING)
        gop = self.gop or (LIVE_GOP if live else None)
        return replace(self, maxrate=self.maxrate or ceiling, gop=gop)

    def options(self, live: bool) -> dict[str, str]:
        options = {"b": str(self.bitrate)} if self.bitrate else {"crf": f"{self.crf:g}", "b": "0"}
        if self.maxrate:
            options |= {"maxrate": str(self.maxrate), "bufsize": str(2 * self.maxrate)}
        if self.gop:  # The muxer asks for each keyframe, by the time that has passed.
            options["g"] = str(_NEVER)
        options |= self._vp9_options(live) if self.codec == VP9 else self._x26x_options(live)
        for key, value in self.extra:
            joint = {"x265-params": ":", "tune": "," * (self.codec == X264)}.get(key)
            adds = joint and key in options and options[key] not in value
            options[key] = f"{options[key]}{joint}{value}" if adds else value
        return options

    def _vp9_options(self, live: bool) -> dict[str, str]:
        speed = PRESETS[self.preset]
        options = {"cpu-used": str(speed), "aq-mode": "0", "row-mt": "1"}
        if self.maxrate and not self.bitrate:
            options["b"] = str(self.maxrate)  # Beside a CRF, this is its ceiling.
        if speed >= VP9_REALTIME or live:
            options |= {"deadline": "realtime", "lag-in-frames": "0"}
        return options

    def _x26x_options(self, live: bool) -> dict[str, str]:
        options = {"preset": self.preset} | ({"tune": "zerolatency"} if live else {})
        closed = bool(self.gop or self.segmented)  # No frame may lean on one before a keyframe.
        options |= {"forced-idr": "1"} if closed else {}
        options |= {"sc_threshold": "0"} if self.gop and self.codec == X264 else {}
        # The fastest presets turn adaptive quantisation off, and ROI silently with it.
        # It goes back on at a strength too small to change the subject's quality.
        if self.codec == X265:
            options["x265-params"] = "log-level=none" + ":open-gop=0" * closed
            options["x265-params"] += ":scenecut=0" * bool(self.gop)
            if self.roi and self.preset in ("ultrafast", "superfast"):
                options["x265-params"] += ":aq-mode=1:aq-strength=0.01"
        elif self.roi and self.preset == "ultrafast":
            options |= {"aq-mode": "1", "aq-strength": "0.01"}
        return options


def choose_encoding(
    target: Path | str,
    codec: str | None,
    crf: float | None,
    bitrate: int | None,
    preset: str,
    roi: bool,
    deep: bool = False,
) -> Encoding:
    """`deep` says that the frames have more than 8 bits."""
    name = shown(target)
    if isinstance(target, Path):
        container, known = FILES.get(target.suffix.lower()), ", ".join(FILES)
    elif target == "-":
        container, known = _TS, ""
    else:
        container, known = ADDRESSES.get(scheme(target) or ""), "://, ".join(ADDRESSES) + "://"
    if container is None:
        hint = MISTYPED if is_mistyped(target) else f"video goes to {known}"
        raise UsageError(f"{name}: {hint}")
    if codec is not None and codec not in CODECS:
        raise UsageError(
            f"codec {codec!r} is not one of {X264}, {X265} and {VP9}, which obey ROI; "
            "for SVT-AV1 and others, write --hints"
        )
    # Few players open H.264 in 10 bits, and few servers or browsers take HEVC.
    is_served = container in (_FLV, _HLS) or scheme(target)
    keeps_depth = deep and X265 in container.video and not is_served
    codec = CODECS[codec] if codec else X265 if keeps_depth else container.video[0]
    if codec not in container.video:
        raise UsageError(f"{name} cannot hold {codec}; use {' or '.join(container.video)}")
    if preset not in PRESETS:
        raise UsageError(f"unknown encoder preset {preset!r}; choose from {', '.join(PRESETS)}")
    if crf is not None and bitrate is not None:
        raise UsageError("give a CRF or a bitrate, not both")
    highest = 63 if codec == VP9 else 51
    if crf is not None and not 0 <= crf <= highest:
        raise UsageError(f"the CRF of {codec} is from 0 to {highest}, not {crf:g}")
    if roi and crf is not None and crf < 1:
        raise UsageError(
            "lossless encoding ignores ROI; use a CRF of 1 or more, or --roi-strength 0"
        )
    if roi and codec == VP9 and PRESETS[preset] < VP9_REALTIME:
        raise UsageError(f"VP9 ignores ROI at preset {preset}; use medium or faster, or {X265}")
    return Encoding(
        container, codec, DEFAULT_CRF[codec] if crf is None else crf, bitrate, preset, roi
    )
