"""What every output is to the pipeline.

To add one, give `Outputs` a field, and write `sinks/<that field>.py` with a function
`open_sink(destination, context) -> Sink`. The option, the checks on its path and `--skip-existing`
follow from the field.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from streamsal.config import Config
from streamsal.core.arrays import QpMap
from streamsal.media.frame import Frame
from streamsal.media.read.base import Facts
from streamsal.media.read.request import Target
from streamsal.outputs.destinations import Destination
from streamsal.outputs.files import OutputFile
from streamsal.outputs.geometry import Geometry
from streamsal.outputs.permit import Permit
from streamsal.outputs.request import KINDS, Outputs
from streamsal.outputs.status import OutputStats
from streamsal.reframe.crop_path import CropPath
from streamsal.results import Result


class Link(Protocol):
    """Makes calls that a server may never answer, and raises `TimeoutError` if it does not."""

    def call(self, write: Callable[..., None], *arguments: Any) -> None: ...

    def close(self) -> None: ...


class Storage(Protocol):
    @property
    def unfinished(self) -> Path | None:
        """Where it is kept, if it has not taken its name."""

    def finish(self, whole: bool) -> None: ...


@dataclass(frozen=True)
class Context:
    """What the sinks of one source share."""

    source: Target
    facts: Facts
    outputs: Outputs
    config: Config
    permit: Permit
    stop: threading.Event
    new_link: Callable[[], Link]
    crop_path: CropPath | None

    def geometry(self, destination: Destination, frame: Frame, step: int = 2) -> Geometry:
        """Of an output whose first frame this is."""
        if KINDS[destination.kind].cropped:
            return Geometry.of(frame, destination.scale, step, self.outputs.aspect, self.crop_path)
        return Geometry.of(frame, destination.scale, step)

    def file_at(self, target: Path | str) -> OutputFile | None:
        """None for an address or for standard output."""
        return (
            OutputFile(target, self.permit, self.facts.live) if isinstance(target, Path) else None
        )


class Sink(ABC):
    """Its methods raise `OSError` or FFmpeg's errors, and the writer puts them into words."""

    def __init__(self, destination: Destination, storage: Storage | None) -> None:
        """The writer finishes `storage` after `close`."""
        self.destination, self.storage = destination, storage
        self.stats = OutputStats(destination.name, destination.kind)
        self._maps = 0

    def note_map(self, offsets: QpMap) -> None:
        """Keeps the protected share current."""
        self._maps += 1
        mean, share = self.stats.protected or 0.0, float((offsets <= 0).mean())
        self.stats.protected = mean + (share - mean) / self._maps

    @abstractmethod
    def write(self, frame: Frame, result: Result) -> None: ...

    def close(self) -> None:  # noqa: B027
        """Leaves what was written readable."""
