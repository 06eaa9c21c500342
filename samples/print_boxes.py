"""Prints where the subjects are: python print_boxes.py VIDEO"""

import sys

import streamsal

with streamsal.stream(sys.argv[1]) as results:
    for result in results:
        for found in result.objects:
            print(f"{result.time:6.2f} s  #{found.id} at {found.box}, score {found.score:.2f}")
