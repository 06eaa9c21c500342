"""Where outputs go, and the checks that are made on that before any work."""

import os
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TypeAlias

from streamsal.config import Config
from streamsal.errors import UsageError, cause
from streamsal.media.addresses import scheme, shown
from streamsal.media.read.request import Target, is_photo, name_of, numbered_files, stem_of
from streamsal.outputs.destinations import Destination
from streamsal.outputs.ledger import Ledger
from streamsal.outputs.names import FIRST_FRAME, FRAME_NAME, frames_in, is_device, partial_names
from streamsal.outputs.permit import Permit, Rule, identity
from streamsal.outputs.request import KINDS, Outputs, is_photo_output

Task: TypeAlias = tuple[Target, Outputs]


def photo_in(folder: Path, source: Target) -> Path:
    return folder / f"{stem_of(source)}.png"


def final_paths(source: Target, outputs: Outputs) -> dict[Destination, Path]:
    """The file whose presence shows that each output is whole."""
    paths = {each: each.path for each in outputs.destinations() if isinstance(each.target, Path)}
    for each, folder in paths.items():
        if KINDS[each.kind].folder:
            paths[each] = photo_in(folder, source) if is_photo(source) else folder / FIRST_FRAME
    return paths


def frame_folders(source: Target, outputs: Outputs) -> dict[str, Path]:
    """By kind, the folders that get a PNG for each frame."""
    folders = {each.kind: each.path for each in outputs.destinations() if KINDS[each.kind].folder}
    return folders if folders and not is_photo(source) else {}


def whole_outputs(source: Target, outputs: Outputs) -> list[str]:
    """The kinds that an earlier run has finished, at all their sizes."""
    whole: dict[str, bool] = {}
    for each, path in final_paths(source, outputs).items():
        whole[each.kind] = whole.get(each.kind, True) and path.is_file() and not is_device(path)
    return [kind for kind in whole if whole[kind]]


def prepare(
    tasks: Sequence[Task],
    config: Config,
    ledgers: Sequence[Ledger] = (),
    skip_existing: bool = False,
) -> list[Permit]:
    """Refuses whatever would fail or lose data, makes the folders, and gives each task its permit.

    `ledgers` are those of the folders in which the sources were found.
    """
    try:
        _check_formats(tasks, config)
        rule = Rule({identity(path) for path in _inputs(tasks, config)}, ledgers)
        _check_collisions(tasks, rule)
        _check_nesting(tasks)
        permits = [
            rule.permit(_existing(source, outputs, skip_existing), outputs.overwrite)
            for source, outputs in tasks
        ]
        _make_folders(tasks)
    except (FileExistsError, NotADirectoryError) as error:
        raise UsageError(f"{error.filename}: a file is where a folder is needed") from None
    except OSError as error:
        raise UsageError(f"{error.filename}: {cause(error)}") from None
    except RuntimeError as error:  # a loop of links
        raise UsageError(str(error)) from None
    return permits


def _check_formats(tasks: Sequence[Task], config: Config) -> None:
    for source, outputs in tasks:
        for each in outputs.destinations():
            if not KINDS[each.kind].video:
                continue
            if is_photo_output(source, each.target):
                if each.series:
                    raise UsageError(f"{each.name}: a photo has no segments")
                continue
            outputs.encoding(each, config)
            if each.scale and ((each.scale.width or 0) % 2 or each.scale.height % 2):
                raise UsageError(f"{each.name}: the sides of a video are even, unlike {each.scale}")
            if each.target == "-" and os.isatty(1):
                raise UsageError("video would go to the terminal; pipe it into another program")


def _inputs(tasks: Sequence[Task], config: Config) -> Iterator[Path]:
    if config.prior.model:
        yield Path(config.prior.model)
    for source, outputs in tasks:
        if outputs.crop_path:
            yield Path(outputs.crop_path)
        if isinstance(source, Path):
            yield from numbered_files(source).values() or [source]
        elif source == "-":
            yield Path("/dev/stdin")


def _check_collisions(tasks: Sequence[Task], rule: Rule) -> None:
    claims: dict[Hashable, Target] = {}
    folds_case = cache(_folds_case)
    for source, outputs in tasks:
        for target in _names_used(source, outputs):
            key: Hashable = target
            if isinstance(target, Path):
                rule.spare_inputs(target)
                key = identity(target)
            if isinstance(key, Path) and folds_case(key.parent):
                key = str(key).casefold()
            if key in claims:
                raise UsageError(_collision(target, claims[key], source))
            claims[key] = source


def _names_used(source: Target, outputs: Outputs) -> Iterator[Path | str]:
    for each in outputs.destinations():
        if scheme(each.target):
            yield each.target
        elif each.series and each.series.numbered:
            yield each.series.first
    for path in final_paths(source, outputs).values():
        if not is_device(path):
            yield path
            yield next(partial_names(path.resolve()))


def _check_nesting(tasks: Sequence[Task]) -> None:
    """One output may not lie where another needs a folder, or among another's frames."""
    finals = [item for task in tasks for item in final_paths(*task).items()]
    folders = {folder for _, path in finals for folder in path.resolve().parents}
    sequences = {folder.resolve() for task in tasks for folder in frame_folders(*task).values()}
    for each, path in finals:
        among_frames = FRAME_NAME.fullmatch(path.name) and path.resolve().parent in sequences
        is_first_frame = KINDS[each.kind].folder and path.name == FIRST_FRAME
        if path.resolve() in folders or (among_frames and not is_first_frame):
            raise UsageError(f"{path}: two outputs would both use this name")
        if path.is_dir():
            raise UsageError(f"{path} is a folder; name a file")


def _existing(source: Target, outputs: Outputs, skip_existing: bool) -> Iterator[Path]:
    """The files that writing these outputs would replace or remove."""
    skipped = whole_outputs(source, outputs) if skip_existing else []
    folders = frame_folders(source, outputs)
    for each, path in final_paths(source, outputs).items():
        if each.kind in skipped or is_device(path):
            continue
        if each.kind in folders:
            yield from frames_in(folders[each.kind])
        elif path.resolve().exists():
            yield path if path.exists() else path.resolve()
        if each.series:
            yield from each.series.existing()


def _make_folders(tasks: Sequence[Task]) -> None:
    paths = (path for task in tasks for path in final_paths(*task).values())
    for folder in {path.resolve().parent for path in paths if not is_device(path)}:
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK | os.X_OK):
            raise UsageError(f"{folder}: no permission to write there")


def _folds_case(folder: Path) -> bool:
    present = next(place for place in (folder, *folder.parents) if place.exists())
    other = Path(str(present).swapcase())
    return str(other) != str(present) and os.path.exists(other) and other.samefile(present)


def _collision(target: Path | str, first: Target, second: Target) -> str:
    if first is second:
        return f"{shown(target)}: two outputs would both use this name"
    remedy = "put {stem} in the path"
    if stem_of(first).casefold() == stem_of(second).casefold():
        remedy = "use {path} for {stem} and name the folder above both, or rename one"
    return f"{name_of(first)} and {name_of(second)} would both write {shown(target)}; {remedy}"
