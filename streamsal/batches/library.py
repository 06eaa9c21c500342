"""From sources and folders to checked jobs."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from streamsal.errors import SourceError, cause
from streamsal.media.read.request import (
    PHOTO_SUFFIXES,
    VIDEO_SUFFIXES,
    Target,
    name_of,
    stem_of,
)
from streamsal.outputs.paths import final_paths, is_device, prepare
from streamsal.outputs.request import FOLDERS, Outputs
from streamsal.pipeline.job import Job


def is_batch(sources: Sequence[Target]) -> bool:
    return len(sources) != 1 or _is_folder(sources[0])


def plan_jobs(sources: Sequence[Target], model: Job, skip_existing: bool) -> tuple[list[Job], int]:
    """A job like `model` for each source that needs one, and how many sources need none."""
    found = [s for source in sources for s in _expanded(source, model.outputs)]
    # A file named twice, or inside two of the folders, is one source.
    distinct = {os.path.abspath(s) if isinstance(s, Path) else s: s for s in found}.values()
    jobs = [
        replace(
            model,
            source=source,
            outputs=replace(
                model.outputs.for_stem(stem_of(source)),
                overwrite=model.outputs.overwrite or skip_existing,
            ),
            label=name_of(source),
        )
        for source in distinct
    ]
    # Finished jobs are checked too: one's output must not pass for that of another with its stem.
    prepare([(job.source, job.outputs) for job in jobs], model.config)
    remaining = [rest for job in jobs if (rest := _unfinished(job) if skip_existing else job)]
    return remaining, len(jobs) - len(remaining)


def _unfinished(job: Job) -> Job | None:
    """The job less its whole outputs; None if that leaves nothing."""
    paths = final_paths(job.source, job.outputs)
    whole: dict[str, Any] = {
        k: None for k, path in paths.items() if path.exists() and not is_device(path)
    }
    missing = job.outputs.targets().keys() - whole.keys()
    if whole and not missing:
        return None
    if not missing & {"encode", "overlay", "jsonl"} and not job.outputs.show:
        whole |= {"reframe": None, "crop_path": None}
    return replace(job, outputs=replace(job.outputs, **whole))


def _is_folder(source: Target) -> bool:
    return isinstance(source, Path) and os.path.isdir(source)


def _expanded(source: Target, outputs: Outputs) -> list[Target]:
    if not isinstance(source, Path) or not _is_folder(source):
        return [source]
    ours = _output_names(outputs)

    def is_own_output(path: Path) -> bool:
        if not ours.fullmatch(str(path.resolve())):
            return False
        # A user's file that its own output would replace is refused, not passed over.
        own = final_paths(path, outputs.for_stem(path.stem)).values()
        return path.parent != source or path.resolve() not in [p.resolve() for p in own]

    files: list[Target] = [path for path in _media_in(source) if not is_own_output(path)]
    if not files:
        raise SourceError(f"{source}: no videos or photos in this folder")
    return files


def _media_in(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise SourceError(f"{error.filename}: {cause(error)}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(
            n for n in folders if not n.startswith(".") and not n.endswith(".partial")
        )
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if path.suffix.lower() in PHOTO_SUFFIXES | VIDEO_SUFFIXES and not path.stem.endswith(
                ".partial"
            ):
                yield path


def _output_names(outputs: Outputs) -> re.Pattern[str]:
    """Matches every file that these outputs could write, for any stem."""
    name = f"[^{re.escape(os.sep)}]+"
    patterns = [
        name.join(map(re.escape, str(path.resolve()).split("{stem}")))
        for kind, target in outputs.targets().items()
        if isinstance(target, Path)
        for path in [target / "{stem}.png" if kind in FOLDERS else target]
    ]
    return re.compile("|".join(patterns))
