"""The one rule for removing or replacing a file, and the only code that does either.

A file may go if this run made it; or if the user gave `--overwrite` and it is neither an input
nor a file of the user's inside an input folder. Leave is given before work starts, for the file as
it then is, so what appears or changes later is safe, and of two runs with one output one fails.
"""

import os
import stat
from collections.abc import Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from streamsal.errors import UsageError
from streamsal.outputs.ledger import Ledger

_TAKEN = "another program or run has written it meanwhile"


def identity(path: Path) -> Hashable:
    """Equal for every spelling of a file, and for every link to it."""
    try:
        found = path.resolve().stat()
    except (FileNotFoundError, NotADirectoryError):
        return path.resolve()
    return found.st_dev, found.st_ino


@dataclass(frozen=True)
class Rule:
    inputs: Collection[Hashable]  # their identities
    ledgers: Sequence[Ledger]  # of the input folders

    def spare_inputs(self, path: Path) -> None:
        if identity(path) in self.inputs:
            raise UsageError(f"{path} is an input, and no output may replace it")

    def permit(self, existing: Iterable[Path], overwrite: bool) -> "Permit":
        """Leave to replace these files, or a `UsageError` that says why not."""
        replaceable = {}
        for path in existing:
            self.spare_inputs(path)
            covering = [ledger for ledger in self.ledgers if ledger.covers(path)]
            if covering and not any(ledger.lists(path) for ledger in covering):
                raise UsageError(
                    f"{path} exists in an input folder and is not known to be our output, so not "
                    "even --overwrite replaces it; move it, or write elsewhere"
                )
            if not overwrite:
                raise UsageError(f"{path} exists; add --overwrite to replace it")
            replaceable[path.resolve()] = path.stat()
        return Permit(replaceable, [ledger.folder for ledger in self.ledgers])


@dataclass(frozen=True)
class Permit:
    """What one job may replace. Its methods take resolved paths, and raise `OSError`."""

    replaceable: dict[Path, os.stat_result] = field(default_factory=dict)
    input_folders: Sequence[Path] = ()

    def create(self, path: Path, final: Path) -> None:
        """Makes an empty file, if there is none, as private as any that `final` is to replace."""
        old = self.replaceable.get(final)
        mode = stat.S_IMODE(old.st_mode) | stat.S_IRUSR | stat.S_IWUSR if old else 0o666
        try:
            os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode))
        except FileExistsError:
            raise FileExistsError(_TAKEN) from None

    def check(self, path: Path) -> None:
        """Raises if a file is there that may not go."""
        with suppress(FileNotFoundError):
            found, old = path.lstat(), self.replaceable.get(path)
            if not old or (found.st_size, found.st_mtime_ns) != (old.st_size, old.st_mtime_ns):
                raise FileExistsError(_TAKEN)

    def remove(self, path: Path) -> None:
        self.check(path)
        path.unlink(missing_ok=True)

    def move(self, made: Path, final: Path) -> None:
        """Gives a file that this run made its final name."""
        self.check(final)
        self.inherit(made, final)
        if final not in self.replaceable:
            try:
                os.link(made, final)  # Unlike a rename, it fails if another run has just won.
            except FileExistsError:
                raise FileExistsError(_TAKEN) from None
            except OSError:
                pass  # A memory card or a network share, which has no links.
            else:
                return made.unlink()
        made.replace(final)

    def inherit(self, made: Path, final: Path) -> None:
        """Gives a file the owner and permissions of any that it replaces, as far as we may."""
        if old := self.replaceable.get(final):
            if hasattr(os, "chown"):
                for owner, group in (-1, old.st_gid), (old.st_uid, -1):
                    with suppress(OSError):
                        os.chown(made, owner, group)
            with suppress(OSError):
                made.chmod(stat.S_IMODE(old.st_mode))

    def record(self, finished: Sequence[Path]) -> None:
        for folder in self.input_folders:
            Ledger(folder).add(finished)
