import os
import shlex
import shutil
import subprocess

import cv2
import hypothesis
import pytest
from footage import write_video
from programs import RtspServer, need

import streamsal
from streamsal.analysis.detector import warm_up

cv2.setNumThreads(1)
hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, database=None
)
hypothesis.settings.load_profile("seeded")
os.environ["PYTHONWARNINGS"] = "error::UserWarning"  # Such as PyAV's about an unused option.
os.environ.pop("DISPLAY", None)  # Only tests that ask for `display` get a window.
os.environ.pop("WAYLAND_DISPLAY", None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("STREAMSAL_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"no skips are allowed: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """So that no test's subprocess spends its time compiling."""
    warm_up(streamsal.Config())


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """A second of the demo, with sound."""
    return write_video(tmp_path_factory.mktemp("clip") / "clip.mp4", audio=["aac"])


@pytest.fixture(scope="session")
def clip_results(clip):
    return list(streamsal.stream(clip))


@pytest.fixture
def own_clip(clip, tmp_path):
    return shutil.copy(clip, tmp_path / "own.mp4")


@pytest.fixture
def display(monkeypatch):
    need("Xvfb", "xdotool")
    command = shlex.split("Xvfb -displayfd 1 -screen 0 1400x900x24 -nolisten tcp -noreset")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        yield
        server.terminate()


@pytest.fixture
def rtsp_server(tmp_path):
    need("mediamtx", "ffmpeg")
    with RtspServer(tmp_path) as server:
        yield server
