"""A user's rates and encoder options, and the checks that they work and leave ROI on."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from streamsal.errors import UsageError
from streamsal.media.write.encoders import VP9, VP9_REALTIME, X265, Encoding, Options

LOWEST_RATE = 1000  # bits a second
_NESTED = ("x264-params", "x264opts", "x265-params")
_OURS = {"preset": "--encoder-preset", "crf": "--crf", "b": "--bitrate", "maxrate": "--maxrate"}
_OFF = r"0*\.?0*|none|false"
# The values at which each option makes an encoder ignore ROI.
_IGNORING = {
    "aq-mode": _OFF,
    "aq-strength": _OFF,
    "qp": r"(?!-).*",
    "qp-constant": ".*",
    "crf": r"0*(\.\d*)?",
    "lossless": f"(?!({_OFF})$).*",
    "tune": ".*psnr.*",
    "flags": r"(.*\+)?ildct.*",
    "preset": "ultrafast",
} | dict.fromkeys(("interlaced", "tff", "bff"), f"(?!({_OFF})$).*")
_IGNORING_BY_CODEC = {
    X265: _IGNORING | {"tune": "psnr|grain", "preset": "ultrafast|superfast"},
    VP9: {"aq-mode": f"(?!({_OFF})$).*", "lossless": "1"}
    | dict.fromkeys(("deadline", "quality"), "(?!(realtime|1)$).*")
    | dict.fromkeys(("cpu-used", "speed"), f"-.*|[0-{VP9_REALTIME - 1}]"),
}


def check_rates(
    bitrate: int | None, maxrate: int | None, gop: float | None, segment: float | None
) -> None:
    for rate in bitrate, maxrate:
        if rate is not None and not LOWEST_RATE <= rate <= 1e9:
            raise UsageError(f"a bitrate is from 1k to 1000M bits a second, not {rate}")
    if bitrate and maxrate and maxrate < bitrate:
        raise UsageError("--maxrate is a ceiling, and cannot be below --bitrate")
    for name, seconds, least in ("gop", gop, 0.001), ("segment", segment, 1):
        if seconds is not None and not least <= seconds <= 1e6:
            raise UsageError(f"{name} is from {least} to 1000000 seconds, not {seconds:g}")


def parse_options(given: Mapping[str, object] | Sequence[str] | str) -> Options:
    """From a mapping, or from texts of the form KEY=VALUE."""
    if isinstance(given, Mapping):
        given = [f"{key}={value}" for key, value in given.items()]
    options: dict[str, str] = {}
    for text in [given] if isinstance(given, str) else given:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals and value):
            raise UsageError(f"an encoder option is KEY=VALUE, not {text!r}")
        if key in _OURS:
            raise UsageError(f"for the encoder option {key}, use {_OURS[key]}")
        if key in options and key not in _NESTED:
            raise UsageError(f"the encoder option {key} is given twice")
        options[key] = f"{options[key]}:{value}" if key in options else value
    return tuple(options.items())


@cache
def check_options(encoding: Encoding) -> None:
    """Encoders pass over what they do not know, and ignore ROI, without a word."""
    ignoring = _IGNORING_BY_CODEC.get(encoding.codec, _IGNORING) if encoding.roi else {}
    for key, value in _flattened(encoding.extra):
        if key in ignoring and re.fullmatch(ignoring[key], value.lower()):
            raise UsageError(
                f"the encoder option {key}={value} would switch ROI off; "
                "leave it out, or add --roi-strength 0"
            )
    problem = encoding.extra and _problem(encoding, "yuv420p")
    if problem and (not encoding.holds_10_bits or _problem(encoding, "yuv420p10le")):
        raise UsageError(f"{encoding.codec} {problem}")


def _flattened(options: Options) -> Iterator[tuple[str, str]]:
    for key, value in options:
        for text in value.split(":") if key in _NESTED else [f"{key}={value}"]:
            name, _, setting = text.strip().replace("_", "-").partition("=")
            yield name, setting.strip() or "1"


def _problem(encoding: Encoding, layout: str) -> str | None:
    """What an encoder makes of the options, in a trial."""
    from streamsal.core.host import load_opencv

    load_opencv()  # It must come before PyAV, or its windows hang.
    import av

    options = encoding.options(live=False)
    if "x264-params" in options and "x264opts" not in options and "264" in encoding.codec:
        options["x264opts"] = options.pop("x264-params")  # The same, but it reports mistakes.
    context: Any = av.CodecContext.create(encoding.codec, "w")
    context.width, context.height, context.pix_fmt = 128, 128, layout
    context.time_base, context.thread_count, context.options = Fraction(1, 25), 1, options
    try:
        with warnings.catch_warnings(action="ignore"):  # PyAV's, of unused options
            context.open()
    except av.FFmpegError:
        return f"refuses {' with '.join(f'{key}={value}' for key, value in encoding.extra)}"
    unknown = [key for key, _ in encoding.extra if key in context.options]
    return f"has no option {' or '.join(unknown)}" if unknown else None
