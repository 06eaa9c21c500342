"""The command line's grammar."""

import argparse
import re
import tomllib
from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from typing import Any, NoReturn

from streamsal import __version__
from streamsal.cli.advice import unknown_option
from streamsal.config import PRESETS, Config, Roi
from streamsal.errors import UsageError
from streamsal.media.write.encoders import PRESETS as ENCODER_PRESETS
from streamsal.outputs.request import HINT_FORMATS, KINDS, LAYOUTS, MAPS, VIEWS, Outputs

_DESCRIPTION = """\
Finds what matters in live or recorded video. Outputs combine freely in one
pass. With none named, a window opens; with no display, JSON Lines go to
standard output."""
_EXAMPLES = """\
examples:
  streamsal --demo                            play the built-in sample
  streamsal --camera 0                        box the subject live
  streamsal clip.mp4 -o boxed.mp4             overlay video, audio kept
  streamsal rtsp://host/cam --jsonl -         boxes on standard output
  streamsal rtsp://host/cam --preview 8080    watch it in a browser
  streamsal clip.mp4 --encode small.mp4       spend bits where people look
  streamsal clip.mp4 --encode tall.mp4 --reframe 9:16
  streamsal photos/ --maps maps/ --jsonl 'boxes/{stem}.jsonl'

keys in the window:
  b box, m mask, h heat, g gaze, f faces, t text, r regions, o roi,
  space pause, q or Esc quit; a click chooses the subject to follow"""
_SHORTHANDS = {
    "max_objects": "objects.max_count",
    "model": "prior.model",
    "roi_strength": "roi.strength",
}


class _Once(argparse.Action):
    """Stores a value, and refuses a second, which would silently take the place of the first."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option: str | None = None) -> None:
        given = vars(namespace).setdefault("given", set())
        if option and self.dest in given:
            raise argparse.ArgumentError(self, "given twice, but takes one value")
        given |= {self.dest} if option else set()
        setattr(namespace, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see --help)")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    grammar = parser()
    options, unknown = grammar.parse_known_intermixed_args(arguments)
    if unknown:
        raise unknown_option(unknown[0], re.findall(r"--[a-z-]+", grammar.format_help()))
    return options


def parser() -> argparse.ArgumentParser:
    made = _Parser(
        prog="streamsal",
        usage="streamsal [SOURCE ...] [options]",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(
            prog, max_help_position=28
        ),
        allow_abbrev=False,
    )
    made.register("action", None, _Once)
    add = made.add_argument_group("sources").add_argument
    add("sources", nargs="*", metavar="SOURCE", help="a video, photo, folder, URL, or - for a pipe")
    add("--demo", action="store_true", help="play the built-in sample")
    add("--camera", metavar="N", action="append", help="a camera's index or path; repeatable")
    add("--camera-size", metavar="WxH", type=_size, help="ask the camera for this size")
    add("--camera-fps", metavar="F", type=float, help="ask the camera for this frame rate")
    add("--list-cameras", action="store_true", help="list the cameras and exit")
    add("--live", action="store_true", help="play a file as a camera would deliver it")
    add(
        "--start",
        metavar="S",
        type=_seconds,
        default=0.0,
        help="begin this far in, such as 62 or 1:02",
    )
    add("--duration", metavar="S", type=_seconds, help="stop after S seconds of source time")

    title = "outputs ({stem} is the source's name, and {path} its path in a folder)"
    add = made.add_argument_group(title).add_argument
    add("--show", action=argparse.BooleanOptionalAction, help="open a window, or never")
    add("--preview", metavar="[HOST:]PORT", help="serve the live view as a web page")
    add("--view", metavar="LIST", help=f"what to draw, of {','.join(VIEWS)} (default: box)")
    for name, kind in KINDS.items():
        flags = kind.flags or [f"--{name.replace('_', '-')}"]
        add(*flags, dest=name, metavar="DIR" if kind.folder else "PATH", help=kind.help)
    add("--maps-of", metavar="NAME", help=f"{' or '.join(MAPS)} (default: saliency)")
    add("--overwrite", action="store_true", help="replace existing outputs")
    add("--keep-location", action="store_true", help="copy the place of recording into outputs")

    title = "what matters (repeatable; a BOX is left,top,right,bottom in pixels or percent)"
    add = partial(made.add_argument_group(title).add_argument, action="append")
    add("--ignore", metavar="BOX", help="nothing here is a subject, a face or text")
    add("--protect", metavar="BOX", help="keep this at full quality, and whole in a reframe")
    add("--follow", metavar="X,Y[@S]", help="make the object here, at S seconds, the main subject")

    add = made.add_argument_group("encoding").add_argument
    add(
        "--roi-strength",
        metavar="QP",
        type=float,
        help=f"what the background gives up (default: {Roi().strength}); 0 turns ROI off",
    )
    add(
        "--codec",
        metavar="NAME",
        help="libx264 (default), libx265 (default above 8 bits) or libvpx-vp9",
    )
    add(
        "--crf",
        metavar="N",
        type=float,
        help="constant quality; lower is better (default: 23 for libx264)",
    )
    add("--bitrate", metavar="RATE", type=_bitrate, help="instead of --crf, such as 800k or 4M")
    add("--maxrate", metavar="RATE", type=_bitrate, help="a ceiling on the bitrate")
    add("--gop", metavar="S", type=float, help="seconds between keyframes (live: 2)")
    add("--segment", metavar="S", type=float, help="a new file, named by {time}, every S seconds")
    presets = list(ENCODER_PRESETS)
    add(
        "--encoder-preset",
        metavar="NAME",
        help=f"{presets[0]} to {presets[-1]} (default: veryfast)",
    )
    add("--encoder-option", metavar="KEY=VALUE", action="append", help="any other; repeatable")
    add("--hints-format", metavar="NAME", help=f"{', '.join(HINT_FORMATS)} (default: svt-av1)")
    add("--size", metavar="LIST", help="1280x720 or 720p; several need {height} in the path")

    add = made.add_argument_group("reframing (--encode writes it; -o outlines it)").add_argument
    add("--reframe", metavar="W:H", help="reframe to a ratio, such as 9:16, or a size: 1080x1920")
    add("--layout", metavar="NAME", help=f"{', '.join(LAYOUTS)} (default: auto)")
    add("--crop-path", metavar="FILE", help="reframe as these JSON Lines say")

    add = made.add_argument_group("settings (later ones in this list win)").add_argument
    add("--preset", metavar="NAME", default="default", help=", ".join(PRESETS))
    add("--config", metavar="FILE", help="settings in TOML")
    add("--set", metavar="KEY=VALUE", action="append", default=[], help="one setting; repeatable")
    add("--max-objects", metavar="N", type=int, help="most objects in a frame (default: 3)")
    add("--model", metavar="FILE", help="another ONNX saliency network")
    add("--list-settings", action="store_true", help="print every setting as TOML and exit")

    add = made.add_argument_group("running").add_argument
    add("--workers", metavar="N", type=int, help="threads for one source")
    add("--jobs", metavar="N", type=int, help="sources at once")
    add("--cluster", metavar="ADDRESS", help="run on this Dask scheduler")
    add("--skip-existing", action="store_true", help="leave whole outputs alone, to resume")
    add("--stats", action="store_true", help="print time by stage and how full the queues ran")
    add("-q", "--quiet", action="store_true", help="print only warnings and errors")
    add("--version", action="version", version=f"streamsal {__version__}")
    return made


def config_from(options: argparse.Namespace) -> Config:
    config = Config.preset(options.preset)
    if options.config:
        config = config.with_file(options.config)
    given, values = vars(options), dict(_assigned(each, config) for each in options.set)
    values |= {key: given[name] for name, key in _SHORTHANDS.items() if given[name] is not None}
    config = config.with_values(values)
    focus = {name: [*known, *(given[name] or ())] for name, known in vars(config.focus).items()}
    config = config.with_values({"focus": focus})
    if config.prior.model and not config.prior.enabled:
        raise UsageError("a model is named, but these settings use no network (prior.enabled)")
    return config


def outputs_from(options: argparse.Namespace) -> Outputs:
    given = {field.name: getattr(options, field.name) for field in fields(Outputs)}
    return Outputs(**{name: value for name, value in given.items() if value is not None})


def _assigned(assignment: str, config: Config) -> tuple[str, Any]:
    """The key and the value of one `--set`."""
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals:
        raise UsageError(f"--set takes KEY=VALUE, not {assignment!r}")
    is_text = any(key == each and isinstance(value, str) for each, value, _ in config.settings())
    is_place = key.startswith("focus.") and not text.startswith(("[", '"'))
    return key, text if is_text or is_place else _toml_value(text)


def _toml_value(text: str) -> Any:
    """Text that is no TOML value stays text, and `Config` says what it wanted instead."""
    text = text.lower() if "," not in text or text.startswith("[") else f"[{text}]"
    try:
        return tomllib.loads(f"value = {re.sub(r'^[.]', '0.', text)}")["value"]
    except ValueError:
        return text


def _size(text: str) -> tuple[int, int]:
    if sides := re.fullmatch(r"([1-9]\d*)[xX×]([1-9]\d*)", text):
        return int(sides[1]), int(sides[2])
    raise argparse.ArgumentTypeError(f"expected a size such as 1280x720, not {text!r}")


def _seconds(text: str) -> float:
    """As a number, or as a player shows it."""
    if clock := re.fullmatch(r"(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)", text):
        return 3600 * float(clock[1] or 0) + 60 * float(clock[2]) + float(clock[3])
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected seconds, such as 62 or 1:02, not {text!r}"
        ) from None


def _bitrate(text: str) -> int:
    if rate := re.fullmatch(r"(\d{1,12}(?:\.\d+)?)([km]?)", text.lower()):
        return round(float(rate[1]) * {"": 1, "k": 1e3, "m": 1e6}[rate[2]])
    raise argparse.ArgumentTypeError(f"expected a rate such as 800k or 4M, not {text!r}")
