"""Cameras, through OpenCV."""

import errno
import logging
import os
import sys
import time
from fractions import Fraction
from itertools import count

import av
import cv2

from streamsal.core.geometry import size_of
from streamsal.core.images import as_bgr
from streamsal.errors import SourceError
from streamsal.media.frame import Frame
from streamsal.media.read.base import Facts, Frames, Source
from streamsal.media.read.request import Camera

_LINUX = sys.platform == "linux"
_PROBED_INDICES = 16 if _LINUX else 4
_READ_ATTEMPTS = 3  # A signal, or a camera that is slow to wake, fails a read that is not a fault.
_CAUSES = {
    errno.ENOENT: "not found; --list-cameras shows those present",
    errno.EBUSY: "busy; another program is using it",
    errno.EACCES: "permission denied; join the 'video' group",
}


class CameraSource(Source):
    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._capture = capture = _open(camera.device)
        if not capture.isOpened():
            raise SourceError(f"{camera}: {_diagnose(camera.device)}")
        if camera.size:
            # Most webcams reach their full rate at large sizes only when they compress.
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, camera.size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, camera.size[1])
        if camera.fps:
            capture.set(cv2.CAP_PROP_FPS, camera.fps)
        fps = capture.get(cv2.CAP_PROP_FPS)
        rate = Fraction(fps).limit_denominator(1001) if 0 < fps <= 1000 else Fraction(30)
        self.facts = Facts(str(camera), rate, live=True)

    def frames(self) -> Frames:
        try:
            first = 0.0
            for index in count():
                reads = (self._capture.read() for _ in range(_READ_ATTEMPTS))
                image = next((image for arrived, image in reads if arrived), None)
                if image is None:
                    break
                captured = self._capture_time()
                if not index:
                    first = captured
                    self._report_mode(size_of(image))
                elapsed, duration = captured - first, 1 / self.facts.rate
                yield Frame(as_bgr(image), index, elapsed, Fraction(elapsed), duration, captured)
        finally:
            self._capture.release()
        raise SourceError(f"{self._camera}: {_diagnose(self._camera.device, 'no answer')}")

    def _capture_time(self) -> float:
        """V4L2 stamps frames on the monotonic clock; elsewhere, arrival has to do."""
        now, stamped = time.monotonic(), self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        return stamped if _LINUX and 0 <= now - stamped < 5 else now

    def _report_mode(self, size: tuple[int, int]) -> None:
        camera, fps = self._camera, float(self.facts.rate)
        if (camera.size or size) != size or abs((camera.fps or fps) - fps) > 0.5:
            message = "%s lacks the mode asked for, and gives %d×%d at %.4g fps"
            logging.getLogger(__name__).warning(message, camera, *size, fps)


def list_cameras() -> list[str]:
    """A line for each camera that is present."""
    lines = []
    for index in range(_PROBED_INDICES):
        capture = _open(index)
        if capture.isOpened():
            mode = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS)
            lines.append("{}: {:.0f}×{:.0f} at {:.4g} fps".format(index, *map(capture.get, mode)))
        elif (problem := _diagnose(index)) in (_CAUSES[errno.EBUSY], _CAUSES[errno.EACCES]):
            lines.append(f"{index}: {problem}")
        capture.release()
    return lines


def _open(device: int | str) -> cv2.VideoCapture:
    os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "1")  # A stall would block for 10 s.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # We explain failures.
    return cv2.VideoCapture(device, cv2.CAP_V4L2 if _LINUX else cv2.CAP_ANY)


def _diagnose(device: int | str, otherwise: str = "cannot be opened") -> str:
    """OpenCV gives no reason for a failure, but FFmpeg's V4L2 input does."""
    if not _LINUX:
        return f"{otherwise}; check that it is present, free and permitted"
    path = f"/dev/video{device}" if isinstance(device, int) else device
    try:
        av.open(path, format="v4l2", timeout=0.3).close()
    except av.FFmpegError as error:
        return _CAUSES.get(error.errno or 0, otherwise)
    return otherwise
