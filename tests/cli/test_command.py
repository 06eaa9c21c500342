import os
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import demo_images, read_images, read_lines, read_times, write_video
from programs import COMMAND, eventually, has_lines, printed, run, running, with_camera

from streamsal.cli.main import main
from streamsal.cli.options import parse


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "streamsal", "--help"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "examples:" in done.stdout
    assert not any(name in done.stderr for name in ("numpy", "rich", "cv2"))


def test_data_and_messages_go_their_own_ways(clip):
    done = run(clip, "--jsonl", "-", "--stats")
    assert list(printed(done)[0]) == [
        "frame",
        "time",
        "width",
        "height",
        "keyframe",
        "cut",
        "objects",
        "faces",
        "text",
    ]
    assert "25 frames in" in done.stderr and "ordered stage" in done.stderr
    assert run(clip, "--jsonl", "-", "--quiet").stderr == ""


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "name a source"),
        ("--demo --nonsense", 2, "--nonsense"),
        ("--demo --encod a.mp4", 2, "did you mean --encode?"),
        ("-i clip.mp4", 2, "a source needs no option"),
        ("--demo --start 1:75", 2, "62 or 1:02"),
        ("0", 1, "use --camera 0"),
        ("--demo --view boxx", 2, "unknown view"),
        ("--demo --set roi.strenght=3", 2, "roi.strength"),
        ("--demo --workers 0", 2, "workers"),
        ("--demo --duration -1", 2, "duration"),
        ("--demo -o out.xyz", 2, ".mp4"),
        ("--demo -o out.webm --codec h264", 2, "libvpx-vp9"),
        ("--demo --encode o.mp4 --reframe 0:1", 2, "9:16"),
        ("--demo --encode a.mp4 --encode b.mp4", 2, "--encode: given twice"),
        ("--demo -o a.mp4 --output=b.mp4", 2, "given twice"),
        ("--demo --preset default --preset fast", 2, "given twice"),
        ("--demo --config absent.toml", 2, "absent.toml"),
        ("[bold]absent.mp4 --jsonl -", 1, "[bold]absent.mp4: no such file"),
    ],
)
def test_mistakes_get_one_line(arguments, status, message, capsys):
    assert main([*arguments.split(), "--quiet"]) == status
    errors = capsys.readouterr().err
    assert message in errors and errors.count("\n") == 1


def test_options_that_do_nothing_are_pointed_out(clip):
    idle = ["--layout", "fit", "--view", "heat", "--crf", 20]
    done = run(clip, "--jsonl", "-", "--duration", 0.1, "--quiet", *idle)
    assert done.returncode == 0 and len(printed(done)) == 3
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["--view", "--layout", "--crf"]
    used = run(
        clip,
        "--reframe",
        "1:1",
        "-o",
        "a.mp4",
        "--encode",
        "b.mp4",
        "--duration",
        0.1,
        "--quiet",
        *idle,
    )
    assert (used.returncode, used.stderr) == (0, "")


def test_times_may_be_given_as_a_player_shows_them(clip):
    lines = printed(run(clip, "--jsonl", "-", "--start", "0:00.4", "--duration", "0:00:00.2"))
    assert [line["frame"] for line in lines] == [10, 11, 12, 13, 14]
    assert parse(["--start", "1:02:03.5"]).start == 3723.5


def on_a_terminal(*arguments):
    """The exit status and the messages, with no display and a terminal for input and output."""
    ours, theirs = os.openpty()
    bare = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    with open(ours), open(theirs) as terminal:
        streams = {"stdin": terminal, "stdout": terminal, "stderr": subprocess.PIPE}
        command = [*COMMAND, *map(str, arguments)]
        done = subprocess.run(command, **streams, env=bare, text=True, timeout=120)
    return done.returncode, done.stderr


def test_a_terminal_is_not_read_as_a_video():
    status, said = on_a_terminal("-", "--jsonl", "-")
    assert status == 2 and "nothing is piped" in said


def test_an_output_named_as_ffmpeg_takes_it_is_explained(clip):
    status, said = on_a_terminal(clip, "out.mp4")
    assert status == 1 and "put -o or --encode before it" in said


def test_with_no_display_the_last_words_say_how_to_see_something(clip):
    for source in "--demo", clip:
        status, said = on_a_terminal(source, "--duration", 0.1)
        assert status == 0 and "--preview 8080" in said.partition("frames in")[2]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_playable_video_and_whole_lines(number):
    with running("--demo", "-o", "out.mp4", "--jsonl", "out.jsonl") as process:
        eventually(has_lines("out.partial.jsonl", 5))
        process.send_signal(number)
        assert process.wait(20) == 128 + number
        assert "kept as" in process.stderr.read()
    assert len(read_images("out.partial.mp4")) == len(read_lines("out.partial.jsonl"))
    assert not Path("out.mp4").exists()


@pytest.mark.parametrize("more", [[], ["--demo"]])
def test_a_live_run_that_is_interrupted_is_still_summed_up(more):
    write_video("long.mp4", demo_images())
    with running("long.mp4", *more, "--live", "--jsonl", "{stem}.jsonl") as process:
        eventually(has_lines("long.jsonl", 10))
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
        assert f"long.mp4: {len(read_lines('long.jsonl'))} frames in" in process.stderr.read()


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv"])
def test_a_live_recording_survives_sigkill(clip, name):
    with running("--camera", 0, "--encode", name, "--jsonl", "out.jsonl", before=with_camera(clip)):
        eventually(has_lines("out.jsonl", 80))
    assert read_times(name)[-1] > read_lines("out.jsonl")[-1]["time"] - 2


def test_a_closed_pipe_ends_quietly():
    with running("--demo", "--jsonl", "-") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(20), process.stderr.read()) == (141, "")


def test_zones_add_to_those_of_the_settings_and_steer_the_boxes(clip):
    zones = ["--set", "focus.ignore=0,0,25%,100%", "--ignore", "25%,0,50%,100%"]
    assert 'ignore = ["0,0,25%,100%", "25%,0,50%,100%"]' in run(*zones, "--list-settings").stdout
    lines = printed(run(clip, *zones, "--jsonl", "-", "--duration", 0.2))
    assert len(lines) == 5
    assert all(found["box"][0] > 315 for line in lines for found in line["objects"])
    refused = run(clip, "--protect", "900,0,950,10", "--jsonl", "out.jsonl")
    assert refused.returncode == 2 and "outside the frame" in refused.stderr


def test_maps_of_gaze_are_the_results_gaze(clip, clip_results):
    assert run(clip, "--maps", "maps", "--maps-of", "gaze", "--duration", 0.1).returncode == 0
    written = cv2.imread("maps/00002.png", cv2.IMREAD_UNCHANGED)
    assert written.max() == 255 and np.abs(written / 255 - clip_results[2].gaze).max() < 0.01
