"""One source and all that is to be done with it. It pickles, to travel to a worker."""

import math
from dataclasses import dataclass, field

from streamsal.config import Config
from streamsal.core.host import cores
from streamsal.errors import UsageError
from streamsal.media.read.request import Target
from streamsal.outputs.permit import Permit
from streamsal.outputs.request import Outputs

MAX_PARALLEL = 256
_LATEST_START = 10**7


@dataclass(frozen=True)
class Job:
    source: Target = field(repr=False)  # An address may hold a password.
    config: Config
    outputs: Outputs
    workers: int | None = None
    live: bool = False
    duration: float | None = None
    label: str | None = None  # the `source` of each JSON line
    permit: Permit = field(default_factory=Permit, repr=False)  # By default, it replaces nothing.
    start: float = 0.0  # seconds into the source

    def __post_init__(self) -> None:
        check_count("workers", self.workers)
        if self.duration is not None and not self.duration > 0:
            raise UsageError(f"duration must be above 0 seconds, not {self.duration}")
        if not 0 <= self.start <= _LATEST_START:
            raise UsageError(f"start must be from 0 to {_LATEST_START} seconds, not {self.start}")

    @property
    def threads(self) -> int:
        return self.workers or min(cores(), 8)

    @property
    def limit(self) -> float:
        return self.duration or math.inf


def check_count(name: str, count: int | None) -> None:
    if count is not None and not 1 <= count <= MAX_PARALLEL:
        raise UsageError(f"{name} must be from 1 to {MAX_PARALLEL}, not {count}")
