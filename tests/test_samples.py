import subprocess
import sys

from footage import ROOT, read_images


def example(name, *arguments):
    command = [sys.executable, ROOT / "samples" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_print_boxes(clip):
    assert example("print_boxes.py", clip).count("#1 at") == 25


def test_own_loop(clip):
    example("own_loop.py", clip, "subject.png")
    assert 50 < read_images("subject.png")[0].shape[1] < 250


def test_own_encoder(clip):
    example("own_encoder.py", clip, "out.mp4")
    assert len(read_images("out.mp4")) == 25
