"""The live window. Use it from the main thread, as macOS requires."""

import sys
import time
from collections.abc import Iterable
from contextlib import suppress

import cv2

from streamsal.config import Roi
from streamsal.core.geometry import size_of
from streamsal.core.host import prefer_system_x11, window_problem
from streamsal.draw.canvas import Canvas
from streamsal.draw.overlay import Overlay, drawn_to_fit
from streamsal.errors import OutputError
from streamsal.media.frame import Frame
from streamsal.results import Result

_LARGEST = (1280, 800)
_ESCAPE = 27
VIEW_KEYS = {"b": "box", "m": "mask", "h": "heat", "g": "gaze", "f": "faces", "t": "text"}
VIEW_KEYS |= {"r": "regions", "o": "roi"}
_HELP_SECONDS = 4
_FIGURES_SECONDS = 0.25  # Figures that change at each frame are hard to read and slow to set.


class Window:
    def __init__(self, views: Iterable[str], roi: Roi) -> None:
        if problem := window_problem():
            raise OutputError(f"cannot open a window: {problem}; or use --preview 8080")
        prefer_system_x11()
        self._views, self._roi = set(views), roi
        self._title, self._size = "", (1, 1)
        self.clicks: list[tuple[float, float, Result]] = []  # in pixels of the frame that was shown
        self._shown: tuple[Frame, Result] | None = None
        self._opened_at = self._shown_at = 0.0
        self._interval = 0.0  # running mean of seconds between frames
        self._rate, self._delays, self._figures_due = "", "", 0.0
        self.latency_ms: float | None = None  # of the last frame shown, if it was live
        self.paused = self.closed = False

    def show(self, name: str, frame: Frame, result: Result, dropped: int) -> None:
        now = time.monotonic()
        if self._title:
            gap = now - self._shown_at
            self._interval += (0.05 if self._interval else 1) * (gap - self._interval)
        else:
            self._title = f"streamsal: {name}".encode("ascii", "replace").decode()
            self._opened_at = now
            cv2.namedWindow(self._title, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
            cv2.setMouseCallback(self._title, self._point)
        self._shown, self._shown_at = (frame, result), now
        if now >= self._figures_due and self._interval:
            self._rate, self._figures_due = f"{1 / self._interval:.0f} fps", now + _FIGURES_SECONDS
            if self.latency_ms is not None:
                self._delays = f"{self.latency_ms:.0f} ms   {dropped} dropped"
        self._redraw()
        self.wait()  # The toolkit paints only while it handles events.
        self.latency_ms = frame.age_ms

    def wait(self, seconds: float = 0.0) -> None:
        """Handles keys for this long, or until the window is closed."""
        deadline = time.monotonic() + seconds
        while self._title and not self.closed:
            remaining = min(round(1000 * (deadline - time.monotonic())), 50)
            self._press(cv2.waitKeyEx(remaining) if remaining > 0 else cv2.pollKey())
            self.closed = self.closed or not self._is_visible()
            if remaining <= 0:
                break

    def close(self) -> None:
        if self._title:
            with suppress(cv2.error):  # The user may have closed it already.
                cv2.destroyWindow(self._title)
                cv2.pollKey()

    def _is_visible(self) -> bool:
        if sys.platform == "darwin":  # Its windows have no close button to press.
            return True
        try:
            return cv2.getWindowProperty(self._title, cv2.WND_PROP_VISIBLE) >= 1
        except cv2.error:
            return False

    def _point(self, event: int, x: int, y: int, *_: object) -> None:
        width, height = self._size
        if event == cv2.EVENT_LBUTTONDOWN and self._shown and 0 <= x < width and 0 <= y < height:
            result = self._shown[1]
            self.clicks.append((x * result.width / width, y * result.height / height, result))

    def _press(self, code: int) -> None:
        # Higher bits are modifiers. Cut to 8 bits, X11's Left arrow would be a Q.
        key = chr(code & 0xFFFF).lower()
        if key in ("q", chr(_ESCAPE)):
            self.closed = True
        elif key in (" ", "p"):
            self.paused = not self.paused
            self._redraw()
        elif key in VIEW_KEYS:
            self._views ^= {VIEW_KEYS[key]}
            self._redraw()

    def _redraw(self) -> None:
        assert self._shown is not None
        frame, result = self._shown
        image = drawn_to_fit(frame, result, self._views, self._roi, _LARGEST)
        self._size = size_of(image)
        Overlay(Canvas([image]), result).caption(self._status())
        cv2.imshow(self._title, image)

    def _status(self) -> str:
        parts = ["paused" if self.paused else self._rate, self._delays]
        if self.paused or self._shown_at - self._opened_at < _HELP_SECONDS:
            parts.append("b m h g f t r o views, click to follow, space pause, q quit")
        return "   ".join(filter(None, parts))
