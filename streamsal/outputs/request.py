"""Which outputs are wanted. Nothing here writes one, or imports what would."""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from streamsal.config import Config
from streamsal.errors import UsageError
from streamsal.media.addresses import MISTYPED, has_broken_scheme, scheme, shown
from streamsal.media.read.request import Target, has_photo_suffix, path_of, stem_of
from streamsal.media.write.encoders import LIVE_GOP, Encoding, choose_encoding
from streamsal.media.write.tuning import LOWEST_RATE, check_options, check_rates, parse_options
from streamsal.outputs.destinations import (
    HEIGHT,
    TIME,
    Destination,
    guarded,
    is_playlist,
    unguarded,
)
from streamsal.outputs.sizes import Scale, check_ladder, parse_reframe, parse_sizes, rate_share

if TYPE_CHECKING:
    from streamsal.preview.server import Preview

VIEWS = ("box", "mask", "heat", "gaze", "faces", "text", "regions", "roi")
MAPS = ("saliency", "gaze")
LAYOUTS = ("auto", "crop", "fit", "stack")
HINT_FORMATS = ("svt-av1", "kvazaar", "qpmap")
WRITABLE_PHOTOS = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
PLACEHOLDER = re.compile(r"\{(?:stem|path|height|time)\}")
PathLike: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Kind:
    """What is known of an output without loading its sink."""

    help: str
    flags: tuple[str, ...] = ()  # by default, the field's name
    folder: bool = False  # It is a folder, with a PNG for each frame or photo.
    video: bool = False  # It is encoded, and may go to an address.
    piped: bool = False  # It may go to standard output.
    reframed: bool = False  # Reframing changes it.
    cropped: bool = False  # It shows only the panels.
    sized: bool = False  # It is written at each of the sizes asked for.
    blind: bool = False  # It needs none of the frame's pixels.


def _output(help: str, *flags: str, **traits: bool) -> Any:
    """A field whose sink is in `sinks/`, under the same name. Its address may hold a key."""
    kind = Kind(help, flags, **traits)
    return field(default=None, repr=not kind.video, metadata={"kind": kind})


@dataclass(frozen=True)
class Outputs:
    """The command line's output options.

    In a path, `{stem}` stands for the source's name less its extension, and `{path}` for its path
    below the folder that was given. `{height}` tells the sizes of a ladder apart, and `{time}` the
    segments of a recording.
    """

    overlay: PathLike | None = _output(
        "video or photo with the overlay",
        "-o",
        "--output",
        video=True,
        piped=True,
        sized=True,
        reframed=True,
    )
    encode: PathLike | None = _output(
        "clean video with ROI, to a file, .m3u8, an address or -",
        video=True,
        piped=True,
        sized=True,
        cropped=True,
        reframed=True,
    )
    jsonl: PathLike | None = _output(
        "one JSON line a frame; - is standard output", piped=True, reframed=True, blind=True
    )
    hints: PathLike | None = _output(
        "ROI hints for an outside encoder", sized=True, reframed=True, blind=True
    )
    maps: PathLike | None = _output("saliency or gaze maps as PNG", folder=True)
    masks: PathLike | None = _output("object masks as PNG", folder=True)
    show: bool = False
    preview: "int | str | Preview | None" = None  # [HOST:]PORT, or one that is already open
    view: Sequence[str] | str = "box"
    maps_of: str = "saliency"
    hints_format: str = "svt-av1"
    size: Sequence[str] | str | None = None  # such as "1280x720" or "720p"; several make a ladder
    codec: str | None = None
    crf: float | None = None
    bitrate: int | None = None  # bits a second
    maxrate: int | None = None
    gop: float | None = None  # seconds between keyframes
    segment: float | None = None  # seconds in each file of a recording, or in each of HLS
    encoder_preset: str = "veryfast"
    encoder_option: Mapping[str, object] | Sequence[str] | str = ()  # each KEY=VALUE
    reframe: str | None = None  # an aspect ratio, such as "9:16", or a size, such as "1080x1920"
    layout: str = "auto"
    crop_path: PathLike | None = None
    overwrite: bool = False
    keep_location: bool = False

    def __post_init__(self) -> None:
        for view in self.views:
            if view not in VIEWS:
                raise UsageError(f"unknown view {view!r}; choose from {', '.join(VIEWS)}")
        if self.layout not in LAYOUTS:
            raise UsageError(f"unknown layout {self.layout!r}; choose from {', '.join(LAYOUTS)}")
        if self.maps_of not in MAPS:
            raise UsageError(f"maps are of {' or '.join(MAPS)}, not {self.maps_of!r}")
        if self.hints_format not in HINT_FORMATS:
            choices = ", ".join(HINT_FORMATS)
            raise UsageError(f"unknown hints format {self.hints_format!r}; choose from {choices}")
        if any(getattr(self, kind) == "" for kind in KINDS):
            raise UsageError("an output's path is empty")
        for kind, target in self.targets().items():
            if has_broken_scheme(getattr(self, kind)):
                raise UsageError(f"an output looks like a mistyped address: {MISTYPED}")
            if scheme(target) and not KINDS[kind].video:
                raise UsageError(f"{shown(target)}: only video can go to an address")
            if target == "-" and not KINDS[kind].piped:
                raise UsageError("only video and JSON Lines can go to standard output")
            self._check_placeholders(kind, target)
        if list(self.targets().values()).count("-") > 1:
            raise UsageError("only one output can go to standard output")
        check_ladder([] if self.size is None else parse_sizes(self.size), self.aspect)
        check_rates(self.bitrate, self.maxrate, self.gop, self.segment)
        parse_options(self.encoder_option)

    @property
    def views(self) -> list[str]:
        names = self.view.split(",") if isinstance(self.view, str) else self.view
        return [name.strip() for name in names]

    @property
    def aspect(self) -> Fraction | None:
        if self.reframe is None:
            return None
        return parse_reframe(self.reframe)[0]

    def scales(self, kind: str) -> Sequence[Scale | None]:
        """The sizes at which this kind is written. None leaves the size alone."""
        given = parse_sizes(self.size) if self.size and KINDS[kind].sized else []
        if KINDS[kind].cropped:
            return given or [parse_reframe(self.reframe)[1] if self.reframe else None]
        # A width and height then describe the reframed picture, and not the whole one.
        reframed = self.reframe or self.crop_path
        return [Scale(None, scale.shorter) if reframed else scale for scale in given] or [None]

    @property
    def watched(self) -> bool:
        return self.show or self.preview is not None

    @property
    def encodes(self) -> bool:
        return any(KINDS[kind].video for kind in self.targets())

    @property
    def blind(self) -> bool:
        return not self.watched and all(KINDS[kind].blind for kind in self.targets())

    def targets(self) -> dict[str, Path | str]:
        """Each output by kind: a path, or text for an address or for standard output."""
        named = {kind: getattr(self, kind) for kind in KINDS if getattr(self, kind) is not None}
        return {k: v if v == "-" or scheme(v) else Path(v) for k, v in named.items()}

    def with_paths(self, change: Callable[[str], str]) -> Self:
        paths = self.targets() | ({"crop_path": Path(self.crop_path)} if self.crop_path else {})
        changed: dict[str, Any] = {
            kind: Path(change(str(path))) for kind, path in paths.items() if isinstance(path, Path)
        }
        return replace(self, **changed)

    def for_source(self, source: Target, folder: Path | None = None) -> Self:
        """With the placeholders filled in. `folder` is where the source was found."""
        names = {"{stem}": stem_of(source), "{path}": path_of(source, folder)}

        def filled(found: re.Match[str]) -> str:
            return guarded(names[found[0]]) if found[0] in names else found[0]

        own = self.with_paths(lambda path: PLACEHOLDER.sub(filled, path))
        return replace(own, crop_path=own.crop_path and Path(unguarded(str(own.crop_path))))

    def destinations(self) -> list[Destination]:
        """Each output at each of its sizes."""
        return [
            Destination.of(kind, target, scale, KINDS[kind].video)
            for kind, target in self.targets().items()
            for scale in self.scales(kind)
        ]

    def encoding(self, destination: Destination, config: Config, deep: bool = False) -> Encoding:
        """`deep` says that the frames have more than 8 bits."""
        kind, target, scale = destination.kind, destination.target, destination.scale
        roi = kind == "encode" and config.roi.strength > 0
        share = rate_share(scale, self.scales(kind))
        bitrate, maxrate = (
            rate and max(round(rate * share), LOWEST_RATE) for rate in (self.bitrate, self.maxrate)
        )
        gop = self.gop
        if not gop and (target == "-" or is_playlist(target)):
            length = self.segment if self.segment and target != "-" else LIVE_GOP
            gop = length / math.ceil(length / LIVE_GOP)  # A segment ends only at a keyframe.
        choices = self.codec, self.crf, bitrate, self.encoder_preset
        encoding = choose_encoding(target, *choices, roi, deep)
        extra = parse_options(self.encoder_option)
        segmented = destination.series is not None
        encoding = replace(encoding, maxrate=maxrate, gop=gop, extra=extra, segmented=segmented)
        check_options(encoding)
        return encoding

    def _check_placeholders(self, kind: str, target: Path | str) -> None:
        name, scales = unguarded(shown(target)), self.scales(kind)
        if HEIGHT in str(target) and not scales[0]:
            raise UsageError(f"{name}: {HEIGHT} needs --size, and -o, --encode or --hints")
        if HEIGHT not in str(target) and len(scales) > 1:
            raise UsageError(f"{name}: several sizes need {HEIGHT} in the path")
        rolls = KINDS[kind].video and isinstance(target, Path) and not is_playlist(target)
        if TIME in str(target) and not (rolls and self.segment):
            raise UsageError(f"{name}: {TIME} needs --segment, and names only video files")
        if TIME not in str(target) and rolls and self.segment:
            raise UsageError(f"{name}: --segment needs {TIME} in the file's name")


KINDS: dict[str, Kind] = {
    each.name: each.metadata["kind"] for each in fields(Outputs) if each.metadata
}


def is_photo_output(source: Target, target: Path | str) -> bool:
    """Whether a kind that is usually video is written as a photo."""
    named = isinstance(target, Path) and target.suffix.lower() in WRITABLE_PHOTOS
    return named and has_photo_suffix(source)
