"""A real window under Xvfb."""

import ctypes
import os
import re
import subprocess
import time

import av
import numpy as np
from footage import TRUTH, demo_images, read_images, read_lines, write_video
from programs import eventually, has_lines, run, running, with_camera

from streamsal.core.geometry import overlap


def xdotool(*arguments):
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout.split()


def open_window():
    window = eventually(lambda: xdotool("search", "--onlyvisible", "--name", "^streamsal: "))[0]
    xdotool("windowfocus", window, "mousemove", "--window", window, "50", "50")
    return window


def screenshot():
    command = ["ffmpeg", "-v", "error", "-y", "-f", "x11grab", "-i", os.environ["DISPLAY"]]
    subprocess.run([*command, "-frames:v", "1", "screen.png"], check=True)
    return read_images("screen.png")[0]


def click_close(window):
    """Sends WM_DELETE_WINDOW, as a window manager's close button does."""
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype, x11.XInternAtom.restype = ctypes.c_void_p, ctypes.c_long
    screen = ctypes.c_void_p(x11.XOpenDisplay(None))
    kind, request = (
        x11.XInternAtom(screen, name, 0) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW")
    )
    client_message = (ctypes.c_long * 24)(33, 0, 1, 0, int(window), kind, 32, request)
    x11.XSendEvent(screen, ctypes.c_long(int(window)), 0, ctypes.c_long(0), client_message)
    x11.XCloseDisplay(screen)


def test_a_camera_is_boxed_live_and_keys_work(display, clip):
    with running(
        "--camera", 0, "--show", "--jsonl", "out.jsonl", before=with_camera(clip)
    ) as process:
        open_window()
        eventually(lambda: (screenshot() == (110, 230, 70)).all(axis=2).sum() > 1000)
        xdotool("key", "space")
        time.sleep(0.5)
        paused = screenshot()
        assert np.array_equal(paused, screenshot())
        xdotool("key", "Left", "Right", "Up", "Down", "Home", "Next", "F1", "Print")
        xdotool("key", "h")
        eventually(lambda: np.abs(screenshot().astype(int) - paused).mean() > 3)
        xdotool("key", "q")
        assert process.wait(20) == 0


def test_closing_the_window_finishes_the_outputs(display, clip):
    arguments = ["--camera", 0, "--show", "-o", "out.mp4", "--jsonl", "out.jsonl"]
    with running(*arguments, before=with_camera(clip)) as process:
        window = open_window()
        eventually(has_lines("out.jsonl", 10))
        click_close(window)
        assert process.wait(20) == 0
    with av.open("out.mp4") as output:
        assert output.streams.video[0].frames >= 10


def test_a_click_chooses_the_subject(display):
    clip = write_video("two.mp4", demo_images()[140:142] * 12)
    arguments = ["--camera", 0, "--show", "--view", "gaze,faces,text", "--jsonl", "out.jsonl"]
    with running(*arguments, before=with_camera(clip)):
        window = open_window()
        eventually(has_lines("out.jsonl", 5))
        left, top, right, bottom = read_lines("out.jsonl")[3]["objects"][1]["box"]
        middle = str((left + right) // 2), str((top + bottom) // 2)
        xdotool("mousemove", "--window", window, *middle, "click", "1")
        eventually(lambda: read_lines("out.jsonl")[-1]["objects"][0]["box"][0] > left - 20)


def test_a_live_source_reports_its_latency_to_the_window(display, clip):
    done = run(clip, "--live", "--show")
    median, p95 = re.search(r"window: median (\S+) ms, p95 (\S+) ms", done.stderr).groups()
    assert 0 < float(median) <= float(p95)


def test_keyframes_that_the_window_puts_off_are_still_analysed(display):
    run("--demo", "--live", "--show", "--duration", 3, "--jsonl", "out.jsonl")
    lines = read_lines("out.jsonl")
    assert sum(line["keyframe"] for line in lines) >= 5
    assert len({line["frame"] for line in lines}) == len(lines)
    assert overlap(lines[-1]["objects"][0]["box"], TRUTH[lines[-1]["frame"]]["boxes"][0]) > 0.7


def test_with_no_output_named_a_window_plays(display):
    done = run("--demo", "--duration", 0.5)
    assert (done.returncode, done.stdout) == (0, "") and "13 frames" in done.stderr
