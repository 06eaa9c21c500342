"""How a batch is going, and how it went."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from streamsal.batches.worker import Outcome
from streamsal.pipeline.stats import Stats


@dataclass
class Report:
    total: int = 0  # sources to process, not counting the skipped
    skipped: int = 0
    outcomes: list[Outcome] = field(default_factory=list)  # in the order of finishing
    in_hand: list[str] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)  # files that are no sources, and why
    running: dict[str, Stats] = field(default_factory=dict)  # of those in hand in this process

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.error]


Progress: TypeAlias = Callable[[Report], None]
