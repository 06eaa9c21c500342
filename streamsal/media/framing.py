"""The headers of audio frames in a transport stream.

FFmpeg reports a track's codec and rate as it first found them. Only these show a change.
"""

from fractions import Fraction

_AAC_RATES = (96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000)
_AAC_LOW_COMPLEXITY = 2
_AAC_FRAME = 1024  # samples


def sniff_codec(data: bytes) -> str | None:
    """By its sync word; None for a codec that has none of these."""
    if len(data) < 7:
        return None
    if data[0] == 0xFF and data[1] & 0xE0 == 0xE0:
        return ("aac", "mp3", "mp2", None)[data[1] >> 1 & 3]
    if data[:2] == b"\x0b\x77":
        return "ac3" if data[5] >> 3 <= 10 else "eac3"
    return "aac_latm" if data[0] == 0x56 and data[1] & 0xE0 == 0xE0 else None


def adts_duration(data: bytes) -> Fraction | None:
    rate = data[2] >> 2 & 15
    blocks = (data[6] & 3) + 1
    return Fraction(blocks * _AAC_FRAME, _AAC_RATES[rate]) if rate < len(_AAC_RATES) else None


def bare_aac(data: bytes) -> bytes | None:
    """A frame less any ADTS header, as MP4 holds it; None if it needs the header."""
    if sniff_codec(data) != "aac":
        return data
    has_checksum, blocks = not data[1] & 1, (data[6] & 3) + 1
    return data[9 if has_checksum else 7 :] if blocks == 1 else None


def aac_config(rate: int, channels: int) -> bytes | None:
    """What a container's header says in place of ADTS, for plain AAC in a standard layout."""
    if rate not in _AAC_RATES or channels not in (1, 2, 3, 4, 5, 6, 8):
        return None
    config = _AAC_LOW_COMPLEXITY << 11 | _AAC_RATES.index(rate) << 7 | min(channels, 7) << 3
    return config.to_bytes(2)
