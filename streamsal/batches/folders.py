"""The sources in a folder, and why each other file there is passed over."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from streamsal.errors import SourceError, cause
from streamsal.media.read.request import PHOTO_SUFFIXES, VIDEO_SUFFIXES, suffix_of
from streamsal.outputs import ledger
from streamsal.outputs.destinations import is_playlist
from streamsal.outputs.names import FRAME_NAME, is_partial
from streamsal.outputs.paths import final_paths, frame_folders
from streamsal.outputs.request import KINDS, PLACEHOLDER, Outputs

HIDDEN = "hidden"
NOT_MEDIA = "not named as videos or photos are"
OURS = "outputs of an earlier run"
LINKED = "links to folders"
PARTIAL = "named as unfinished outputs are"
TAKEN = "named as the outputs of other sources are"
ROUTINE = (HIDDEN, NOT_MEDIA, OURS)  # A file passed over for another reason may be footage.


def search(folder: Path, outputs: Outputs, made: ledger.Ledger) -> dict[Path, str | None]:
    """Everything in `folder`, in order: None for a source, or else the reason that it is not."""
    found, could_be_output = dict(_walk(folder)), _output_names(outputs)
    suspects = [
        p for p, why in found.items() if not why and could_be_output.fullmatch(str(p.resolve()))
    ]
    found |= {path: OURS for path in suspects if made.lists(path)}
    if suspects := [path for path in suspects if not found[path]]:
        writers: dict[Path, set[Path]] = {}  # the sources that would write each file or folder
        for source in [path for path, why in found.items() if not why]:
            own = outputs.for_source(source, folder)
            for path in *final_paths(source, own).values(), *frame_folders(source, own).values():
                writers.setdefault(path.resolve(), set()).add(source)
        for path in suspects:
            places = [path, path.parent] if FRAME_NAME.fullmatch(path.name) else [path]
            # One that only its own output would replace stays a source, and is then refused.
            if any(writers.get(place.resolve(), set()) - {path} for place in places):
                found[path] = TAKEN
    return found


def _walk(folder: Path) -> Iterator[tuple[Path, str | None]]:
    def refuse(error: OSError) -> None:
        raise SourceError(f"{error.filename}: {cause(error)}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        for path in (Path(parent, name) for name in sorted(names) if name != ledger.NAME):
            known = suffix_of(path) in PHOTO_SUFFIXES or suffix_of(path) in VIDEO_SUFFIXES
            yield path, _excuse(path) if known or path.name.startswith(".") else NOT_MEDIA
        folders.sort()
        for path in [Path(parent, name) for name in folders]:
            if why := _excuse(path) or (LINKED if path.is_symlink() else None):
                folders.remove(path.name)
                yield path, why


def _excuse(path: Path) -> str | None:
    return HIDDEN if path.name.startswith(".") else PARTIAL if is_partial(path) else None


def _output_names(outputs: Outputs) -> re.Pattern[str]:
    """Matches every file that these outputs could write, for any source."""
    patterns = [
        ".+".join(map(re.escape, PLACEHOLDER.split(str(path.resolve()))))
        for kind, target in outputs.targets().items()
        if isinstance(target, Path)
        for path in [target / "{stem}.png" if KINDS[kind].folder else target]
    ]
    if any(map(is_playlist, outputs.targets().values())):
        patterns.append(r".+-\d{5,}\.ts")
    return re.compile("|".join(patterns), re.DOTALL)
