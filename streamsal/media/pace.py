"""Playing recorded frames in real time."""

import time
from collections.abc import Callable


class Pace:
    """Holds frames back to the speed at which they were shot."""

    def __init__(self, wait: Callable[[float], object], patience: float = 1.0) -> None:
        self._wait, self._patience = wait, patience
        self._start: float | None = None

    def until(self, moment: float) -> None:
        now = time.monotonic()
        if self._start is None or now - self._start - moment > self._patience:
            self._start = now - moment  # Too far behind to be worth catching up.
        if self._start + moment > now:
            self._wait(self._start + moment - now)
