"""Cuts out the subject where the detector is surest: python own_loop.py VIDEO OUT.png"""

import sys

import cv2
import numpy as np

import streamsal

capture, detector, best = cv2.VideoCapture(sys.argv[1]), streamsal.Detector(), None
while (image := capture.read()[1]) is not None:
    result = detector.update(image, time=capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
    if result.objects and (best is None or result.objects[0].score > best.objects[0].score):
        best = result

if best is None:
    sys.exit("Nothing stands out.")
left, top, right, bottom = best.objects[0].box
cut_out = np.dstack([best.image, best.mask * np.uint8(255)])
cv2.imwrite(sys.argv[2], cut_out[top:bottom, left:right])
