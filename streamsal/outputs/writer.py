"""All of one source's written outputs, which finish together."""

import logging
from collections.abc import Callable
from importlib import import_module

import av

from streamsal.errors import OutputError, cause
from streamsal.media.addresses import scrubbed
from streamsal.media.frame import Frame
from streamsal.outputs.sink import Context, Sink
from streamsal.results import Result


class Writer:
    def __init__(self, context: Context) -> None:
        self._sinks: list[Sink] = [
            import_module(f"streamsal.outputs.sinks.{kind}").open_sink(target, context)
            for kind, target in context.outputs.targets().items()
        ]
        self._failure: Exception | None = None

    def write(self, frame: Frame, result: Result) -> None:
        for sink in self._sinks:
            self._attempt(sink, sink.write, frame, result)
        if self._failure:
            raise self._failure

    def finish(self, whole: bool) -> None:
        """Closes every output. Only if all are whole do they take their names."""
        for sink in self._sinks:
            self._attempt(sink, sink.close)
        for sink in self._sinks:
            if sink.storage:
                self._attempt(sink, sink.storage.finish, whole and not self._failure)
                if kept := sink.storage.unfinished:
                    logging.getLogger(__name__).warning("Not finished: kept as %s", kept)
        if self._failure:
            raise self._failure

    def _attempt(self, sink: Sink, action: Callable[..., None], *arguments: object) -> None:
        """Keeps the first failure for later, clear of FFmpeg's error and the address in it."""
        try:
            action(*arguments)
        except (OSError, av.FFmpegError) as error:
            if isinstance(error, BrokenPipeError) and not isinstance(error, av.FFmpegError):
                self._failure = self._failure or error
            self._failure = self._failure or OutputError(f"{sink.name}: {scrubbed(cause(error))}")
