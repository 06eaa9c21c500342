"""Which outputs are wanted. Nothing here writes one, or imports what would."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Self, TypeAlias

from streamsal.config import Config
from streamsal.errors import UsageError
from streamsal.media.addresses import scheme, shown
from streamsal.media.write.encoders import Encoding, choose_encoding

VIEWS = ("box", "mask", "heat", "regions", "roi")
HINT_FORMATS = ("svt-av1", "kvazaar", "qpmap")
PICTURES = ("overlay", "encode")
FOLDERS = ("maps", "masks")
KINDS = (*PICTURES, "jsonl", "hints", *FOLDERS)
WRITABLE_PHOTOS = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
PathLike: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Outputs:
    """The command line's output options. `{stem}` in a path stands for the source's name."""

    overlay: PathLike | None = field(default=None, repr=False)  # An address may hold a key.
    encode: PathLike | None = field(default=None, repr=False)
    jsonl: PathLike | None = None
    hints: PathLike | None = None
    maps: PathLike | None = None
    masks: PathLike | None = None
    show: bool = False
    view: Sequence[str] | str = "box"
    hints_format: str = "svt-av1"
    codec: str | None = None
    crf: float | None = None
    bitrate: int | None = None  # bits a second
    encoder_preset: str = "veryfast"
    reframe: str | None = None  # an aspect ratio, such as "9:16"
    crop_path: PathLike | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        for view in self.views:
            if view not in VIEWS:
                raise UsageError(f"unknown view {view!r}; choose from {', '.join(VIEWS)}")
        if self.hints_format not in HINT_FORMATS:
            choices = ", ".join(HINT_FORMATS)
            raise UsageError(f"unknown hints format {self.hints_format!r}; choose from {choices}")
        if any(getattr(self, kind) == "" for kind in KINDS):
            raise UsageError("an output's path is empty")
        for kind, target in self.targets().items():
            if scheme(target) and kind not in PICTURES:
                raise UsageError(f"{shown(target)}: only video can go to an address")
            if target == "-" and kind != "jsonl":
                raise UsageError("only JSON Lines can go to standard output")
        if self.aspect and self.crop_path:
            raise UsageError("give --reframe or --crop-path, not both")
        if (self.aspect or self.crop_path) and not (self.shows_pictures or self.jsonl):
            raise UsageError("reframing needs an output to go to: add --encode or --jsonl")

    @property
    def views(self) -> list[str]:
        names = self.view.split(",") if isinstance(self.view, str) else self.view
        return [name.strip() for name in names]

    @property
    def aspect(self) -> Fraction | None:
        if self.reframe is None:
            return None
        sides = re.fullmatch(r"(\d{1,5}(?:\.\d{1,5})?)[:x/](\d{1,5}(?:\.\d{1,5})?)", self.reframe)
        if not sides or not 0 < float(sides[2]) / 50 <= float(sides[1]) <= float(sides[2]) * 50:
            raise UsageError(
                f"reframe takes W:H from 1:50 to 50:1, such as 9:16, not {self.reframe!r}"
            )
        return Fraction(sides[1]) / Fraction(sides[2])

    @property
    def shows_pictures(self) -> bool:
        return bool(self.show or self.overlay or self.encode)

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

    def for_stem(self, stem: str) -> Self:
        return self.with_paths(lambda path: path.replace("{stem}", stem))

    def encoding(self, kind: str, config: Config) -> Encoding:
        roi = kind == "encode" and config.roi.strength > 0
        target = self.targets()[kind]
        return choose_encoding(target, self.codec, self.crf, self.bitrate, self.encoder_preset, roi)


def is_photo_path(target: Path | str) -> bool:
    return isinstance(target, Path) and target.suffix.lower() in WRITABLE_PHOTOS
