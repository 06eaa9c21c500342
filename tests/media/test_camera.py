import os

import numpy as np
import pytest
from programs import printed, run, with_camera


def test_lists_and_reads_a_camera(clip):
    assert run("--list-cameras", before=with_camera(clip)).stdout == "0: 640×360 at 30 fps\n"
    done = run("--camera", 0, "--camera-size", "320x240", "--duration", 1, before=with_camera(clip))
    lines = printed(done)
    assert done.returncode == 0 and "gives 640×360" in done.stderr
    assert 0.5 < lines[-1]["time"] < 1
    assert all(line["objects"] and line["latency_ms"] > 0 for line in lines)


@pytest.mark.parametrize("fault", ["VCAM_UNPLUG", "VCAM_STALL"])
def test_a_camera_that_fails_is_reopened_and_time_runs_on(clip, fault):
    environment = os.environ | {fault: "0.7:4.2" if fault == "VCAM_STALL" else "0.7:1.7"}
    done = run("--camera", 0, "--duration", 7, before=with_camera(clip), env=environment)
    times, numbers = np.array([(line["time"], line["frame"]) for line in printed(done)]).T
    assert done.returncode == 0 and "Reconnecting" in done.stderr
    assert np.diff(times).min() > 0 and np.diff(numbers).min() > 0
    assert np.diff(times).max() > 0.9 and times[-1] > 6.5


@pytest.mark.parametrize(
    ("index", "busy", "cause"), [(0, {"VCAM_BUSY": "1"}, "busy"), (77, {}, "not found")]
)
def test_a_camera_that_never_opens_says_why(clip, index, busy, cause):
    done = run("--camera", index, "--jsonl", "-", before=with_camera(clip), env=os.environ | busy)
    assert done.returncode == 1
    assert cause in done.stderr and done.stderr.count("\n") == 1
