"""Progress and messages, all on standard error. Users' text is never read as markup."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    SpinnerColumn,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.table import Column, Table
from rich.text import Text

from streamsal.media.addresses import scrubbed
from streamsal.pipeline.stats import Stats

if TYPE_CHECKING:
    from streamsal.batches.report import Report
    from streamsal.pipeline.stream import Stream

_MOST_IN_HAND = 8  # rows
_NAME_WIDTH = 32


class Display(logging.Handler):
    def __init__(self, quiet: bool) -> None:
        super().__init__(logging.WARNING if quiet else logging.INFO)
        self._quiet = quiet
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._progress: Progress | None = None
        self._rows: dict[str | None, TaskID] = {}
        self._live: dict[str, Stats] = {}  # of the live sources that are running

    def emit(self, record: logging.LogRecord) -> None:
        self.say(record.getMessage(), "yellow" if record.levelno > logging.INFO else "dim")

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Text(scrubbed(text), style), soft_wrap=True)

    def note(self, text: str) -> None:
        if not self._quiet:
            self.say(text, "dim")

    @contextmanager
    def progress(self, wanted: bool) -> Iterator[None]:
        name = Column(no_wrap=True)
        bar = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False, table_column=name),
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.fields[speed]}", markup=False),
            TimeRemainingColumn(compact=True),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=5,
        )
        if self._quiet or not wanted or not self._console.is_terminal:
            yield
            return
        self._progress = bar
        with bar:
            yield

    def watch_stream(self, name: str, stream: "Stream") -> None:
        if stream.facts.live and not self._live:
            self._live[name] = stream.stats
        if bar := self._progress:
            stats, row = stream.stats, self._row(bar, None, name, stream.facts.duration)
            bar.update(row, completed=stats.source_seconds, speed=_speed(stats))

    def watch_batch(self, report: "Report") -> None:
        self._live = {name: stats for name, stats in report.running.items() if stats.live}
        if bar := self._progress:
            done, failed = len(report.outcomes), len(report.failures)
            counts = f"{done} of {report.total}" + (f", {failed} failed" if failed else "")
            bar.update(self._row(bar, None, "all", report.total), completed=done, speed=counts)
            shown = report.in_hand[: _MOST_IN_HAND + len(report.running)]
            for name in [name for name in self._rows if name is not None and name not in shown]:
                bar.remove_task(self._rows.pop(name))
            for name in shown:
                row, stats = self._row(bar, name, name, None), report.running.get(name)
                bar.update(row, speed=_speed(stats) if stats else "")

    def summarise(self, name: str, stats: Stats) -> None:
        self._live.pop(name, None)
        if self._quiet:
            return
        done = f"{name}: {_counted(stats.frames, 'frame')} in {stats.seconds:.1f} s"
        if stats.frames == 1:
            self.say(f"{done}, with {'a' if stats.with_objects else 'no'} subject")
        else:
            share = stats.with_objects / max(stats.frames, 1)
            self.say(f"{done} ({_speed(stats)}), a subject in {share:.0%}")
        for output in stats.outputs:
            self.say(f"  {output.summary()}")
        if ages := sorted(stats.window_latency_ms):
            median, p95 = (ages[int(share * len(ages))] for share in (0.5, 0.95))
            self.say(f"Latency to the window: median {median:.1f} ms, p95 {p95:.1f} ms")

    def summarise_live(self) -> None:
        """For a signal, which is how most live runs end."""
        for name, stats in list(self._live.items()):
            self.summarise(name, stats)

    def summarise_batch(self, report: "Report", seconds: float) -> None:
        if report.failures:
            table = Table(
                Column("failed", overflow="fold"), Column("why", overflow="fold"), box=None
            )
            for outcome in report.failures:
                table.add_row(Text(outcome.source), Text(outcome.error or "", "red"))
            self._console.print(
                table, width=None if self._console.is_terminal else 1000, crop=False
            )
        if not self._quiet:
            for outcome in report.outcomes:
                if outcome.stats and outcome.stats.live:
                    self.summarise(outcome.source, outcome.stats)
            frames = sum(outcome.stats.frames for outcome in report.outcomes if outcome.stats)
            done = len(report.outcomes) - len(report.failures)
            self.say(
                f"{_counted(done, 'source')} done, {len(report.failures)} failed, {report.skipped} "
                f"skipped: {_counted(frames, 'frame')} in {seconds:.1f} s"
            )

    def tabulate(self, runs: list[Stats]) -> None:
        frames = max(sum(stats.frames for stats in runs), 1)
        headings = ("CPU ms a frame", "queue after it")
        table = Table("stage", *(Column(text, justify="right") for text in headings), box=None)
        for stage in dict.fromkeys(stage for stats in runs for stage in stats.stage_seconds):
            seconds = sum(stats.stage_seconds.get(stage, 0) for stats in runs)
            queues = [
                stats.queue_fullness[stage] for stats in runs if stage in stats.queue_fullness
            ]
            fullness = f"{sum(queues) / len(queues):.0%} full" if queues else ""
            table.add_row(stage, f"{1000 * seconds / frames:.2f}", fullness)
        self._console.print(table)

    def _row(self, bar: Progress, key: str | None, name: str, total: float | None) -> TaskID:
        if key not in self._rows:
            # The end of a path is what tells files apart.
            name = name if len(name) <= _NAME_WIDTH else f"…{name[1 - _NAME_WIDTH :]}"
            self._rows[key] = bar.add_task(name, total=total, speed="")
        return self._rows[key]


def _speed(stats: Stats) -> str:
    seconds = max(stats.seconds, 1e-6)
    second = (
        f"{stats.dropped} dropped"
        if stats.live
        else f"{stats.source_seconds / seconds:.1f}× real time"
    )
    return f"{stats.frames / seconds:.0f} fps, {second}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)
