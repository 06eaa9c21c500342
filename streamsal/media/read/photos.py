"""Where FFmpeg would misread a photo without saying so."""

from typing import Any

import av
import cv2
import numpy as np

from streamsal.core.images import as_bgr

_IMAGE_START, _SCAN_START, _IMAGE_END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"


def decode_tiff(packet: Any) -> list[av.VideoFrame]:
    """Through OpenCV, as FFmpeg gives a blank picture for a TIFF that holds JPEG."""
    if packet is None:
        return []
    image = cv2.imdecode(np.frombuffer(packet, np.uint8), cv2.IMREAD_UNCHANGED)
    return [] if image is None else [av.VideoFrame.from_ndarray(as_bgr(image), "bgr24")]


def is_truncated_jpeg(data: bytes) -> bool:
    """Markers cannot occur inside a scan, so a whole image has an end after its first one."""
    return data.startswith(_IMAGE_START) and _IMAGE_END not in data[data.find(_SCAN_START) :]
