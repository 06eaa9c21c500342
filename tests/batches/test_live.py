"""Several live sources in one run."""

import json
import os
import pickle
import socket
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from distributed import LocalCluster
from footage import demo_images, read_lines
from programs import (
    eventually,
    ffmpeg,
    has_lines,
    mjpeg_camera,
    printed,
    run,
    running,
    web_server,
    with_camera,
)

import streamsal
from streamsal import Outputs
from streamsal.batches.names import told_apart
from streamsal.media.read.request import name_of, stem_of


@pytest.fixture
def camera():
    with web_server(mjpeg_camera([image[::4, ::4] for image in demo_images()[:20]])) as host:
        yield host


def test_addresses_that_look_alike_are_numbered():
    given = [
        "rtsp://me:sesame@nvr/1?key=a",
        "rtsp://me:sesame@nvr/2",
        "http://NVR/3",
        "rtsp://nvr-1",
    ]
    given += ["rtsp://door/sesame", given[0], Path("a.mp4"), "https://web/a.mp4"]
    sources = pickle.loads(pickle.dumps(told_apart(given)))
    assert sources == given
    assert [(name_of(source), stem_of(source)) for source in sources] == [
        ("rtsp://nvr/… #2", "nvr-2"),
        ("rtsp://nvr/… #3", "nvr-3"),
        ("http://NVR/…", "NVR-4"),
        ("rtsp://nvr-1", "nvr-1"),
        ("rtsp://door/…", "door"),
        ("rtsp://nvr/… #2", "nvr-2"),
        ("a.mp4", "a"),
        ("https://web/a.mp4", "a-1"),
    ]


def test_every_kind_of_live_source_runs_at_once_with_one_job(rtsp_server, camera, clip):
    rtsp_server.publish(clip, "locked")
    rtsp_server.publish(clip, "open")
    ffmpeg(f"-stream_loop 3 -i {clip} -c copy -hls_time 1 -hls_flags omit_endlist live.m3u8")
    with web_server(SimpleHTTPRequestHandler) as web:
        rtsp = f"rtsp://reader:sesame@{rtsp_server.rtsp}"
        sources = [f"{rtsp}/locked", f"{rtsp}/open", f"http://{web}/live.m3u8"]
        sources += [f"http://{camera}/{path}?key=sesame" for path in ("a", "b", "absent")]
        with running(*sources, clip, "--jsonl", "out/{stem}.jsonl", "--jobs", 1) as process:
            failure = next(line for line in process.stderr if "failed" in line)
            assert failure.startswith(f"http://{camera}/… #3 failed") and "404" in failure
            stems = [f"{host}-{n}" for host in (rtsp_server.rtsp, camera) for n in (1, 2)]
            paths = [f"out/{stem.replace(':', '_')}.jsonl" for stem in [*stems, web, "clip"]]
            for path in paths:
                eventually(has_lines(path, 5))
            process.terminate()
            assert "sesame" not in process.communicate(timeout=30)[1]
            assert process.returncode == 143
    names = {read_lines(path)[0]["source"] for path in paths}
    assert len(names) == len(os.listdir("out")) == 6 and "sesame" not in str(names)


def test_a_silent_source_holds_up_neither_the_lines_of_others_nor_the_end(camera):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        sources = [f"http://127.0.0.1:{silent.getsockname()[1]}/", f"http://{camera}/a"]
        with running(*sources, f"http://{camera}/b", "--jobs", 1) as process:
            seen = set()
            while len(seen) < 2:
                seen.add(json.loads(process.stdout.readline())["source"])
            process.stdout.close()
            assert process.wait(30) == 141
    assert seen == {f"http://{camera}/… #1", f"http://{camera}/… #2"}


def test_a_missing_camera_fails_alone(clip):
    done = run("--camera", 0, "--camera", 7, "--duration", 0.5, before=with_camera(clip))
    assert done.returncode == 1 and "camera 7 failed" in done.stderr
    assert {line["source"] for line in printed(done)} == {"camera 0"}
    assert "--preview" in done.stderr


def test_files_on_the_web_still_take_turns(own_clip, camera):
    running_at_once = []
    with web_server(SimpleHTTPRequestHandler) as web:
        report = streamsal.batch(
            [f"http://{web}/own.mp4?1", f"http://{web}/own.mp4?2", f"http://{camera}/"],
            outputs=Outputs(jsonl="{stem}.jsonl"),
            jobs=1,
            duration=1,
            progress=lambda report: running_at_once.append(set(report.running)),
        )
    assert not report.failures and set().union(*running_at_once) == {f"http://{camera}/"}
    assert [len(read_lines(f"own-{n}.jsonl")) for n in (1, 2)] == [25, 25]


def test_a_cluster_with_one_thread_runs_both_cameras(camera):
    options = {"host": "127.0.0.1", "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        sources = f"http://{camera}/a", f"http://{camera}/b"
        with running(*sources, "--jsonl", "{stem}.jsonl", "--cluster", cluster.scheduler_address):
            for number in 1, 2:
                eventually(has_lines(f"{camera.replace(':', '_')}-{number}.jsonl", 3))
