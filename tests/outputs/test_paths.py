"""Nothing is lost."""

import os
import resource
import shutil
from pathlib import Path

import cv2
import pytest
from footage import read_lines
from programs import run

import streamsal
from streamsal import OutputError, Outputs, SourceError, UsageError


def process(source, **outputs):
    return streamsal.process(source, outputs=Outputs(**outputs))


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
