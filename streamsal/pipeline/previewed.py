"""A stream that is shown in a preview."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import replace

from streamsal.media.frame import Frame
from streamsal.media.pace import Pace
from streamsal.media.read.base import Source
from streamsal.pipeline.dropping import Done
from streamsal.pipeline.job import Job
from streamsal.pipeline.stream import Stream
from streamsal.preview import previewing
from streamsal.preview.server import Preview


class PreviewedStream(Stream):
    def __init__(self, job: Job) -> None:
        outputs = job.outputs
        self._owned = ExitStack()
        preview = self._owned.enter_context(previewing(outputs)).preview
        assert isinstance(preview, Preview)
        self.feed = preview.feed_for(job)
        self._attached = True
        self._busy = True  # While it is, `close` leaves the page to be told why.
        # A file that is only watched plays at its own speed. Held back at the reader, it leaves the
        # queues empty, so that a click acts at once. A reframe's look-ahead must be kept full.
        self._paced = not outputs.targets() and not outputs.show
        self._pace = Pace(lambda seconds: self._stop.wait(seconds))
        try:
            super().__init__(replace(job, config=self.feed.config))
        except BaseException as error:
            self._leave(error)
            raise
        self._busy = False
        self.feed.begin(self)

    def next_frame(self) -> Done | None:
        self._busy = True
        try:
            done = super().next_frame()
        except BaseException as error:
            self._leave(error)
            raise
        finally:
            self._busy = False
        if not done:
            self._leave()
            return None
        if self._paced and self._job.outputs.aspect and not self.facts.live:
            self._pace.until(done[0].time)
        self.feed.post(done)
        return done

    def close(self) -> None:
        super().close()
        if not self._busy:
            self._leave()

    def _leave(self, error: BaseException | None = None) -> None:
        if self._attached:
            self._attached = False
            self.feed.end(error)
            self._owned.close()

    def _read(self, source: Source) -> Generator[Frame, None, None]:
        paced = self._paced and not self._job.outputs.aspect and not source.facts.live
        with closing(super()._read(source)) as frames:
            for frame in frames:
                if paced:
                    self._pace.until(frame.time)
                yield frame
