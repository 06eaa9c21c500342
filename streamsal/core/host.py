"""What this machine and this installation offer."""

import ctypes
import os
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

from streamsal.errors import StreamsalError

PACKAGE = Path(__file__).parent.parent
_printing = threading.Lock()


def bundled(name: str) -> Path:
    """A file that lies inside the package in a wheel, and beside it in a checkout."""
    return PACKAGE / name if (PACKAGE / name).exists() else PACKAGE.parent / name


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def print_lines(text: str) -> None:
    """To standard output, at once. Without the lock, threads can lose each other's text."""
    with _printing:
        sys.stdout.write(text)
        sys.stdout.flush()


def load_opencv() -> None:
    """Call before anything imports PyAV: in the other order, windows hang on Linux."""
    try:
        import cv2  # noqa: F401
    except ImportError as error:
        raise StreamsalError(
            f"OpenCV does not load ({error}). Install its libraries (Debian: apt install libgl1 "
            "libglib2.0-0), or replace opencv-python with opencv-python-headless."
        ) from None


def prefer_system_x11() -> None:
    """Call before the first window. OpenCV's wheel brings a libX11-xcb that does not match the
    system's libX11, so Qt loses events: one window in ten stays black on a busy machine."""
    with suppress(OSError):
        ctypes.CDLL("libX11-xcb.so.1", ctypes.RTLD_GLOBAL)


@cache
def window_problem() -> str | None:
    """Why no window can open, with the remedy; None if one can."""
    if sys.platform == "linux":
        if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            return "there is no display; set DISPLAY"
        if [name for name in list(sys.modules) if name in ("av", "cv2")][:1] == ["av"]:
            return "av was imported before cv2, which hangs OpenCV's windows; import cv2 first"
    # OpenCV aborts the process when it cannot reach the display, so another process tries.
    trial = [sys.executable, "-P", "-c", "import cv2; cv2.namedWindow('streamsal')"]
    try:
        outcome = subprocess.run(trial, capture_output=True, stdin=subprocess.DEVNULL, timeout=10)
    except subprocess.TimeoutExpired:
        return "the display does not answer; check DISPLAY"
    if b"not implemented" in outcome.stderr:
        return "this OpenCV is headless; replace opencv-python-headless with opencv-python"
    if outcome.returncode:
        return "OpenCV cannot reach the display; check DISPLAY (Debian also needs libsm6)"
    return None
