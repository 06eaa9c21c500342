"""What can go wrong. Each message names the cause and is fit to show to a user."""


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


def cause(error: BaseException) -> str:
    """Why a system or FFmpeg call failed, less the path or address, which may hold a password."""
    return str(getattr(error, "strerror", None) or error)
