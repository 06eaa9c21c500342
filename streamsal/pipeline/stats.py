"""Where a run's time went."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from streamsal.outputs.status import OutputStats

REST = "codec threads and the rest"  # of the process


@dataclass
class Stats:
    frames: int = 0  # that reached the outputs
    dropped: int = 0  # by a live source, to stay current
    with_objects: int = 0
    source_seconds: float = 0.0
    seconds: float = 0.0
    stage_seconds: dict[str, float] = field(default_factory=dict)  # of CPU
    queue_fullness: dict[str, float] = field(default_factory=dict)  # 0 to 1, on average
    live: bool = False
    # From capture until the window showed it, for each of a live source's last frames.
    window_latency_ms: deque[float] = field(default_factory=lambda: deque(maxlen=2000), repr=False)
    outputs: list[OutputStats] = field(default_factory=list)  # kept current during the run


class StageClock:
    """Adds up the CPU time of each stage's threads."""

    def __init__(self) -> None:
        self._seconds: dict[str, float] = defaultdict(float)
        self._lock = threading.Lock()
        self._process_start = time.process_time()

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.thread_time()
        try:
            yield
        finally:
            with self._lock:
                self._seconds[stage] += time.thread_time() - start

    def totals(self) -> dict[str, float]:
        with self._lock:
            rest = time.process_time() - self._process_start - sum(self._seconds.values())
            return {**self._seconds, REST: max(rest, 0)}
