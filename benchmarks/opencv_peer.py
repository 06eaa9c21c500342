"""OpenCV's static saliency, run by a Python that has opencv-contrib-python.

opencv_peer.py maps METHOD OUT SOURCE...    writes OUT/STEM/00000.png onward
opencv_peer.py time METHOD VIDEO FRAMES     prints the frame rate of the usual script
"""

import sys
import time
from itertools import islice
from pathlib import Path

import cv2


def saliency_maps(method, source):
    kinds = {"spectral": "StaticSaliencySpectralResidual", "fine": "StaticSaliencyFineGrained"}
    finder, capture = getattr(cv2.saliency, f"{kinds[method]}_create")(), cv2.VideoCapture(source)
    while (image := capture.read()[1]) is not None:
        yield cv2.convertScaleAbs(finder.computeSaliency(image)[1], alpha=255)


def outline(levels):
    """Otsu's mask, and the box of its largest contour."""
    mask = cv2.threshold(levels, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    x, y, w, h = cv2.boundingRect(max(contours, key=cv2.contourArea)) if contours else (0, 0, 0, 0)
    return mask > 0, (x, y, x + w, y + h)


if __name__ == "__main__":
    task, method, *rest = sys.argv[1:]
    if task == "time":
        start = time.perf_counter()
        boxes = [
            outline(levels)[1] for levels in islice(saliency_maps(method, rest[0]), int(rest[1]))
        ]
        print(len(boxes) / (time.perf_counter() - start))
    else:
        for source in rest[1:]:
            folder = Path(rest[0], Path(source).stem)
            folder.mkdir()
            for index, levels in enumerate(saliency_maps(method, source)):
                cv2.imwrite(str(folder / f"{index:05}.png"), levels)
