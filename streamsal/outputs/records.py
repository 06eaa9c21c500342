"""The base of outputs with one record a frame."""

from abc import abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from streamsal.core.host import print_lines
from streamsal.media.frame import Frame
from streamsal.outputs.sink import Context, Sink
from streamsal.results import Result


class RecordSink(Sink):
    """Unbuffered, so that a reader sees each record at once and a kill leaves only whole ones."""

    def __init__(self, target: Path | str, context: Context) -> None:
        self._output = context.file_at(target)
        super().__init__(target, self._output)
        self._file: BinaryIO | None = None
        self._whole_bytes = 0

    @abstractmethod
    def record(self, result: Result) -> bytes: ...

    def write(self, frame: Frame, result: Result) -> None:
        record = self.record(result)
        if self._output is None:
            print_lines(record.decode())
            return
        self._file = self._file or self._output.open()
        try:
            written = 0
            while written < len(record):
                written += self._file.write(record[written:])
        except OSError:
            if not self._output.is_device:
                with suppress(OSError):  # A full disk has taken part of the record.
                    self._file.truncate(self._whole_bytes)
            raise
        self._whole_bytes += len(record)

    def close(self) -> None:
        if self._file:
            self._file.close()
