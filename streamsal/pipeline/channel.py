"""The bounded queue between two stages."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Generic, TypeVar

Item = TypeVar("Item")
WAKE = 0.25  # Seconds. Before Python 3.14, a wait without a timeout ignores Ctrl-C on Windows.


class Stopped(BaseException):
    """Unwinds a stage whose pipeline was stopped. Like Ctrl-C, it is not a failure to handle."""


class Channel(Generic[Item]):
    """When full, the sender waits; or, given `supersede`, the oldest item gives way to the next.

    A stage's error follows its last item down the channel, so that what was read before a
    fault is still written.
    """

    def __init__(
        self, capacity: int, supersede: Callable[[Item, Item], None] | None = None
    ) -> None:
        self.capacity, self._supersede = capacity, supersede
        self._items: deque[Item] = deque()
        self._changed = threading.Condition()
        self._ended = self._stopped = False
        self.error: BaseException | None = None
        self.dropped = self._sent = self._backlog = 0

    @property
    def fullness(self) -> float:
        """How full the channel was, on average, as an item came."""
        return self._backlog / max(self._sent, 1) / self.capacity

    def feed(self, items: Generator[Item, None, None]) -> None:
        """Runs a stage to its end: the body of each thread."""
        try:
            with closing(items):
                for item in items:
                    self.put(item)
        except Stopped:
            pass
        except BaseException as error:
            self.error = error
        self.end()

    def end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._items.clear()
            self._changed.notify_all()

    def wait(self, timeout: float) -> bool:
        """Whether the next `next` would return, or end, at once."""
        with self._changed:
            return self._changed.wait_for(self._is_ready, timeout)

    def __iter__(self) -> Iterator[Item]:
        return self

    def __next__(self) -> Item:
        with self._changed:
            while not self._is_ready():
                self._changed.wait(WAKE)
            if self._stopped:
                raise Stopped
            if self._items:
                self._changed.notify_all()
                return self._items.popleft()
        error, self.error = self.error, None
        raise error or StopIteration

    def put(self, item: Item) -> None:
        with self._changed:
            self._sent += 1
            self._backlog += len(self._items)
            if self._supersede and len(self._items) == self.capacity:
                oldest = self._items.popleft()
                self._supersede(oldest, self._items[0] if self._items else item)
                self.dropped += 1
            self._changed.wait_for(lambda: len(self._items) < self.capacity or self._stopped)
            if self._stopped:
                raise Stopped
            self._items.append(item)
            self._changed.notify_all()

    def _is_ready(self) -> bool:
        return bool(self._items) or self._ended or self._stopped
