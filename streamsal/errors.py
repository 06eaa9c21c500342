"""What can go wrong. Each message names the cause and is fit to show to a user."""

from typing import TypeVar

Value = TypeVar("Value")


class StreamsalError(Exception):
    """The base of every error that streamsal raises on purpose."""


class UsageError(StreamsalError, ValueError):
    """A bad option or setting, or a refused overwrite."""


class SourceError(StreamsalError):
    """A source cannot be opened or read."""


class DamagedSourceError(SourceError):
    """Part of a file was unreadable. Raised after every frame that could be decoded."""


class OutputError(StreamsalError):
    """An output cannot be written."""


def or_default(value: Value | None, kind: type[Value]) -> Value:
    """An optional `config` or `outputs`. They stand side by side, and are easily swapped."""
    if value is not None and not isinstance(value, kind):
        name = kind.__name__
        raise UsageError(f"{name.lower()} must be a streamsal.{name}, not {type(value).__name__}")
    return kind() if value is None else value


def cause(error: BaseException) -> str:
    """Why a system or FFmpeg call failed, less the path or address, which may hold a password."""
    return str(getattr(error, "strerror", None) or error)
