"""What to say about the mistakes that are easy to make on a command line."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from streamsal.errors import SourceError, UsageError
from streamsal.media.read.request import Target, numbered_files
from streamsal.outputs.request import KINDS, Outputs

_FROM_FFMPEG = {
    "-i": "a source needs no option before it",
    "--input": "a source needs no option before it",
    "-y": "did you mean --overwrite?",
    "-ss": "did you mean --start?",
    "-t": "did you mean --duration?",
}
_ALIKE = 0.75  # of two options' letters
_FOR_VIDEO = (
    "codec",
    "crf",
    "bitrate",
    "maxrate",
    "gop",
    "segment",
    "encoder_preset",
    "encoder_option",
)


def unknown_option(word: str, known: Sequence[str]) -> UsageError:
    flag = word.partition("=")[0]
    close = get_close_matches(flag, known, 1, _ALIKE)
    hint = _FROM_FFMPEG.get(flag) or (f"did you mean {close[0]}?" if close else "see --help")
    return UsageError(f"unknown option {flag}; {hint}")


def check_sources(sources: Sequence[Target], has_output: bool) -> None:
    """Refuses the sources that were surely meant as something else."""
    if "-" in sources and sys.stdin and sys.stdin.isatty():
        raise UsageError("- reads a video from standard input, but nothing is piped into it")
    missing = [source for source in sources if _is_missing(source)]
    if len(sources) == 1 and missing and str(missing[0]).isdecimal():
        raise SourceError(f"{missing[0]}: no such file; for a camera, use --camera {missing[0]}")
    # As FFmpeg takes it. In a script it is a batch, in which one failure stops nothing else.
    if len(sources) == 2 and missing == [sources[1]] and not has_output and sys.stdout.isatty():
        raise SourceError(f"{missing[0]}: no such file; to write it, put -o or --encode before it")


def idle_options(options: Namespace, outputs: Outputs) -> Iterator[str]:
    """A warning for each option that these outputs make no use of."""
    named = outputs.targets()
    needs = {
        "view": ("overlay" in named or outputs.watched, "-o, --preview or a window"),
        "layout": (outputs.reframe and not outputs.crop_path, "a plan, made by --reframe"),
        "maps_of": ("maps" in named, "--maps"),
        "hints_format": ("hints" in named, "--hints"),
        "size": (any(KINDS[kind].sized for kind in named), "-o, --encode or --hints"),
    } | dict.fromkeys(_FOR_VIDEO, (outputs.encodes, "-o or --encode"))
    for name, (is_used, needed) in needs.items():
        if getattr(options, name) is not None and not is_used:
            yield f"--{name.replace('_', '-')} has no effect: it is for {needed}."
    if outputs.reframe and named.keys() == {"overlay"}:
        yield "-o only outlines the reframe on the whole picture. --encode writes it."


def _is_missing(source: Target) -> bool:
    return isinstance(source, Path) and not os.path.lexists(source) and not numbered_files(source)
