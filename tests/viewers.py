"""A viewer of the preview that needs no browser."""

import asyncio
import json
import time

import aiohttp
from programs import eventually


class Client:
    """A viewer that reads only when it is told to."""

    def __init__(self, address):
        self._address, self._runner = address, asyncio.Runner()

    def __enter__(self):
        async def connect():
            self._session = aiohttp.ClientSession()
            self.socket = await self._session.ws_connect(f"{self._address}socket")

        self._runner.run(connect())
        return self

    def __exit__(self, *_):
        self._runner.run(self._session.close())
        self._runner.close()

    def send(self, message):
        text = message if isinstance(message, str) else json.dumps(message)
        self._runner.run(self.socket.send_str(text))

    def receive(self, kind):
        deadline = time.monotonic() + 40
        while (message := self._runner.run(self.socket.receive(40))).type.name != kind:
            assert not self.socket.closed and time.monotonic() < deadline
        return message.json() if kind == "TEXT" else message.data

    def refusal(self, message):
        self.send(message)
        return eventually(lambda: self.receive("TEXT")["refusal"])
