"""Nothing is lost."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import cv2
import pytest
from footage import DEMO, process, read_lines
from programs import COMMAND, run

import streamsal
from streamsal import OutputError, Outputs, SourceError, UsageError
from streamsal.cli.main import main


def test_an_existing_file_needs_overwrite(clip):
    Path("out.jsonl").write_text("precious")
    with pytest.raises(UsageError, match="--overwrite"):
        process(clip, jsonl="out.jsonl")
    assert Path("out.jsonl").read_text() == "precious"
    process(clip, jsonl="out.jsonl", overwrite=True)
    assert len(read_lines("out.jsonl")) == 25 and os.listdir() == ["out.jsonl"]


@pytest.mark.parametrize(
    "spelling", ["own.mp4", "sub/../own.mp4", "new/../own.mp4", "soft.mp4", "hard.mp4"]
)
def test_an_input_is_never_replaced(own_clip, spelling):
    os.mkdir("sub")
    os.symlink("own.mp4", "soft.mp4")
    os.link("own.mp4", "hard.mp4")
    with pytest.raises(UsageError, match="is an input"):
        process(own_clip, encode=spelling, overwrite=True)


def test_a_provisional_name_does_not_replace_an_input(clip):
    shutil.copy(clip, "a.partial.mp4")
    with pytest.raises(UsageError, match="is an input"):
        process("a.partial.mp4", encode="a.mp4")


@pytest.mark.parametrize(
    "outputs",
    [
        {"overlay": "a.mp4", "encode": "./a.mp4"},
        {"maps": "d", "masks": "d/"},
        {"maps": "d", "jsonl": "d"},
        {"maps": "d", "jsonl": "d/00003.png"},
        {"jsonl": "a.txt", "hints": "a.partial.txt"},
    ],
)
def test_outputs_may_not_collide(clip, outputs):
    with pytest.raises(UsageError, match="two outputs"):
        process(clip, overwrite=True, **outputs)
    assert not os.listdir()


@pytest.mark.parametrize("live", [False, True])
def test_a_failed_run_keeps_the_file_it_was_to_replace(live):
    Path("out.mp4").write_text("precious")
    Path("text.mp4").write_text("not a video")
    with pytest.raises(SourceError):
        streamsal.process("text.mp4", outputs=Outputs(encode="out.mp4", overwrite=True), live=live)
    assert Path("out.mp4").read_text() == "precious"


def test_maps_and_masks_replace_only_their_own_frames(clip, clip_results):
    process(clip, maps="deep/maps", masks="masks")
    assert sorted(os.listdir("deep/maps")) == [f"{n:05}.png" for n in range(25)]
    assert (cv2.imread("masks/00007.png", -1) == clip_results[7].mask * 255).all()
    assert (cv2.imread("deep/maps/00007.png", -1) == clip_results[7].saliency_levels).all()
    Path("masks/notes.txt").touch()
    streamsal.process(clip, outputs=Outputs(masks="masks", overwrite=True), duration=0.08)
    assert sorted(os.listdir("masks")) == ["00000.png", "00001.png", "notes.txt"]


def test_a_full_disk_is_named(clip):
    with pytest.raises(OutputError, match="No space"):
        process(clip, jsonl="/dev/full")


@pytest.mark.parametrize(("option", "name"), [("--jsonl", "out.jsonl"), ("--encode", "out.mp4")])
def test_running_out_of_room_keeps_the_old_file(clip, option, name):
    Path(name).write_text("precious")
    done = run(
        clip,
        option,
        name,
        "--overwrite",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert done.returncode == 1 and "too large" in done.stderr
    assert Path(name).read_text() == "precious"
    assert option == "--encode" or len(read_lines("out.partial.jsonl")) > 5


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_file_with_a_partial_name_is_left_alone(clip, overwrite):
    Path("maps/frames.partial").mkdir(parents=True)
    theirs = [Path("talk.partial.mp4"), Path("maps/frames.partial/00000.png")]
    for path in theirs:
        path.write_text("precious")
    process(clip, encode="talk.mp4", maps="maps", overwrite=overwrite)
    assert [path.read_text() for path in theirs] == ["precious"] * 2
    assert sorted(os.listdir()) == ["maps", "talk.mp4", "talk.partial.mp4"]
    assert len(os.listdir("maps")) == 26


@pytest.mark.parametrize("option", ["--skip-existing", "--overwrite"])
def test_a_photo_named_by_its_date_is_not_a_frame(clip, option):
    os.mkdir("shots")
    Path("shots/20240131.png").write_text("precious")
    assert main([str(clip), "--maps", "shots", "--duration", "0.1", option]) == 0
    assert Path("shots/20240131.png").read_text() == "precious" and len(os.listdir("shots")) == 4


def test_resuming_replaces_nothing(clip):
    os.mkdir("shots")
    Path("shots/00001.png").write_text("precious")
    assert main([str(clip), "--maps", "shots", "--skip-existing"]) == 2
    assert Path("shots/00001.png").read_text() == "precious"


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(
    ("outputs", "name"), [({"jsonl": "o.jsonl"}, "o.jsonl"), ({"maps": "m"}, "m/00020.png")]
)
def test_a_file_that_appears_meanwhile_is_kept(outputs, name, overwrite):
    wanted = Outputs(**outputs, overwrite=overwrite)
    with streamsal.stream(DEMO, outputs=wanted, duration=1) as results:
        Path(name).write_text("precious")  # The run cannot end before its results are read.
        with pytest.raises(OutputError, match="meanwhile"):
            list(results)
    assert Path(name).read_text() == "precious"


@pytest.mark.parametrize("overwrite", [False, True])
def test_of_two_runs_with_one_output_one_fails(clip, overwrite):
    if overwrite:
        Path("o.jsonl").write_text("old")
    outputs = Outputs(jsonl="o.jsonl", overwrite=overwrite)
    with streamsal.stream(clip, outputs=outputs) as slower:
        next(slower)
        streamsal.process(clip, outputs=outputs, duration=0.2)
        with pytest.raises(OutputError, match="meanwhile"):
            list(slower)
    assert (len(read_lines("o.jsonl")), len(read_lines("o.partial.jsonl"))) == (5, 25)


def test_a_recording_that_is_replaced_meanwhile_fails():
    with streamsal.stream(DEMO, outputs=Outputs(jsonl="o"), live=True, duration=3) as results:
        next(results)
        os.remove("o")
        Path("o").write_text("precious")
        with pytest.raises(OutputError, match="meanwhile"):
            list(results)
    assert Path("o").read_text() == "precious"


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("mode", [0o600, 0o464])
def test_a_replaced_file_keeps_its_permissions(clip, mode, live):
    os.mkdir("m")
    paths = [Path("o.mp4"), Path("o.jsonl"), Path("m/00000.png")]
    for path in paths:
        path.touch()
        path.chmod(mode)
    outputs = Outputs(encode="o.mp4", jsonl="o.jsonl", maps="m", overwrite=True)
    streamsal.process(clip, outputs=outputs, live=live, duration=0.04)
    assert all(p.stat().st_size and p.stat().st_mode & 0o777 == mode for p in paths)


def test_standard_output_by_its_path_is_added_to(clip):
    script = 'echo before; "$@" -q --jsonl /dev/stdout --duration 0.08; echo after'
    with open("log", "w") as log:
        subprocess.run(["sh", "-c", script, "sh", *COMMAND, clip], stdout=log, check=True)
    assert [line[:6] for line in Path("log").read_text().splitlines()] == [
        "before",
        '{"fram',
        '{"fram',
        "after",
    ]
