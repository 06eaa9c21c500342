"""The web server, on a thread of its own that sleeps while nobody watches."""

import asyncio
import logging
import threading
from ipaddress import ip_address
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Self

from aiohttp import WSCloseCode, web

from streamsal.preview.feed import Feed
from streamsal.preview.guard import Guard
from streamsal.preview.listener import LOOPBACK, authority, listen, parse
from streamsal.preview.viewer import Viewer

if TYPE_CHECKING:
    from streamsal.pipeline.job import Job

MOST_VIEWERS = 8
MOST_CONNECTIONS = 64  # besides those of viewers
LONGEST_MESSAGE = 1024  # bytes
_MOST_ENDED = 12  # sources that stay on the page
_HEARTBEAT = 20  # Seconds. A viewer then has half as long again to answer.
_FAREWELL = 0.5  # seconds
_PAGE = Path(__file__).parent / "page"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_TYPES |= {".svg": "image/svg+xml"}


class Preview:
    """Serves the page at `address` until it is closed. `place` is `[HOST:]PORT`.

    Give it as `Outputs.preview` to any number of runs, at once or in turn.
    """

    def __init__(self, place: int | str = 0) -> None:
        host, port = parse(place)
        self._socket, self._guard = listen(host, port), Guard(host)
        bound, port, *_ = self._socket.getsockname()
        self.everywhere = ip_address(bound).is_unspecified
        host = ("::1" if ":" in host else LOOPBACK) if self.everywhere else host
        self.address = f"http://{authority(host, port)}/{self._guard.token}/"
        # Both are replaced and never changed, so that any thread may read them.
        self._feeds: dict[int, Feed] = {}
        self._viewers: dict[Viewer, object] = {}  # with each one's connection
        self._numbers, self._lock = count(), threading.Lock()
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="streamsal-preview", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def viewers(self) -> int:
        return len(self._viewers)

    def wants_replay(self, photo: bool) -> bool:
        """Whether playing a file again would show somebody something. A photo needs new zones."""
        return bool(self._viewers) and (not photo or any(f.edited for f in self._feeds.values()))

    def close(self) -> None:
        with self._lock:
            if self._thread.is_alive():
                self._loop.call_soon_threadsafe(self._closing.set)
                self._thread.join()

    def feed_for(self, job: "Job") -> Feed:
        """A source that is played again keeps its place on the page, and its zones."""
        with self._lock:
            ended = [number for number, feed in self._feeds.items() if feed.ended]
            for feed in map(self._feeds.__getitem__, ended):
                if (feed.source, feed.given) == (job.source, job.config):
                    feed.state = "opening"
                    return feed
            feed = Feed(job, self._announce)
            kept = {n: each for n, each in self._feeds.items() if n not in ended[:-_MOST_ENDED]}
            self._feeds = kept | {next(self._numbers): feed}
            return feed

    def _announce(self) -> None:
        for viewer in self._viewers:
            viewer.wake()

    def _run(self) -> None:
        with self._socket, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        application = web.Application(middlewares=[self._guard.admit])
        application.on_response_prepare.append(self._guard.seal)
        application.router.add_get("/{token}", self._redirect)
        application.router.add_get("/{token}/socket", self._view)
        application.router.add_get("/{token}/{name:[a-z.]{0,20}}", self._file)
        # A stranger's malformed request must not fill the terminal, nor a good one show the token.
        silent = logging.Logger(__name__, logging.CRITICAL)
        runner = web.AppRunner(
            application,
            access_log=None,
            logger=silent,
            lingering_time=0,
            shutdown_timeout=_FAREWELL,
        )
        await runner.setup()
        server = runner.server
        assert server

        def connection() -> asyncio.Protocol:
            """Idle connections make way, lest they take the descriptors that outputs need."""
            idle = [
                c for c in server.connections if c.transport and c not in self._viewers.values()
            ]
            for oldest in idle[: 1 - MOST_CONNECTIONS]:
                oldest.force_close()
            return server()

        listening = await self._loop.create_server(connection, sock=self._socket, backlog=32)
        await self._closing.wait()
        listening.close()
        if farewells := [asyncio.create_task(viewer.dismiss()) for viewer in self._viewers]:
            await asyncio.wait(farewells, timeout=_FAREWELL)
        await runner.cleanup()

    async def _redirect(self, request: web.Request) -> web.Response:
        raise web.HTTPFound(f"{self._guard.token}/")

    async def _file(self, request: web.Request) -> web.Response:
        path = _PAGE / (request.match_info["name"] or "index.html")
        if path.suffix not in _TYPES or not path.is_file():
            raise web.HTTPNotFound
        kind = _TYPES[path.suffix]
        return web.Response(body=path.read_bytes(), content_type=kind, charset="utf-8")

    async def _view(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(
            timeout=_FAREWELL, heartbeat=_HEARTBEAT, compress=False, max_msg_size=LONGEST_MESSAGE
        )
        await socket.prepare(request)
        if len(self._viewers) >= MOST_VIEWERS:
            reason = f"There are already {MOST_VIEWERS} viewers, which is the limit."
            await socket.close(code=WSCloseCode.TRY_AGAIN_LATER, message=reason.encode())
            return socket
        viewer, transport = Viewer(socket, lambda: self._feeds), request.transport
        self._viewers = self._viewers | {viewer: request.protocol}
        try:
            await viewer.attend()
        finally:
            self._viewers = {k: v for k, v in self._viewers.items() if k is not viewer}
            if transport and transport.get_write_buffer_size():
                transport.abort()  # Closing would wait for ever for a stalled viewer to read.
        return socket
