"""The base of outputs with one record a frame."""

from abc import abstractmethod
from contextlib import suppress
from typing import BinaryIO

from streamsal.core.host import print_lines
from streamsal.media.frame import Frame
from streamsal.outputs.destinations import Destination
from streamsal.outputs.files import write_all
from streamsal.outputs.sink import Context, Sink
from streamsal.results import Result


class RecordSink(Sink):
    """Unbuffered, so that a reader sees each record at once and a kill leaves only whole ones."""

    def __init__(self, destination: Destination, context: Context) -> None:
        self._output = context.file_at(destination.target)
        super().__init__(destination, self._output)
        self._file: BinaryIO | None = None

    @abstractmethod
    def record(self, frame: Frame, result: Result) -> bytes: ...

    def write(self, frame: Frame, result: Result) -> None:
        record = self.record(frame, result)
        if self._output is None:
            print_lines(record.decode())
            self.stats.bytes += len(record)
            return
        self._file = self._file or self._output.open()
        try:
            write_all(self._file, record)
        except OSError:
            if not self._output.is_device:
                with suppress(OSError):  # A full disk has taken part of the record.
                    self._file.truncate(self.stats.bytes)
            raise
        self.stats.bytes += len(record)

    def close(self) -> None:
        if self._file:
            self._file.close()
