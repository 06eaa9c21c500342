import os
import shutil
import signal
import threading
import time
from pathlib import Path

import cv2
import psutil
import pytest
from distributed import LocalCluster
from footage import DEMO, TRUTH, demo_images, read_lines
from PIL import Image
from pillow_heif import register_heif_opener
from programs import eventually, has_lines, printed, run, running

import streamsal
from streamsal import Outputs, UsageError
from streamsal.batches.library import plan_jobs
from streamsal.pipeline.job import Job


@pytest.fixture
def library(clip):
    Path("in/deep").mkdir(parents=True)
    shutil.copy(clip, "in/a.mp4")
    shutil.copy(clip, "in/deep/[b]{stem}.MP4")
    cv2.imwrite("in/photo.png", demo_images()[0])
    Path("in/notes.txt").touch()
    Path("in/._a.mp4").touch()


def long_library(count):
    os.mkdir("in")
    for n in range(count):
        shutil.copy(DEMO, f"in/{n}.mp4")


def test_outputs_equal_those_of_single_runs(library, clip_results):
    outputs = Outputs(jsonl="out/{stem}.jsonl", encode="out/{stem}.mp4", masks="out/{stem}")
    report = streamsal.batch("in", outputs=outputs, jobs=2)
    assert (report.total, report.failures) == (3, [])
    assert read_lines("out/a.jsonl") == [r.to_dict() | {"source": "in/a.mp4"} for r in clip_results]
    streamsal.process("in/a.mp4", outputs=Outputs(encode="single.mp4"))
    assert Path("out/[b]{stem}.mp4").read_bytes() == Path("single.mp4").read_bytes()
    assert (
        cv2.imread("out/photo/photo.png", 0) == streamsal.detect("in/photo.png").mask * 255
    ).all()


def test_a_bad_file_does_not_stop_the_rest(library):
    Path("in/[red]bad.mp4").write_text("not a video")
    done = run("in", "--jsonl", "-")
    assert done.returncode == 1 and len(printed(done)) == 51
    assert "in/[red]bad.mp4" in done.stderr and "not a video" in done.stderr


def test_collisions_are_refused_before_any_work(library):
    with pytest.raises(UsageError, match=r"put \{stem\}"):
        streamsal.batch("in", outputs=Outputs(maps="maps"))
    shutil.copy("in/a.mp4", "in/deep/a.mov")
    for skip in False, True:
        with pytest.raises(UsageError, match=r"use \{path\}"):
            streamsal.batch("in", outputs=Outputs(jsonl="out/{stem}.jsonl"), skip_existing=skip)
    assert os.listdir() == ["in"]


def test_own_outputs_are_not_sources(library):
    outputs = Outputs(
        encode="in/out/{stem}.mp4", overlay="in/{stem}-boxed.mp4", maps="in/maps/{stem}"
    )
    assert streamsal.batch("in", outputs=outputs).total == 3
    again = streamsal.batch("in", outputs=outputs, skip_existing=True)
    assert (again.total, again.skipped) == (0, 3)
    with pytest.raises(UsageError, match="is an input"):
        streamsal.batch("in", outputs=Outputs(encode="in/{stem}.mp4", overwrite=True))


def test_only_our_own_files_in_an_input_folder_are_replaced():
    Path("in/png").mkdir(parents=True)
    for name in "in/a.jpg", "in/png/a.png":
        cv2.imwrite(name, demo_images()[0])
    theirs = Path("in/png/a.png").read_bytes()
    with pytest.raises(UsageError, match="not even --overwrite"):
        streamsal.batch("in", outputs=Outputs(masks="in/png", overwrite=True))
    assert Path("in/png/a.png").read_bytes() == theirs
    os.remove("in/png/a.png")
    for _ in range(2):
        report = streamsal.batch("in", outputs=Outputs(masks="in/png", overwrite=True))
        assert (report.total, report.failures) == (1, [])
    Path("in/png/a.png").write_bytes(theirs)
    with pytest.raises(UsageError, match="not even --overwrite"):
        streamsal.batch("in", outputs=Outputs(masks="in/png", overwrite=True))


def test_what_is_passed_over_is_named(caplog):
    os.makedirs("in/.cache")
    sources = ["cat.mp4", "dog_small.mp4"]
    others = ["cat_small.mp4", "notes.txt", "talk.partial.mp4"]
    for name in sources + others:
        Path("in", name).touch()
    caplog.set_level("INFO", "streamsal")
    model = Job("-", streamsal.Config(), Outputs(encode="in/{stem}_small.mp4"))
    library = plan_jobs([Path("in")], model, skip_existing=True)
    assert ([job.label for job in library.jobs], library.skipped) == (["in/dog_small.mp4"], 1)
    assert list(library.passed_over) == [f"in/{name}" for name in [*others, ".cache"]]
    assert all(name in caplog.text for name in library.passed_over)


def test_equal_stems_are_told_apart_by_their_paths():
    names = ["100/IMG_1.JPG", "101/IMG_1.HEIC", "101/IMG_1.JPG", "101/{stem}.png"]
    register_heif_opener()
    for name in names:
        Path("DCIM", name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(demo_images()[0][::4, ::4]).save(Path("DCIM", name))
    assert not streamsal.batch("DCIM", outputs=Outputs(jsonl="out/{path}.jsonl"), jobs=1).failures
    assert [read_lines(f"out/{name}.jsonl")[0]["source"] for name in names] == [
        f"DCIM/{name}" for name in names
    ]


def test_a_failure_is_reported_before_an_interruption():
    long_library(3)
    Path("in/0.mp4").write_text("not a video")
    with running("in", "--jsonl", "out/{stem}.jsonl", "--jobs", 1, "--quiet") as process:
        eventually(has_lines("out/1.partial.jsonl", 1))
        process.send_signal(signal.SIGINT)
        assert "in/0.mp4 failed: not a video" in process.communicate()[1]


def test_an_interrupted_batch_resumes():
    long_library(3)
    arguments = ["in", "--jsonl", "out/{stem}.jsonl", "--jobs", 1]
    with running(*arguments) as process:
        eventually(has_lines("out/1.partial.jsonl", 1))
        process.terminate()
        assert process.wait(20) == 143
    assert sorted(os.listdir("out")) == ["0.jsonl", "1.partial.jsonl"]
    assert "2 sources done, 0 failed, 1 skipped" in run(*arguments, "--skip-existing").stderr
    assert [len(read_lines(f"out/{n}.jsonl")) for n in range(3)] == [len(TRUTH)] * 3


def kill_readers(name, parent):
    for child in psutil.Process(parent).children(recursive=True):
        try:
            if any(file.path.endswith(name) for file in child.open_files()):
                child.send_signal(signal.SIGKILL)
                return True
        except psutil.Error:
            pass
    return False


def test_a_file_that_kills_its_process_fails_alone():
    long_library(3)
    with running("in", "--jsonl", "out/{stem}.jsonl", "--jobs", 2) as process:
        while process.poll() is None:
            kill_readers("in/1.mp4", process.pid)
            time.sleep(0.02)
        assert process.returncode == 1 and "its process died" in process.stderr.read()
    assert len(read_lines("out/0.jsonl")) == len(read_lines("out/2.jsonl")) == len(TRUTH)


def test_a_cluster_outlives_a_worker_killed_in_mid_job():
    long_library(3)
    killed = []

    def kill_one():
        eventually(has_lines("out/0.partial.jsonl", 5))
        killed.append(eventually(lambda: kill_readers("in/0.mp4", os.getpid())))

    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        killer = threading.Thread(target=kill_one)
        killer.start()
        done = run("in", "--jsonl", "out/{stem}.jsonl", "--cluster", cluster.scheduler_address)
        killer.join()
    assert killed and done.returncode == 0
    expected = [result.to_dict() for result in streamsal.stream(DEMO)]
    for n in range(3):
        assert read_lines(f"out/{n}.jsonl") == [
            line | {"source": f"in/{n}.mp4"} for line in expected
        ]
