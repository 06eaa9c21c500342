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
from footage import DEMO, demo_images, read_lines
from programs import eventually, has_lines, printed, run, running

import streamsal
from streamsal import Outputs, UsageError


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
        with pytest.raises(UsageError, match="rename one"):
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


def test_an_interrupted_batch_resumes():
    long_library(3)
    arguments = ["in", "--jsonl", "out/{stem}.jsonl", "--jobs", 1]
    with running(*arguments) as process:
        eventually(has_lines("out/1.partial.jsonl", 1))
        process.terminate()
        assert process.wait(20) == 143
    assert sorted(os.listdir("out")) == ["0.jsonl", "1.partial.jsonl"]
    assert "2 sources done, 0 failed, 1 skipped" in run(*arguments, "--skip-existing").stderr
    assert [len(read_lines(path)) for path in Path("out").iterdir()] == [200] * 3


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
    assert len(read_lines("out/0.jsonl")) == len(read_lines("out/2.jsonl")) == 200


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
