"""How an output is doing. Nothing here imports what would write one."""

from dataclasses import dataclass
from typing import Literal


@dataclass
class OutputStats:
    name: str  # a path, or an address less its secrets
    kind: str  # its field of `Outputs`
    state: Literal["starting", "writing", "reconnecting", "finished", "failed"] = "starting"
    bytes: int = 0
    bitrate: float | None = None  # of a video: bits a second, on average, with its sound
    protected: float | None = None  # with ROI: the mean share of the picture that gave up nothing
    dropped: int = 0  # frames that this output alone missed
    error: str | None = None  # why it has failed or is reconnecting
