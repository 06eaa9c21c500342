"""What every output is to the pipeline.

To add one, give `Outputs` a field, and write `sinks/<that field>.py` with a function
`open_sink(target, context) -> Sink`. The option, the checks on its path and `--skip-existing`
follow from the field.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from streamsal.config import Config
from streamsal.media.addresses import shown
from streamsal.media.frame import Frame
from streamsal.media.read.base import Facts
from streamsal.media.read.request import Target
from streamsal.media.write.muxer import Call
from streamsal.outputs.files import FrameFolder, OutputFile
from streamsal.outputs.geometry import Geometry
from streamsal.outputs.permit import Permit
from streamsal.outputs.request import KINDS, Outputs
from streamsal.reframe.crop_path import CropPath
from streamsal.results import Result


@dataclass(frozen=True)
class Context:
    """What the sinks of one source share."""

    source: Target
    facts: Facts
    outputs: Outputs
    config: Config
    permit: Permit
    stop: threading.Event
    new_link: Callable[[], Call]  # gives a way to make calls that a server may never answer
    crop_path: CropPath | None

    def geometry(self, kind: str, frame: Frame, step: int = 2) -> Geometry:
        """Of the output of this kind, given its first frame."""
        [scale] = self.outputs.scales(kind)
        if KINDS[kind].cropped:
            return Geometry.of(frame, scale, step, self.outputs.aspect, self.crop_path)
        return Geometry.of(frame, scale, step)

    def file_at(self, target: Path | str) -> OutputFile | None:
        """None for an address or for standard output."""
        return (
            OutputFile(target, self.permit, self.facts.live) if isinstance(target, Path) else None
        )


class Sink(ABC):
    """Its methods raise `OSError` or FFmpeg's errors, and the writer puts them into words."""

    def __init__(self, target: Path | str, storage: OutputFile | FrameFolder | None) -> None:
        """`target` is a path, an address or "-". The writer finishes `storage` after `close`."""
        self.name = "standard output" if target == "-" else shown(target)
        self.storage = storage

    @abstractmethod
    def write(self, frame: Frame, result: Result) -> None: ...

    def close(self) -> None:  # noqa: B027
        """Leaves what was written readable."""
