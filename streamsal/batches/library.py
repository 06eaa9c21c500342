"""From sources and folders to checked jobs."""

import logging
import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from streamsal.batches.folders import ROUTINE, search
from streamsal.batches.names import told_apart
from streamsal.errors import SourceError
from streamsal.media.read.request import Target, name_of
from streamsal.outputs.ledger import Ledger
from streamsal.outputs.paths import prepare, whole_outputs
from streamsal.outputs.request import KINDS
from streamsal.pipeline.job import Job

_MOST_NAMED = 20  # of the files passed over for each routine reason


@dataclass
class Library:
    jobs: list[Job]  # for the sources that need one
    skipped: int  # sources that need none
    passed_over: dict[str, str]  # each other file in the folders, and why it is no source


def is_batch(sources: Sequence[Target]) -> bool:
    return len(sources) != 1 or _is_folder(sources[0])


def plan_jobs(sources: Sequence[Target], model: Job, skip_existing: bool) -> Library:
    """Jobs like `model`."""
    ledgers: list[Ledger] = []
    passed_over: dict[str, str] = {}
    distinct: dict[Hashable, Job] = {}
    for given in told_apart(sources):
        folder, members = None, [given]
        if isinstance(given, Path) and _is_folder(given):
            ledgers.append(Ledger(folder := given))
            found = search(folder, model.outputs, ledgers[-1])
            members = [path for path, why in found.items() if not why]
            others = {str(path): why for path, why in found.items() if why}
            passed_over |= others
            _announce(others)
            if not members:
                raise SourceError(f"{folder}: no videos or photos in this folder")
        for source in members:
            outputs = model.outputs.for_source(source, folder)
            job = replace(model, source=source, outputs=outputs, label=name_of(source))
            # A file named twice, or inside two of the folders, is one source.
            distinct[os.path.abspath(source) if isinstance(source, Path) else source] = job
    # Finished jobs are checked too: one's output must not pass for that of another with its stem.
    tasks = [(job.source, job.outputs) for job in distinct.values()]
    permits = prepare(tasks, model.config, ledgers, skip_existing)
    jobs = [
        replace(job, permit=permit) for job, permit in zip(distinct.values(), permits, strict=True)
    ]
    remaining = [rest for job in jobs if (rest := _unfinished(job) if skip_existing else job)]
    return Library(remaining, len(jobs) - len(remaining), passed_over)


def _announce(passed_over: dict[str, str]) -> None:
    for reason in dict.fromkeys(passed_over.values()):
        names = [name for name, why in passed_over.items() if why == reason]
        if reason in ROUTINE and len(names) > _MOST_NAMED:
            names[_MOST_NAMED:] = [f"and {len(names) - _MOST_NAMED} more"]
        level = logging.INFO if reason in ROUTINE else logging.WARNING
        logging.getLogger(__name__).log(level, "Passed over (%s): %s", reason, ", ".join(names))


def _unfinished(job: Job) -> Job | None:
    """The job less its whole outputs; None if that leaves nothing."""
    whole: dict[str, Any] = dict.fromkeys(whole_outputs(job.source, job.outputs))
    missing = job.outputs.targets().keys() - whole.keys()
    if whole and not missing:
        return None
    if not any(KINDS[kind].reframed for kind in missing) and not job.outputs.watched:
        whole |= {"reframe": None, "crop_path": None}
    return replace(job, outputs=replace(job.outputs, **whole))


def _is_folder(source: Target) -> bool:
    return isinstance(source, Path) and os.path.isdir(source)
