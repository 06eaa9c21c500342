"""Where outputs go, and the checks that keep them from replacing anything by accident."""

import os
import re
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from pathlib import Path

from streamsal.config import Config
from streamsal.errors import UsageError, cause
from streamsal.media.addresses import shown
from streamsal.media.read.request import Target, is_photo, name_of, stem_of
from streamsal.outputs.request import FOLDERS, PICTURES, Outputs, is_photo_path

FRAME_NAME = re.compile(r"\d{5,}\.png")
FIRST_FRAME = "00000.png"
PARTIAL_FRAMES = "frames.partial"


def is_device(path: Path) -> bool:
    """A pipe or a device is written in place, and holds nothing that could be lost."""
    opened = str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/"))
    return opened or (path.exists() and not path.is_file() and not path.is_dir())


def partial_name(path: Path) -> Path:
    return path.with_name(f"{path.stem}.partial{path.suffix}")


def final_paths(source: Target, outputs: Outputs) -> dict[str, Path]:
    """By kind, the file whose presence shows that an output is whole."""
    picture = f"{stem_of(source)}.png" if is_photo(source) else FIRST_FRAME
    return {
        kind: target / picture if kind in FOLDERS else target
        for kind, target in outputs.targets().items()
        if isinstance(target, Path)
    }


def prepare(jobs: Sequence[tuple[Target, Outputs]], config: Config) -> None:
    """Refuses whatever would fail or lose data, then makes the folders."""
    try:
        _check_formats(jobs, config)
        _check_collisions(jobs, [Path(config.prior.model)] if config.prior.model else [])
        folders = {
            path.resolve().parent
            for job in jobs
            for path in final_paths(*job).values()
            if not is_device(path)
        }
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
            if not os.access(folder, os.W_OK | os.X_OK):
                raise UsageError(f"{folder}: no permission to write there")
    except (FileExistsError, NotADirectoryError) as error:
        raise UsageError(f"{error.filename}: a file is where a folder is needed") from None
    except OSError as error:
        raise UsageError(f"{error.filename}: {cause(error)}") from None
    except RuntimeError as error:  # a loop of links
        raise UsageError(str(error)) from None


def _check_formats(jobs: Sequence[tuple[Target, Outputs]], config: Config) -> None:
    for source, outputs in jobs:
        for kind, target in outputs.targets().items():
            if kind in PICTURES and not (is_photo(source) and is_photo_path(target)):
                outputs.encoding(kind, config)


def _check_collisions(jobs: Sequence[tuple[Target, Outputs]], keep: list[Path]) -> None:
    read = [*keep, *(source for source, _ in jobs if isinstance(source, Path))]
    read += [Path(outputs.crop_path) for _, outputs in jobs if outputs.crop_path]
    if any(source == "-" for source, _ in jobs):
        read.append(Path("/dev/stdin"))
    inputs = {_identity(path) for path in read}
    claims: dict[Hashable, Target] = {}
    folds_case = cache(_folds_case)
    existing = []
    for source, outputs in jobs:
        for target, final in _touched(source, outputs):
            identity = _identity(target) if isinstance(target, Path) else target
            if isinstance(identity, Path) and folds_case(identity.parent):
                identity = str(identity).casefold()
            if identity in inputs:
                raise UsageError(f"{shown(target)} is an input, and no output may replace it")
            if identity in claims:
                raise UsageError(_collision(target, claims[identity], source))
            claims[identity] = source
            if isinstance(target, Path) and final and target.resolve().exists():
                if target.resolve().is_dir():
                    raise UsageError(f"{target} is a folder; name a file")
                if not outputs.overwrite:
                    existing.append(target)
    _check_nesting(jobs)
    if existing:
        raise UsageError(f"{existing[0]} exists; add --overwrite to replace it")


def _check_nesting(jobs: Sequence[tuple[Target, Outputs]]) -> None:
    """One output may not lie where another needs a folder, or among another's frames."""
    paths = [path.resolve() for job in jobs for path in final_paths(*job).values()]
    folders = {folder for path in paths for folder in path.parents}
    sequences = {path.parent for path in paths if path.name == FIRST_FRAME}
    for source, outputs in jobs:
        for kind, path in final_paths(source, outputs).items():
            among_frames = FRAME_NAME.fullmatch(path.name) and path.resolve().parent in sequences
            if path.resolve() in folders or (among_frames and kind not in FOLDERS):
                raise UsageError(f"{path}: two outputs would both use this name")


def _touched(source: Target, outputs: Outputs) -> Iterator[tuple[Path | str, bool]]:
    """All that a run may write or remove, and whether it is under a final name."""
    for target in outputs.targets().values():
        if isinstance(target, str) and target != "-":
            yield target, True
    for kind, path in final_paths(source, outputs).items():
        if is_device(path):
            continue
        yield path, True
        if kind in FOLDERS and not is_photo(source):
            yield from ((old, True) for old in frames_in(path.parent) if old.name != path.name)
            yield from ((old, False) for old in frames_in(path.parent / PARTIAL_FRAMES))
        else:
            yield partial_name(path.resolve()), False


def frames_in(folder: Path) -> list[Path]:
    folder = folder.resolve()
    names = sorted(os.listdir(folder)) if folder.is_dir() else []
    return [folder / name for name in names if FRAME_NAME.fullmatch(name)]


def _identity(path: Path) -> Hashable:
    """Equal for every spelling of a file, and for every link to it."""
    try:
        found = path.resolve().stat()
    except (FileNotFoundError, NotADirectoryError):
        return path.resolve()
    return found.st_dev, found.st_ino


def _folds_case(folder: Path) -> bool:
    present = next(place for place in (folder, *folder.parents) if place.exists())
    other = Path(str(present).swapcase())
    return str(other) != str(present) and os.path.exists(other) and other.samefile(present)


def _collision(target: Path | str, first: Target, second: Target) -> str:
    if first is second:
        return f"{shown(target)}: two outputs would both use this name"
    same = stem_of(first).casefold() == stem_of(second).casefold()
    remedy = "rename one, or run them apart" if same else "put {stem} in the path"
    return f"{name_of(first)} and {name_of(second)} would both write {shown(target)}; {remedy}"
