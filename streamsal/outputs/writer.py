"""One output from its first frame to its final name. It fails alone."""

import logging
from collections.abc import Callable
from importlib import import_module

import av

from streamsal.errors import OutputError, cause
from streamsal.media.addresses import scrubbed
from streamsal.media.frame import Frame
from streamsal.outputs.destinations import Destination
from streamsal.outputs.sink import Context, Sink
from streamsal.results import Result


class Writer:
    """Its methods raise nothing, and keep what went wrong in `failure`.

    That is an `OutputError` where the other outputs can carry on. A closed pipe, or a fault of
    another kind, should end the run.
    """

    def __init__(self, destination: Destination, context: Context) -> None:
        module = import_module(f"streamsal.outputs.sinks.{destination.kind}")
        self._sink: Sink = module.open_sink(destination, context)
        self.destination, self.stats = destination, self._sink.stats
        self.failure: Exception | None = None
        self._ended = False

    def write(self, frame: Frame, result: Result) -> None:
        if self._ended:
            return
        self._attempt(self._sink.write, frame, result)
        self.stats.latency_ms = frame.age_ms
        if self.failure:
            self.finish(whole=False)
        elif self.stats.state == "starting":
            self.stats.state = "writing"

    def finish(self, whole: bool) -> None:
        """Closes the output. Only if it is whole does it take its name."""
        if self._ended:
            return
        self._ended = True
        self._attempt(self._sink.close)
        if storage := self._sink.storage:
            self._attempt(storage.finish, whole and not self.failure)
            if kept := storage.unfinished:
                logging.getLogger(__name__).warning("Not finished: kept as %s", kept)
        self.stats.state = "failed" if self.failure else "finished"

    def _attempt(self, action: Callable[..., None], *arguments: object) -> None:
        """Keeps the first failure, clear of FFmpeg's error and the address in it."""
        try:
            action(*arguments)
        except Exception as error:
            if not self.failure:
                self.stats.error = scrubbed(cause(error))
                self.failure = self._in_words(error)

    def _in_words(self, error: Exception) -> Exception:
        is_ours = self.destination.target == "-" or not isinstance(error, av.FFmpegError)
        if isinstance(error, BrokenPipeError) and is_ours:
            return BrokenPipeError(error.errno, error.strerror)
        if isinstance(error, OSError | av.FFmpegError):
            return OutputError(f"{self.stats.name}: {self.stats.error}")
        return error
