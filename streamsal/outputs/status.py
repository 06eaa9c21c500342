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
    latency_ms: float | None = None  # from a live source's capture until its last frame was written
    error: str | None = None  # why it has failed or is reconnecting

    def summary(self) -> str:
        parts = [
            f"{self.bytes / 1e6:.1f} MB" if self.bytes >= 1e6 else f"{self.bytes / 1e3:.1f} kB",
            self.bitrate is not None and f"{self.bitrate / 1e3:,.0f} kbit/s",
            self.protected is not None and f"{self.protected:.0%} of the picture protected",
            self.dropped and f"{self.dropped} frames missed",
        ]
        return f"{self.name}: {', '.join(str(part) for part in parts if part)}"
