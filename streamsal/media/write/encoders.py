"""Encoders and containers, and the settings under which each encoder obeys ROI."""

from dataclasses import dataclass
from pathlib import Path

from streamsal.errors import UsageError
from streamsal.media.addresses import MISTYPED, is_mistyped, scheme, shown

X264, X265, VP9 = "libx264", "libx265", "libvpx-vp9"
CODECS = {"h264": X264, "h265": X265, "hevc": X265, "vp9": VP9, X264: X264, X265: X265, VP9: VP9}
DEFAULT_CRF = {X264: 23, X265: 28, VP9: 32}
# x264's preset names, and the `cpu-used` that each stands for in VP9.
PRESETS = {"ultrafast": 8, "superfast": 8, "veryfast": 7, "faster": 6, "fast": 5, "medium": 5}
PRESETS |= {"slow": 3, "slower": 2, "veryslow": 1}
_VP9_REALTIME = 5
SMALLEST_HEVC = 16  # pixels a side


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

    @property
    def holds_10_bits(self) -> bool:
        return self.codec == X265

    def options(self, live: bool) -> dict[str, str]:
        if self.bitrate:
            options = {"b": str(self.bitrate)}
            if live:  # A link has a ceiling, not only an average.
                options |= {"maxrate": str(self.bitrate), "bufsize": str(2 * self.bitrate)}
        else:
            options = {"crf": f"{self.crf:g}", "b": "0"}
        if self.codec == VP9:
            speed = PRESETS[self.preset]
            options |= {"cpu-used": str(speed), "aq-mode": "0", "row-mt": "1"}
            if speed >= _VP9_REALTIME or live:
                options |= {"deadline": "realtime", "lag-in-frames": "0"}
            return options
        options |= {"preset": self.preset} | ({"tune": "zerolatency"} if live else {})
        # The fastest presets turn adaptive quantisation off, and ROI silently with it.
        # It goes back on at a strength too small to change the subject's quality.
        if self.codec == X265:
            options["x265-params"] = "log-level=none"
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
    # Few players open H.264 in 10 bits, and few servers or Flash players take HEVC.
    keeps_depth = deep and X265 in container.video and container is not _FLV and not scheme(target)
    codec = CODECS[codec] if codec else X265 if keeps_depth else container.video[0]
    if codec not in container.video:
        raise UsageError(f"{name} cannot hold {codec}; use {' or '.join(container.video)}")
    if preset not in PRESETS:
        raise UsageError(f"unknown encoder preset {preset!r}; choose from {', '.join(PRESETS)}")
    if crf is not None and bitrate is not None:
        raise UsageError("give a CRF or a bitrate, not both")
    if bitrate is not None and not 1e3 <= bitrate <= 1e9:
        raise UsageError(f"a bitrate is from 1k to 1000M bits a second, not {bitrate}")
    highest = 63 if codec == VP9 else 51
    if crf is not None and not 0 <= crf <= highest:
        raise UsageError(f"the CRF of {codec} is from 0 to {highest}, not {crf:g}")
    if roi and crf is not None and crf < 1:
        raise UsageError(
            "lossless encoding ignores ROI; use a CRF of 1 or more, or --roi-strength 0"
        )
    if roi and codec == VP9 and PRESETS[preset] < _VP9_REALTIME:
        raise UsageError(f"VP9 ignores ROI at preset {preset}; use medium or faster, or {X265}")
    return Encoding(
        container, codec, DEFAULT_CRF[codec] if crf is None else crf, bitrate, preset, roi
    )
