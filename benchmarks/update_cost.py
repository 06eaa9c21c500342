"""Prints the CPU seconds that `Detector.update` takes on some videos, and their frames.

It uses only documented names, so that any release on PYTHONPATH can run it.
"""

import sys
import time

import cv2

import streamsal

FRAMES = 100

if __name__ == "__main__":
    cv2.setNumThreads(1)
    spent = count = 0
    for number, video in enumerate([sys.argv[1], *sys.argv[1:]]):
        capture, detector = cv2.VideoCapture(video), streamsal.Detector()
        for index in range(FRAMES):
            if (image := capture.read()[1]) is None:
                break
            start = time.thread_time()
            detector.update(image, index / capture.get(cv2.CAP_PROP_FPS))
            if number:  # The first run loads the kernels.
                spent, count = spent + time.thread_time() - start, count + 1
    print(spent, count)
