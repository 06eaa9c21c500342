"""One open page, on a WebSocket.

The page asks for each picture once it has shown the last. So a slow viewer skips frames, a stalled
one is sent nothing, and no queue grows. A picture is `_HEADER` and a JPEG; all else is JSON.
"""

import asyncio
import json
import math
import struct
import time
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from aiohttp import WSCloseCode, WSMsgType, web

from streamsal.errors import UsageError
from streamsal.outputs.request import VIEWS
from streamsal.preview.feed import ZONE_KINDS, Feed
from streamsal.preview.picture import LARGEST, Wish, picture
from streamsal.results import Result

_HEADER = struct.Struct("<IIf")  # the source, the picture's serial number, and its age in ms
_STATUS_EVERY = 0.5  # seconds
_MOST_MESSAGES = 500  # a second
_REMEMBERED = 3  # pictures of each source, as a click may cross the next ones on its way


class Viewer:
    def __init__(self, socket: web.WebSocketResponse, feeds: Callable[[], dict[int, Feed]]) -> None:
        self._socket, self._feeds = socket, feeds
        self._loop, self._news = asyncio.get_running_loop(), asyncio.Event()
        self._wishes: dict[int, Wish] = {}
        self._sent: dict[int, deque[tuple[int, Result, Wish]]] = defaultdict(
            lambda: deque(maxlen=_REMEMBERED)
        )
        self._serials = count()
        self._status_due = 0.0
        self._refusal: str | None = None

    def wake(self) -> None:
        """Any thread may call this, when a source has a new frame."""
        if self._wishes:
            with suppress(RuntimeError):  # The preview has just closed.
                self._loop.call_soon_threadsafe(self._news.set)

    async def attend(self) -> None:
        """Returns when the viewer has gone."""
        sender = asyncio.create_task(self._send())
        try:
            async for message in self._socket:
                try:
                    self._obey(json.loads(message.data) if message.type == WSMsgType.TEXT else None)
                except UsageError as error:
                    self._refusal, self._status_due = str(error), 0
                except (ValueError, RecursionError):
                    self._refusal, self._status_due = "a message must be JSON", 0
                self._news.set()
                await asyncio.sleep(1 / _MOST_MESSAGES)
        finally:
            sender.cancel()

    async def dismiss(self) -> None:
        with suppress(ConnectionError):
            await self._send_status()
            await self._socket.close(code=WSCloseCode.GOING_AWAY)

    def _obey(self, message: object) -> None:
        feeds = self._feeds()
        match message:
            case {"source": int(number)} if number not in feeds:
                return  # It ended long ago, as the next status will tell the page.
            case {"do": "show", "source": int(number), "views": list(views), "width": int(width)}:
                known = frozenset(view for view in VIEWS if view in views)
                self._wishes[number] = Wish(known, min(max(width, 160), LARGEST))
                return
            case {
                "do": "follow",
                "source": int(number),
                "picture": int(serial),
                "at": [int(x) | float(x), int(y) | float(y)],
            } if self._sent[number] and 0 <= x < 1 and 0 <= y < 1:
                seen = min(self._sent[number], key=lambda sent: abs(sent[0] - serial))
                feeds[number].follow(x, y, seen[1])
            case {
                "do": "add" | "remove" as action,
                "source": int(number),
                "kind": str(kind),
                "box": str(box),
            } if kind in ZONE_KINDS:
                feeds[number].edit_zone(kind, box, wanted=action == "add")
            case _:
                raise UsageError("that is not a request that the preview knows")
        self._status_due = 0

    async def _send(self) -> None:
        with suppress(ConnectionError):
            while True:
                self._news.clear()
                if time.monotonic() >= self._status_due:
                    await self._send_status()
                for number, feed in self._feeds().items():
                    await self._send_picture(number, feed)
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._status_due - time.monotonic()):
                        await self._news.wait()

    async def _send_status(self) -> None:
        now, feeds = time.monotonic(), self._feeds()
        for held in self._sent, self._wishes:
            for number in held.keys() - feeds.keys():
                del held[number]
        sources = [feed.describe() | {"id": number} for number, feed in feeds.items()]
        status = {"clock": now, "sources": sources, "refusal": self._refusal}
        self._refusal, self._status_due = None, now + _STATUS_EVERY
        await self._socket.send_json(status)

    async def _send_picture(self, number: int, feed: Feed) -> None:
        wish, latest, sent = self._wishes.get(number), feed.latest, self._sent[number]
        if not wish or not latest or (sent and sent[-1][1:] == (latest[1], wish)):
            return
        del self._wishes[number]
        frame, result = latest
        jpeg, serial = picture(frame, result, wish, feed.config.roi), next(self._serials) % 2**32
        sent.append((serial, result, wish))
        age = math.nan if frame.age_ms is None else frame.age_ms
        await self._socket.send_bytes(_HEADER.pack(number, serial, age) + jpeg)
        await asyncio.sleep(0)  # Drawing held up the other viewers, and it is their turn.
