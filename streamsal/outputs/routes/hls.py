"""HLS: a playlist, and numbered segments beside it.

FFmpeg makes both in memory. Left to itself it would replace files without a permit.
"""

import io
import re
from collections import deque
from pathlib import Path
from typing import Any, BinaryIO

from streamsal.media.frame import Frame
from streamsal.media.write.muxer import Outlet
from streamsal.outputs.destinations import Destination
from streamsal.outputs.files import FileSeries, write_all
from streamsal.outputs.routes.route import Rendering, Route, VideoFormat
from streamsal.outputs.sink import Context
from streamsal.outputs.status import OutputStats

# Only labels. Under the name of a file, FFmpeg would try to rename it.
_PLAYLIST, _SEGMENT = "pipe:/list.m3u8", "pipe:/%d.ts"
_ENTRY = re.compile(r"^(\d+)\.ts$", re.MULTILINE)


class _Part(io.BytesIO):
    def __init__(self, url: str, made: deque[tuple[str, bytes]]) -> None:
        super().__init__()
        self._url, self._made = url, made

    def close(self) -> None:
        if not self.closed:
            self._made.append((self._url, self.getvalue()))
        super().close()


class Playlist(Route):
    def __init__(self, destination: Destination, context: Context, stats: OutputStats) -> None:
        super().__init__(destination, context, stats)
        assert destination.series
        self._names = destination.series
        self._files = FileSeries(destination.series, context.permit, context.facts.live)
        self._made: deque[tuple[str, bytes]] = deque()
        self._entries: list[str] = []  # the name that each segment has on disk
        self._text, self._failed = "", False
        self._file: BinaryIO | None = None

    def write(self, frame: Frame, form: VideoFormat, rendered: Rendering) -> None:
        super().write(frame, form, rendered)
        self._store()

    def close(self) -> None:
        super().close()
        self._store()

    def finish(self, whole: bool) -> None:
        """The playlist takes its name last, and so marks the set as whole."""
        assert self._output
        try:
            if whole and not self._facts.live:
                self._context.permit.check(self._destination.path.resolve())
            self._files.finish(whole)
            if whole and self._file:
                self._entries = [self._names.path(n).name for n in range(len(self._entries))]
                self._list()
        finally:
            if self._file:
                self._file.close()
        self._output.finish(whole)
        self._count(self._files.size + self._output.size - self._stats.bytes)

    def _outlet(self, form: VideoFormat) -> Outlet:
        options = {
            "hls_time": f"{self._context.outputs.segment or form.encoding.gop:.6f}",
            "hls_playlist_type": "event" if self._facts.live else "vod",
            "hls_segment_filename": _SEGMENT,
            "hls_flags": "independent_segments",
        }
        made = self._made

        def open_part(url: str, *_: Any) -> _Part:
            return _Part(url, made)

        return Outlet(_PLAYLIST, options=options, io_open=open_part)

    def _store(self) -> None:
        while self._made:
            url, data = self._made.popleft()
            if url == _PLAYLIST:
                self._text = data.decode()
                self._list()
            elif not self._failed:
                self._failed = True  # Until it is whole. A later one would leave a hole.
                output = self._files.add(len(self._entries))
                with output.open() as file:
                    write_all(file, data)
                self._entries.append(Path(file.name).name)
                self._files.closed(output)
                self._failed = False

    def _list(self) -> None:
        """A live playlist only grows, so a player may read it at any moment."""
        assert self._output
        text = self._text
        if missing := re.search(rf"#EXTINF.*\n{len(self._entries)}\.ts\n", text):
            text = text[: missing.start()] + "#EXT-X-ENDLIST\n"
        self._file = self._file or self._output.open()
        self._file.seek(0)
        write_all(self._file, _ENTRY.sub(lambda found: self._entries[int(found[1])], text).encode())
        self._file.truncate()
