"""What every written output shares: it takes its name only when whole."""

from abc import ABC, abstractmethod
from pathlib import Path

from streamsal.media.addresses import shown
from streamsal.media.frame import Frame
from streamsal.outputs.paths import is_device, partial_name
from streamsal.results import Result


class Sink(ABC):
    """Touches no file before the first frame, so a source that fails to start costs nothing."""

    def __init__(self, target: Path | str, live: bool) -> None:
        self.name = "standard output" if target == "-" else shown(target)
        self.target = self.final = target
        if isinstance(target, Path) and not is_device(target):
            self.final = target.resolve()
            self.target = self.final if live else partial_name(self.final)

    @property
    def unfinished(self) -> Path | None:
        """What lies under a provisional name."""
        target = self.target
        return (
            target
            if isinstance(target, Path) and target != self.final and target.exists()
            else None
        )

    def cleared_target(self) -> Path | str:
        """Call just before opening. Unlinking keeps us from writing through a leftover link."""
        if isinstance(self.target, Path) and self.target != self.final:
            self.target.unlink(missing_ok=True)
        return self.target

    @abstractmethod
    def write(self, frame: Frame, result: Result) -> None: ...

    def close(self) -> None:  # noqa: B027
        """Leaves what was written readable."""

    def publish(self) -> None:
        if unfinished := self.unfinished:
            unfinished.replace(self.final)
